"""Bring a post's figures up to date with a record, changing their digits and no other byte."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_EVEN, Context, Decimal
from math import isclose

from pytest_claims.gate.rebind import Placed, place
from pytest_claims.posts.document import Document, SourceFile
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.normalise import SUPERSCRIPTS
from pytest_claims.posts.post import Post
from pytest_claims.posts.uses import uses
from pytest_claims.record.schema import Check, Record
from pytest_claims.record.units import band

_WRITTEN = re.compile(
    r"(?P<whole>\d*(?:(?P<comma>,|\{,\}|\\{1,2},|[ \xa0\u2009\u202f])\d{3})*)(?:\.\d+)?"
)
_BARE_POWER = re.compile(rf"\D*10[{SUPERSCRIPTS}]")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_EVEN)


@dataclass
class Rewrite:
    texts: dict[SourceFile, str] = field(default_factory=dict)
    """The new text of each file that changes."""
    left: list[str] = field(default_factory=list)
    """What is out of date and needs the author's hand, and why."""
    figures: int = 0


@dataclass(frozen=True)
class _Edit:
    source: SourceFile
    start: int
    end: int
    text: str
    digits: Decimal

    def value(self, number: Printed) -> float:
        size = float(self.digits.scaleb(number.power, _EXACT))
        return -size if number.sign == "-" else size


class _Stays(Exception):
    """Why a figure cannot be rewritten."""


def rewrite(post: Post, record: Record) -> Rewrite:
    document, result = post.document, Rewrite()
    numbers: dict[int, Printed] = {}
    used: dict[int, list[tuple[Check, str]]] = defaultdict(list)
    for entry in place(post, record)[0]:
        if problem := _not_comparable(entry, post):
            result.left.append(f"{entry.case.id}: {problem}")
            continue
        by_name = uses(entry.case.checks)
        for name, number in entry.figures():
            numbers[number.origin] = number
            used[number.origin] += by_name.get(name, [])
    edits: dict[int, _Edit] = {}
    for origin, number in sorted(numbers.items()):
        try:
            if (digits := _new_digits(number, used[origin])) is not None:
                edits[origin] = _edit(document, number, digits)
        except _Stays as reason:
            result.left.append(f"{document.where(origin)}: {number.text} stays: {reason}")
    while edits and (misread := _misread(post, edits)):
        for origin in misread:
            stays = f"{document.where(origin)}: {numbers[origin].text} stays"
            result.left.append(
                f"{stays}: as {edits.pop(origin).text}, it or a figure beside it would be read "
                "another way: edit it by hand"
            )
    result.texts, result.figures = _applied(edits), len(edits)
    return result


def _applied(edits: dict[int, _Edit]) -> dict[SourceFile, str]:
    by_name = defaultdict(list)
    for edit in edits.values():
        by_name[edit.source.name].append(edit)
    texts = {}
    for changes in by_name.values():
        source, parts, done = changes[0].source, [], 0
        # A file that is included twice has each of its edits twice.
        for start, edit in sorted({edit.start: edit for edit in changes}.items()):
            parts += [source.text[done:start], edit.text]
            done = edit.end
        texts[source] = "".join([*parts, source.text[done:]])
    return texts


def _misread(post: Post, edits: dict[int, _Edit]) -> list[int]:
    """The edits after which some number of their block would not have the value that it should.

    The 40 of `40 to 85%` is a percentage, but as 90 it would not be.
    """
    texts = {source.name: source.text for source in post.document.sources}
    texts |= {source.name: text for source, text in _applied(edits).items()}
    after = Post(post.name, post.root, texts).document.blocks
    if len(after) != len(post.document.blocks):
        return list(edits)
    misread: set[int] = set()
    for old, new in zip(post.document.blocks, after, strict=True):
        expected = [edits[n.origin].value(n) if n.origin in edits else n.value for n in old.numbers]
        found = [number.value for number in new.numbers]
        if len(found) != len(expected) or not all(map(_same, expected, found)):
            own = {number.origin for number in old.numbers} & edits.keys()
            misread |= own or edits.keys()
    return sorted(misread)


