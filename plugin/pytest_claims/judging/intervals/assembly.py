"""Split an expression into parts that can each be bounded, and put the bounds together.

Smooth arithmetic on continuous data goes to `bootstrap`, on outcomes to `exact`, and on statistics
of whole columns to `resampling`. Whatever would fool those (a near tie in a maximum, a kink in a
user's function, the draw of an average's members) is first cut out, and enters as a `Bounded` input
with an interval of its own.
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
    Operation,
    Ratio,
    Sum,
    difference,
    walk,
)
from pytest_claims.judging.intervals.bootstrap import ROUNDING, bootstrap, student_reach
from pytest_claims.judging.intervals.bounds import Interval, Level, limited_by, unbounded
from pytest_claims.judging.intervals.exact import clopper_pearson, exact
from pytest_claims.judging.intervals.ranges import search, sweep, trace
from pytest_claims.judging.intervals.resampling import FEWEST_ROWS, resampled
from pytest_claims.judging.intervals.smoothness import is_smooth
from pytest_claims.judging.intervals.unseen import guard_reach
from pytest_claims.judging.leaves import Mean, Measured, Node, Share, Statistic
from pytest_claims.judging.overlap import paired
from pytest_claims.judging.samples import CONTROLS, PROMPTS, Floats, Sample

FEWEST_UNITS = 10
FEWEST_MEMBERS = 3
"""An average of this many controls or seeds, up to `FEWEST_UNITS`, takes them as normal."""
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


def interval(node: Node, level: Level | float) -> Interval:
    """Bounds that each miss the true value with probability at most the level's tail."""
    if not isinstance(level, Level):
        level = Level(level)
    if level not in node.memo:
        with np.errstate(all="ignore"):
            node.memo[level] = _interval(node, level)
    bounds: Interval = node.memo[level]
    return bounds


def obstacle(root: Node, tail: float) -> Interval | None:
    """An interval without bounds that says why, if nothing can be said of this estimate."""
    nodes = walk(root)
    for leaf in (node for node in nodes if isinstance(node, Measured)):
        sample = root.samples[leaf.sample.identity]
        fewest = FEWEST_MEMBERS if sample.of_seeds else FEWEST_UNITS
        fewest = FEWEST_ROWS if isinstance(leaf, Statistic) else fewest
        if sample.units < fewest:
            reason = (
                f"an interval takes at least {fewest} independent {sample.noun}, "
                f"and there {'is' if sample.units == 1 else 'are'} only {sample.units}"
            )
            return replace(unbounded(reason), noun=sample.noun, shortfall=fewest / sample.units)
    for node in nodes:
        if isinstance(node, Ratio):
            below = interval(node.operands[1], tail)
            if below.low <= 0 <= below.high:
                reason = below.obstacle or (
                    f"the denominator's interval [{below.low:.3g}, {below.high:.3g}] spans zero, "
                    "so the ratio could be anything, where a difference could not"
                )
                return _without_bounds(below, reason)
    if math.isnan(root.value) and any(isinstance(node, Statistic) for node in nodes):
        return unbounded("the statistic is NaN on the data itself")
    return None if math.isfinite(root.value) else unbounded("the estimate is not a finite number")


def _without_bounds(cause: Interval, reason: str) -> Interval:
    return replace(cause, low=-math.inf, high=math.inf, obstacle=reason)


def _interval(node: Node, level: Level) -> Interval:
    if blocked := obstacle(node, level.tail):
        return blocked
    node = paired(node)
    if isinstance(node, Extreme) and not _settled(node, level):
        return _extreme(node, level)
    formula = Formula(_smoothed(node, level))
    inputs = [each for each in formula.nodes if isinstance(each, Bounded)]
    for each in inputs:
        if math.isinf(each.bounds.high - each.bounds.low):
            return _without_bounds(each.bounds, each.bounds.obstacle)
    if branched := _branched(formula, inputs):
        return interval(branched, level)

    parts: list[Part] = []
    for each in inputs:
        low, high = sweep(formula, each, each.bounds.low, each.bounds.high)
        parts.append((each.draws, replace(each.bounds, low=low, high=high)))
    bounds = _joined(float(node.value), parts + _sampling_errors(formula, level))
    if isinstance(node, Mean) and node.bounds:
        least, most = min(node.bounds[0], node.value), max(node.bounds[1], node.value)
        return replace(
            bounds, low=float(max(bounds.low, least)), high=float(min(bounds.high, most))
        )
    return bounds


def _sampling_errors(formula: Formula, level: Level) -> list[Part]:
    def samples(leaves: Sequence[Measured]) -> set[Hashable]:
        return {leaf.sample.identity for leaf in leaves}

    whole: list[Measured] = [leaf for leaf in formula.measured if isinstance(leaf, Statistic)]
    outcomes = [mean for mean in formula.means if mean.span]
    continuous = [mean for mean in formula.means if not mean.span]
    # A mean that is paired with a statistic has to see the same resamples.
    smooth = [mean for mean in continuous if mean.sample.identity not in samples(whole)]
    whole += [mean for mean in continuous if mean.sample.identity in samples(whole)]
    parts = []
    if smooth:
        parts.append((samples(smooth), bootstrap(formula, smooth, level)))
    if outcomes:
        parts.append((samples(outcomes), exact(formula, outcomes, level.tail)))
    if whole:
        parts.append((samples(whole), resampled(formula, whole, level)))
    return parts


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
    much = (widest.high - widest.low) / 2
    limits = (bounds.limits for _, bounds in parts if bounds.high - bounds.low >= much)
    return replace(widest, low=value - down, high=value + up, limits=frozenset().union(*limits))


