"""Run one scenario many times, through the public interface, and count the wrong verdicts."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from benchmarks.calibration.growing import generator
from benchmarks.calibration.one_look import EFFECT, Estimand, Rule
from pytest_claims import estimate


@dataclass(frozen=True)
class Rates:
    false_support: float
    false_refutation: float
    power: float
    runs: int


@dataclass(frozen=True)
class Cell:
    ours: Rates
    scipy: Rates | None = None
    t_test_power: float | None = None


def simulate(scenario: Estimand | Rule, n: int, runs: int, scipy_runs: int = 0) -> Cell:
    """SciPy sees the first `scipy_runs` of the same data sets."""
    rng = generator(scenario.name, n)
    if isinstance(scenario, Estimand):
        return _estimand(scenario, rng, n, runs, scipy_runs)

    def rate(truth: object, status: str, runs: int) -> float:
        return sum(scenario.judge(rng, n, truth).status == status for _ in range(runs)) / runs

    wrong = rate(scenario.false, "supported", runs), rate(scenario.true, "refuted", runs)
    # Power needs data sets of its own here, and is read to a point or two, not to a tenth.
    return Cell(Rates(*wrong, rate(scenario.clear, "supported", min(runs, 1000)), runs))


def _estimand(
    scenario: Estimand, rng: np.random.Generator, n: int, runs: int, scipy_runs: int
) -> Cell:
    sample = "prompts" if scenario.paired else None
    clusters = scenario.clusters(n) if scenario.clusters else None
    (resampler,) = rng.spawn(1)
    ours, theirs, t_lows = [], [], []
    for run in range(runs):
        data = np.atleast_2d(scenario.draw(rng, n)).astype(float)
        found = scenario.ours(*(estimate(row, sample, clusters) for row in data))
        supported = (found > scenario.truth).status == "supported"
        refuted = (found >= scenario.truth).status == "refuted"
        ours.append((supported, refuted, found.value, found.low))
        if scenario.t_test:
            values = scenario.ours(*data)
            t_lows.append(values.mean() + stdtrit(n - 1, 0.025) * values.std(ddof=1) / n**0.5)
        if run < scipy_runs:
            theirs.append(_scipy_interval(scenario, data, resampler))

    supports, refutations, values, lows = np.array(ours).T
    # A ratio's wildest values would swamp a standard deviation, so they are clipped.
    error = np.nanstd(values.clip(*np.nanquantile(values, [0.001, 0.999])))
    clearly_below = scenario.truth - EFFECT * error
    scipy = None
    if theirs:
        low, high = np.array(theirs).T
        wrong = (low > scenario.truth).mean(), (high < scenario.truth).mean()
        scipy = Rates(*wrong, (low > clearly_below).mean(), len(theirs))
    return Cell(
        Rates(supports.mean(), refutations.mean(), (lows > clearly_below).mean(), runs),
        scipy,
        float(np.mean(np.array(t_lows) > clearly_below)) if t_lows else None,
    )


def _scipy_interval(
    scenario: Estimand, data: np.ndarray, rng: np.random.Generator
) -> tuple[float, float]:
    """SciPy's default (BCa, 9,999 resamples), told of pairing. It has no notion of clusters."""
    from scipy.stats import bootstrap

    def statistic(*rows: np.ndarray, axis: int) -> np.ndarray:
        return np.asarray((scenario.plain or scenario.ours)(*(row.mean(axis) for row in rows)))

    with warnings.catch_warnings(action="ignore"):  # It warns, and gives NaN, on constant data.
        result = bootstrap(tuple(data), statistic, paired=scenario.paired, rng=rng)
    return float(result.confidence_interval.low), float(result.confidence_interval.high)
