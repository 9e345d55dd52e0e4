"""The studentised bootstrap (Efron and Tibshirani 1993, chapter 12) of a smooth formula."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from pytest_claims.judging.expression import Formula, Numbers
from pytest_claims.judging.intervals.bounds import Interval, Level, limited_by, upper_quantile
from pytest_claims.judging.intervals.unseen import Side
from pytest_claims.judging.leaves import Mean, Node
from pytest_claims.judging.samples import PROMPTS, Floats, Rows, Sample

N_RESAMPLES = 1999
# More units than this are dealt at random into this many piles, and the piles are resampled. That
# keeps the skew of the mean, which is all that resampling is for, at a cost that does not grow.
MOST_PILES = 128
# A spread this small beside the data is rounding error.
ROUNDING = 1e-12


@lru_cache(maxsize=16)
def _counts(piles: int, stream: int) -> Floats:
    """How often each resample draws each pile: `[resample, pile]`."""
    picks = np.random.default_rng([piles, stream]).integers(piles, size=(N_RESAMPLES, piles))
    picks += piles * np.arange(N_RESAMPLES)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


@lru_cache(maxsize=16)
def _piles(units: int) -> Rows:
    return np.random.default_rng(units).permutation(units) % MOST_PILES


class _Resampled:
    """The means of one sample, on the same resamples. Another `stream` is independent of them."""

    def __init__(self, sample: Sample, means: Sequence[Mean], stream: int) -> None:
        self.sample, self.means = sample, means
        self.totals = sample.totals(np.array([mean.deviations for mean in means]))
        self.piled, self.sizes = self.totals, sample.sizes  # [mean, pile], [pile]
        units = len(self.sizes)
        if units > MOST_PILES:
            pile = _piles(units)
            self.piled = np.array([np.bincount(pile, row) for row in self.totals], dtype=float)
            self.sizes = np.bincount(pile, self.sizes).astype(float)
        self.counts = _counts(len(self.sizes), stream)
        self.prompts = self.counts @ self.sizes  # [resample]
        self.shifts = self.piled @ self.counts.T / self.prompts  # [mean, resample]

    def pulls(self, slopes: dict[Node, Numbers]) -> Floats:
        """Each unit's share of the formula's error."""
        gradient = np.array([slopes[mean] for mean in self.means], dtype=float)
        return np.asarray(gradient @ self.totals / self.sample.n)

    def variances(self, slopes: dict[Node, Numbers]) -> Floats:
        """The formula's squared standard error, as each resample would estimate it."""
        gradient = np.array(np.broadcast_arrays(*(slopes[mean] for mean in self.means))).T
        pulls = gradient @ self.piled  # [pile] for a linear formula, else [resample, pile]
        shift = (gradient * self.shifts.T).sum(axis=1)
        if pulls.ndim == 1:
            squares, cross = self.counts @ pulls**2, self.counts @ (pulls * self.sizes)
        else:
            weighted = self.counts * pulls
            squares, cross = np.einsum("rp,rp->r", weighted, pulls), weighted @ self.sizes
        centred = squares - 2 * shift * cross + shift**2 * (self.counts @ self.sizes**2)
        variances: Floats = np.where(centred > ROUNDING * squares, centred, 0) / self.prompts**2
        return variances


def student_reach(pulls: Sequence[tuple[Sample, Floats]], tail: float) -> float:
    """Half the width of Welch's interval. Unequal clusters count as fewer equal ones."""
    variances: list[float] = []
    freedoms: list[float] = []
    for sample, pull in pulls:
        shares = sample.sizes / sample.n
        variances.append(float(pull**2 @ (1 / (1 - shares))))
        freedoms.append(max(1 / float(shares @ shares) - 1, 1))
    variance = sum(variances)
    freedom = 1 / sum((v / variance) ** 2 / f for v, f in zip(variances, freedoms, strict=True))
    return -float(stdtrit(freedom, tail)) * math.sqrt(variance)


def bootstrap(formula: Formula, means: Sequence[Mean], level: Level) -> Interval:
    """The interval that resampling these means gives, with the other inputs held fixed."""
    value, tail = float(formula.root.value), level.tail
    groups = [
        _Resampled(sample, paired, stream)
        for stream, (sample, paired) in enumerate(formula.by_sample(means))
    ]
    _, slopes = formula.with_slopes({})
    pulls = [(group.sample, group.pulls(slopes)) for group in groups]
    noisiest, _ = max(pulls, key=lambda each: float(each[1] @ each[1]))
    error = math.sqrt(sum(pull @ pull for _, pull in pulls))
    scale = sum(abs(slopes[mean]) * np.abs(mean.values).max() for mean in means)

    shifts = {m: shift for g in groups for m, shift in zip(g.means, g.shifts, strict=True)}
    draws, there = formula.with_slopes({mean: mean.value + shifts[mean] for mean in means})
    moves = draws - value
    dust = ROUNDING * (scale + sum(abs(slope * node.value) for node, slope in slopes.items()))
    if error <= ROUNDING * scale and np.abs(moves).max() <= dust:
        # The prompts cancel, as in `(a + 0.1) - a`. Rounding error must not settle a tie.
        exact = round(value, -math.ceil(math.log10(dust))) if dust else value
        return limited_by(noisiest, exact, exact)

    # The pivot follows skew but runs short on heavy tails, where Student's interval holds. Each
    # side takes the wider.
    student = student_reach(pulls, tail) if error else 0.0
    pivots = moves / np.sqrt(sum(group.variances(there) for group in groups))
    pivots[np.abs(moves) <= ROUNDING * scale] = 0
    down = max(student, error * upper_quantile(pivots, tail))
    up = max(student, error * upper_quantile(-pivots, tail))
    if any(np.ndim(there[mean]) for mean in means):
        # Curvature biases a sum of squares, and gives a ratio a long side, which the percentiles
        # follow once they are stretched to Student's width.
        bias = float(np.median(moves - sum(slopes[mean] * shifts[mean] for mean in means)))
        stretch = student / (-ndtri(tail) * error) if error else 1.0
        moves = formula.at({mean: mean.value + stretch * shifts[mean] for mean in means}) - value
        down = max(down, student + bias, upper_quantile(-moves, tail))
        up = max(up, student - bias, upper_quantile(moves, tail))
    guarded = PROMPTS in level.guard
    if guarded or math.isinf(down + up) or any(mean.bounds for mean in means):
        down, up = (
            max(
                Side(sign, group.means, group.totals / group.sample.n, slopes).widened(
                    reach, student, tail, guarded=guarded
                )
                for group in groups
                if math.isfinite(reach) or group.sample is noisiest
            )
            for sign, reach in ((-1, down), (1, up))
        )
    interval = limited_by(noisiest, value - down, value + up)
    if math.isinf(down + up):
        rare = f"too few {noisiest.noun} differ from the rest to bound the mean"
        return replace(interval, obstacle=rare)
    return interval
