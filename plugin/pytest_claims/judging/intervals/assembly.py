"""Split an expression into parts that can each be bounded, and put the bounds together.

Smooth arithmetic on continuous data goes to `bootstrap`, and on outcomes to `exact`. Whatever would
fool those (a near tie in a maximum, a kink in a user's function, the draw of an average's members)
is first cut out, and enters as a `Bounded` input with an interval of its own.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri, ndtri

from pytest_claims.judging.expression import (
    Average,
    Custom,
    Extreme,
    Formula,
    Mean,
    Node,
    Operation,
    Ratio,
    Sum,
    difference,
    walk,
)
from pytest_claims.judging.intervals.bootstrap import ROUNDING, bootstrap, student_reach
from pytest_claims.judging.intervals.bounds import Interval, unbounded
from pytest_claims.judging.intervals.exact import exact
from pytest_claims.judging.intervals.ranges import search, sweep, trace
from pytest_claims.judging.intervals.smoothness import is_smooth
from pytest_claims.judging.overlap import paired
from pytest_claims.judging.samples import Sample

FEWEST_UNITS = 10
# Few members cannot show their skew, so Student's interval is taken this much further out.
FEW_MEMBERS_CAUTION = 10
# A maximum counts as settled when it is wrong this many times more rarely than a verdict may be.
SETTLED_CAUTION = 100
MOST_BRANCHES = 100

Part = tuple[set[Hashable], Interval]
"""One source of error: the random draws that it depends on, and the interval due to it alone."""


class Bounded(Node):
    """An input that was cut out of `source`, and of which only the interval is known."""

    def __init__(self, value: float, source: Node, bounds: Interval, draws: set[Hashable]) -> None:
        super().__init__(value, source.samples)
        self.source, self.bounds, self.draws = source, bounds, draws


def interval(node: Node, tail: float) -> Interval:
    """Bounds that each miss the true value with probability at most `tail`."""
    if tail not in node.memo:
        with np.errstate(all="ignore"):
            node.memo[tail] = _interval(node, tail)
    bounds: Interval = node.memo[tail]
    return bounds


def obstacle(root: Node, tail: float) -> str:
    """Why nothing can be said of this estimate, or "" if something can."""
    for sample in root.samples.values():
        if len(sample.sizes) < FEWEST_UNITS:
            return (
                f"{len(sample.sizes)} {sample.noun} are too few for an interval: "
                f"it takes at least {FEWEST_UNITS} independent {sample.noun}"
            )
    for node in walk(root):
        if isinstance(node, Ratio):
            below = interval(node.operands[1], tail)
            if below.low <= 0 <= below.high:
                return below.obstacle or (
                    f"the denominator's interval [{below.low:.3g}, {below.high:.3g}] spans zero, "
                    "so the ratio could be anything: compare a difference, or measure more prompts"
                )
    return "" if math.isfinite(root.value) else "the estimate is not a finite number"


def _interval(node: Node, tail: float) -> Interval:
    if reason := obstacle(node, tail):
        return unbounded(reason)
    node = paired(node)
    if isinstance(node, Extreme) and not _settled(node, tail):
        return _extreme(node, tail)
    formula = Formula(_smoothed(node, tail))
    inputs = [each for each in formula.nodes if isinstance(each, Bounded)]
    for each in inputs:
        if math.isinf(each.bounds.high - each.bounds.low):
            return unbounded(each.bounds.obstacle)
    if branched := _branched(formula, inputs):
        return interval(branched, tail)

    parts: list[Part] = []
    for each in inputs:
        low, high = sweep(formula, each, each.bounds.low, each.bounds.high)
        parts.append((each.draws, replace(each.bounds, low=low, high=high)))
    for method, outcomes in ((bootstrap, False), (exact, True)):
        if means := [mean for mean in formula.means if (mean.span is not None) == outcomes]:
            parts.append(({mean.sample.identity for mean in means}, method(formula, means, tail)))
    return _joined(float(node.value), parts)


def _joined(value: float, parts: Sequence[Part]) -> Interval:
    """Errors of independent parts add in squares. Those of others may line up, so they add."""
    if len(parts) <= 1:
        return parts[0][1] if parts else Interval(value, value)
    groups: list[tuple[set[Hashable], float, float]] = []
    for draws, bounds in parts:
        down, up = max(value - bounds.low, 0), max(bounds.high - value, 0)
        for group in [group for group in groups if group[0] & draws]:
            groups.remove(group)
            draws, down, up = draws | group[0], down + group[1], up + group[2]
        groups.append((draws, down, up))
    _, downs, ups = zip(*groups, strict=True)
    widest = max((bounds for _, bounds in parts), key=lambda bounds: bounds.high - bounds.low)
    down, up = (math.hypot(*side) * (1 + ROUNDING) for side in (downs, ups))
    return replace(widest, low=value - down, high=value + up)


def _smoothed(root: Node, tail: float) -> Node:
    """The same value, as smooth arithmetic on means and `Bounded` inputs."""
    kinks: set[Node] = set()

    def below(node: Node) -> Sequence[Node]:
        if isinstance(node, Extreme) and _settled(node, tail):
            return node.ranked()[:1]
        if isinstance(node, Extreme) or (isinstance(node, Custom) and _is_rough(node, tail)):
            kinks.add(node)
            return ()
        return node.operands

    rebuilt: dict[Node, Node] = {}
    for node in walk(root, below):
        if node in kinks:
            # Noise pushes every kink the same way, as in a sum of `abs`, so their errors never
            # cancel: they share the tail, and count as one draw.
            share = tail / len(kinks)
            bounds = _rough(node, share) if isinstance(node, Custom) else interval(node, share)
            rebuilt[node] = Bounded(node.value, node, bounds, {"kinks", *node.samples})
        elif isinstance(node, Extreme):
            rebuilt[node] = rebuilt[node.ranked()[0]]
        elif isinstance(node, Average):
            draws: set[Hashable] = {("members", key) for key in node.samples}
            error = Bounded(0, node, _members_error(node, tail), draws)
            rebuilt[node] = Sum(
                [*map(rebuilt.__getitem__, node.operands), error], [*node.weights, 1]
            )
        elif isinstance(node, Operation):
            rebuilt[node] = node.over([rebuilt[operand] for operand in node.operands])
        else:
            rebuilt[node] = node
    return rebuilt[root]


def _settled(node: Extreme, tail: float) -> bool:
    winner, *others = node.ranked()
    strict = tail / SETTLED_CAUTION / len(node.operands)
    leads = (interval(difference(winner, other), strict) for other in others)
    return all(lead.low > 0 if node.sign > 0 else lead.high < 0 for lead in leads)


def _extreme(node: Extreme, tail: float) -> Interval:
    """A maximum is high if any operand is, which is many chances; low only if all are."""
    chances = sum(1 for operand in node.operands if operand.samples) or 1
    low_tail, high_tail = (tail / chances, tail)[:: node.sign]
    pick = max if node.sign > 0 else min
    low = pick((interval(each, low_tail) for each in node.operands), key=lambda b: b.low)
    high = pick((interval(each, high_tail) for each in node.operands), key=lambda b: b.high)
    return replace(high if node.sign > 0 else low, low=low.low, high=high.high)


def _branched(formula: Formula, inputs: Sequence[Bounded]) -> Node | None:
    """`largest(es) - b` as `largest(e - b for e in es)`, which keeps each `e` paired with `b`."""
    ties = [(each, each.source) for each in inputs if isinstance(each.source, Extreme)]
    branches = math.prod(len(extreme.operands) for _, extreme in ties)
    if not ties or (len(ties) > 1 and branches > MOST_BRANCHES):
        return None
    tie, extreme = ties[0]
    reach = [tie.bounds.low, tie.bounds.high, *(float(each.value) for each in extreme.operands)]
    rises = np.diff(trace(formula, tie, min(reach), max(reach)))
    for direction in (1, -1):
        if (direction * rises > 0).all():
            cases = [formula.replacing({tie: operand}) for operand in extreme.operands]
            return Extreme(cases, direction * extreme.sign)
    return None


def _members_error(node: Average, tail: float) -> Interval:
    """How far an average may be off because these members were drawn and not others."""
    values = np.array([member.value for member in node.operands]) - node.value
    count = len(values)
    members = Sample(None, count)
    if count == 1:
        return unbounded("an average of one shows no spread: add more controls or seeds")
    if not np.ptp(values):
        low = high = 0.0
    elif count < FEWEST_UNITS:
        high = student_reach([(members, values / count)], tail / FEW_MEMBERS_CAUTION)
        low = -high
    else:
        bounds = interval(Mean(values, members), tail)
        if bounds.obstacle:
            return unbounded("too few controls or seeds differ from the rest: add more")
        low, high = bounds.low, bounds.high
    return Interval(low, high, count, "controls or seeds")


def _is_rough(node: Custom, tail: float) -> bool:
    dimensions = sum(1 for operand in node.operands if operand.samples) or 1
    radius = math.sqrt(chdtri(dimensions, tail / 2))
    ends = [interval(operand, tail) for operand in node.operands]
    errors = np.array([bounds.high - bounds.low for bounds in ends]) / (-2 * ndtri(tail))
    return not (np.isfinite(errors).all() and is_smooth(node, radius * errors))


def _rough(node: Custom, tail: float) -> Interval:
    """The function's range over the box in which all of its operands lie."""
    # Either end of an operand's interval may give the function's low, as with `abs`.
    ends = [interval(operand, tail / 2 / len(node.operands)) for operand in node.operands]
    widest = max(ends, key=lambda bounds: bounds.high - bounds.low)
    if math.isinf(widest.high - widest.low):
        return unbounded(widest.obstacle)
    low, high = search(node, *np.array([(bounds.low, bounds.high) for bounds in ends]).T)
    if math.isinf(high - low):
        return unbounded(
            "the function given to combine() is undefined or unbounded within the intervals of "
            "its arguments, as when a denominator's spans zero: measure more prompts"
        )
    return replace(widest, low=low, high=high)
