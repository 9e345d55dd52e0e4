"""Finding the numbers in a piece of text."""

import math
import re
from bisect import bisect_left
from collections.abc import Mapping

from pytest_claims.posts import nonfigures, scales
from pytest_claims.posts.figures import RAISED, UNIT, Printed, sign_of, unit_of
from pytest_claims.posts.normalise import LETTER, LOWERED, THOUSANDS
from pytest_claims.posts.source_map import Traced

_SPACED_UNIT = UNIT.replace(" ", r"\ ")
_NUMBER = re.compile(
    rf"""(?=[\d.])
         (?P<digits> (?<![\d.,])[1-9]\d{{0,2}}[ ]0\d\d(?:[ ]\d{{3}}){{0,3}}(?![\d.,]?\d)
                   | \d+(?:[.,]\d+)* | (?<!{LETTER})(?<![\d.)\]%])\.\d+ )
         (?: [eE](?P<e>[-+−–]?\d{{1,3}}|{RAISED})(?!{LETTER}|\d)
           | [ ]?[×x·⋅*][ ]?10(?P<times>{RAISED})
           | (?<=10)(?<![\d.,]10)(?P<power>{RAISED}) )?
         (?P<unit>{_SPACED_UNIT})?""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"\d*\.?\d+")
# A dash is a sign unless it joins two things, as in `GPT-2`, `1.02–1.06` or `logit(IO)-0.5`.
_SIGN = re.compile(
    rf"(?:(?<!{LETTER})(?<![\d%×)\]+])[-–—+]|(?<![\d%×)\]])−|(?<![\d%×)\]] )(?<![\d%×)\]])− )\$?\Z"
)
_ROUGHLY = re.compile(r"~ ?\Z")
_HYPHENATED = re.compile(rf"(?<={LETTER}[-–])")
_NEVER_NEGATIVE = re.compile(rf"(?i:\b(?:{nonfigures.SCORES}))[-–]\Z")


def numbers_in(text: Traced, kinds: Mapping[int, str] | None = None) -> list[Printed]:
    """Every number of a tidied text, the non-figures marked as such.

    `kinds` says, by origin, which characters a reader knows to be code or a formula.
    """
    numbers = as_written(text)
    if numbers:
        _excuse(numbers, text.text)
        if kinds:
            for number in numbers:
                number.excused_as = number.excused_as or kinds.get(number.origin, "")
        scales.apply(numbers, text.text)
    return numbers


def as_written(text: Traced) -> list[Printed]:
    """Every number of a tidied text, each read with no regard to the others."""
    numbers: list[Printed] = []
    for found in _NUMBER.finditer(text.text):
        numbers.append(_read(text, found, numbers[-1].end if numbers else 0))
    return numbers


def _read(text: Traced, found: re.Match[str], floor: int) -> Printed:
    start, digits = found.start(), text.group(found, "digits")
    mark = _SIGN.search(text.text, max(floor, start - 3), start)
    start = mark.start() if mark else start
    tilde = _ROUGHLY.search(text.text, max(floor, start - 2), start)
    start = tilde.start() if tilde else start
    sign, unit = sign_of(mark[0] if mark else ""), unit_of(found["unit"] or "")
    exponent = found["e"] or found["times"] or found["power"] or "0"
    power = int(re.sub("[−–]", "-", exponent.translate(LOWERED)))
    if found["power"]:
        digits = digits[:1]
    before = text.text[max(0, start - 2) : start]
    marked = before.endswith("±") or before in ("×", " ×", "(×")
    number = Printed(
        text=text.text[start : found.end()],
        start=start,
        end=found.end(),
        digits=digits,
        sign=sign,
        unit=unit,
        exponent=power + 3 if unit == "k" else power,
        percent=unit in ("%", "pp"),
        result_like=bool(
            sign or unit not in ("", "k") or marked or power < 0 or "." in digits.text
        ),
        key=f"{sign.strip('+')}{digits.text.replace(' ', ',')}e{power}{unit}",
    )
    if not (_PLAIN.fullmatch(digits.text) or THOUSANDS.fullmatch(digits.text)):
        number.ambiguity = "it could be one number or several: write a decimal as 0.70"
    elif len(digits) > 100 or not (math.isfinite(number.value or 0) and number.step):
        number.ambiguity = "it is too large or too small to compute with"
    elif mark and mark[0][0] == "—":
        number.ambiguity = "the dash could be a minus: write − or put a space after the dash"
    elif number.result_like and unit != "%" and _could_be_negative(text.text, found.start()):
        number.ambiguity = "the dash before it could be a minus: put a space before or after it"
    if mark and mark[0][0] == "—":
        number.result_like = bool(unit or "." in digits.text)
    else:
        number.result_like |= "," in digits.text and bool(number.ambiguity)
    return number


def _could_be_negative(text: str, start: int) -> bool:
    hyphenated = _HYPHENATED.match(text, start)
    return bool(hyphenated) and not _NEVER_NEGATIVE.search(text, max(0, start - 20), start)


def _excuse(numbers: list[Printed], text: str) -> None:
    starts = [number.start for number in numbers]
    windows: list[tuple[int, int]] = []
    for number in numbers:
        # The patterns are the slowest part of reading, so they look only near a number in doubt.
        if (
            not number.unit
            and nonfigures.IN_A_WORD.match(text, number.start)
            and number.text.isdigit()
        ):
            number.excused_as = "name"
        elif windows and number.start - nonfigures.BEFORE <= windows[-1][1]:
            windows[-1] = windows[-1][0], number.end + nonfigures.AFTER
        else:
            windows.append(
                (max(0, number.start - nonfigures.BEFORE), number.end + nonfigures.AFTER)
            )
    for start, end, kind, total in nonfigures.spans(text, windows):
        for number in numbers[bisect_left(starts, start) : bisect_left(starts, end)]:
            whole = number.start + len(number.digits) <= end
            if total or (whole and not number.sign and number.unit in ("", "k")):
                number.excused_as = kind
