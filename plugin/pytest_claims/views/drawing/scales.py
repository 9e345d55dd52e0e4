"""An axis with round ticks, and numbers as a page prints them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeGuard

from pytest_claims.record.schema import Point
from pytest_claims.record.units import Unit

LIMIT = 1e15
"""Numbers beyond this are not drawn."""
MOST_STEPS = 4


def drawable(value: float | None) -> TypeGuard[float]:
    return value is not None and abs(value) < LIMIT


def typeset(number: str) -> str:
    return number.replace("-", "−").replace("inf", "∞")


@dataclass(frozen=True)
class Scale:
    step: float
    first: int
    last: int
    """The ends of the axis, in steps from zero."""

    @classmethod
    def around(cls, values: Iterable[float | None]) -> "Scale":
        """
        >>> Scale.around([-0.3, 2.4]).ticks(Unit())
        [(0.0, '−1'), (25.0, '0'), (50.0, '1'), (75.0, '2'), (100.0, '3')]
        """
        shown = [value for value in values if drawable(value)] or [0.0]
        low, high = min(shown), max(shown)
        size = max(abs(low), abs(high))
        if high - low <= max(1e-9 * size, 1 / LIMIT):
            room = size / 4 if size > 1 / LIMIT else 1
            low, high = low - room, high + room
        power = 10.0 ** math.floor(math.log10((high - low) / MOST_STEPS))
        scales = (
            cls(step, math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9))
            for step in (factor * power for factor in (1, 2, 5, 10, 20))
        )
        return next(scale for scale in scales if scale.last - scale.first <= MOST_STEPS + 1)

    def at(self, value: float) -> float:
        """In percent of the axis. What lies off it is put at its end."""
        share = (value / self.step - self.first) / (self.last - self.first)
        return round(100 * min(max(share, 0.0), 1.0), 2)

    def span(self, point: Point) -> tuple[float, float]:
        """The interval, which runs to the end of the axis on a side where it has no bound."""
        return (
            self.at(point.low) if drawable(point.low) else 0.0,
            self.at(point.high) if drawable(point.high) else 100.0,
        )

    def ticks(self, unit: Unit) -> list[tuple[float, str]]:
        plain = Unit(unit.power, unit.suffix)
        values = [count * self.step for count in range(self.first, self.last + 1)]
        ticks = [(self.at(value), typeset(plain.number(value, 11))) for value in values]
        crowded = len(ticks) * max(len(label) for _, label in ticks) > 32
        return [ticks[0], ticks[-1]] if crowded else ticks
