"""Shi et al.'s tests, on a model in which only two heads write anything."""

from itertools import islice, permutations

import pytest
import torch

from claimlab import Circuit, Experiment, Prompts, Zero
from claimlab.tasks.ioi import NAMES
from tests.helpers import plain
from tests.helpers.tiny import N_HEADS

LIVE = [(1, 1), (1, 2)]
TRUE, HALF, WRONG = Circuit(LIVE), Circuit(LIVE[:1]), Circuit("2.0 2.1")


@pytest.fixture(scope="module")
def known():
    module = plain.edited(plain.network(), set(plain.HEADS) - set(LIVE))
    with torch.no_grad():
        for block in plain.blocks(module):
            block.mlp.c_proj.weight.zero_()
        # The two are twins, so that each does half of the work.
        attention = plain.blocks(module)[1].attn
        for weight in (attention.c_attn.weight, attention.c_attn.bias):
            heads = weight.unflatten(-1, (3, N_HEADS, -1))
            heads[..., 2, :] = heads[..., 1, :]
        plain.by_head(attention.c_proj)[2] = plain.by_head(attention.c_proj)[1]
    prompts = [f"When {a} and {b} met" for a, b in islice(permutations(NAMES[:20], 2), 240)]
    task = Prompts(prompts, [" park"] * 240, wrong_answers=[" store"] * 240)
    return Experiment(plain.wrapped(module), task, Zero())


@pytest.mark.parametrize(
    ("test", "false"),
    [
        ("equivalence", WRONG),
        ("independence", HALF),
        ("minimality", TRUE | "2.3"),
        ("sufficiency", WRONG),
        ("partial_necessity", WRONG),
    ],
)
def test_the_true_circuit_passes_and_a_false_one_is_refuted(known, test, false):
    controls = {} if test in ("equivalence", "independence") else {"n": 40}
    assert getattr(known, test)(TRUE, **controls).status == "supported"
    assert getattr(known, test)(false, **controls).status == "refuted"


def test_too_little_data_supports_nothing(known):
    assert known.sufficiency(TRUE, n=12).status == "inconclusive"
    assert known.minimality(TRUE, n=12).status == "inconclusive"


def test_minimality_finds_a_needless_edge(known):
    # The constant biases and the embedding reach the logits whatever the heads do.
    needed = Circuit("input->logits input->1.1<v> 1.1->logits")
    assert known.minimality(needed, n=60, quantile=0.7).status == "supported"
    assert known.minimality(needed | "2.0->logits", n=60, quantile=0.7).status == "refuted"


def test_a_circuit_that_equals_the_model_is_equivalent_on_few_prompts(known):
    assert first(known, 28).equivalence(TRUE).status == "supported"


@pytest.mark.parametrize("test", ["sufficiency", "partial_necessity", "minimality"])
def test_one_prompt_decides_nothing(known, test):
    verdict = getattr(first(known, 1), test)(TRUE, n=40)
    assert verdict.status == "inconclusive"
    assert "10 independent prompts" in str(verdict)


def first(known, n):
    task = known.task
    few = Prompts(task.clean[:n], task.answers[:n], wrong_answers=task.wrong_answers[:n])
    return Experiment(known.model, few, Zero())
