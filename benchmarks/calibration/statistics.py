"""`statistic` on functions whose true value is known. They are written for speed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from benchmarks.calibration.growing import Errors, generator
from pytest_claims import statistic

SIZES = (30, 120)
RHO, SEPARATION, WIDTH, COSINE = 0.6, 1.2, 16, 0.8


@dataclass(frozen=True)
class Statistic:
    name: str
    function: Callable[..., float]
    draw: Callable[[Generator, int], tuple[Any, ...]]
    truth: float


def _quantile(share: float) -> Callable[[Any], float]:
    """As `np.quantile` gives it."""

    def quantile(values: Any) -> float:
        values.sort()
        below, fraction = divmod(share * (len(values) - 1), 1)
        return float(values[int(below)] * (1 - fraction) + values[int(below) + 1] * fraction)

    return quantile


def _moments(x: Any, y: Any) -> tuple[float, float, float]:
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    return float(x @ x), float(x @ y), float(y @ y)


def _pearson(x: Any, y: Any) -> float:
    xx, xy, yy = _moments(x, y)
    return xy / math.sqrt(xx * yy)


def _ranks(values: Any) -> Any:
    """Twice the rank, with ties averaged."""
    ordered = np.sort(values)
    return ordered.searchsorted(values) + ordered.searchsorted(values, "right")


def _slope(x: Any, y: Any) -> float:
    xx, xy, _ = _moments(x, y)
    return xy / xx


def _auc(scores: Any, labels: Any) -> float:
    negatives, positives = np.sort(scores[~labels]), scores[labels]
    return float(negatives.searchsorted(positives).sum() / (len(positives) * len(negatives)))


def _f1(scores: Any, labels: Any) -> float:
    predicted = scores > SEPARATION / 2
    both = np.count_nonzero(predicted & labels)
    return 2 * both / (np.count_nonzero(predicted) + np.count_nonzero(labels))


def _cosine(a: Any, b: Any) -> float:
    a, b = a.sum(axis=0), b.sum(axis=0)
    return float(a @ b) / math.sqrt((a @ a) * (b @ b))


def _skewed(rng: Generator, n: int) -> tuple[Any, ...]:
    return (rng.lognormal(size=n),)


def _correlated(rng: Generator, n: int) -> tuple[Any, ...]:
    x, noise = rng.normal(size=(2, n))
    return x, RHO * x + math.sqrt(1 - RHO**2) * noise


def _scored(rng: Generator, n: int) -> tuple[Any, ...]:
    labels = rng.random(n) < 0.5
    return rng.normal(size=n) + SEPARATION * labels, labels


def _vectors(rng: Generator, n: int) -> tuple[Any, ...]:
    """The noise in a row is twice as long as its mean, which biases the cosine low."""
    a, b = rng.normal(size=(2, n, WIDTH)) * 2 / math.sqrt(WIDTH)
    a[:, 0] += 1
    b[:, :2] += COSINE, math.sqrt(1 - COSINE**2)
    return a, b


STATISTICS = [
    Statistic("median of log-normal values", _quantile(0.5), _skewed, 1),
    Statistic("their 90th percentile", _quantile(0.9), _skewed, math.exp(ndtri(0.9))),
    Statistic("Pearson's correlation", _pearson, _correlated, RHO),
    Statistic(
        "Spearman's correlation",
        lambda x, y: _pearson(_ranks(x), _ranks(y)),
        _correlated,
        6 / math.pi * math.asin(RHO / 2),
    ),
    Statistic("slope", _slope, _correlated, RHO),
    Statistic("AUC", _auc, _scored, ndtr(SEPARATION / math.sqrt(2))),
    Statistic("F1", _f1, _scored, ndtr(SEPARATION / 2)),
    Statistic("R²", lambda x, y: _pearson(x, y) ** 2, _correlated, RHO**2),
    Statistic("cosine of mean vectors", _cosine, _vectors, COSINE),
]


def errors(case: Statistic, n: int, runs: int) -> Errors:
    rng = generator(case.name, n)
    found = [
        (statistic(case.function, *case.draw(rng, n)) > case.truth).status for _ in range(runs)
    ]
    return Errors(found.count("supported") / runs, found.count("refuted") / runs)
