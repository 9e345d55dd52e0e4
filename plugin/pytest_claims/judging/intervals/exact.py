"""Intervals for outcomes, such as right or wrong, which allow for an outcome not yet seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from pytest_claims.judging.expression import Formula, Numbers
from pytest_claims.judging.intervals.bounds import Interval, limited_by, upper_quantile
from pytest_claims.judging.intervals.ranges import sweep
from pytest_claims.judging.leaves import Mean, Node
from pytest_claims.judging.samples import Bounds, Floats, Sample

N_DRAWS = 9999
MOST_PATTERNS = 48
MAY_BE_DIFFERENCES = (
    "so few values differ from 0 that they may be differences, whose other sign went unseen: "
    "for a share, pass booleans or bounds=(0, 1)"
)


def clopper_pearson(hits: int, n: int, tail: float) -> tuple[float, float]:
    low = betaincinv(hits, n - hits + 1, tail) if hits else 0.0
    high = 1 - betaincinv(n - hits, hits + 1, tail) if hits < n else 1.0
    return float(low), float(high)


def exact(formula: Formula, means: Sequence[Mean], tail: float) -> Interval:
    """The interval that these outcomes give, with the other inputs held fixed."""
    groups = formula.by_sample(means)
    sample = min((sample for sample, _ in groups), key=lambda sample: len(sample.sizes))
    spans = {mean: mean.span for mean in means if mean.span}
    mean, (least, most) = means[0], spans[means[0]]
    doubted = len(means) == 1 and _may_be_differences(mean, sample, tail)
    if doubted:
        spans[mean] = least, most = least - most, most - least
    hits, misses = int((mean.values == most).sum()), int((mean.values == least).sum())
    alone = len(means) == 1 and sample.clusters is None and mean.present.all()
    if alone and hits + misses == sample.n:
        ends = (least + (most - least) * end for end in clopper_pearson(hits, sample.n, tail))
        low, high = sweep(formula, mean, *ends)
    else:
        low, high = _reweighted(formula, groups, spans, tail)
    unanimous = all(np.ptp(mean.values) == 0 for mean in means)
    bounds = limited_by(sample, low, high, rate=1 if unanimous else 0.5)
    return replace(bounds, remark=MAY_BE_DIFFERENCES) if doubted else bounds


def _may_be_differences(mean: Mean, sample: Sample, tail: float) -> bool:
    """Whether zeros and a few gains could be `after - before`, with losses just as likely."""
    if mean.bounds or mean.span is None or 0 not in mean.span or 0 not in mean.values:
        return False
    changed = np.count_nonzero(sample.totals(mean.values[None]))
    return bool(changed and 0.5**changed > tail)


def _reweighted(
    formula: Formula,
    groups: Sequence[tuple[Sample, list[Mean]]],
    spans: Mapping[Mean, Bounds],
    tail: float,
) -> tuple[float, float]:
    """Gaffke's bound: Dirichlet weights on the units and on one more, the worst that can be.

    It is the Clopper-Pearson interval for one proportion, McNemar's exact test for a paired
    difference and Fisher's for an unpaired one, and it extends to ratios and clusters.
    """
    # Slopes are read just inside the span, because at 0 of n a product or a ratio has none.
    _, slopes = formula.with_slopes(
        {
            mean: (mean.value * sample.n + sum(spans[mean]) / 2) / (sample.n + 1)
            for sample, means in groups
            for mean in means
        }
    )
    worst: dict[Node, Numbers] = {}
    best: dict[Node, Numbers] = {}
    for stream, (sample, means) in enumerate(groups):
        rng = np.random.default_rng([sample.n, stream])
        counts, patterns = _patterns(sample, means, np.array([slopes[mean] for mean in means]))
        weighted = patterns @ rng.standard_gamma(counts[:, None], (len(counts), N_DRAWS))
        unseen = rng.standard_exponential(N_DRAWS) * (sample.sizes @ sample.sizes / sample.n)
        for mean, sizes, total in zip(means, *np.split(weighted, 2), strict=True):
            ends = spans[mean] if slopes[mean] >= 0 else spans[mean][::-1]
            worst[mean], best[mean] = ((total + unseen * end) / (sizes + unseen) for end in ends)

    value = float(formula.root.value)
    sides = []
    for inputs in (worst, best):
        draws, there = formula.with_slopes(inputs)
        sides.append(draws)
        if any(np.any(there[mean] * slopes[mean] < 0) for mean in inputs):
            # Draws never reach the bottom of a bowl such as `d * d`, but its tangent does.
            sides.append(value + sum(slopes[m] * (x - m.value) for m, x in inputs.items()))
    return (
        min(value, *(-upper_quantile(-draws, tail) for draws in sides)),
        max(value, *(upper_quantile(draws, tail) for draws in sides)),
    )


def _patterns(sample: Sample, means: Sequence[Mean], slopes: Floats) -> tuple[Floats, Floats]:
    """Units that are alike, merged: their counts, and `[each size then each total, pattern]`."""
    units = sample.totals(np.array([m.present for m in means] + [m.values for m in means]))
    signature = np.random.default_rng(0).random(len(units)) @ units
    distinct, pattern = np.unique(signature, return_inverse=True)
    if len(distinct) > MOST_PATTERNS:
        # Units that pull the formula about equally far are as good as alike.
        pull = slopes @ sample.totals(np.array([mean.deviations for mean in means]))
        edges = np.linspace(pull.min(), pull.max(), MOST_PATTERNS)
        _, pattern = np.unique(np.digitize(pull, edges), return_inverse=True)
    counts = np.bincount(pattern).astype(float)
    return counts, np.array([np.bincount(pattern, row) for row in units]) / counts
