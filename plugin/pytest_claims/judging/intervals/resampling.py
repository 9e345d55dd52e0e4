"""The interval of any statistic of whole columns, by calling it on resampled rows.

No one bootstrap interval holds for all statistics: the percentile fails for one that is biased,
and BCa and the normal interval for a quantile. This takes the hull of the three.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from pytest_claims.judging.expression import Formula
from pytest_claims.judging.intervals.bounds import (
    Interval,
    Level,
    limited_by,
    unbounded,
    upper_quantile,
)
from pytest_claims.judging.intervals.unseen import guard_reach
from pytest_claims.judging.leaves import Measured, Node, Statistic, span_of
from pytest_claims.judging.samples import PROMPTS, Floats, Rows, Sample

FEWEST_ROWS = 30
N_RESAMPLES = 999
# With more units than this, the jackknife leaves out a pile of them at a time.
MOST_PILES = 64
# A statistic is at a limit, as an AUC of 1 is, when this share of resamples give its most extreme
# value. It is then also tried this many times with a few rows of a kind that was not seen.
AT_A_LIMIT, N_STRANGERS = 0.02, 200
SMALLEST_TAIL = 1e-9


def resampled(formula: Formula, leaves: Sequence[Measured], level: Level) -> Interval:
    """The interval that resampling these leaves gives, with the other inputs held fixed."""
    with warnings.catch_warnings(action="ignore"):  # NaN is reported once, as the reason.
        return _resampled(formula, leaves, level)


def _resampled(formula: Formula, leaves: Sequence[Measured], level: Level) -> Interval:
    groups = formula.by_sample(leaves)
    replicates: dict[Node, Floats] = {}
    streams: dict[Node, tuple[Sample, int]] = {}
    pulls = []
    for stream, (sample, paired) in enumerate(groups):
        left_out: dict[Node, Floats] = {}
        for leaf in paired:
            replicates[leaf], left_out[leaf] = _replicates(leaf, sample, stream)
            streams[leaf] = sample, stream
        jackknife = formula.at(left_out)
        pulls.append(np.nan_to_num(jackknife.mean() - jackknife))
    draws = formula.at(replicates)
    statistics = [leaf for leaf in leaves if isinstance(leaf, Statistic)]
    if failed := int((~np.isfinite(draws)).sum()):
        errors = [leaf.failure for leaf in statistics if leaf.failure]
        how = f"fails ({errors[0]})" if errors else "is NaN or infinite"
        return unbounded(f"the statistic {how} on {failed} of {N_RESAMPLES} resamples")

    value = float(formula.root.value)
    smallest = min((sample for sample, _ in groups), key=lambda sample: sample.units)
    down, up = _hull(draws - value, np.concatenate(pulls), smallest.units, level.tail)
    _, slopes = formula.with_slopes({})
    beyond = np.zeros(2)
    for leaf in statistics:
        if slopes[leaf]:
            reaches = np.array(_past_a_limit(leaf, replicates[leaf], level.tail))
            for side, limit in enumerate([replicates[leaf].min(), replicates[leaf].max()]):
                if _is_set_by_one_unit(leaf, replicates[leaf] == limit, *streams[leaf]):
                    reaches[side] = math.inf
            beyond += abs(slopes[leaf]) * (reaches if slopes[leaf] > 0 else reaches[::-1])
    guard = guard_reach(float(draws.std()), smallest.units) if PROMPTS in level.guard else 0.0
    down, up = max(down, beyond[0], guard), max(up, beyond[1], guard)
    bounds = limited_by(smallest, value - down, value + up)
    if math.isinf(down + up):
        reason = (
            "the statistic rests on the most extreme row, as a maximum or a far quantile does, "
            "so that side has no bound"
        )
        return replace(bounds, obstacle=reason)
    return bounds


def _hull(moves: Floats, pulls: Floats, units: int, tail: float) -> tuple[float, float]:
    """How far the interval reaches down and up from the value."""
    student = -float(stdtrit(units - 1, tail)) * math.sqrt(units / (units - 1))
    squares = float(pulls @ pulls)
    acceleration = float((pulls**3).sum()) / (6 * squares**1.5) if squares > 1e-200 else 0.0

    def reach(moves: Floats, acceleration: float) -> float:
        below = ((moves < 0).sum() + (moves == 0).sum() / 2 + 0.5) / (len(moves) + 1)
        shift = float(ndtri(below))
        corrected = shift + (shift + student) / max(1 - acceleration * (shift + student), 1e-3)
        # The percentile and BCa intervals (Efron 1987), at tails widened as Student's are.
        percentile = upper_quantile(moves, max(ndtr(-max(student, corrected)), SMALLEST_TAIL))
        # The bias is taken off, and once more since resampling underestimates it.
        bias = float(moves.mean())
        return max(percentile, student * float(moves.std()) - bias + max(-bias, 0), 0)

    return reach(-moves, -acceleration), reach(moves, acceleration)


def _replicates(leaf: Measured, sample: Sample, stream: int) -> tuple[Floats, Floats]:
    """The leaf on each resample, and with each pile of units left out."""
    key = ("replicates", stream, None if sample.clusters is None else sample.clusters.tobytes())
    if key not in leaf.memo:
        rows = _resamples(sample, stream), _jackknife(sample)
        leaf.memo[key] = tuple(np.array([leaf.on(each) for each in kind]) for kind in rows)
    found: tuple[Floats, Floats] = leaf.memo[key]
    return found


def _resamples(sample: Sample, stream: int) -> Iterator[Rows]:
    rng = np.random.default_rng([sample.units, stream])
    every_row = np.arange(sample.n)
    at_once = max(2**20 // sample.units, 1)
    for start in range(0, N_RESAMPLES, at_once):
        count = min(at_once, N_RESAMPLES - start)
        for picks in rng.integers(sample.units, size=(count, sample.units)):
            if sample.clusters is None:
                yield picks
            else:
                yield every_row.repeat(np.bincount(picks, minlength=sample.units)[sample.clusters])


def _jackknife(sample: Sample) -> Iterator[Rows]:
    pile = np.random.default_rng(sample.units).permutation(sample.units) % MOST_PILES
    if sample.clusters is not None:
        pile = pile[sample.clusters]
    return (np.flatnonzero(pile != each) for each in range(min(sample.units, MOST_PILES)))


def _past_a_limit(leaf: Statistic, replicates: Floats, tail: float) -> tuple[float, float]:
    """How far down and up the statistic may lie, for a reason that no resample can show."""
    least, most = replicates.min(), replicates.max()
    if max((replicates == least).mean(), (replicates == most).mean()) < AT_A_LIMIT:
        return 0.0, 0.0
    # A kind of row that makes up this many of the sample can go unseen with probability `tail`.
    count = math.ceil(-math.log(tail) * leaf.sample.n / leaf.sample.units)
    if ("strangers", count) not in leaf.memo:
        leaf.memo["strangers", count] = _with_strangers(leaf, count)
    lowest, highest = leaf.memo["strangers", count]
    down, up = leaf.value - min(lowest, least), max(highest, most) - leaf.value
    if least < most and not (down and up):
        return math.inf if not down else 0.0, math.inf if not up else 0.0
    return float(leaf.value - lowest), float(highest - leaf.value)


def _is_set_by_one_unit(
    leaf: Statistic, at_limit: NDArray[np.bool_], sample: Sample, stream: int
) -> bool:
    """Whether resamples pile up at a limit only because they all repeat one extreme row.

    That is so of a quantile with few rows beyond it. The truth may then lie past every row, and
    the limit says nothing. An AUC reaches its limit of 1 by leaving rows out instead.
    """
    if not AT_A_LIMIT <= at_limit.mean() < 1:
        return False
    resamples = compress(_resamples(sample, stream), at_limit)
    first = next(resamples)
    without_it = first[~np.isin(first, reduce(np.intersect1d, resamples, first))]
    if not 0 < len(without_it) < len(first):
        return False
    moved = leaf.on(without_it)
    return math.isfinite(moved) and moved != leaf.on(first)


def _with_strangers(leaf: Statistic, count: int) -> tuple[float, float]:
    """The statistic's range with `count` more rows, whose columns are drawn apart."""
    rng = np.random.default_rng(count)
    pools = [_possible(column) for column in leaf.columns]
    values = [float(leaf.value)]
    for _ in range(N_STRANGERS):
        more = (pool[rng.integers(len(pool), size=count)] for pool in pools)
        pairs = zip(leaf.columns, more, strict=True)
        values.append(leaf.of([np.concatenate(pair) for pair in pairs]))
    finite = [value for value in values if math.isfinite(value)]
    return min(finite), max(finite)


def _possible(column: NDArray[Any]) -> NDArray[Any]:
    """For outcomes, the least and the most; else the column's own rows."""
    if column.ndim == 1 and column.dtype.kind in "biuf":
        span = span_of(column.astype(float), None)
        return np.array(span).astype(column.dtype) if span else column
    return column
