"""`<`, `>`, `about` and equality with a printed figure: verdicts read off one interval."""

import math
import operator
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from msgspec.structs import asdict

from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from pytest_claims.judging import names, source
from pytest_claims.judging.advice import doubt_of, growth_needed
from pytest_claims.judging.expression import difference
from pytest_claims.judging.intervals import Interval, Level, interval
from pytest_claims.judging.leaves import Mean
from pytest_claims.judging.quantities import HasQuantity, Quantity, finite, quantity_of, sizes
from pytest_claims.judging.questions import Doubt, Question, status_of
from pytest_claims.judging.samples import Kind
from pytest_claims.judging.verdicts import Verdict, users_line
from pytest_claims.record.schema import Check, FigureUse, Status
from pytest_claims.record.units import Unit, band

RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Comparable(HasQuantity):
    """The comparison operators of estimates and figures."""

    # Makes `np.float64(0) < e` call our reflected operator, not NumPy's elementwise one.
    __array_ufunc__ = None

    def __lt__(self, other: object) -> Verdict:
        return self._compare("<", other)

    def __le__(self, other: object) -> Verdict:
        return self._compare("<=", other)

    def __gt__(self, other: object) -> Verdict:
        return self._compare(">", other)

    def __ge__(self, other: object) -> Verdict:
        return self._compare(">=", other)

    def _compare(self, relation: str, other: object) -> Verdict:
        own, rival = sides(self, relation, other)
        return compare(own, relation, rival)

    def __ne__(self, other: object) -> NoReturn:
        raise TypeError(
            "!= says nothing about size or direction: write `a > x`, `a < x` or "
            "`abs(a - x) > margin`"
        )


def sides(one: object, relation: str, other: object) -> tuple[Quantity, Quantity]:
    """The sides of a comparison that the user's code is making, named as they are written there."""
    first, second = (quantity_of(side, f"each side of {relation}") for side in (one, other))
    written = source.operands(one, relation, other)
    return first.written_as(written[0]), second.written_as(written[1])


@dataclass(frozen=True, eq=False)
class About:
    target: Quantity
    margin: Quantity

    __array_ufunc__ = None

    def __eq__(self, other: object) -> Verdict:  # type: ignore[override]
        written, _ = source.operands(other, "==", self)
        left = quantity_of(other, "what is compared with about()").written_as(written)
        right = self.target
        if _goes_first(right, left):
            left, right = right, left
        return Verdict(_Equivalence(left, right, self.margin))

    __ne__ = Comparable.__ne__

    def __bool__(self) -> NoReturn:
        raise TypeError("about() is half a comparison: write `assert a == about(x, within=m)`")

    def __repr__(self) -> str:
        return f"about({self.target.term.text}, within={self.margin.value})"


def about(target: object, *, within: object) -> About:
    """The right-hand side of `a == about(x, within=m)`, for a number, figure or estimate `x`.

    Supported when the interval of `a - x` lies inside ±m, and refuted when it lies outside.
    """
    centre = quantity_of(target, "the target of about()").written_as(source.argument("about"))
    return About(centre, read_margin(within))


def read_margin(within: object) -> Quantity:
    margin = quantity_of(within, "within=")
    if margin.n or margin.value <= 0:
        given = "an estimate" if margin.n else margin.value
        raise ClaimsError(f"within= must be a positive number, chosen beforehand, not {given}")
    return margin


def figure_uses(role: Any, *quantities: Quantity) -> list[FigureUse]:
    return [FigureUse(name=name, role=role) for each in quantities for name in each.figures]


def _goes_first(one: Quantity, other: Quantity) -> bool:
    """Whether `one` is more of a measurement than `other`."""
    return (bool(one.n), one.node.is_result) > (bool(other.n), other.node.is_result)


class _Gap(Question):
    """What a comparison reads: the measured side against a fixed number, or else left - right."""

    edges: list[float]
    """The values that the interval must be clear of."""

    def __init__(self, left: Quantity, right: Quantity) -> None:
        self.left, self.right = self.quantities = left, right
        self.gap, self.zero = left, right.value
        if right.n:
            called = names.of_gap(left.called, right.called)
            self.gap, self.zero = Quantity(difference(left.node, right.node), called), 0.0
        self.unit = Unit()
        if right.printed:
            self.unit = Unit.of(right.printed, right.value)
        elif not right.n:
            self.unit = Unit.in_sentence(ledger.current().sentence, right.value)

    @property
    def _limits(self) -> list[float]:
        """The numbers that the interval's ends must not be rounded onto."""
        return self.edges

    def interval(self, level: Level) -> Interval:
        return interval(self.gap.node, level)

    def needs(self, level: Level, later: float, growable: Set[Kind]) -> Mapping[Kind, float]:
        unguarded = Level(level.tail)
        bounds = self.interval(unguarded if self.decide(unguarded) == "inconclusive" else level)
        factor = bounds.shortfall
        if bounds.rate == 1 and not bounds.obstacle:
            # A perfect score cannot get better, so the size at which it would be enough is known.
            factor = growth_needed(self.gap.value, self.interval(Level(later)), self.edges)
        return dict.fromkeys(bounds.limits, factor)

    def doubt(self, level: Level) -> Doubt:
        bounds = self.interval(level)
        edge = min(self.edges, key=lambda edge: abs(edge - self.gap.value))
        closeness = (
            f"the {'difference' if self.right.n else 'true value'} is close to the threshold of "
            f"{self.unit.number(edge)}: at most {self.unit.number(edge - bounds.low, 2)} below it "
            f"and {self.unit.number(bounds.high - edge, 2)} above"
        )
        return doubt_of(self.gap.value, bounds, self.edges, closeness)

    def check(self, status: Status, level: Level, wording: str, **fields: Any) -> Check:
        """`wording` stands between the two sides, or around the right one, at its `{}`."""
        left, right, tail = self.left, self.right, level.tail
        difference = self.gap.point(tail) if right.n else None
        if difference:
            sides = f"{left.shown(tail)} {wording.format(right.shown(tail))}"
            text = f"{sides}; difference {self.unit.point(difference, *self.edges)}"
        else:
            # A threshold's variable is no name for what was measured.
            target = right if right.node.is_result else replace(right, called=names.Name())
            text = left.shown(tail, self.unit, *self._limits)
            text += f" {wording.format(target.shown(tail, self.unit))}"
        return Check(
            **asdict(left.point(tail)),
            verdict=status,
            text=f"{text} ({sizes(level, left, right)})",
            threshold=finite(right.value),
            difference=difference,
            series=[member.point(tail) for member in left.members or right.members],
            **fields,
        )


