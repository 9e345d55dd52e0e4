import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pytest_claims import average, combine, estimate, largest, ledger, smallest
from tests.helpers.data import at, noise, right


def ends(e):
    return e.low, e.high


def width(e):
    return e.high - e.low


def test_normal_data_gets_about_scipys_interval():
    values = noise(200)
    theirs = stats.bootstrap([values], np.mean, rng=0).confidence_interval
    assert ends(estimate(values)) == pytest.approx(tuple(theirs), rel=0.12)


@pytest.mark.parametrize("n", [100, 5000])
def test_the_interval_reaches_further_on_the_side_of_a_long_tail(n):
    e = estimate(np.exp(2 * noise(n)))
    assert e.high - e.value > 1.05 * (e.value - e.low)


def test_a_higher_level_widens_the_interval():
    e = at(2.5)
    with ledger.opened(ledger.Ledger(level=0.999)):
        assert (e > 0).status == "inconclusive"
        assert e.low < 0
    assert e > 0


def test_only_a_shared_key_pairs():
    x = noise()
    y = x + 0.1 + 0.01 * noise(seed=1)
    assert estimate(y, "s") > estimate(x, "s")
    assert (estimate(y, "s") > estimate(x, "t")).status == "inconclusive"
    assert width(estimate(x) - estimate(x)) > 1.3 * width(estimate(x))


@pytest.mark.parametrize("function", [abs, lambda e: combine(math.log, e), lambda e: 1 / (9 - e)])
def test_pairing_carries_through_functions(function):
    x = noise() + 4
    assert function(estimate(x + 0.05 + 0.01 * noise(seed=1), "s")) > function(estimate(x, "s"))


def test_combine_agrees_with_the_operators():
    runs = [estimate(20 * noise() + noise(seed=k) + 3 * k, "s") for k in (2, 1, 5)]

    def coverage(circuit, empty, clean):
        return (circuit - empty) / (clean - empty)

    assert ends(combine(coverage, *runs)) == pytest.approx(ends(coverage(*runs)), rel=1e-3)


@pytest.mark.parametrize("e", [at(3), right(20, 28)])
def test_an_estimate_ties_with_itself(e):
    assert ends(e - e) == (0, 0)
    assert not e > e
    assert e >= e


def test_rounding_error_does_not_break_a_tie():
    e = at(3)
    for shift in (0.1, 0.2, 0.3, 0.7):
        assert not (e + shift) - e > shift
        assert not (e + shift) - e < shift


@pytest.mark.parametrize(("hits", "n"), [(28, 28), (0, 10), (7, 10), (950, 1000)])
def test_a_share_gets_the_exact_binomial_interval(hits, n):
    low, high = stats.binomtest(hits, n).proportion_ci()
    share = right(hits, n)
    assert ends(share) == pytest.approx((low, high))
    assert ends(1 - share) == pytest.approx((1 - high, 1 - low))
    assert ends(100 * share) == pytest.approx((100 * low, 100 * high))


def test_a_perfect_score_on_few_prompts_is_not_near_certainty():
    assert (right(28, 28) > 0.99).status == "inconclusive"
    assert (estimate([100] * 28) > 99).status == "inconclusive"
    assert (estimate([100] * 27 + [0]) > 90).status == "inconclusive"
    assert (right(28, 28, "s") / right(28, 28, "s") > 0.99).status == "inconclusive"
    assert (abs(right(28, 28, "s") - right(28, 28, "s")) < 0.05).status == "inconclusive"
    assert (average([right(28, 28, "s")] * 12) > 0.99).status == "inconclusive"
    assert right(400, 400) > 0.99


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (6, 0), (7, 1), (8, 1), (14, 6), (16, 4)])
def test_a_paired_difference_of_shares_is_mcnemars_exact_test(wins, losses):
    a = np.array([1] * wins + [0] * losses + [1] * 20)
    b = np.array([0] * wins + [1] * losses + [1] * 20)
    exact = stats.binomtest(wins, wins + losses, alternative="greater").pvalue < 0.025
    assert ((estimate(a, "s") > estimate(b, "s")).status == "supported") == exact
    assert ((estimate(b - a) < 0).status == "supported") == exact