def _smoothed(root: Node, level: Level) -> Node:
    """The same value, as smooth arithmetic on means and `Bounded` inputs."""
    kinks: set[Node] = set()

    def below(node: Node) -> Sequence[Node]:
        if isinstance(node, Extreme) and _settled(node, level):
            return node.ranked()[:1]
        if isinstance(node, Extreme) or (isinstance(node, Custom) and _is_rough(node, level.tail)):
            kinks.add(node)
            return ()
        return node.operands

    rebuilt: dict[Node, Node] = {}
    for node in walk(root, below):
        if node in kinks:
            # Noise pushes every kink the same way, as in a sum of `abs`, so their errors never
            # cancel: they share the tail, and count as one draw.
            share = level / len(kinks)
            bounds = _rough(node, share) if isinstance(node, Custom) else interval(node, share)
            rebuilt[node] = Bounded(node.value, node, bounds, {"kinks", *node.samples})
        elif isinstance(node, Extreme):
            rebuilt[node] = rebuilt[node.ranked()[0]]
        elif isinstance(node, Average):
            draws: set[Hashable] = {("members", key) for key in node.samples}
            error = Bounded(0, node, _members_error(node, level), draws)
            rebuilt[node] = Sum(
                [*map(rebuilt.__getitem__, node.operands), error], [*node.weights, 1]
            )
        elif isinstance(node, Measured) and (own := _by_formula(node, level)):
            rebuilt[node] = Bounded(node.value, node, own, {node.sample.identity})
        elif isinstance(node, Operation):
            rebuilt[node] = node.over([rebuilt[operand] for operand in node.operands])
        else:
            rebuilt[node] = node
    return rebuilt[root]


def _by_formula(leaf: Measured, level: Level) -> Interval | None:
    """The interval of counts, or of too few seeds to resample."""
    if isinstance(leaf, Share):
        ends = clopper_pearson(leaf.hits, leaf.sample.n, level.tail)
        return limited_by(leaf.sample, *ends, rate=1 if leaf.value in (0, 1) else 0.5)
    if isinstance(leaf, Mean) and leaf.sample.n < FEWEST_UNITS and np.ptp(leaf.values):
        reach = _normal_reach(leaf.deviations, level.tail, guarded=PROMPTS in level.guard)
        return limited_by(leaf.sample, leaf.value - reach, leaf.value + reach)
    return None


def _normal_reach(deviations: Floats, tail: float, *, guarded: bool) -> float:
    count = len(deviations)
    reach = student_reach([(Sample(None, count), deviations / count)], tail)
    error = float(np.linalg.norm(deviations)) / count
    return max(reach, guard_reach(error, count)) if guarded else reach


def _settled(node: Extreme, level: Level) -> bool:
    winner, *others = node.ranked()
    strict = level / SETTLED_CAUTION / len(node.operands)
    leads = (interval(difference(winner, other), strict) for other in others)
    return all(lead.low > 0 if node.sign > 0 else lead.high < 0 for lead in leads)


def _extreme(node: Extreme, level: Level) -> Interval:
    """A maximum is high if any operand is, which is many chances; low only if all are."""
    chances = sum(1 for operand in node.operands if operand.samples) or 1
    low_tail, high_tail = (level / chances, level) if node.sign > 0 else (level, level / chances)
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


def _members_error(node: Average, level: Level) -> Interval:
    """How far an average may be off because these members were drawn and not others."""
    values = np.array([member.value for member in node.operands]) - node.value
    count, guarded = len(values), CONTROLS in level.guard
    bounds = Interval(0, 0, count, "controls or seeds", limits=frozenset([CONTROLS]))
    if count < FEWEST_MEMBERS:
        reason = f"an average takes at least {FEWEST_MEMBERS} controls or seeds, and has {count}"
        return replace(_without_bounds(bounds, reason), shortfall=FEWEST_MEMBERS / count)
    if not np.ptp(values):
        return bounds
    if count < FEWEST_UNITS:
        reach = _normal_reach(values, level.tail, guarded=guarded)
        return replace(bounds, low=-reach, high=reach)
    members = Mean(values, Sample(None, count))
    found = interval(members, Level(level.tail, frozenset([PROMPTS] if guarded else [])))
    if found.obstacle:
        return _without_bounds(bounds, "too few controls or seeds differ from the rest")
    return replace(bounds, low=found.low, high=found.high)


def _is_rough(node: Custom, tail: float) -> bool:
    dimensions = sum(1 for operand in node.operands if operand.samples) or 1
    radius = math.sqrt(chdtri(dimensions, tail / 2))
    ends = [interval(operand, tail) for operand in node.operands]
    errors = np.array([bounds.high - bounds.low for bounds in ends]) / (-2 * ndtri(tail))
    return not (np.isfinite(errors).all() and is_smooth(node, radius * errors))


def _rough(node: Custom, level: Level) -> Interval:
    """The function's range over the box in which all of its operands lie."""
    # Either end of an operand's interval may give the function's low, as with `abs`.
    ends = [interval(operand, level / 2 / len(node.operands)) for operand in node.operands]
    widest = max(ends, key=lambda bounds: bounds.high - bounds.low)
    if math.isinf(widest.high - widest.low):
        return _without_bounds(widest, widest.obstacle)
    low, high = search(node, *np.array([(bounds.low, bounds.high) for bounds in ends]).T)
    if math.isinf(high - low):
        return unbounded(
            "the function given to combine() is undefined or unbounded within the intervals of "
            "its arguments, as when a denominator's spans zero"
        )
    return replace(widest, low=low, high=high)
