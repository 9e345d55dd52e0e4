"""Allowances for a prompt that is far from all that the sample happens to hold.

Resampling knows only the prompts that it has. Where one in a hundred is extreme, a small sample
has none, looks tame, and puts the mean too low. docs/measurements.md has the error rates.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from pytest_claims.judging.leaves import Mean, Node
from pytest_claims.judging.samples import Floats

# Before the last look, a verdict must survive one more prompt this many standard deviations out,
# and further by the second number for each unit of skew towards that side.
GUARD, GUARD_PER_SKEW = 45, 8
# Values that pile up against a bound have a long tail on the other side. The interval allows for
# one more prompt this many standard deviations along it, times the ratio of their spread to
# their distance from the bound. Where that ratio is under the second number, it fades out.
LONG_TAIL, PILED_UP = 45, 0.8
# Fewer prompts than this say nothing of how long such a tail is, so they always wait for more.
FEWEST_FOR_A_TAIL = 25
# With this many prompts apart from a crowd of equal ones, their size is taken to be known.
FEWEST_APART = 3


def guard_reach(error: float, units: int, skew: float = 0.0) -> float:
    """How far the guard's prompt moves an estimate that has this standard error."""
    return (GUARD + GUARD_PER_SKEW * max(skew, 0)) * _one_more(error, units)


def _one_more(error: float, units: int) -> float:
    """How far one more prompt, one standard deviation out, moves it."""
    return error * units / math.sqrt(units - 1) / (units + 1)


class Side:
    """What an unseen prompt of one sample could do to a formula, upwards (`sign` 1) or down."""

    def __init__(
        self, sign: int, means: Sequence[Mean], errors: Floats, slopes: Mapping[Node, float]
    ) -> None:
        self._means = means
        self._slopes = np.array([sign * slopes[mean] for mean in means], dtype=float)
        self._errors = errors  # [mean, unit]: each unit's share of each mean's error
        self._pulls = self._slopes @ errors
        self._units = len(self._pulls)
        self._error = math.sqrt(self._pulls @ self._pulls)

    def _distances(self, direction: int) -> Floats:
        """From each mean to its bound, in the direction that moves the formula our way or not."""
        distances = []
        for mean, slope in zip(self._means, self._slopes, strict=True):
            least, most = mean.bounds or (-math.inf, math.inf)
            distances.append(most - mean.value if direction * slope > 0 else mean.value - least)
        return np.maximum(distances, 0)

    def _room(self, tail: float) -> float:
        """The move if as many prompts as could have gone unseen all lay at their bounds."""
        moving = self._slopes != 0
        furthest = float(np.abs(self._slopes[moving]) @ self._distances(1)[moving])
        return -math.log(tail) * furthest / (self._units + 1)

    @cached_property
    def _variations(self) -> Floats:
        """Each mean's spread over its distance from the bound behind it, or 0 with no bound."""
        spreads = np.linalg.norm(self._errors, axis=1) * math.sqrt(self._units)
        return np.asarray(np.nan_to_num(spreads / self._distances(-1), posinf=0))

    @cached_property
    def _long_tail(self) -> float:
        if not any(mean.bounds for mean in self._means):
            return 0.0
        errors, variation = np.linalg.norm(self._errors, axis=1), self._variations
        piling = variation * np.minimum(variation / PILED_UP, 1) ** 2
        # Paired means may cancel, and one that piles up may be a small part of the whole.
        error = min(self._error * piling.max(), float(np.abs(self._slopes) * errors @ piling))
        return LONG_TAIL * _one_more(error, self._units)

    @property
    def _further(self) -> float:
        """Values that range over orders of magnitude, as ranks do, can pass the guard's prompt."""
        piling = float(self._variations.max()) / PILED_UP if self._long_tail else 0.0
        if piling > 0.5 and self._units < FEWEST_FOR_A_TAIL:
            return math.inf
        return max(piling, 1) ** 2

    def widened(self, reach: float, student: float, tail: float, *, guarded: bool) -> float:
        """The reach of this side of the interval, from the bootstrap's and Student's."""
        if math.isinf(reach):
            return self._at_a_ceiling(student, tail)
        if self._long_tail:
            reach = max(reach, min(student + self._long_tail, math.hypot(reach, self._room(tail))))
        if guarded and self._error:
            skew = float((self._pulls**3).sum()) / self._error**3 * math.sqrt(self._units)
            guard = self._further * guard_reach(self._error, self._units, skew)
            reach = max(reach, min(guard, self._room(tail)))
        return reach

    def _at_a_ceiling(self, student: float, tail: float) -> float:
        """So many prompts are equal that whole resamples are, and the bootstrap has no answer."""
        if math.isfinite(room := self._room(tail)):
            return student + room
        _, counts = np.unique(np.round(self._pulls / (self._error or 1), 9), return_counts=True)
        if self._units - counts.max() < FEWEST_APART:
            return math.inf
        return student - math.log(tail) * guard_reach(self._error, self._units)
