"""One side of a comparison, and how it is written and recorded."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.expression import Average, Formula, is_linear, walk
from pytest_claims.judging.intervals import FEWEST_UNITS, Interval, Level, interval
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.overlap import distinct
from pytest_claims.judging.samples import Floats
from pytest_claims.record.schema import Point


@dataclass(frozen=True, eq=False)
class Quantity:
    """What an estimate, a printed figure and a plain number have in common."""

    node: Node
    name: str = ""
    figures: tuple[str, ...] = ()
    """The names of the printed figures that went into it."""
    members: tuple["Quantity", ...] = ()
    """What `largest` or `smallest` picked from, for the report to draw."""

    @property
    def value(self) -> float:
        return float(self.node.value)

    @property
    def n(self) -> int:
        return sum(sample.n for sample in distinct(self.node.samples.values()))

    @property
    def values(self) -> Floats:
        formula = Formula(self.node)
        if len(self.node.samples) != 1 or not all(map(is_linear, formula.nodes)):
            raise ClaimsError(
                f"{self.name or 'this estimate'} is not a mean over one set of prompts, so it has "
                "no per-prompt values: take .values of the estimates that it is made from"
            )
        return np.asarray(formula.at({mean: mean.values for mean in formula.means}))

    def point(self, tail: float) -> Point:
        bounds = interval(self.node, tail)
        value, low, high = map(finite, (self.value, bounds.low, bounds.high))
        return Point(value=value, low=low, high=high, n=self.n, name=self.name)

    def shown(self, tail: float, spec: str = "") -> str:
        """Such as `coverage 0.166 [0.121, 0.209]`."""
        if not self.n and self.node.is_result:
            return f"{self.name} {self.value:.6g}".lstrip()
        if not self.n:
            return self.name or f"{self.value:.10g}"
        bounds = interval(self.node, tail)
        spec = spec or _digits(self.value, bounds)
        numbers = f"{self.value:{spec}} [{bounds.low:{spec}}, {bounds.high:{spec}}]"
        return f"{self.name} {numbers}".lstrip()


class HasQuantity:
    quantity: Quantity


def finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _digits(value: float, bounds: Interval) -> str:
    """Enough digits to tell the ends of the interval apart."""
    width = bounds.high - bounds.low
    if not 0 < width < math.inf or not value:
        return ".3g"
    return f".{min(max(3, 3 + math.floor(math.log10(abs(value) / width))), 10)}g"


def sizes(level: Level, *quantities: Quantity) -> str:
    """Such as `n = 28, 95% interval`."""
    by_key = {key: s for each in quantities for key, s in each.node.samples.items()}
    samples = distinct(by_key.values())
    counts = []
    for sample in samples:
        if sample.clusters is not None:
            counts.append(f"{sample.n} in {sample.units} clusters")
        else:
            counts.append(f"{sample.n} seeds" if sample.of_seeds else f"{sample.n}")
    if not counts:
        return ", ".join(filter(None, ["exact", level.remark]))
    n = " and ".join(counts) if len(counts) <= 2 else f"{sum(s.n for s in samples)} in all"
    words = [f"n = {n}", f"{100 * (1 - 2 * level.tail):.6g}% interval"]
    averages = (n for each in quantities for n in walk(each.node) if isinstance(n, Average))
    members = [len(node.operands) for node in averages] + [s.n for s in samples if s.of_seeds]
    if few := [count for count in members if count < FEWEST_UNITS]:
        words.append(f"which takes the {min(few)} members of the average as normal")
    return ", ".join(filter(None, [*words, level.remark]))


def quantity_of(thing: object, role: str) -> Quantity:
    """An estimate, a figure or a finite number. `role` says what it is for, in messages."""
    if isinstance(thing, HasQuantity):
        return thing.quantity
    if getattr(thing, "ndim", None) == 0 and hasattr(thing, "item"):
        thing = thing.item()
    if not isinstance(thing, Real | Decimal):
        given = "None" if thing is None else type(thing).__name__
        many = isinstance(thing, list | np.ndarray)
        hint = ": wrap per-prompt values in estimate()" if many else ""
        raise TypeError(f"{role} must be an estimate, a figure or a number, not {given}{hint}")
    if not math.isfinite(thing):
        raise ClaimsError(f"{role} must be a finite number, not {str(thing).replace('nan', 'NaN')}")
    return Quantity(Node(float(thing)))


def quantities_of(things: Iterable[object], caller: str, noun: str = "estimates") -> list[Quantity]:
    if not isinstance(things, Iterable):
        raise TypeError(f"{caller}() takes a list of {noun}, such as {caller}([a, b, c])")
    if isinstance(things, dict):
        raise TypeError(f"{caller}() takes a list of {noun}, not a dict: pass its .values()")
    found = [quantity_of(thing, f"each of the {noun} in {caller}()") for thing in things]
    if not found:
        raise ClaimsError(f"{caller}() got no {noun}: the list is empty, or a generator is used up")
    return found


def figures_in(quantities: Iterable[Quantity]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in quantities for name in each.figures))
