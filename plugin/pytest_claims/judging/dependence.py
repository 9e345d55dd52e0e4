"""Whether two per-prompt numbers are independent, by HSIC (Gretton et al. 2007) on their ranks."""

import math
from collections.abc import Mapping, Set

import numpy as np
from scipy.special import stdtrit

from pytest_claims.errors import ClaimsError
from pytest_claims.judging import source
from pytest_claims.judging.advice import doubt_of
from pytest_claims.judging.comparisons import figure_uses, read_margin
from pytest_claims.judging.estimates import Estimate
from pytest_claims.judging.intervals import Interval, Level, obstacle
from pytest_claims.judging.quantities import Quantity, sizes
from pytest_claims.judging.questions import Doubt, Question, status_of
from pytest_claims.judging.samples import Floats, Kind
from pytest_claims.judging.verdicts import Verdict
from pytest_claims.record.schema import Check, Status
from pytest_claims.record.units import Unit

# The median distance between two ranks that are scaled to [0, 1].
BANDWIDTH = 1 - math.sqrt(0.5)
# These few eigenfunctions hold over 99.9% of the kernel, which spares us its n × n matrix.
N_LANDMARKS, N_FEATURES = 16, 6


def _kernel(left: Floats, right: Floats) -> Floats:
    return np.exp(-0.5 * ((left[:, None] - right) / BANDWIDTH) ** 2)


def _features(values: Floats) -> Floats:
    """Centred `[unit, feature]`, scaled so that a variable's HSIC with itself is 1."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[position] / len(values)
    landmarks = np.linspace(0, 1, N_LANDMARKS)
    weights, axes = np.linalg.eigh(_kernel(landmarks, landmarks))
    features = _kernel(ranks, landmarks) @ (axes / np.sqrt(np.abs(weights)))[:, -N_FEATURES:]
    features -= features.mean(axis=0)
    return np.asarray(features / math.sqrt(np.linalg.norm(features.T @ features) / len(values)))


class _Dependence:
    """The square root of normalised HSIC: 0 if independent, 1 if one ranks as the other does."""

    def __init__(self, first: Floats, second: Floats) -> None:
        self.n = n = len(first)
        self.value, self.denoised, self._error, self._leverage = 0.0, 0.0, 0.0, 0.0
        if any(math.isclose(side.min(), side.max()) for side in (first, second)):
            return
        x, y = _features(first), _features(second)
        cross = x.T @ y / n
        self.value = float(np.linalg.norm(cross))

        # A norm falls short by no more than the error along the true direction. That direction is
        # unknown, so take the noisiest. The normalisation is estimated too, and enters each pull.
        scaling = sum(((side @ (side.T @ side / n)) * side).sum(axis=1) for side in (x, y)) / 2
        pulls = (x[:, :, None] * y[:, None, :] - np.multiply.outer(scaling, cross)).reshape(n, -1)
        self._error = math.sqrt(max(np.linalg.eigvalsh(pulls.T @ pulls)[-1], 0)) / (n - 1)
        # Noise in every direction adds to a norm, so it is too large on average by this much.
        self.denoised = math.sqrt(max(self.value**2 - float((pulls**2).sum()) / (n - 1) ** 2, 0))
        self._leverage = math.prod(np.linalg.norm(side, axis=1).max() for side in (x, y)) / n

    def low(self, tail: float) -> float:
        return max(self.denoised + float(stdtrit(max(self.n - 1, 1), tail)) * self._error, 0.0)

    def high(self, tail: float) -> float:
        """An upper bound that also allows for rare prompts, extreme on both sides, not yet seen."""
        noise = -stdtrit(max(self.n - 1, 1), tail) * self._error
        return min(self.value + math.hypot(noise, math.log(tail) * self._leverage), 1.0)


def independent(a: Estimate, b: Estimate, *, within: float) -> Verdict:
    """Whether knowing a prompt's `a` says nothing of its `b`.

    Their dependence reads like a correlation. The claim is supported when its interval lies below
    `within`, and refuted when it lies above.
    """
    if not (isinstance(a, Estimate) and isinstance(b, Estimate)):
        raise TypeError("independent() takes two estimates: wrap per-prompt values in estimate()")
    margin = read_margin(within)
    if margin.value >= 1:
        raise ClaimsError(f"dependence runs from 0 to 1, so within={margin.value:g} says nothing")
    return Verdict(_Independence(a, b, margin))


class _Independence(Question):
    def __init__(self, a: Estimate, b: Estimate, margin: Quantity) -> None:
        self.quantities = [
            side.quantity.written_as(source.argument("independent", index))
            for index, side in enumerate((a, b))
        ]
        self.margin = margin
        self._both = (a + b).quantity
        if len(self._both.node.samples) != 1:
            raise ClaimsError("independent() needs paired estimates: give both the same sample=")
        (self._sample,) = self._both.node.samples.values()
        by_unit = self._sample.totals(np.array([a.values, b.values])) / self._sample.sizes
        self._dependence = _Dependence(*by_unit)

    def _interval(self, tail: float) -> Interval:
        dependence = self._dependence
        return obstacle(self._both.node, tail) or Interval(
            dependence.low(tail), dependence.high(tail), dependence.n, self._sample.noun
        )

    def decide(self, level: Level) -> Status:
        bounds, margin = self._interval(level.tail), self.margin.value
        return status_of(supported=bounds.high < margin, refuted=bounds.low > margin)

    def needs(self, level: Level, later: float, growable: Set[Kind]) -> Mapping[Kind, float]:
        bounds = self._interval(level.tail)
        return dict.fromkeys(bounds.limits, bounds.shortfall)

    def doubt(self, level: Level) -> Doubt:
        bounds = self._interval(level.tail)
        closeness = f"the dependence lies between {bounds.low:.2g} and {bounds.high:.2g}"
        return doubt_of(self._dependence.denoised, bounds, [self.margin.value], closeness)

    def describe(self, status: Status, level: Level) -> Check:
        (a, b), bounds = self.quantities, self._interval(level.tail)
        low, high = max(bounds.low, 0.0), min(bounds.high, 1.0)
        numbers = Unit().estimate(self._dependence.value, low, high, self.margin.value)
        return Check(
            verdict=status,
            kind="test",
            text=f"dependence of {a.name} and {b.name}: {numbers} < {self.margin.value:.10g} "
            f"({sizes(level, self._both)})",
            name="dependence",
            value=self._dependence.value,
            low=low,
            high=high,
            n=self._sample.n,
            relation="<",
            threshold=self.margin.value,
            figures=figure_uses("bound", self.margin),
        )
