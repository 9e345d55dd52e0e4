"""One side of a comparison, and how it is written and recorded."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real

import numpy as np

from pytest_claims.errors import ClaimsError
from pytest_claims.judging import names
from pytest_claims.judging.expression import Average, Formula, is_linear, walk
from pytest_claims.judging.intervals import FEWEST_UNITS, Level, interval
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.names import Name
from pytest_claims.judging.overlap import distinct
from pytest_claims.judging.samples import Floats
from pytest_claims.judging.source import Written
from pytest_claims.record.schema import Point
from pytest_claims.record.units import Unit, labelled

PLAIN = Unit()


@dataclass(frozen=True, eq=False)
class Quantity:
    """What an estimate, a printed figure and a plain number have in common."""

    node: Node
    called: Name = field(default_factory=Name)
    figures: tuple[str, ...] = ()
    """The names of the printed figures that went into it."""
    members: tuple["Quantity", ...] = ()
    """What `largest` or `smallest` picked from, for the report to draw."""
    printed: str = ""
    """For a figure, its text in the post."""

    @property
    def name(self) -> str:
        return self.called.text

    def written_as(self, written: Written | None) -> "Quantity":
        """With the name that it has in the user's code, unless they gave it one."""
        if self.printed:
            return self
        called = names.in_source(self.called, written)
        if not called.text and self.node.is_result:
            called = Name.vague("estimate" if self.n else "value")
        return replace(self, called=called)

    @property
    def term(self) -> Name:
        """How it stands in the name of what is computed from it."""
        if self.node.is_result:
            return self.called
        return Name.given(self.printed or self.name or f"{self.value:.10g}")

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
        short_name = self.called.short if self.called.short != self.name else ""
        return Point(
            value=value, low=low, high=high, n=self.n, name=self.name, short_name=short_name
        )

    def shown(self, tail: float, unit: Unit = PLAIN, *edges: float) -> str:
        """Such as `coverage 0.166 [0.121, 0.209]`. `edges` are what it is compared with."""
        if not self.n and not self.node.is_result:
            return self.printed or labelled(self.name, unit.number(self.value, 10))
        bounds = interval(self.node, tail)
        return labelled(self.name, unit.estimate(self.value, bounds.low, bounds.high, *edges))


class HasQuantity:
    quantity: Quantity


def finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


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
    if isinstance(things, Mapping):
        raise TypeError(f"{caller}() takes a list of {noun}, not a dict: pass its .values()")
    found = [quantity_of(thing, f"each of the {noun} in {caller}()") for thing in things]
    if not found:
        raise ClaimsError(f"{caller}() got no {noun}: the list is empty, or a generator is used up")
    return found


def figures_in(quantities: Iterable[Quantity]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in quantities for name in each.figures))
