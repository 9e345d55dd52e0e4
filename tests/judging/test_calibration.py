"""A small, seeded `python -m benchmarks.calibration`. It finds gross faults only."""

import json
import shutil

import pytest
from scipy import stats

from benchmarks.calibration.one_look import SIMULATED, Estimand
from benchmarks.calibration.simulate import simulate

BY_NAME = {scenario.name: scenario for scenario in SIMULATED}


def most(promised, runs):
    """The rate that a method which keeps its promise stays under, 999 times in 1,000."""
    return stats.binom.ppf(0.999, runs, promised) / runs


@pytest.mark.parametrize("name", [name for name in BY_NAME if "skewed (" not in name])
def test_boundary_claims_are_rarely_decided(name):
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