def test_a_rare_event_of_unknown_size_sets_no_upper_bound():
    verdict = estimate([0] * 27 + [0.37]) < 1
    assert verdict.status == "inconclusive"
    assert "too few prompts differ" in str(verdict).lower()


def test_under_ten_units_is_inconclusive():
    assert at(50, n=10) > 0
    assert "at least 10" in str(at(50, n=9) > 0)
    assert (at(50, n=9) < 0).status == "inconclusive"
    assert "9 clusters" in str(estimate(noise(90) + 50, clusters=np.arange(90) % 9) > 0)


def test_repeating_prompts_within_clusters_adds_no_certainty():
    labels = np.repeat([f"prompt {k}" for k in range(28)], 9)
    repeated = estimate(np.repeat(noise(), 9), "s", labels)
    assert ends(repeated) == pytest.approx(ends(estimate(noise())))
    assert ends(estimate(np.repeat(noise(), 9), "s") + repeated) == pytest.approx(
        ends(2 * repeated)
    )
    assert estimate([1] * 252, clusters=labels).low == pytest.approx(right(28, 28).low, abs=0.01)


@pytest.mark.parametrize("divide", [lambda a, b: a / b, lambda *e: combine(lambda a, b: a / b, *e)])
def test_a_denominator_that_may_be_zero_decides_nothing(divide):
    verdict = divide(at(30), at(1.5, seed=1)) > 0
    assert verdict.status == "inconclusive"
    assert "spans zero" in str(verdict)
    assert divide(at(30), at(8, seed=1)) > 0


def test_a_denominator_of_exactly_zero_decides_nothing():
    e = at(3)
    assert (e / (e - e) > 0).status == "inconclusive"
    assert (largest([e, e / (e - e)]) < 99).status == "inconclusive"


def test_an_average_is_as_uncertain_as_its_members_differ():
    members = [estimate(0.01 * noise(seed=k) + mean, "s") for k, mean in enumerate(noise(12))]
    assert sum(members) / 12 < 0.1
    assert (average(members) < 0.1).status == "inconclusive"
    assert average(members) < 1
    assert "controls or seeds" in str(average(members) < 0.1)


def test_an_average_is_as_uncertain_as_its_shared_prompts():
    members = [estimate(noise() + 1e-3 * k, "s") for k in range(12)]
    assert width(average(members)) == pytest.approx(width(members[0]), rel=0.01)


@pytest.mark.parametrize("member", [float, lambda value: estimate(1e-6 * noise() + value)])
def test_a_few_seeds_get_students_interval_and_say_so(member):
    seeds = [member(value) for value in (0.7, 0.8, 0.9)]
    student = stats.ttest_1samp([0.7, 0.8, 0.9], 0).confidence_interval()
    assert ends(average(seeds)) == pytest.approx(tuple(student), rel=1e-4)
    assert "as normal" in str(average(seeds) > 0)
    assert average(seeds) > 0
    assert (average(seeds) > 0.6).status == "inconclusive"
    assert "at least 3" in str(average(seeds[:2]) > 0)


def test_many_seeds_are_resampled_and_equal_ones_are_no_certainty():
    assert ends(average(noise().tolist())) == ends(estimate(noise()))
    assert (average([1.0, 1.0, 1.0]) > 0.9).status == "inconclusive"


@pytest.mark.parametrize("scale", [1, 100, -1])
@pytest.mark.parametrize("improved", range(8))
def test_differences_of_outcomes_are_judged_as_the_paired_form_is(improved, scale):
    before = np.array([0] * 14 + [1] * 14)
    after = before + (np.arange(28) < improved)
    both = scale * (estimate(after, "s") - estimate(before, "s"))
    subtracted = estimate(scale * (after - before))
    for claim in (lambda e: e > 0, lambda e: e >= 0, lambda e: e < 0):
        assert claim(subtracted).status == claim(both).status


def test_a_declared_share_of_one_hit_is_above_zero():
    hits = np.arange(28) < 1
    assert estimate(hits) > 0
    assert estimate(hits.astype(int), bounds=(0, 1)) > 0
    assert "pass booleans" in str(estimate(hits.astype(int)) > 0)


