"""Claims that take their size from `sample_size`, judged over all of their looks."""

import math
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.calibration.real import Population
from pytest_claims import Verdict, estimate, ledger, sample_size
from pytest_claims.judging.growth import Looks
from pytest_claims.judging.samples import Floats

FIRST_SIZES = (12, 28, 60, 240)
EFFECT = 1.4
"""In standard errors at the first size. One look finds it 29% of the time."""


def last_look(claim: Callable[[], Verdict]) -> Verdict:
    """The verdict that a test which asserts `claim()` ends with."""
    looks = Looks()
    with ledger.opened(ledger.Ledger(looks=looks)):
        while wants := (verdict := claim()).wants():
            looks.advance(wants)
    return verdict


def generator(name: str, n: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), n])


@dataclass(frozen=True)
class Errors:
    too_high: float
    """How often `> mean` is supported, which is also how often `< mean` is refuted."""
    too_low: float

    @property
    def worst(self) -> float:
        return max(self.too_high, self.too_low)


def _above(values: Floats, first: int, population: Population, threshold: float) -> Verdict:
    n = sample_size(first, at_most=len(values))
    return estimate(values[:n], bounds=population.bounds) > threshold


def _statuses(
    population: Population, first: int, most: int, threshold: float, runs: int
) -> Counter[str]:
    rng = generator(population.name, first)
    claims = (
        partial(_above, population.draw(rng, most), first, population, threshold)
        for _ in range(runs)
    )
    return Counter(last_look(claim).status for claim in claims)


def errors(population: Population, first: int, runs: int, *, grow: bool = True) -> Errors:
    found = _statuses(population, first, 16 * first if grow else first, population.mean, runs)
    return Errors(found["supported"] / runs, found["refuted"] / runs)


def power(population: Population, first: int, runs: int) -> tuple[float, float]:
    """How often the effect is found above a threshold, and below one."""
    effect = EFFECT * population.sd / math.sqrt(first)
    above = _statuses(population, first, 16 * first, population.mean - effect, runs)
    below = _statuses(population, first, 16 * first, population.mean + effect, runs)
    return above["supported"] / runs, below["refuted"] / runs
