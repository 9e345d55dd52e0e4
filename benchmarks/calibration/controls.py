"""`beats`, where the true effects of random controls are normal around 0."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from benchmarks.calibration.growing import generator, last_look
from pytest_claims import Verdict, beats, estimate, exact, sample_size
from pytest_claims.judging import CONTROLS

PROMPTS = 28
BOUNDARY = float(ndtri(0.9))


@dataclass(frozen=True)
class Contest:
    name: str
    effect: float | None
    """The subject's true effect. None draws it as one more control."""
    controls: int
    spread: float = 1.0
    """The standard deviation of the controls' true effects."""
    errors: tuple[float, float] = (0.0, 0.0)
    """The standard errors of the subject and of a control, at the first look."""
    grows: str = ""
    share_of_runs: float = 1.0


_MORE_PROMPTS: dict[str, Any] = {"grows": "prompts", "share_of_runs": 0.2}
CONTESTS = [
    Contest("at the boundary, measured exactly", BOUNDARY, 39),
    Contest("at the boundary, measured exactly", BOUNDARY, 100),
    Contest("at the boundary, measured exactly", BOUNDARY, 100, grows="controls"),
    Contest("at the boundary, a noisy subject", BOUNDARY, 100, errors=(0.3, 0.1)),
    Contest("no effects, a subject 3 times as noisy", 0, 39, spread=0, errors=(3, 1)),
    Contest("no effects, a subject 10 times as noisy", 0, 39, spread=0, errors=(10, 1)),
    Contest(
        "no effects, a subject 3 times as noisy", 0, 39, spread=0, errors=(3, 1), **_MORE_PROMPTS
    ),
    Contest(
        "no effects, a subject 10 times as noisy", 0, 39, spread=0, errors=(10, 1), **_MORE_PROMPTS
    ),
    Contest("at the boundary, a noisy subject", BOUNDARY, 39, errors=(0.3, 0.1), **_MORE_PROMPTS),
    Contest("a circuit picked at random", None, 39),
    Contest("a circuit picked at random", None, 100),
    Contest("a circuit picked at random", None, 100, grows="controls"),
    Contest("a clear winner", 5, 39, errors=(0.3, 0.1), share_of_runs=0.1),
]


def _claim(contest: Contest, seed: int) -> Verdict:
    n, count = PROMPTS, contest.controls
    if contest.grows == "prompts":
        n = sample_size(n)
    if contest.grows == "controls":
        count = sample_size(count, key=CONTROLS)
    effects = contest.spread * np.random.default_rng(seed).normal(size=count + 1)
    if contest.effect is not None:
        effects[0] = contest.effect
    if not any(contest.errors):
        return beats(exact(effects[0]), effects[1:].tolist())
    errors = np.array([contest.errors[0]] + [contest.errors[1]] * count)
    noise = np.random.default_rng([seed, 1]).normal(size=(n, count + 1))  # Longer with n, not new.
    values = effects + noise * errors * math.sqrt(PROMPTS)
    subject, *controls = (estimate(column, "prompts") for column in values.T)
    return beats(subject, controls)


def statuses(contest: Contest, runs: int) -> Counter[str]:
    seeds = generator(contest.name, contest.controls).integers(2**62, size=runs).tolist()
    return Counter(last_look(partial(_claim, contest, seed)).status for seed in seeds)
