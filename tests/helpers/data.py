"""Per-prompt numbers whose mean and spread are known exactly."""

import numpy as np

from pytest_claims import estimate


def noise(n=28, seed=0):
    """Values with mean 0 and standard deviation 1."""
    values = np.random.default_rng(seed).normal(size=n)
    return (values - values.mean()) / values.std(ddof=1)


def at(errors, *, seed=0, n=28, sample=None):
    """An estimate that lies this many standard errors above zero."""
    return estimate(noise(n, seed) + errors / n**0.5, sample)


def right(hits, n, sample=None):
    return estimate([1] * hits + [0] * (n - hits), sample)
