"""The table of claims that closes a run."""

import re
import shlex
import shutil
import sys
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pytest

from pytest_claims.masking import inert
from pytest_claims.record.inputs import ELSEWHERE
from pytest_claims.record.schema import Case, Check, Outcome, Record, Variation
from pytest_claims.views import formatting

K = TypeVar("K", bound=Hashable)

SHOWN = 5
"""How many cases of a group are listed without -v."""

_PART = re.compile("; (?=refuted: |inconclusive: )")
"""What parts the comparisons that a verdict of several names."""

_COLOURS: dict[Outcome, str] = {
    "supported": "green",
    "refuted": "red",
    "inconclusive": "yellow",
    "error": "red",
    "not run": "yellow",
}
_ASCII = {"−": "-", "–": "-", "—": "-", "±": "+/-", "×": "x", "≤": "<=", "≥": ">=", "≈": "~"}
_ASCII |= {"’": "'", "‘": "'", "“": '"', "”": '"', "→": "->", "∞": "inf"}
_ASCII |= {"‹": "<", "›": ">"}


@dataclass(frozen=True)
class Line:
    text: str
    head: str = ""
    """The first column, which takes the colour when there is one."""
    colour: str = ""
    indented: bool = False
    whole: bool = False
    """Never wrapped, so that it can be copied or stays a row of a grid."""


