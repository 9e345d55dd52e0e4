"""Kinds of data, and claims about them whose true value lies exactly on the boundary."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from pytest_claims import (
    Estimate,
    Verdict,
    about,
    at_least,
    average,
    combine,
    decreasing,
    estimate,
    largest,
)
from pytest_claims.judging import independent

SIZES = (10, 28, 100, 1000)
# A one-sided z-test at 2.5% finds an effect of this many standard errors 80% of the time.
EFFECT = 2.8

Draw = Callable[[Generator, int], Any]


def _only(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Estimand:
    """A number to estimate. `> truth` is barely false, and `>= truth` barely true."""

    name: str
    draw: Draw
    """Gives `[measurement, prompt]`, or `[prompt]`."""
    truth: float
    sizes: Sequence[int] = (28,)
    ours: Callable[..., Any] = _only
    """The number, from one estimate per measurement."""
    plain: Callable[..., Any] | None = None
    """The same from arrays of means, for SciPy, where `ours` does not serve."""
    paired: bool = True
    clusters: Callable[[int], Any] | None = None
    t_test: bool = False
    """Whether the number is a mean of independent values, to which a t-test applies."""


@dataclass(frozen=True)
class Rule:
    """A claim that is no single comparison, on data where it is barely false, barely true and
    clearly true."""

    name: str
    judge: Callable[[Generator, int, Any], Verdict]
    false: Any
    true: Any
    clear: Any
    sizes: Sequence[int] = (28,)


def _shared(rng: Generator, n: int, means: Sequence[float], noise: float = 1.0) -> Any:
    """Measurements that all depend on how hard each prompt is."""
    return np.c_[means] + rng.normal(size=n) + noise * rng.normal(size=(len(means), n))


def _outcomes(rng: Generator, n: int, rates: Sequence[float]) -> Any:
    """Right or wrong, with hard prompts hard for all."""
    return (_shared(rng, n, [0] * len(rates)) / math.sqrt(2) < ndtri(np.c_[rates])).astype(float)


def _coverage(circuit: Any, empty: Any, clean: Any) -> Any:
    return (circuit - empty) / (clean - empty)


def _losses(rng: Generator, n: int) -> Any:
    """Like the NLLs of a circuit, of no heads and of the clean model, which is skewed."""
    return np.vstack([_shared(rng, n, [9.0, 11.0], noise=0.7), rng.exponential(1.0, n)])


def _even(n: int) -> Any:
    return np.arange(n) // 10


def _uneven(n: int) -> Any:
    """Twelve clusters, the largest with 29% of the prompts and the smallest with 4%."""
    return (12 * (np.arange(n) / n) ** 2).astype(int)


def _clustered(labels: Callable[[int], Any]) -> Draw:
    return lambda rng, n: rng.normal(size=n)[labels(n)] + rng.normal(size=n)


def _clustered_outcomes(rng: Generator, n: int) -> Any:
    return (rng.random(n) < rng.beta(1.8, 0.2, n)[_even(n)]).astype(float)


def _average(name: str, members: int, effects: Draw) -> Estimand:
    return Estimand(
        name,
        lambda rng, n: _shared(rng, n, effects(rng, members)) / 2,
        0.0,
        ours=lambda *each: average(each),
        plain=lambda *each: np.mean(each, axis=0),
    )


def _normal(rng: Generator, n: int) -> Any:
    return rng.normal(size=n)


def _skewed(rng: Generator, n: int) -> Any:
    return rng.exponential(size=n) - 1


def _largest(name: str, means: Sequence[float], ours: Callable[..., Any]) -> Estimand:
    return Estimand(
        name,
        lambda rng, n: _shared(rng, n, means),
        max(means),
        ours=ours,
        plain=lambda *each: np.max(each, axis=0),
    )


def _estimates(rng: Generator, n: int, errors: Sequence[float]) -> list[Any]:
    """Independent estimates, whose true values are given in standard errors."""
    return [estimate(rng.normal(mean / math.sqrt(n), size=n)) for mean in errors]


def _about(rng: Generator, n: int, mean: float) -> Verdict:
    return _estimates(rng, n, [mean])[0] == about(0, within=4 / math.sqrt(n))


def _decreasing(rng: Generator, n: int, means: Sequence[float]) -> Verdict:
    return decreasing(_estimates(rng, n, means))


def _picked(rng: Generator, n: int, means: Sequence[float]) -> Verdict:
    best: Estimate = max(_estimates(rng, n, means), key=lambda e: e.value)
    return best > 0


def _at_least(k: int) -> Callable[[Generator, int, Sequence[float]], Verdict]:
    return lambda rng, n, means: at_least(k, (e > 0 for e in _estimates(rng, n, means)))


def _independent(rng: Generator, n: int, copied: float) -> Verdict:
    """Copying a share of one side's values into the other gives that much dependence."""
    a, b = rng.normal(size=(2, n))
    b = np.where(rng.random(n) < copied, a, b)
    return independent(estimate(a, "prompts"), estimate(b, "prompts"), within=0.35)


