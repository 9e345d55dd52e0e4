"""What an estimate is built from: constants, and numbers measured on a sample."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pytest_claims.judging.samples import Bounds, Floats, Origin, Rows, Sample

# Data with this few distinct values are outcomes (right or wrong; win, tie or loss).
MOST_OUTCOMES = 3


class Node:
    """A constant. Subclasses compute their value from data or from operands."""

    operands: tuple["Node", ...] = ()
    is_result = False
    """Whether something in it was measured or computed, as a threshold is not."""

    def __init__(self, value: float, samples: Mapping[Hashable, Sample] | None = None) -> None:
        self.value = np.float64(value)
        self.samples = samples or {}
        self.memo: dict[Hashable, Any] = {}
        """Intervals and resamples already worked out."""


class Exact(Node):
    """A result with nothing sampled."""

    is_result = True


class Measured(Node):
    """A number that another sample would have given otherwise."""

    is_result = True
    count: ClassVar[int] = 0

    def __init__(self, value: float, sample: Sample, origin: Origin | None = None) -> None:
        super().__init__(value, {sample.identity: sample})
        self.sample, self.origin = sample, origin
        self.made = moment()
        Measured.count += 1

    @property
    def fingerprint(self) -> Hashable:
        """What it shares with the same measurement made again."""
        return self.sample.n, float(self.value)

    @property
    def recorded(self) -> Sequence["Mean"]:
        """The per-prompt numbers behind it."""
        return ()

    def on(self, rows: Rows) -> float:
        """Its value on these rows of the sample, or NaN."""
        raise NotImplementedError

    def laid_on(self, union: Sample, rows: Rows) -> "Measured":
        """Itself, as a measurement of only these rows of a larger sample."""
        raise NotImplementedError


def moment() -> int:
    """How many numbers have been measured so far. One whose `made` is lower was made before now."""
    return Measured.count


class Share(Measured):
    """`hits` of a sample of which only the counts are known."""

    def __init__(self, hits: int, n: int) -> None:
        super().__init__(hits / n, Sample(None, n))
        self.hits = hits


class Mean(Measured):
    def __init__(
        self,
        values: Floats,
        sample: Sample,
        origin: Origin | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        super().__init__(values.mean(), sample, origin)
        self.values, self.bounds = values, bounds

    @cached_property
    def fingerprint(self) -> Hashable:
        return self.sample.n, hash(self.values.tobytes())

    @property
    def recorded(self) -> Sequence["Mean"]:
        return [self]

    @property
    def present(self) -> Floats:
        """1 for each prompt of the sample that it has a value for, else 0."""
        return np.ones(self.sample.n)

    @cached_property
    def deviations(self) -> Floats:
        """How far each prompt pulls it, times the sample's size."""
        return np.asarray(self.values - self.value)

    @cached_property
    def span(self) -> Bounds | None:
        """For outcomes, the least and the most that a prompt can score; else None."""
        return span_of(self.values, self.bounds)

    def on(self, rows: Rows) -> float:
        return float(self.value + self.deviations[rows].mean())

    def laid_on(self, union: Sample, rows: Rows) -> "Mean":
        return PartialMean(self, union, rows)


class PartialMean(Mean):
    """A mean over some rows of a larger sample. Its other values are 0, and count for nothing."""

    def __init__(self, mean: Mean, sample: Sample, rows: Rows) -> None:
        values = np.zeros(sample.n)
        values[rows] = mean.values
        super().__init__(values, sample, mean.origin, mean.bounds)
        self.value, self.span, self._rows = mean.value, mean.span, rows
        self.deviations = (values - mean.value) * self.present * sample.n / len(rows)

    @property
    def present(self) -> Floats:
        return np.bincount(self._rows, minlength=self.sample.n).astype(float)


class Statistic(Measured):
    """A user's function of whole columns."""

    def __init__(
        self,
        function: Callable[..., float],
        columns: Sequence[NDArray[Any]],
        sample: Sample,
        recorded: Sequence[Mean],
    ) -> None:
        origin = next((mean.origin for mean in recorded if mean.origin), None)
        super().__init__(function(*(column.copy() for column in columns)), sample, origin)
        self.function, self.columns, self._recorded = function, columns, recorded
        self.made = min([self.made, *(mean.made for mean in recorded)])
        self.failure = ""
        """The last exception that the function raised on rows other than its own."""
        self._own_row: Rows | None = None

    @property
    def recorded(self) -> Sequence[Mean]:
        return self._recorded

    def on(self, rows: Rows) -> float:
        if self._own_row is not None:
            rows = self._own_row[rows]
            rows = rows[rows >= 0]
        return self.of([column[rows] for column in self.columns])

    def of(self, columns: Sequence[NDArray[Any]]) -> float:
        try:
            return self.function(*columns)
        except Exception as error:
            self.failure = f"{type(error).__name__}: {error}"
            return math.nan

    def laid_on(self, union: Sample, rows: Rows) -> "Statistic":
        twin = copy(self)
        twin.sample, twin.samples, twin.memo = union, {union.identity: union}, {}
        twin._own_row = np.full(union.n, -1)
        twin._own_row[rows] = np.arange(len(rows))
        return twin


def span_of(values: Floats, bounds: Bounds | None) -> Bounds | None:
    if len(set(values[:8].tolist())) > MOST_OUTCOMES:  # Spares most data the sort.
        return None
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > MOST_OUTCOMES:
        return None
    low, high = float(distinct[0]), float(distinct[-1])
    least, most = bounds or (-math.inf, math.inf)
    if math.isfinite(most - least):
        return least, most
    if bounds is None and set(distinct.tolist()) <= {0, 1}:
        return 0.0, 1.0
    if bounds is None and (low, high) == (-1, 0):  # Losses and ties: a win is possible too.
        return -1.0, 1.0
    if math.isclose(low, high):
        # Such as 100 for "right" on every prompt: a rare prompt may miss by that much.
        return (max(low - abs(low), least), min(high + abs(high), most)) if low else None
    # A lone 0.37 among zeros is a rare event of unknown size, not one of two outcomes.
    recurring = ((counts > 1) | (distinct % 1 == 0)).all()
    return (low, high) if recurring else None
