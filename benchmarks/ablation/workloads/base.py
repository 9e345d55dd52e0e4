"""One piece of work, done in two ways that must give the same numbers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from claimlab import Model
from pytest_claims.judging import Estimate


@dataclass(frozen=True)
class Workload:
    ours: Callable[[], Iterable[Estimate]]
    """Through the public interface."""
    theirs: Callable[[Any], np.ndarray]
    """[estimate, prompt], from a `Peer`."""


def layer_like(in_gpt2: int, model: Model) -> int:
    """The layer that is as far up this model."""
    return in_gpt2 * model.n_layers // 12


def count(usual: int, scale: float) -> int:
    return max(1, round(usual * scale))
