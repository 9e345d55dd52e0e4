"""Samples with different keys and prompts in common."""

import numpy as np
import pytest

from pytest_claims import estimate
from pytest_claims.judging import Origin
from tests.helpers.data import noise

VALUES = noise(120)


def on(rows, values=VALUES, clusters=None):
    rows = list(rows)
    origin = Origin("score", {}, [f"prompt {row}" for row in rows])
    return estimate(values[rows], tuple(rows), clusters, origin=origin)


def width(e):
    return e.high - e.low


def test_the_same_prompts_in_another_order_are_paired():
    better = VALUES + 0.1 + 0.01 * noise(120, seed=1)
    assert on(reversed(range(30)), better) > on(range(30))
    assert (on(reversed(range(30)), better) - on(range(30))).n == 30


@pytest.mark.parametrize("values", [VALUES, (VALUES > 0).astype(float)])
def test_shared_prompts_count_once(values):
    few, many = on(range(60), values), on(range(120), values)
    unrelated = estimate(many.values)
    assert (few + many).n == 120
    assert "n = 120," in str(few > many)
    assert width(few + many) > 1.15 * width(few + unrelated)
    assert width(few - many) < 0.75 * width(few - unrelated)


def test_one_prompt_in_common_changes_little():
    a, b = on(range(60)), on(range(59, 119))
    assert width(a - b) == pytest.approx(width(a - estimate(b.values)), rel=0.1)
    assert (a - b).n == 119


def test_clusters_of_either_sample_hold_in_their_union():
    a, b = on(range(60), clusters=np.arange(60) // 2), on(range(30, 90))
    assert "n = 90 in 60 clusters" in str(a > b)


@pytest.mark.parametrize("binary", [False, True])
def test_a_sum_over_nested_samples_is_rarely_wrong(binary):
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(300):
        values = rng.integers(2, size=60) if binary else rng.normal(0.5, size=60)
        wrong += (on(range(50), values) + on(range(60), values) > 1).status != "inconclusive"
    assert wrong <= 0.08 * 300  # Both sides together. Taken as independent, it is 16%.
