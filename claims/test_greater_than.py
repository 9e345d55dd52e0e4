"""Hanna et al. 2023 (arXiv 2305.00586): "The war lasted from the year 1732 to the year 17"."""

import pytest

from claimlab import Circuit, Experiment, GreaterThan, Resample
from pytest_claims import about, claim

pytestmark = pytest.mark.models("gpt2")

HEADS = Circuit("5.1 5.5 6.9 7.10 8.8 8.11 9.1")
MLPS = Circuit("m8 m9 m10 m11")


@pytest.fixture
def years(model):
    return Experiment(model, GreaterThan(), Resample("corrupt"))


@claim("GPT-2 gives later years 0.817 more probability than the rest")
def test_probability_difference(years):
    # The nouns and years are ours. Five points is the margin of our other claims about shares.
    assert years.clean.prob_diff == about(0.817, within=0.05)


@claim("Without the circuit, GPT-2 no longer prefers later years")
def test_necessary(years):
    assert years.without(HEADS | MLPS).prob_diff < 0


@claim("At the last token, the seven heads and four MLPs restore most of the behaviour")
def test_restores(years):
    restored = years.restore(Circuit(HEADS | MLPS, at="END")).prob_diff
    floor = years.corrupted.prob_diff
    share = (restored - floor) / (years.clean.prob_diff - floor)
    assert share.named("share restored") > 0.5