class _Comparison(_Gap):
    def __init__(self, left: Quantity, relation: str, right: Quantity) -> None:
        super().__init__(left, right)
        self.relation, self.edges = relation, [self.zero]

    def decide(self, level: Level) -> Status:
        bounds = self.interval(level)
        holds = [RELATIONS[self.relation](end, self.zero) for end in (bounds.low, bounds.high)]
        return status_of(supported=all(holds), refuted=not any(holds))

    def describe(self, status: Status, level: Level) -> Check:
        figures = figure_uses("bound", self.left, self.right)
        wording = f"{self.relation} {{}}"
        return self.check(
            status, level, wording, kind="compare", relation=self.relation, figures=figures
        )


def compare(left: Quantity, relation: str, right: Quantity) -> Verdict:
    plain_numbers = not left.node.is_result and not right.node.is_result
    if _goes_first(right, left) or (plain_numbers and not right.figures):
        left, relation, right = right, relation.translate(source.MIRRORED), left
    if not right.n and right.value <= 0:
        left = _zeros_as_differences(left)
    return Verdict(_Comparison(left, relation, right))


def _zeros_as_differences(quantity: Quantity) -> Quantity:
    """Nothing but zeros is a share of none, unless it is compared with what no share is below."""
    mean = quantity.node
    if not isinstance(mean, Mean) or mean.bounds or mean.values.any():
        return quantity
    differences = Mean(mean.values, mean.sample, mean.origin, bounds=(-1, 1))
    differences.made = mean.made
    return replace(quantity, node=differences)


class _Equivalence(_Gap):
    def __init__(self, left: Quantity, right: Quantity, margin: Quantity) -> None:
        super().__init__(left, right)
        self.margin, self.edges = margin, band(self.zero, margin.value)

    def decide(self, level: Level) -> Status:
        bounds, (least, most) = self.interval(level), self.edges
        return status_of(
            supported=least <= bounds.low and bounds.high <= most,
            refuted=bounds.high < least or most < bounds.low,
        )

    @property
    def _margin_shown(self) -> str:
        # Within 10% of a percentage would read as a tenth of it.
        suffix = " points" if self.unit.suffix == "%" else self.unit.suffix
        unit = replace(self.unit, decimals=0, suffix=suffix)
        return self.margin.printed or unit.number(self.margin.value, 10)

    def describe(self, status: Status, level: Level) -> Check:
        margin = self.margin.value
        return self.check(
            status,
            level,
            f"within {self._margin_shown} of {{}}" if margin else "== {}",
            kind="about",
            relation="==",
            margin=margin or None,
            figures=figure_uses("about", self.left, self.right, self.margin),
        )


def exactly(left: Quantity, right: Quantity) -> Verdict:
    """Whether two numbers with nothing sampled are equal."""
    return Verdict(_Equivalence(left, right, quantity_of(0, "no margin")))


class _Printed(_Gap):
    can_grow = False

    def __init__(self, measured: Quantity, printed: Quantity, step: float) -> None:
        super().__init__(measured, printed)
        self.step, self.edges = step, band(printed.value, step / 2)

    @property
    def _limits(self) -> list[float]:
        return []

    def decide(self, level: Level) -> Status:
        bounds, (least, most) = self.interval(level), self.edges
        bounded = math.isfinite(bounds.high - bounds.low)
        return status_of(
            supported=bounded and least <= self.left.value <= most,
            refuted=bounds.high < least or most < bounds.low,
        )

    def doubt(self, level: Level) -> Doubt:
        if reason := self.interval(level).obstacle:
            return Doubt(f"{reason}. If nothing was sampled, write exact(x)", noun="")
        return Doubt(
            "the estimate does not round to the printed figure, though its interval allows it: "
            "print the measured value, or use about(figure, within=m) for a figure measured on "
            "other prompts",
            noun="",
        )

    def describe(self, status: Status, level: Level) -> Check:
        return self.check(
            status,
            level,
            "matches {} as printed" if status == "supported" else "== {} as printed",
            kind="figure",
            relation="==",
            margin=self.step / 2,
            figures=figure_uses("equal", self.right) + figure_uses("bound", self.left),
        )


def prints(measured: Quantity, printed: Quantity, step: float) -> Verdict:
    """Whether a post prints what the code computes, to the unit `step` of its last digit."""
    if looks := ledger.current().looks:
        measured = looks.at_first_size(measured, printed, users_line())
    return Verdict(_Printed(measured, printed, step))
