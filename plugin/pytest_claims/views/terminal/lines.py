"""Lines of up to three columns, fitted to the terminal's width and its encoding."""

import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pytest

from pytest_claims.masking import inert
from pytest_claims.record.units import labelled
from pytest_claims.views.deciding import Deciding

SCREENFUL, WIDE = 24, 90
"""In a table of more claims and columns than this, a sentence that does not fit is cut short.
With fewer claims there are lines to spare, and with fewer columns too little would be left."""
NARROW = 70
"""Below this width there are no columns."""
LONGEST_NAME = 24
LONGEST_ALIGNED = 17
"""A longer interval sticks out, so that it does not take room from every sentence."""

_UNBROKEN = re.compile(r" \[[^][ ]+, [^][ ]+\]|\bn = \d")
_NEGATION = re.compile(r"\b(?:no|not|none|nor|neither|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_ASCII = {"−": "-", "–": "-", "—": "-", "±": "+/-", "×": "x", "≤": "<=", "≥": ">=", "≈": "~"}
_ASCII |= {"’": "'", "‘": "'", "“": '"', "”": '"', "→": "->", "∞": "inf"}
_ASCII |= {"‹": "<", "›": ">", "Δ": "delta"}


@dataclass(frozen=True)
class Line:
    text: str
    head: str = ""
    """The first column, which takes the colour when there is one."""
    colour: str = ""
    indented: bool = False
    whole: bool = False
    """Never wrapped, so that it can be copied or stays a row of a grid."""
    number: Deciding | None = None
    """The last column, which makes it a claim's line."""
    tag: str = ""
    """Which cases a claim's line stands for. It follows the text, and outlasts it."""
    brief: bool = False
    """Whether its text may be cut short: to one row beside a number, and else to two."""


def screen_width() -> int:
    """A log has no width of its own, and gets 100 columns."""
    return max(shutil.get_terminal_size((100, 24)).columns, 30)


def write(reporter: pytest.TerminalReporter, lines: Sequence[Line], width: int) -> None:
    for line, head, text in _laid_out(lines, width):
        markup = {line.colour: True} if line.colour else {}
        reporter.write(head, **(markup if head.strip() else {}))
        reporter.write(text, **({} if line.head else markup))
        reporter.write("\n")


def _laid_out(lines: Sequence[Line], width: int) -> Iterator[tuple[Line, str, str]]:
    """Each row of the screen: the line that it is part of, its margin and its text."""
    numbers = [line.number for line in lines if line.number]
    intervals = [len(printable(number.interval)) for number in numbers]
    interval_width = max((each for each in intervals if each <= LONGEST_ALIGNED), default=0)
    column = max((len(line.head) + 2 for line in lines if line.head), default=0)
    may_cut = len(numbers) > SCREENFUL and width >= WIDE
    cut_from: dict[str, str] = {}
    for line in lines:
        head, text = line.head, _safe(line.text)
        margin = len(text) - len(text.lstrip())
        if head or line.indented:
            margin += column
        text = text.lstrip()
        if width < NARROW:
            if head:
                yield line, head, ""
            head, margin = "", min(margin, 2)
        room = width - margin - 1
        if line.whole:
            rows = [text]
        elif line.number and width < NARROW:
            rows = wrap(f"{text} {_safe(line.tag)}", room) + wrap(_safe(str(line.number)), room)
        elif line.number:
            tag = _safe(line.tag)
            spare = room - cells(f"{text} {tag}".rstrip()) - 2
            number = _last_column(line.number, interval_width, spare)
            rows = _beside(text, tag, number, room, cut_from if line.brief and may_cut else None)
        else:
            rows = wrap(text, room)
            if line.brief and len(rows) > 2:
                rows = [rows[0], shortened(" ".join(rows[1:]), room)]
        for row in rows:
            yield line, head.ljust(margin), row
            head = ""


def _last_column(number: Deciding, interval_width: int, spare: int) -> str:
    """Padded so that all intervals start in one column, with their values just before them.

    The name is the short one, unless the sentence leaves room for the other.
    """
    if not number.value:
        return _safe(number.name)
    numbers = f"{number.value} {number.interval}".rstrip()
    numbers = numbers.ljust(len(number.value) + 1 + interval_width) if interval_width else numbers
    in_full = _safe(labelled(number.name, numbers))
    if len(number.name) <= LONGEST_NAME and cells(in_full) <= spare:
        return in_full
    return _safe(labelled(shortened(number.short_name or number.name, LONGEST_NAME), numbers))


def _beside(
    text: str, tag: str, number: str, room: int, cut_from: dict[str, str] | None
) -> list[str]:
    """A sentence with its number at the right edge. What does not fit is cut, or goes below.

    `cut_from` has the sentence behind each start that was printed. With None, nothing is cut.
    """
    space = room - cells(number) - 2
    whole = f"{text} {tag}".rstrip()
    start = shortened(text, max(space - cells(tag) - bool(tag), 2))
    if cells(whole) <= space:
        first, rest = whole, ""
    elif space < 20:
        return [*wrap(whole, room), number.rjust(room).rstrip()]
    elif cut_from is not None and cells(tag) < space / 2 and _stands_for(start, text, cut_from):
        first, rest = f"{start} {tag}".rstrip(), ""
    else:
        first = wrap(whole, space)[0]
        rest = whole[len(first) :].lstrip()
    gap = " " * max(space + 2 - cells(first), 2)
    return [f"{first}{gap}{number}".rstrip(), *(wrap(rest, room) if rest else [])]


def _stands_for(start: str, text: str, cut_from: dict[str, str]) -> bool:
    """A start must not lose a "not", or read as another claim's."""
    keeps_its_sense = len(_NEGATION.findall(start)) == len(_NEGATION.findall(text))
    return keeps_its_sense and cut_from.setdefault(start, text) == text


def shortened(text: str, width: int) -> str:
    """Cut at a space, since part of a figure would read as another figure."""
    if cells(text) <= width:
        return text
    mark = printable("…")
    start = text[: width - len(mark) + 1]
    while cells(start) > width - len(mark) + 1:
        start = start[:-1]
    return (start.rpartition(" ")[0].rstrip(",;: ") or start[:-1]) + mark


def wrap(text: str, width: int) -> list[str]:
    """Lines that never part an interval from its value."""
    bound = _UNBROKEN.sub(lambda found: found[0].replace(" ", "\0"), text)
    width = max(width - (cells(text) - len(text)), width // 2)
    rows = textwrap.wrap(bound, width, break_long_words=False, break_on_hyphens=False)
    return [row.replace("\0", " ") for row in rows] or [""]


def cells(text: str) -> int:
    """How many columns it takes: two for a Chinese character, and none for an accent."""
    visible = [character for character in text if not unicodedata.combining(character)]
    return len(visible) + sum(unicodedata.east_asian_width(each) in "WF" for each in visible)


def _safe(text: str) -> str:
    return printable(inert(text))


def printable(text: str) -> str:
    """Text that the terminal can encode. pytest would escape all of it, line breaks included."""
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"

    def shown(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        return _ASCII.get(character) or plain or ascii(character)[1:-1]

    return text if text.isascii() else "".join(map(shown, text))
