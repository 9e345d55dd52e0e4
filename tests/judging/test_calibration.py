"""A small, seeded `python -m benchmarks.calibration`."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import controls, growing, real, statistics
from benchmarks.calibration.one_look import SIMULATED, Estimand
from benchmarks.calibration.simulate import simulate
from pytest_claims.judging import growth
from pytest_claims.judging.intervals import unseen

BY_NAME = {scenario.name: scenario for scenario in SIMULATED}


def most(promised, runs):
    """The rate that a method which keeps its promise stays under, 999 times in 1,000."""
    return stats.binom.ppf(0.999, runs, promised) / runs


RUNS, LIMIT = 800, 0.05
KL = next(each for each in real.real() if "7.10" in each.name)
NORMAL, _, LOG_NORMAL, SHARE = real.SIMULATED


def test_the_limit_tells_seven_percent_from_what_is_promised():
    assert stats.binom.sf(LIMIT * RUNS, RUNS, 0.07) > 0.98
    assert stats.binom.sf(LIMIT * RUNS, RUNS, 0.035) < 0.02


@pytest.mark.parametrize(
    ("population", "first"), [(NORMAL, 1000), (LOG_NORMAL, 28), (SHARE, 60), (KL, 28)]
)
def test_a_growing_claim_is_rarely_wrong(population, first):
    assert growing.errors(population, first, RUNS).worst <= LIMIT


def test_twenty_prompts_do_not_settle_a_mean_that_rare_ones_carry():
    def draw(rng, n):
        return rng.exponential(size=n) * np.where(rng.random(n) < 0.05, 1000, 1)

    rare = real.Population("rare", draw, 50.95, 312, (0, np.inf))
    assert growing.errors(rare, 20, 300).worst <= LIMIT


def test_a_metric_that_cannot_grow_is_rarely_wrong():
    # The promise here is 5%, so it takes more runs to tell that from 7%.
    assert growing.errors(KL, 28, 3000, grow=False).worst <= 0.058
    assert growing.errors(real.without_bounds(KL), 28, RUNS, grow=False).worst > 0.058


def test_the_limit_catches_later_looks_at_the_first_ones_level(monkeypatch):
    monkeypatch.setattr(growth, "LATER_SHARE", 1)
    assert growing.errors(NORMAL, 1000, RUNS).worst > LIMIT


def test_the_limit_catches_a_missing_guard(monkeypatch):
    monkeypatch.setattr(unseen, "guard_reach", lambda *arguments: 0)
    assert growing.errors(real.without_bounds(KL), 28, RUNS // 2).worst > LIMIT


def test_growing_finds_an_effect_that_one_look_misses():
    assert min(growing.power(NORMAL, 28, 100)) >= 0.9


@pytest.mark.parametrize("name", ["boundary, measured", "3 times as noisy"])
def test_beats_is_rarely_wrong(name):
    found = controls.statuses(next(c for c in controls.CONTESTS if name in c.name), RUNS)
    assert max(found["supported"], found["refuted"]) <= LIMIT * RUNS


def test_a_quantile_is_rarely_wrong():
    (case,) = (each for each in statistics.STATISTICS if "90th" in each.name)
    assert statistics.errors(case, 30, RUNS).worst <= LIMIT


@pytest.mark.parametrize("name", [name for name in BY_NAME if "skewed" not in name])
def test_no_kind_of_claim_is_grossly_wrong(name):
    scenario = BY_NAME[name]
    runs = 120 if isinstance(scenario, Estimand) else 50
    rates = simulate(scenario, scenario.sizes[0], runs).ours
    assert max(rates.false_support, rates.false_refutation) <= most(0.025, runs)


@pytest.mark.parametrize(
    ("name", "n", "promised"), [("normal", 10, 0.025), ("skewed (exponential)", 28, 0.04)]
)
def test_the_cases_that_fool_a_percentile_bootstrap(name, n, promised):
    rates = simulate(BY_NAME[name], n, 2000).ours
    assert max(rates.false_support, rates.false_refutation) <= most(promised, 2000)


def test_power_is_close_to_the_t_tests():
    cell = simulate(BY_NAME["paired difference"], 28, 600)
    assert cell.ours.power >= cell.t_test_power - 0.05 > 0.6


def test_the_simulation_can_tell_a_method_that_is_wrong():
    cell = simulate(BY_NAME["12 uneven clusters"], 100, 60, scipy_runs=60)
    assert cell.scipy.false_support > most(0.025, 60)


CLAIMS = """
import numpy as np
import pytest
from pytest_claims import average, claim, estimate

@claim("The effect is positive")
@pytest.mark.parametrize("seed", range(4))
def test_effect(seed):
    a, b, *controls = np.random.default_rng(seed).normal(size=(14, 200))
    assert estimate(a + 9) / estimate(b + 3) > average(estimate(c, "s") for c in controls)
    assert estimate(a > -1, "s") > estimate(b > 1, "s")
"""


def test_intervals_do_not_depend_on_order_selection_or_workers(pytester):
    pytester.makepyfile(test_it=CLAIMS)

    def checks(*arguments):
        shutil.rmtree(pytester.path / "reports", ignore_errors=True)
        assert pytester.runpytest_subprocess(*arguments).ret == 0
        record = json.loads((pytester.path / "reports/latest/claims.json").read_text())
        return {case["id"]: case["checks"] for case in record["claims"] if case["checks"]}

    whole = checks()
    last = "test_it.py::test_effect[3]"
    assert len(whole) == 4
    assert checks(*reversed(whole)) == whole
    assert checks("-k", "3") == {last: whole[last]}
    assert checks("-n", "2") == whole
