import math
import statistics

import numpy as np
import pytest

from pytest_claims import Estimate, about, average, beats, combine, decreasing, estimate, largest
from pytest_claims.errors import ClaimsError
from pytest_claims.judging import Origin
from tests.helpers.data import at, noise


def test_an_estimate_describes_its_values():
    e = estimate(2 * noise() + 0.17).named("coverage")
    assert (e.value, e.sd, e.n) == pytest.approx((0.17, 2, 28))
    assert f"{e:.0%}" == "17%"
    assert f"{e}" == f"coverage 0.17 [{e.low:.2f}, {e.high:.2f}] (n = 28)"


@pytest.mark.parametrize("form", [list, tuple, iter, np.array, lambda v: np.array(v, "float32")])
def test_values_come_in_any_sequence(form):
    assert estimate(form([1, 2, 3, 6])).value == 3


def test_changing_the_array_afterwards_changes_nothing():
    values = noise()
    e = estimate(values)
    values += 100
    assert e.high < 1


def test_arithmetic_works_from_either_side():
    a, b = estimate(noise() + 6, "s"), estimate(noise(seed=1) + 3, "s")
    results = [a + b, a - b, a * b, a / b, 1 + a, 1 - a, np.float64(2) * a, 12 / a, -a, abs(-a)]
    assert all(isinstance(each, Estimate) for each in results)
    assert [each.value for each in results] == pytest.approx([9, 3, 18, 2, 7, -5, 12, 2, -6, 6])


def test_paired_sums_keep_their_per_prompt_values():
    x, y = noise(), noise(seed=1)
    a, b = estimate(x, "s"), estimate(y, "s")
    assert (2 * a - b + 1).values == pytest.approx(2 * x - y + 1)
    assert (a - b).sd == pytest.approx((x - y).std(ddof=1))
    for other in (a / b, a - estimate(y), abs(a)):
        with pytest.raises(ClaimsError, match="no per-prompt values"):
            _ = other.values


def test_the_spread_of_an_average_is_over_its_members():
    seeds = average(estimate(noise(seed=k) + k) for k in range(3))
    assert (seeds.sd, (100 * seeds).sd) == pytest.approx((1, 100))


@pytest.mark.parametrize("fn", [lambda a, b: np.mean([a, b]), np.hypot, lambda a, b: b])
def test_numpy_on_the_means_is_not_taken_for_a_statistic(fn):
    assert combine(fn, at(9), at(8, seed=1)) > 0


def test_a_long_sum_does_not_overflow_the_stack():
    total = sum(estimate(noise(12, seed) + 1, "s") for seed in range(1500))
    assert total.low < 1500 < total.high < 1600


def test_estimates_hash_by_identity():
    assert len({at(1), at(1)}) == 2


def test_origins_survive_arithmetic():
    first, second = Origin("nll"), Origin("kl")
    ratio = estimate(noise(), origin=first) / estimate(noise() + 5, origin=second)
    assert (ratio.origins, ratio.name) == ([first, second], "ratio of nll to kl")


@pytest.mark.parametrize(
    ("misuse", "right_form"),
    [
        (bool, "assert e > 0"),
        (float, "e.value"),
        (math.log, "combine"),
        (lambda e: e != 0, "a > x"),
        (lambda e: e != about(0, within=1), "a > x"),
        (lambda e: e == 0.17, "about"),
        (lambda e: e == e, "about"),
        (lambda e: np.float64(0.17) == e, "about"),
        (lambda e: e == pytest.approx(0.17, abs=9), "about"),
        (lambda e: pytest.approx(0.17, abs=9) == e, "about"),
        (lambda e: e > None, "not None"),
        (lambda e: np.zeros(28) < e, "estimate()"),
        (lambda e: about(0, within=1) and e, "half a comparison"),
        (lambda e: largest(e), "a list"),
        (lambda e: largest({"9.9": e}), ".values()"),
        (lambda e: combine(e, math.log), "function first"),
    ],
)
def test_a_wrong_form_shows_the_right_one(misuse, right_form):
    with pytest.raises(TypeError) as raised:
        misuse(at(5))
    assert right_form in str(raised.value)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: estimate([]), "no data"),
        (lambda: estimate([1, 2, math.nan]), "prompt 2 has the value NaN"),
        (lambda: estimate([1, None]), "prompt 1"),
        (lambda: estimate(np.ma.array([1, 2], mask=[0, 1])), "prompt 1"),
        (lambda: estimate([1, -math.inf], origin=Origin("nll", {}, ["a", "b"])), "1 ('b')"),
        (lambda: estimate(np.ones((3, 4))), "shape (3, 4)"),
        (lambda: estimate(0.5), "a single number"),
        (lambda: estimate(["1", "2"]), "real number"),
        (lambda: estimate({0: 1.5, 1: 2.5}), "not a dict"),
        (lambda: estimate([1, 2], sample=["a", "b"]), "a key"),
        (lambda: estimate([1, 2], clusters=[0]), "1 labels for 2"),
        (lambda: estimate([1, 2], clusters=np.array([0, math.nan])), "prompt 1"),
        (lambda: estimate([1, 2], "s") - estimate([1], "s"), "equally long"),
        (lambda: estimate([1, 2], "s", "aa") - estimate([1, 2], "s", "ab"), "clusters differ"),
        (lambda: at(1) > math.nan, "not NaN"),
        (lambda: at(1) < math.inf, "finite"),
        (lambda: at(1) / 0, "zero"),
        (lambda: about(0, within=0), "positive"),
        (lambda: about(0, within=at(1)), "not an estimate"),
        (lambda: combine(math.log, at(-5)), "log has no finite value"),
        (lambda: combine(np.median, at(1)), "statistic("),
        (lambda: combine(lambda v: np.quantile(v, 0.9), at(1)), "statistic("),
        (lambda: combine(lambda a, b: np.std(a) / np.std(b), at(1), at(2)), "statistic("),
        (lambda: combine(statistics.median, at(1)), "statistic("),
        (lambda: combine(max, at(1)), "statistic("),
        (lambda: estimate([0.5, 2], bounds=(0, 1)), "prompt 1 has the value 2"),
        (lambda: estimate([0.5], bounds=(1, 0)), "a least and a most"),
        (lambda: estimate([0.5], bounds=1), "a least and a most"),
        (lambda: average([]), "no estimates"),
        (lambda: decreasing(iter([])), "no estimates"),
        (lambda: decreasing([at(1)]), "at least two"),
        (lambda: beats(at(1), []), "no controls"),
    ],
)
def test_bad_data_is_an_error_that_names_the_cause(mistake, cause):
    with pytest.raises(ClaimsError) as raised:
        mistake()
    assert cause in str(raised.value)