def _same(a: float | None, b: float | None) -> bool:
    return a == b if a is None or b is None else isclose(a, b, rel_tol=1e-12)


def _not_comparable(entry: Placed, post: Post) -> str:
    """Why the run says nothing about the sentence as it is now."""
    if not entry.case.ran:
        return ""
    if not entry.matches:
        return entry.problem
    if entry.case.verdict == "error":
        return "it ended in an error, so nothing that it measured is used: mend it and run it again"
    if reworded := entry.changes(post, figures_too=False):
        _, changes = reworded[0]
        return f"{changes[0].part} has changed since the run: run the claims again"
    used, figures = uses(entry.case.checks), dict(entry.figures())
    for name in entry.edited:
        # Anything else that the test read, such as a row's label, may have steered the result.
        if name not in figures or {role for _, role in used.get(name, [])} != {"equal"}:
            return f"{{{name}}} has changed since the run: run the claims again"
    return ""


def _new_digits(number: Printed, checks: list[tuple[Check, str]]) -> Decimal | None:
    """The measured value in the figure's unit and precision, if the figure prints another."""
    values = [check.value for check, role in checks if role == "equal" and check.value is not None]
    if not values:
        if any(check.verdict == "refuted" for check, _ in checks):
            raise _Stays("it is refuted as a bound or an `about`, which only its author can move")
        return None
    assert number.value is not None
    least, most = band(number.value, number.step / 2)
    if all(least <= value <= most for value in values):
        return None
    last_digit = Decimal(1).scaleb(-number.decimals)
    rounded = {
        _EXACT.quantize(Decimal(v).scaleb(-number.power, _EXACT), last_digit) for v in values
    }
    if len(rounded) > 1:
        raise _Stays(f"its cases measure different values, from {min(values):g} to {max(values):g}")
    if any(role != "equal" for _, role in checks):
        raise _Stays("it is also a bound or an `about`, which only its author can move")
    (digits,) = rounded
    if digits and (digits < 0) != (number.sign == "-"):
        raise _Stays(f"the measured {values[0]:g} has the other sign, so reread the sentence")
    if _another_unit(number.value, values[0]):
        raise _Stays(
            f"it reads as {number.value:g} and the measured {values[0]:g} is about a hundredfold "
            "off: if one is in percent, scale the test's value, or else edit the figure by hand"
        )
    if values[0] and not digits:
        raise _Stays(f"the measured {values[0]:g} would print as zero: give it more digits by hand")
    sizes = [abs(values[0]), abs(float(digits.scaleb(number.power)))]
    if number.value and any(_tenfold(abs(number.value), size) for size in sizes):
        raise _Stays(
            f"it reads as {number.value:g} and the measured {values[0]:g} is at least tenfold "
            "off: check that both have one unit, and then edit the figure by hand"
        )
    return digits.copy_abs()


def _tenfold(printed: float, measured: float) -> bool:
    return max(printed, measured) >= 10 * min(printed, measured) * (1 - 1e-9)


def _another_unit(printed: float, measured: float) -> bool:
    """Whether one looks like a percentage and the other like a fraction."""
    small, large = sorted((abs(printed), abs(measured)))
    return small < 2 and large > 1 and 30 * small < large < 300 * small


def _edit(document: Document, number: Printed, digits: Decimal) -> _Edit:
    source = document.source_at(number.origin)
    start, end = number.digits.origins[0] - source.base, number.origin + 1 - source.base
    written = _WRITTEN.fullmatch(source.text[start:end]) if 0 <= start < end else None
    same = written and re.sub(r"\D", "", written[0]) == re.sub(r"\D", "", number.digits.text)
    if not written or not same or _BARE_POWER.match(number.text):
        raise _Stays(f"its digits are not written plainly; make it {digits} by hand")
    text = format(digits, ",f").replace(",", written["comma"] or "")
    return _Edit(source, start, end, text if written["whole"] else text.removeprefix("0"), digits)
