"""`statistic`, `share` and `exact`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pytest_claims import (
    ClaimsError,
    Figure,
    about,
    beats,
    estimate,
    exact,
    largest,
    share,
    statistic,
)
from pytest_claims.judging import Origin, evidence
from tests.helpers.data import noise

X = noise(100)
Y = X + noise(100, seed=1)


def pearson(a, b):
    return np.corrcoef(a, b)[0, 1]


def auc(scores, labels):
    return (scores[labels == 1][:, None] > scores[labels == 0]).mean()


def width(e):
    return e.high - e.low


def test_a_correlation_gets_about_fishers_interval():
    found, fisher = statistic(pearson, X, Y), stats.pearsonr(X, Y).confidence_interval()
    assert found.value == pearson(X, Y)
    assert (found.low, found.high) == pytest.approx(tuple(fisher), abs=0.05)
    assert found > 0.5
    assert not found > 0.9
    assert statistic(stats.spearmanr, X[:30], Y[:30]).value == stats.spearmanr(X[:30], Y[:30])[0]


def test_an_estimate_brings_its_pairing():
    a, b = estimate(X + 0.05 + 0.001 * Y, "s"), estimate(X, "s")
    assert statistic(np.median, a) > statistic(np.median, b)
    assert statistic(np.median, a) > statistic(np.median, X, sample="s")
    assert (statistic(np.median, a) > statistic(np.median, X)).status == "inconclusive"
    assert statistic(np.mean, a) > b


def test_prompts_in_another_order_are_paired_too():
    texts = [f"prompt {k}" for k in range(100)]
    a = estimate(X + 0.05, "s", origin=Origin("a", {}, texts))
    b = estimate(X[::-1], "t", origin=Origin("b", {}, texts[::-1]))
    assert statistic(np.median, a) > statistic(np.median, b)
    with pytest.raises(ClaimsError, match="do not line up"):
        statistic(pearson, a, b)


def test_clusters_are_resampled_whole():
    copies, labels = np.repeat(X[:40], 9), np.repeat(np.arange(40), 9)
    once = width(statistic(np.mean, X[:40]))
    assert width(statistic(np.mean, copies, clusters=labels)) == pytest.approx(once, rel=0.05)
    assert width(statistic(np.mean, estimate(copies, clusters=labels))) > 0.9 * once
    assert width(statistic(np.mean, copies)) < 0.5 * once


def test_a_column_may_hold_vectors_or_words():
    vectors = np.c_[X, Y] + 3
    assert statistic(lambda v: np.linalg.norm(v.mean(axis=0)), vectors) > 3.5
    assert statistic(lambda words: np.mean(words == "a"), ["a", "b"] * 50) < 0.7


def test_a_statistic_at_its_ceiling_is_no_certainty():
    perfect = statistic(auc, np.arange(40), np.arange(40) >= 20)
    assert perfect > 0.7
    assert (perfect > 0.97).status == "inconclusive"
    assert (statistic(np.mean, [1] * 30) > 0.95).status == "inconclusive"
    assert (statistic(np.max, X) < 99).status == "inconclusive"


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        (lambda: statistic(np.median, X[:29]), "at least 30"),
        (lambda: statistic(np.median, X, clusters=np.arange(100) % 20), "30 independent clusters"),
        (lambda: statistic(auc, X, np.arange(100) < 1), "NaN or infinite on"),
        (lambda: statistic(lambda x: x[x > 0][0], np.arange(40) == 0), "IndexError"),
        (lambda: statistic(pearson, X, np.ones(100)), "NaN on the data"),
    ],
)
def test_a_statistic_that_cannot_be_resampled_says_why(made, reason):
    for verdict in (made() > -99, made() + 1 < -99):
        assert verdict.status == "inconclusive"
        assert reason in str(verdict)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: statistic(pearson, X, Y[:50]), "equally long"),
        (lambda: statistic(np.corrcoef, X, Y), "must return one number"),
        (lambda: statistic(np.median, []), "has nothing"),
        (lambda: statistic(np.median, {"a": 1}), "not a dict"),
        (lambda: statistic(np.median, [[1], [1, 2]]), "different lengths"),
        (lambda: statistic(np.median, [estimate(X)]), "list of estimates"),
        (lambda: statistic(np.median, X).values, "no per-prompt values"),
        (lambda: statistic(np.median, X).sd, "statistic(np.std"),
        (lambda: share(5, 4), "k from 0 to n"),
        (lambda: share(5, 10**12), "n from 1 to 10,000,000,000"),
        (lambda: share(0.5, 40), "takes counts"),
        (lambda: share(0, 0), "n from 1"),
        (lambda: exact(float("nan")), "finite"),
    ],
)
def test_bad_input_names_the_cause(mistake, cause):
    with pytest.raises(ClaimsError) as raised:
        mistake()
    assert cause in str(raised.value)


def test_a_function_that_sorts_in_place_spoils_nothing():
    def middle(values):
        values.sort()
        return values[len(values) // 2]

    assert statistic(middle, X + 1, sample="s") > statistic(np.median, X + 0.85, sample="s")


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([-1e6, -1, 1e-9, 3]))
def test_a_change_of_units_changes_the_interval_alike(seed, factor):
    values = np.exp(noise(40, seed))
    plain, scaled = statistic(np.mean, values), statistic(np.mean, factor * values)
    expected = sorted([factor * plain.low, factor * plain.high])
    assert [scaled.low, scaled.high] == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(("k", "n"), [(238, 240), (1, 28), (0, 10), (10**9, 10**10)])
def test_a_share_gets_the_exact_interval(k, n):
    found = share(k, n)
    low = stats.beta.ppf(0.025, k, n - k + 1) if k else 0
    assert (found.low, found.high) == pytest.approx((low, stats.beta.ppf(0.975, k + 1, n - k)))
    assert (found.value, found.n) == (k / n, n)


def test_an_exact_number_decides_and_says_so():
    assert str(exact(0.93).named("cosine") > 0.9) == "supported: cosine 0.93 > 0.9 (exact)"
    assert (0.9 < exact(0.93)).check.value == 0.93  # noqa: SIM300
    assert not exact(0.9) > 0.9
    assert exact(26) == 26
    assert (exact(26) == 27).status == "refuted"
    assert exact(0.93) == about(0.9, within=0.05)
    with pytest.raises(TypeError, match="drop the estimate's interval"):
        exact(estimate(X))


def test_they_combine_and_bind_as_means_do():
    median, counted, fixed = statistic(np.median, X + 5), share(80, 100), exact(2)
    assert median * counted / fixed == about(2, within=0.5)
    assert counted - share(50, 100) > 0.1
    assert (counted > share(75, 100)).status == "inconclusive"
    assert largest([median, counted, fixed]) > 4
    assert beats(counted, [share(k, 100) for k in range(40)])
    for e in (median, counted, fixed):
        printed = Figure(name="x", text="x", value=round(e.value, 1), step=0.1)
        assert e == printed
        assert (e + 1 == printed).status == "refuted"


def test_the_record_holds_a_statistics_columns():
    loss = estimate(X, "s", origin=Origin("loss"))
    (check,), measurements, _ = evidence([statistic(pearson, loss, Y) > 0], str)
    assert [each.name for each in measurements] == ["loss", "column 2 of pearson"]
    assert (check.name, check.n, check.measurements) == ("pearson(loss, Y)", 100, [0, 1])


@pytest.mark.parametrize("seed", range(3))
def test_a_quantile_with_too_few_rows_beyond_it_has_no_bound_on_that_side(seed):
    values = np.random.default_rng(seed).exponential(size=60)
    above_every_row = values.max() + 1
    far = statistic(lambda x: np.log(np.quantile(x, 0.99)), values)
    assert (far < np.log(above_every_row)).status == "inconclusive"
    assert far > np.log(np.median(values))
    assert (statistic(lambda x: np.quantile(x, 0.01), values) > -1).status == "inconclusive"
    assert statistic(lambda x: np.quantile(x, 0.8), values) < above_every_row
