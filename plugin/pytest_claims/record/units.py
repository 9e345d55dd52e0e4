"""Numbers in the unit that a post prints them in, and to at least its digits."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_claims.record.schema import Case, Check, Point

MOST_DECIMALS = 15

_DIGITS = re.compile(r"(?:\d[\d, ]*)?\.\d+|\d(?:[\d, ]*\d)?")
_PERCENT = re.compile(r"%|cent|p\.?p")
_STATED = re.compile(r"(?<![\w.,])(\d+(?:\.\d+)?)( ?%)?")


@dataclass(frozen=True)
class Unit:
    """How to write the numbers that are compared with one figure.

    >>> Unit.of("34%", 0.34).estimate(0.8791, 0.8393, 0.9228)
    '87.9% [83.9%, 92.3%]'
    >>> Unit().estimate(2.8261, 2.6612, 2.9963)
    '2.83 [2.66, 3.00]'
    """

    power: int = 0
    """A value is its digits times ten to this."""
    suffix: str = ""
    decimals: int = 0
    """The fewest to show."""

    @classmethod
    def of(cls, text: str, value: float) -> "Unit":
        """That of a figure which reads `text` and means `value`."""
        digits = _DIGITS.search(text)
        if digits is None:
            return cls()
        size, after = float(re.sub("[, ]", "", digits[0])), text[digits.end() :].strip()
        decimals = len(digits[0].partition(".")[2])
        if size and value:
            # The scale may stand elsewhere, as for the 40 of `40–85%` or under a column's header.
            power = round(math.log10(abs(value)) - math.log10(size))
        else:
            power = -2 if _PERCENT.search(after) else 0
        if power == -2 and (not after or _PERCENT.search(after)):
            return cls(power, "pp" if re.search(r"p\.?p|point", after) else "%", decimals)
        if power == 3 and after in ("k", "K"):
            return cls(power, after, decimals)
        if power:
            return cls(power, f"e{power}", decimals)
        return cls(0, "×" if after in ("×", "x") else "", decimals)

    @classmethod
    def in_sentence(cls, sentence: str, threshold: float) -> "Unit":
        """As the sentence states this threshold, such as `87%` or `0.70`, if it does."""
        for digits, percent in _STATED.findall(sentence):
            if math.isclose(float(digits) / (100 if percent else 1), abs(threshold)):
                return cls.of(digits + percent, threshold)
        return cls()

    @property
    def scale(self) -> float:
        """What a value is multiplied by to be in this unit: 100 for percent."""
        return float(f"1e{-self.power}")

    def number(self, value: float | None, digits: int = 6) -> str:
        """A number with no interval, to so many significant digits, without trailing zeros."""
        if value is None or not math.isfinite(value):
            return _not_finite(value)
        scaled = value * self.scale
        if _is_extreme(scaled):
            return self._in_powers(value, digits)
        decimals = max(_decimals_for(scaled, digits), self.decimals)
        fewest = next(
            count
            for count in range(self.decimals, decimals + 1)
            if round(scaled, count) == round(scaled, decimals)
        )
        return self._fixed(value, fewest)

    def parts(
        self, value: float | None, low: float | None, high: float | None, *edges: float
    ) -> tuple[str, str]:
        """An estimate and its interval, which is empty for an exact number.

        There are digits enough to tell the interval's ends apart, and each from the `edges`.
        """
        if value is None:
            return self.number(value), ""
        if low == high == value:
            return self._exact(value, edges), ""
        numbers = [value, -math.inf if low is None else low, math.inf if high is None else high]
        finite = [number * self.scale for number in numbers if math.isfinite(number)]
        largest = max(map(abs, finite), default=0.0)
        width = (numbers[2] - numbers[1]) * self.scale
        decimals = _decimals_for(width, 2) if 0 < width < math.inf else _decimals_for(largest, 3)
        decimals = max(decimals, min(_decimals_for(largest, 3), 1 if self.power == -2 else 2))
        if numbers[1] * numbers[2] > 0:
            decimals = max(decimals, _decimals_for(value * self.scale, 2))
        for gap in (abs(end - edge) * self.scale for end in numbers[1:] for edge in edges):
            if 0 < gap < math.inf:
                decimals = max(decimals, min(_decimals_for(2 * gap, 1), decimals + 3))
        if _is_extreme(largest):
            digits = 3
            if 0 < width < math.inf:
                digits = max(digits, 3 + math.floor(math.log10(largest / width)))
            texts = [self._in_powers(number, digits) for number in numbers]
        else:
            decimals = max(min(decimals, MOST_DECIMALS), self.decimals)
            texts = [self._fixed(number, decimals) for number in numbers]
        return texts[0], f"[{texts[1]}, {texts[2]}]"

    def estimate(
        self, value: float | None, low: float | None, high: float | None, *edges: float
    ) -> str:
        return " ".join(self.parts(value, low, high, *edges)).rstrip()

    def point(self, point: Point, *edges: float) -> str:
        return self.estimate(point.value, point.low, point.high, *edges)

    def _exact(self, value: float, edges: Sequence[float]) -> str:
        """With more digits where it would read as an edge that it is not."""
        near = [edge for edge in edges if not math.isclose(edge, value, rel_tol=1e-14)]
        for digits in range(6, 16):
            text = self.number(value, digits)
            if all(self.number(edge, digits) != text for edge in near):
                break
        return text

    def _fixed(self, value: float, decimals: int) -> str:
        if not math.isfinite(value):
            return _not_finite(value)
        return f"{value * self.scale:z.{decimals}f}{self.suffix}"

    def _in_powers(self, value: float, digits: int) -> str:
        if not math.isfinite(value):
            return _not_finite(value)
        digits = max(digits, self.decimals + 1)
        if self.suffix.startswith("e"):
            return f"{value:.{digits}g}"
        return f"{value * self.scale:.{digits}g}{self.suffix}"


PERCENT = Unit(-2, "%")


def unit_of(case: Case, check: Check) -> Unit:
    """That in which the post, or the sentence itself, states the check's threshold."""
    if check.threshold is None or check.kind not in ("compare", "about", "figure"):
        return Unit()
    used = {use.name for use in check.figures}
    for figure in case.binding.captured if case.binding else ():
        if figure.name in used and figure.value == check.threshold:
            return Unit.of(figure.text, figure.value)
    if check.difference:
        return Unit()
    return Unit.in_sentence(case.sentence, check.threshold)


def labelled(name: str, numbers: str) -> str:
    """`kept 0.09`, but `top 4 = 0.09` where the name would run into the number."""
    if not name:
        return numbers
    runs_on = not name[-1].isalpha() or re.search(r" [-+*/] ", name)
    return f"{name} = {numbers}" if runs_on else f"{name} {numbers}"


def _decimals_for(size: float, digits: int) -> int:
    """How many decimals give a number of this size so many significant digits."""
    if not size or not math.isfinite(size):
        return 0
    return max(digits - 1 - math.floor(math.log10(abs(size))), 0)


def _is_extreme(size: float) -> bool:
    return size != 0 and not 1e-4 <= abs(size) < 1e12


def _not_finite(value: float | None) -> str:
    return "undefined" if value is None or math.isnan(value) else str(value)


def band(centre: float, margin: float) -> list[float]:
    """`centre ± margin`, with room for the error of writing decimals in binary."""
    reach = margin + 4 * math.ulp(abs(centre) + margin)
    return [centre - reach, centre + reach]
