"""`<`, `>`, `about` and equality with a printed figure: verdicts read off one interval."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.expression import difference
from pytest_claims.judging.intervals import Interval, interval
from pytest_claims.judging.quantities import HasQuantity, Quantity, finite, quantity_of, sizes
from pytest_claims.judging.verdicts import Verdict, status_of
from pytest_claims.record.schema import Check, FigureUse, Status

RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED = str.maketrans("<>", "><")
HOPELESS = 10**9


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
        return compare(self.quantity, relation, quantity_of(other, f"each side of {relation}"))

    def __ne__(self, other: object) -> NoReturn:
        raise TypeError(
            "!= says nothing about size or direction: write `a > x`, `a < x` or "
            "`abs(a - x) > margin`"
        )


@dataclass(frozen=True, eq=False)
class About:
    target: Quantity
    margin: Quantity

    __array_ufunc__ = None

    def __eq__(self, other: object) -> Verdict:  # type: ignore[override]
        return _equivalent(quantity_of(other, "what is compared with about()"), self)

    __ne__ = Comparable.__ne__

    def __bool__(self) -> NoReturn:
        raise TypeError("about() is half a comparison: write `assert a == about(x, within=m)`")

    def __repr__(self) -> str:
        return f"about({self.target.name or self.target.value}, within={self.margin.value})"


def about(target: object, *, within: object) -> About:
    """The right-hand side of `a == about(x, within=m)`, for a number, figure or estimate `x`.

    Supported when the interval of `a - x` lies inside ±m, and refuted when it lies outside.
    """
    return About(quantity_of(target, "the target of about()"), read_margin(within))


def read_margin(within: object) -> Quantity:
    margin = quantity_of(within, "within=")
    if margin.n or margin.value <= 0:
        given = "an estimate" if margin.n else margin.value
        raise ClaimsError(f"within= must be a positive number, chosen beforehand, not {given}")
    return margin


class _Gap:
    """What a comparison reads: the measured side against a fixed number, or else left - right."""

    def __init__(self, left: Quantity, right: Quantity) -> None:
        self.left, self.right = left, right
        self.measured = Quantity(difference(left.node, right.node)) if right.n else left
        self.zero = 0.0 if right.n else right.value

    def interval(self, tail: float) -> Interval:
        return interval(self.measured.node, tail)

    @property
    def _name(self) -> str:
        left, right = self.left.name, self.right.name
        taken = f"({right})" if " + " in right or " - " in right else right
        return f"{left} - {taken}" if left and right else ""

    def check(
        self, status: Status, tail: float, wording: str, edges: Sequence[float], **fields: Any
    ) -> Check:
        left, right = self.left, self.right
        point = left.point(tail)
        gap = f"; difference {self.measured.shown(tail)}" if right.n else ""
        undecided = status == "inconclusive"
        return Check(
            verdict=status,
            text=f"{left.shown(tail)} {wording.format(right.shown(tail))}{gap} "
            f"({sizes(tail, left, right)})",
            value=point.value,
            low=point.low,
            high=point.high,
            n=point.n,
            name=point.name,
            threshold=finite(right.value),
            difference=replace(self.measured, name=self._name).point(tail) if right.n else None,
            series=[member.point(tail) for member in left.members or right.members],
            advice=advice(self.measured.value, self.interval(tail), edges) if undecided else "",
            **fields,
        )


def advice(value: float, bounds: Interval, edges: Sequence[float]) -> str:
    """How much data would take the interval clear of the edges, if the estimate stayed put."""
    if bounds.obstacle:
        return f"{bounds.obstacle[0].upper()}{bounds.obstacle[1:]}."
    shrink = 1.0
    for edge in edges:
        reach = value - bounds.low if edge < value else bounds.high - value
        if edge in (bounds.low, bounds.high):  # Cut off there, as `abs` is at zero.
            reach = max(value - bounds.low, bounds.high - value)
        shrink = max(shrink, reach / abs(value - edge) if value != edge else math.inf)
    needed = bounds.units * min(shrink, HOPELESS) ** (1 / bounds.rate)
    if needed >= HOPELESS:
        return (
            f"The estimate lies on the threshold, so no number of {bounds.noun} is likely to "
            "decide it: state a margin, as in `a == about(x, within=m)` or `a < b + m`."
        )
    step = 10 ** max(len(str(int(needed))) - 2, 0)
    return (
        f"About {(int(needed) // step + 1) * step:,} {bounds.noun} would decide it, "
        f"if the estimate holds (there are {bounds.units:,})."
    )


def figure_uses(role: Any, *quantities: Quantity) -> list[FigureUse]:
    return [FigureUse(name=name, role=role) for each in quantities for name in each.figures]


def compare(left: Quantity, relation: str, right: Quantity) -> Verdict:
    if not left.n and (right.n or not right.figures):
        left, relation, right = right, relation.translate(MIRRORED), left
    gap = _Gap(left, right)

    def decide(tail: float) -> Status:
        bounds = gap.interval(tail)
        holds = [RELATIONS[relation](end, gap.zero) for end in (bounds.low, bounds.high)]
        return status_of(supported=all(holds), refuted=not any(holds))

    def describe(status: Status, tail: float) -> Check:
        figures = figure_uses("bound", left, right)
        wording = f"{relation} {{}}"
        return gap.check(
            status, tail, wording, [gap.zero], kind="compare", relation=relation, figures=figures
        )

    return Verdict(decide, describe, quantities=[left, right])


def _band(centre: float, margin: float) -> tuple[float, float]:
    """`centre ± margin`, with room for the error of writing decimals in binary."""
    reach = margin + 4 * math.ulp(abs(centre) + margin)
    return centre - reach, centre + reach


def _equivalent(left: Quantity, to: About) -> Verdict:
    left, right = (to.target, left) if to.target.n and not left.n else (left, to.target)
    gap, margin = _Gap(left, right), to.margin.value
    least, most = _band(gap.zero, margin)

    def decide(tail: float) -> Status:
        bounds = gap.interval(tail)
        return status_of(
            supported=least <= bounds.low and bounds.high <= most,
            refuted=bounds.high < least or most < bounds.low,
        )

    def describe(status: Status, tail: float) -> Check:
        return gap.check(
            status,
            tail,
            f"within {margin:.10g} of {{}}",
            [least, most],
            kind="about",
            relation="==",
            margin=margin,
            figures=figure_uses("about", left, right, to.margin),
        )

    return Verdict(decide, describe, quantities=[left, right])


def prints(measured: Quantity, printed: Quantity, step: float) -> Verdict:
    """Whether a post prints what the code computes, to the unit `step` of its last digit."""
    gap = _Gap(measured, printed)
    least, most = _band(printed.value, step / 2)

    def decide(tail: float) -> Status:
        bounds = gap.interval(tail)
        return status_of(
            supported=least <= measured.value <= most,
            refuted=bounds.high < least or most < bounds.low,
        )

    def describe(status: Status, tail: float) -> Check:
        check = gap.check(
            status,
            tail,
            "== {} as printed",
            [least if measured.value < least else most],
            kind="figure",
            relation="==",
            margin=step / 2,
            figures=figure_uses("equal", printed) + figure_uses("bound", measured),
        )
        if check.advice:
            check.advice = (
                "The estimate does not round to the printed figure, though its interval allows "
                "it: print the measured value, or use about(figure, within=m) for a figure "
                f"measured on other prompts. {check.advice}"
            )
        return check

    return Verdict(decide, describe, quantities=[measured, printed])
