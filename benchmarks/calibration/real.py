"""Populations to draw prompts from: simulated ones, and real per-prompt values of GPT-2."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pytest_claims.judging.samples import Floats
from pytest_claims.record.schema import Record

PER_TOKEN = Path(__file__).with_name("per_token.json")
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
ALSO = ("kl, per token without 7.10", "kl, per token without 9.9")
"""Less skewed than the worst, and as hard in other ways."""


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


def _skew(values: Floats) -> float:
    return abs(float(((values - values.mean()) ** 3).mean() / values.std() ** 3))


def real(record: Record | None) -> Iterator[Population]:
    """For each of our metrics, the most skewed measurement in the record or in per_token.json."""
    found = list(json.loads(PER_TOKEN.read_text()).items())
    for case in record.claims if record else ():
        found += [
            (each.name, each.values)
            for each in case.measurements
            if each.protocol.get("model") in ("gpt2", "openai-community/gpt2") and not case.search
        ]
    for metric, bounds in BOUNDS.items():
        own = [
            (name, np.array(values, dtype=float))
            for name, values in found
            if name.replace(",", " ").split()[0] == metric and len(set(values)) > 1
        ]
        own.sort(key=lambda each: -_skew(each[1]))
        for name, values in own[:1] + [each for each in own[1:] if each[0] in ALSO]:
            yield _of(f"{name} (skew {_skew(values):.1f})", values, bounds)