_TINY = 1e-9

SIMULATED: list[Estimand | Rule] = [
    Estimand("normal", _normal, 0, SIZES, t_test=True),
    Estimand("uniform", lambda rng, n: rng.uniform(-1, 1, n), 0, (10, 28), t_test=True),
    Estimand("heavy-tailed (t, 3 df)", lambda rng, n: rng.standard_t(3, n), 0, SIZES, t_test=True),
    Estimand("skewed (exponential)", _skewed, 0, SIZES, t_test=True),
    Estimand(
        "very skewed (log-normal)",
        lambda rng, n: rng.lognormal(size=n),
        math.exp(0.5),
        (28, 100),
        t_test=True,
    ),
    Estimand("0/1, rate 50%", lambda rng, n: rng.random(n) < 0.5, 0.5, (10, 28, 100)),
    Estimand("0/1, rate 95%", lambda rng, n: rng.random(n) < 0.95, 0.95, SIZES),
    Estimand(
        "paired difference",
        lambda rng, n: _shared(rng, n, [0, 0], 0.3),
        0,
        (10, 28, 100),
        operator.sub,
        t_test=True,
    ),
    Estimand(
        "unpaired difference",
        lambda rng, n: rng.normal(0, [[1], [3]], (2, n)),
        0,
        (10, 28),
        operator.sub,
        paired=False,
    ),
    Estimand(
        "paired 0/1 difference",
        lambda rng, n: _outcomes(rng, n, [0.9, 0.7]),
        0.2,
        (10, 28, 100),
        operator.sub,
    ),
    Estimand(
        "ratio of 0/1 rates",
        lambda rng, n: _outcomes(rng, n, [0.6, 0.8]),
        0.75,
        (28,),
        operator.truediv,
    ),
    Estimand(
        "0/1 differences, as one array",
        lambda rng, n: rng.choice([-1, 0, 1], n, p=[0.03, 0.9, 0.07]),
        0.04,
        (28, 100),
    ),
    Estimand("coverage", _losses, 0.2, (10, 28, 100), _coverage),
    Estimand(
        "ratio, denominator near zero",
        lambda rng, n: _shared(rng, n, [1.6, 0.8]),
        2,
        (28,),
        operator.truediv,
    ),
    Estimand("clusters of 10", _clustered(_even), 0, (100, 1000), clusters=_even),
    Estimand("12 uneven clusters", _clustered(_uneven), 0, (100,), clusters=_uneven),
    Estimand("0/1 in clusters of 10", _clustered_outcomes, 0.9, (100,), clusters=_even),
    _average("`average` of 3", 3, _normal),
    _average("`average` of 4, skewed", 4, _skewed),
    Estimand("`average` of plain numbers", _normal, 0, (3, 9), lambda e: average(e.values), _only),
    _average("`average` of 12", 12, _normal),
    Estimand("`abs`, true value 0", _normal, 0, ours=abs),
    _largest("`largest` of 6 equals", [0] * 6, lambda *each: largest(each)),
    _largest("`largest` of 6, one ahead", [1] + [0] * 5, lambda *each: largest(each)),
    _largest("`combine`, at a kink", [0, 0], lambda *each: combine(lambda a, b: max(a, b), *each)),
    Rule("`about`", _about, false=4 + _TINY, true=4, clear=0, sizes=(10, 28)),
    Rule("`decreasing`, 3 steps", _decreasing, [9, 0, 0], [2 * _TINY, _TINY, 0], [9, 4.5, 0]),
    Rule("`at_least` 1 of 4", _at_least(1), [0] * 4, [_TINY, -9, -9, -9], [3.5, 0, 0, 0]),
    Rule("`at_least` 3 of 4", _at_least(3), [9, 9, 0, 0], [_TINY] * 3 + [-9], [4, 4, 4, 0]),
    Rule("`independent`, within 0.35", _independent, 0.35, 0.35, clear=0, sizes=(100,)),
    Rule("the best of 20, picked by `.value`", _picked, [0] * 20, [_TINY] * 20, [5] + [0] * 19),
]
