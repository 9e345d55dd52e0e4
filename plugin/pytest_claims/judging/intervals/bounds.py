"""An interval, and how to read one off simulated draws."""

import math
from dataclasses import dataclass, field

import numpy as np

from pytest_claims.judging.samples import PROMPTS, Floats, Kind, Sample

# A quantile with fewer draws than this beyond it is extrapolated.
FEWEST_IN_TAIL = 20


@dataclass(frozen=True)
class Level:
    """How strictly to judge."""

    tail: float
    """The chance of error allowed on each side."""
    guard: frozenset[Kind] = frozenset()
    """What can still grow, and so is also suspected of hiding one extreme value."""
    remark: str = field(default="", compare=False)
    """Why the level is what it is, for the verdict's text."""
    unchanged: frozenset[Kind] = field(default=frozenset(), compare=False)
    """At a later look, what is still as it was at the first."""

    def __truediv__(self, chances: float) -> "Level":
        return Level(self.tail / chances, self.guard, self.remark, self.unchanged)


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    units: int = 0
    noun: str = "prompts"
    """What there must be more of, to narrow the interval. There are `units` of them now."""
    rate: float = 0.5
    """The width falls as `units ** -rate`."""
    obstacle: str = ""
    """Why a side has no bound."""
    remark: str = ""
    """Why it is wider than a reader might expect."""
    limits: frozenset[Kind] = frozenset([PROMPTS])
    """The kinds of draw that make up much of its width."""
    shortfall: float = 1.0
    """The factor by which they must grow for there to be any interval."""


def unbounded(obstacle: str) -> Interval:
    return Interval(-math.inf, math.inf, obstacle=obstacle)


def limited_by(sample: Sample, low: float, high: float, *, rate: float = 0.5) -> Interval:
    return Interval(float(low), float(high), sample.units, sample.noun, rate)


def upper_quantile(draws: Floats, tail: float) -> float:
    """The value that a share `tail` of the draws exceed. An undefined draw may be anywhere."""
    wanted = tail * (len(draws) + 1)
    beyond = max(int(wanted), FEWEST_IN_TAIL)
    ordered = np.partition(draws, -beyond)  # NaN sorts last.
    quantile = ordered[-beyond]
    if wanted < FEWEST_IN_TAIL:
        # An exponential tail, which is heavier than a normal one.
        quantile += (ordered[1 - beyond :].mean() - quantile) * math.log(beyond / wanted)
    return math.inf if math.isnan(quantile) else float(quantile)
