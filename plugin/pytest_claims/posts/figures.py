"""The numbers in a piece of text: their values, their precision, and which look like results."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from pytest_claims.posts import nonfigures
from pytest_claims.posts.normalise import LETTER, LOWERED, THOUSANDS
from pytest_claims.posts.source_map import Traced

_RAISED = "[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}"
UNIT = rf" ?%| per ?cent\b|×(?!\.?\d)| ×(?! ?\.?\d)|x(?!{LETTER}|\d)"
_NUMBER = re.compile(
    rf"""(?P<digits> (?<![\d.,])[1-9]\d{{0,2}}[ ]0\d\d(?:[ ]\d{{3}}){{0,3}}(?![\d.,]?\d)
                   | \d+(?:[.,]\d+)* | (?<!{LETTER})(?<![\d.)\]%])\.\d+ )
         (?: [eE](?P<e>[-+−–]?\d{{1,3}})(?!{LETTER}|\d)
           | [ ]?[×x·⋅*][ ]?10(?P<times>{_RAISED})
           | (?<=10)(?<![\d.,]10)(?P<power>{_RAISED}) )?
         (?P<unit>{UNIT.replace(" ", "[ ]")})?""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"\d*\.?\d+")
# A dash is a sign unless it joins two things, as in `GPT-2`, `1.02–1.06` or `logit(IO)-0.5`.
_SIGN = re.compile(
    rf"(?:(?<!{LETTER})(?<![\d%×)\]+])[-–—+]|(?<![\d%×)\]])−|(?<![\d%×)\]] )(?<![\d%×)\]])− )\$?\Z"
)
_ROUGHLY = re.compile(r"~ ?\Z")
_HYPHENATED = re.compile(rf"(?<={LETTER}[-–])")
_RANGE = re.compile(r"[-–]| ?[±→] ?")
_LOOSE_RANGE = re.compile(r" [-–] | to ")
_OPENS_RANGE = re.compile(r"(?i)\b(from|between) (?:about |roughly )?\Z")


@dataclass(eq=False, slots=True)
class Printed:
    """One number where it stands. Two that read the same are still two."""

    text: str
    start: int
    end: int
    digits: Traced
    """Without sign, power or unit."""
    sign: str
    unit: str
    """`%`, `×` or nothing, as printed on this number itself."""
    exponent: int
    percent: bool
    """Whether it is a percentage, as the 40 of `40–85%` is."""
    result_like: bool
    key: str
    """Equal for numbers that differ only in typography."""
    ambiguity: str = ""
    """Why it has no value, and how to print it so that it has one."""
    excused_as: str = ""
    """Its kind in the table of non-figures."""

    @property
    def must_be_checked(self) -> bool:
        return self.result_like and not self.excused_as

    @property
    def origin(self) -> int:
        return self.digits.origins[-1]

    @property
    def power(self) -> int:
        """The value is the signed digits times ten to this."""
        return self.exponent - 2 * self.percent

    @property
    def decimals(self) -> int:
        return len(self.digits.text.partition(".")[2])

    @property
    def value(self) -> float | None:
        if self.ambiguity:
            return None
        digits = self.digits.text.replace(",", "").replace(" ", "")
        return float(Decimal(f"{self.sign}{digits}e{self.power}"))

    @property
    def step(self) -> float:
        return float(f"1e{self.power - self.decimals}")


def numbers_in(text: Traced) -> list[Printed]:
    """Every number of a tidied text, the non-figures marked as such."""
    numbers: list[Printed] = []
    for found in _NUMBER.finditer(text.text):
        numbers.append(_read(text, found, numbers[-1].end if numbers else 0))
    if numbers:
        _excuse(numbers, text.text)
    for first, second in pairwise(numbers):
        if _shares_unit(first, second, text.text):
            first.percent = second.percent
            first.result_like = True
    return numbers


def sign_of(mark: str) -> str:
    return mark and ("+" if mark[0] == "+" else "-")


def unit_of(suffix: str) -> str:
    return suffix and ("×" if suffix[-1] in "×x" else "%")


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
        exponent=power,
        percent=unit == "%",
        result_like=bool(sign or unit or marked or power < 0 or "." in digits.text),
        key=f"{sign.strip('+')}{digits.text.replace(' ', ',')}e{power}{unit}",
    )
    if not (_PLAIN.fullmatch(digits.text) or THOUSANDS.fullmatch(digits.text)):
        number.ambiguity = "it could be one number or several: write a decimal as 0.70"
    elif len(digits) > 100 or not (math.isfinite(number.value or 0) and number.step):
        number.ambiguity = "it is too large or too small to compute with"
    elif mark and mark[0][0] == "—":
        number.ambiguity = "the dash could be a minus: write − or put a space after the dash"
    elif number.result_like and unit != "%" and _HYPHENATED.match(text.text, found.start()):
        number.ambiguity = "the dash before it could be a minus: put a space before or after it"
    if mark and mark[0][0] == "—":
        number.result_like = bool(unit or "." in digits.text)
    else:
        number.result_like |= "," in digits.text and bool(number.ambiguity)
    return number


def _excuse(numbers: list[Printed], text: str) -> None:
    starts = [number.start for number in numbers]
    for start, end, kind, total in nonfigures.spans(text):
        for number in numbers[bisect_left(starts, start) : bisect_left(starts, end)]:
            whole = number.start + len(number.digits) <= end
            if total or (whole and not number.sign and not number.unit):
                number.excused_as = kind


def _shares_unit(first: Printed, second: Printed, text: str) -> bool:
    """Whether the first of `40–85%` or `17 ± 2%` leaves its unit to the second."""
    if first.unit or not second.unit or first.excused_as or second.excused_as or first.ambiguity:
        return False
    between = text[first.end : second.start]
    if _RANGE.fullmatch(between):
        return True
    if opener := _OPENS_RANGE.search(text, max(0, first.start - 20), first.start):
        return between == (" to " if opener[1].lower() == "from" else " and ")
    assigned = text[max(0, first.start - 2) : first.start].strip().endswith("=")
    rising = abs(first.value or 0) <= abs(second.value or 0) * 10.0 ** (2 * (second.unit == "%"))
    return bool(_LOOSE_RANGE.fullmatch(between)) and rising and not assigned
