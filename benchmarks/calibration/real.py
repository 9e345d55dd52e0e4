"""Populations to draw prompts from: simulated ones, and real per-prompt values of GPT-2."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pytest_claims.judging.samples import Floats

VALUES = Path(__file__).with_name("real.json")
UNBOUNDED = (-math.inf, math.inf)
BOUNDS = {
    "accuracy": (0, 1),
    "attention": (0, 1),
    "entropy": (0, math.inf),
    "kl": (0, math.inf),
    "nll": (0, math.inf),
    "prob": (0, 1),
    "prob_diff": (-1, 1),
    "rank": (1, math.inf),
    "logit_diff": UNBOUNDED,
    "direct": UNBOUNDED,
}
"""What claimlab declares for each metric, by the first word of its name."""


@dataclass(frozen=True)
class Population:
    name: str
    draw: Callable[[Generator, int], Floats]
    mean: float
    sd: float
    bounds: tuple[float, float] | None = None


SIMULATED = [
    Population("normal", lambda rng, n: rng.normal(size=n), 0, 1),
    Population("exponential", lambda rng, n: rng.exponential(size=n), 1, 1),
    Population(
        "log-normal",
        lambda rng, n: rng.lognormal(size=n),
        math.exp(0.5),
        math.sqrt(math.e * (math.e - 1)),
    ),
    Population("0/1, rate 80%", lambda rng, n: (rng.random(n) < 0.8).astype(float), 0.8, 0.4),
]


def _of(name: str, values: Floats, bounds: tuple[float, float]) -> Population:
    def draw(rng: Generator, n: int) -> Floats:
        return values[rng.integers(len(values), size=n)]

    return Population(name, draw, float(values.mean()), float(values.std()), bounds)


def without_bounds(population: Population) -> Population:
    return replace(population, bounds=None)


def skew(values: Floats) -> float:
    return abs(float(((values - values.mean()) ** 3).mean() / values.std() ** 3))


def metric_of(name: str) -> str:
    return name.replace(",", " ").split()[0]


def real() -> Iterator[Population]:
    for name, listed in json.loads(VALUES.read_text()).items():
        values = np.array(listed, dtype=float)
        yield _of(f"{name} (skew {skew(values):.1f})", values, BOUNDS[metric_of(name)])