@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_scores_at_a_ceiling_have_a_finite_interval(bounds):
    scores = estimate([1.0] * 197 + [0.6, 0.9, 0.95], bounds=bounds)
    assert scores > 0.5
    assert (scores > 0.99).status == "inconclusive"


def test_bounds_say_what_a_prompt_can_be():
    assert estimate([0.0] * 28, bounds=(0, None)) < 0.1
    assert (estimate([0.0] * 28, bounds=(0, 1)) < 0.1).status == "inconclusive"
    assert 0.1 < estimate([0] * 27 + [0.37], bounds=(0, 1)).high < 0.2
    assert estimate([0] * 27 + [0.37], bounds=(0, None)).low == 0


def test_values_that_pile_up_at_a_bound_are_allowed_a_long_tail():
    piled, clear = np.exp(noise()), noise() + 50
    assert estimate(piled, bounds=(0, None)).high > 1.2 * estimate(piled).high
    assert estimate(piled, bounds=(0, None)).low == estimate(piled).low
    assert width(estimate(clear, bounds=(0, None))) == pytest.approx(width(estimate(clear)), 0.01)
    twice = [estimate(piled, "s", bounds=(0, None)) for _ in range(2)]
    assert ends(twice[0] - twice[1]) == (0, 0)


def test_the_best_of_many_must_clear_a_higher_bar():
    heads = [at(2.6), *(at(0, seed=k) for k in range(1, 20))]
    assert heads[0] > 0
    assert (largest(heads) > 0).status == "inconclusive"
    assert (combine(max, *heads) > 0).status == "inconclusive"
    assert (smallest(-head for head in heads) < 0).status == "inconclusive"
    assert largest([*heads, at(6)]) > 0


def test_the_largest_is_low_only_if_every_member_is():
    noisy = estimate(10 * noise(seed=1) - 1)
    assert (largest([at(0), noisy]) < 1).status == "inconclusive"
    assert largest([at(0), noisy]) < 5


def test_the_largest_stays_paired():
    base = estimate(noise(), "s")
    others = [estimate(noise() + 0.01 * noise(seed=k) - 0.05, "s") for k in range(1, 5)]
    assert largest(others) < base
    assert not largest(others) > base


@pytest.mark.parametrize(
    "size",
    [
        lambda es: sum(map(abs, es)),
        lambda es: sum(e * e for e in es),
        lambda es: combine(math.hypot, *es),
        lambda es: combine(lambda *values: max(values), *es),
    ],
)
def test_many_effects_of_noise_do_not_add_up_to_one(size):
    assert (size([at(1.5, seed=k) for k in range(8)]) > 0).status == "inconclusive"
    assert size([at(9, seed=k) for k in range(8)]) > 0


def test_a_step_function_is_not_mistaken_for_certainty():
    assert (combine(lambda x: x > 0, at(1)) > 0.5).status == "inconclusive"
    assert combine(lambda x: x > 0, at(5)) > 0.5


numbers = st.integers(-3, 3) | st.floats(-1e6, 1e6).map(lambda x: round(x, 6))
pairs = st.lists(st.tuples(numbers, numbers), min_size=10, max_size=20)
formulas = st.sampled_from(
    [lambda a, b: a, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: abs(a) + b]
)


@settings(max_examples=60)
@given(pairs, formulas, numbers)
def test_verdicts_agree_with_the_interval(rows, formula, x):
    e = formula(*(estimate(column, "s", bounds=(None, None)) for column in zip(*rows, strict=True)))
    slack = 1e-5 * (1 + abs(e.value))
    assert e.low - slack <= e.value <= e.high + slack
    assert ((e > x).status == "supported") == (e.low > x) == ((e <= x).status == "refuted")
    assert ((e < x).status == "supported") == (e.high < x) == ((e >= x).status == "refuted")


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([10, 28, 300]), st.sampled_from([-1e6, -1, 1e-9, 3]))
def test_a_change_of_units_changes_the_interval_alike(seed, n, factor):
    values = np.exp(noise(n, seed))
    expected = sorted(factor * end for end in ends(estimate(values)))
    assert ends(estimate(factor * values)) == pytest.approx(expected, rel=1e-6, abs=0)