def show(reporter: pytest.TerminalReporter, record: Record | None, closing: list[Line]) -> None:
    lines = list(_table(record, reporter.config) if record else ()) + closing
    width = max(shutil.get_terminal_size().columns, 30)
    column = max((len(line.head) + 2 for line in lines), default=0)
    reporter.section("claims")
    for line in lines:
        markup = {line.colour: True} if line.colour else {}
        head, text = line.head, printable(line.text)
        margin = column if head or line.indented else len(text) - len(text.lstrip())
        if head and width < 60:  # too narrow for two columns
            reporter.write_line(head, **markup)
            head, markup = "", {}
        margin = min(margin, 2) if width < 60 else margin
        wrapped = [text] if line.whole else _wrap(text.lstrip(), width - margin - 1)
        for piece in wrapped:
            reporter.write(head.ljust(margin), **(markup if head else {}))
            reporter.write(inert(piece) + "\n", **({} if line.head else markup))
            head = ""


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def printable(text: str) -> str:
    """Text that the terminal can encode. pytest would escape all of it, line breaks included."""
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"

    def shown(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        return _ASCII.get(character) or plain or ascii(character)[1:-1]

    return text if text.isascii() else "".join(map(shown, text))


def _table(record: Record, config: pytest.Config) -> Iterator[Line]:
    """Cases that ran, by claim and with the failures last; then those that did not; then counts."""
    limit = len(record.claims) if config.get_verbosity() > 0 else SHOWN
    ran = [case for case in record.claims if not case.left_out]
    groups = _grouped(
        ran, lambda case: (case.fails_the_run, case.function, formatting.outcome(case))
    )
    for key in sorted(groups, key=lambda key: key[0]):
        yield from _claim(groups[key], limit)
    left_out = [case for case in record.claims if case.left_out]
    listed = {case.function for case in ran}
    for cases in _grouped(left_out, lambda case: case.message).values():
        yield from _not_run(cases, listed, limit)
        yield Line(f"$ {_command(cases, config)}", indented=True, whole=True)
    yield from _once_each("note", (note for case in ran for note in case.notes))
    if config.getoption("tbstyle") == "no" or config.getoption("no_summary"):
        yield from _once_each("cause", (case.message for case in ran if case.verdict == "error"))
    yield from _grid([case for case in ran if case.variations])
    yield Line("")
    yield Line(
        f"{formatting.counted(len(record.claims), 'case')}: {formatting.summary(record.claims)}"
    )


def _claim(cases: Sequence[Case], limit: int) -> Iterator[Line]:
    first = cases[0]
    colour = "cyan" if first.as_known else "red" if first.known else _COLOURS[first.verdict]
    yield Line(_clean(formatting.heading(cases)), formatting.outcome(first), colour)
    for case in cases[:limit]:
        label = f"[{formatting.label(case)}] " if formatting.label(case) else ""
        for text in filter(None, _PART.split(label + _evidence(case))):
            yield Line(_clean(text), indented=True)
    yield from _more(len(cases) - limit)


def _evidence(case: Case) -> str:
    """What decided a case. An error has been printed above, with the failures."""
    if case.verdict == "error":
        return ""
    if case.search and case.verdict != "not run":
        return formatting.evidence(case)
    if case.verdict == "supported":
        stale = f'known="{case.known}" no longer holds: ' if case.known else ""
        return stale + _checks(case.checks)
    return case.message.partition("\n")[0]


def _checks(checks: Sequence[Check]) -> str:
    grown_first = sorted(checks, key=lambda check: -max(check.look, 1))
    more = f"; and {formatting.counted(len(checks) - 2, 'more check')}" if len(checks) > 2 else ""
    return "; ".join(check.text for check in grown_first[:2]) + more


def _not_run(cases: Sequence[Case], listed: set[str], limit: int) -> Iterator[Line]:
    """Cases left out for one reason. Their claims are named unless the table already has them."""
    why = _clean(cases[0].message)
    yield Line(f"{formatting.counted(len(cases), 'case')}: {why}", "not run", "yellow")
    sentences = list(
        dict.fromkeys(formatting.sentence(c) for c in cases if c.function not in listed)
    )
    for sentence in sentences[:limit]:
        yield Line(_clean(sentence), indented=True)
    yield from _more(len(sentences) - limit)


def _command(cases: Sequence[Case], config: pytest.Config) -> str:
    """What runs these cases, with the paths that the record hides put back as they were typed."""
    files = dict.fromkeys(case.file for case in cases)
    options = _widest(word for case in cases for word in shlex.split(case.command)[2:])
    command = shlex.split(cases[0].command) if len(cases) == 1 else ["pytest", *files, *options]
    typed = (path for word in config.invocation_params.args for path in re.split("[=,]", str(word)))
    by_name = {Path(path).name: path for path in typed}
    hidden = re.compile(rf"(?:\./)?{re.escape(ELSEWHERE)}([^,]+)")
    return shlex.join(hidden.sub(lambda m: by_name.get(m[1], m[0]), word) for word in command)


def _widest(options: Iterable[str]) -> list[str]:
    """Each option once, and no `--model=a` beside `--model=a,b`."""
    parts = {option: set(re.split("[=,]", option)) for option in options}
    return [option for option, own in parts.items() if not any(own < p for p in parts.values())]


def _once_each(head: str, texts: Iterable[str]) -> Iterator[Line]:
    for text, count in Counter(texts).items():
        yield Line(f"{_clean(text)} ({formatting.counted(count, 'case')})", head)


def _grid(cases: Sequence[Case]) -> Iterator[Line]:
    """Claims by choices: each cell says what the choice's alternatives did to the verdict."""
    if not cases:
        return
    choices = list(dict.fromkeys(v.choice for case in cases for v in case.variations))
    rows = [[_cell(case, choice) for choice in choices] for case in cases]
    widths = [max(map(len, column)) + 2 for column in zip(choices, *rows, strict=True)]
    room = max(shutil.get_terminal_size().columns - sum(widths) - 1, 24)
    names = ["claim", *(formatting.clip(_name(case), room) for case in cases)]
    yield Line("")
    yield Line("With one choice changed at a time (n/a: the choice plays no part):")
    for cells, name in zip([choices, *rows], names, strict=True):
        text = "".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        yield Line(text + name, colour="red" if "FLIPS" in cells else "", whole=True)
    fragile = [case for case in cases if case.flips]
    for case in fragile:
        yield Line(_clean(_name(case)), "fragile", "red")
        flips = ", ".join(map(_choice, case.flips))
        yield Line(f"flips from {case.verdict} to {case.flips[0].verdict}: {flips}", indented=True)
    untested = [case for case in cases if any(v.untested for v in case.variations)]
    for case in untested:
        yield Line(_clean(_name(case)), "untested", "yellow")
        for reason in formatting.untested(case):
            yield Line(_clean(reason), indented=True)
    if not fragile:
        yield Line(f"No verdict was reversed{' where it was tested' if untested else ''}.")


def _cell(case: Case, choice: str) -> str:
    verdicts = {v.verdict for v in case.variations if v.choice == choice and v.verdict}
    if any(flip.choice == choice for flip in case.flips):
        return "FLIPS"
    others: list[str] = sorted(verdicts - {case.verdict})
    if any(v.untested for v in case.variations if v.choice == choice):
        others.append("untested")
    return "/".join(others) or ("same" if verdicts else "n/a")


def _choice(variation: Variation) -> str:
    return _clean(f"{variation.choice} = {variation.label}")


def _name(case: Case) -> str:
    return (f"[{formatting.label(case)}] " if formatting.label(case) else "") + formatting.sentence(
        case
    )


def _more(count: int) -> Iterator[Line]:
    if count > 0:
        yield Line(f"and {count} more (-v lists them)", indented=True)


def _clean(text: str) -> str:
    return formatting.clip(text, 400)


def _grouped(cases: Iterable[Case], key: Callable[[Case], K]) -> dict[K, list[Case]]:
    groups: dict[K, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups
