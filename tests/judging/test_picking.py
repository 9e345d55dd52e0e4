"""An estimate that is picked by its value and then tested on the same prompts."""

import numpy as np
import pytest

from pytest_claims import average, estimate, largest
from tests.helpers.data import at


def sweep(best):
    return {head: at(best if head == 7 else 0, seed=head, sample="s") for head in range(20)}


@pytest.mark.parametrize(
    "pick",
    [
        lambda heads: max(heads.values(), key=lambda e: e.value),
        lambda heads: heads[int(np.argmax([e.values.mean() for e in heads.values()]))],
        lambda heads: sorted(heads.values(), key=lambda e: -abs(e.low + e.high))[0] * 2,
    ],
)
def test_the_best_is_judged_as_largest_is(pick):
    for best in (2.6, 6):
        assert (pick(sweep(best)) > 0).status == (largest(sweep(best).values()) > 0).status
    assert (pick(sweep(2.6)) > 0).status == "inconclusive"
    assert "20 ways to pick" in str(pick(sweep(2.6)) > 0)


def test_a_head_named_beforehand_needs_no_correction():
    heads = sweep(2.6)
    assert heads[7].value > heads[8].value
    assert heads[7] > 0


def test_a_head_picked_on_other_prompts_needs_none():
    ranked = {head: at(head == 7, seed=99) for head in range(20)}
    assert sweep(2.6)[max(ranked, key=lambda head: ranked[head].value)] > 0


def test_the_top_few_are_corrected_for_every_such_set():
    top = sorted(sweep(2.6).values(), key=lambda e: -e.value)[:3]
    assert "1,140 ways" in str(sum(top) > 0)


def test_a_verdict_on_all_of_them_needs_none():
    heads = list(sweep(2.6).values())
    assert max(e.value for e in heads) > 0
    assert "pick" not in str(average(heads) > 0)


def test_the_best_of_many_null_heads_is_rarely_supported():
    rng, supported = np.random.default_rng(0), 0
    for _ in range(60):
        heads = [estimate(values, "s") for values in rng.normal(size=(144, 28))]
        supported += (max(heads, key=lambda e: e.value) > 0).status == "supported"
    assert supported <= 5
