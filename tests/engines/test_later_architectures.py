"""The planner itself, and not the reference in its place, gives the numbers of plain hooks."""

import numpy as np
import pytest
import torch

from claimlab import Experiment, Model, Prompts, Resample
from tests.helpers import plain
from tests.helpers.oracle import oracle_for
from tests.helpers.plain import CLEAN, CORRUPT, RIGHT, WRONG
from tests.helpers.tiny import LATER_ARCHITECTURES, long_rope

TASK = Prompts(CLEAN[2:4], RIGHT[2:4], WRONG[2:4], CORRUPT[2:4], {"NAME": ["Paul", "John"]})
VECTOR = np.random.default_rng(0).normal(size=32)
# transformers reads neither cap in a Gemma-3 that sees images, and only the second in the others.
CAPS = {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 5.0}
VARIANTS = {
    **{name: (name, {}) for name in LATER_ARCHITECTURES},
    "gemma3_text with caps": ("gemma3_text", CAPS),
    "gemma3 with caps": ("gemma3", CAPS),
    "olmo2 with biases": ("olmo2", {"attention_bias": True}),
    "phi3 with longrope": ("phi3", long_rope(40)),
    "mistral with no window": ("mistral", {"sliding_window": None}),
}
EDITS = (
    lambda run: run,
    lambda run: run.without("0.0 0.1 0.2 1.3 2.0 2.1"),  # Key heads that no live head needs.
    lambda run: run.without("1.0 1.1 1.2 1.3 0.2@NAME m1@END"),
    lambda run: run.corrupt("resid1@NAME m0.3").add("resid2", VECTOR).scale("2.1", 3),
    lambda run: run.without("0.1").logit_lens(2),
)


def engine_of(estimate):
    return estimate.origins[0].protocol["engine"]


@pytest.mark.parametrize("name", VARIANTS)
def test_edits_equal_plain_hooks(name):
    architecture, options = VARIANTS[name]
    module = plain.network(architecture, **options)
    clean = Experiment(plain.wrapped(module), TASK, Resample("corrupt")).clean
    oracle = oracle_for(module, plain.TOKENIZER, TASK)
    for edit in EDITS:
        found = edit(clean).logit_diff
        assert engine_of(found) == "planner"
        plain.close(found, edit(oracle).logit_diff)


def test_a_saved_gemma3_that_also_sees_images(tmp_path):
    module = plain.network("gemma3")
    module.save_pretrained(tmp_path)
    plain.TOKENIZER.save_pretrained(tmp_path)
    found = Experiment(Model(tmp_path), TASK, Resample("corrupt")).without("1.2").logit_diff
    assert engine_of(found) == "planner"
    plain.close(found, oracle_for(module, plain.TOKENIZER, TASK).without("1.2").logit_diff)


@pytest.mark.parametrize(
    ("lengths", "engine"), [((12, 20), "planner"), ((12, 21), "reference"), ((30,), "reference")]
)
def test_longrope_is_planned_only_while_it_keeps_its_short_frequencies(lengths, engine):
    module = plain.network("phi3", **long_rope(20))
    rows = [list(range(1, 1 + length)) for length in lengths]
    with torch.no_grad():
        logits = [module(torch.tensor([row])).logits[0, -1] for row in rows]
        module(torch.ones(1, 30, dtype=torch.long))  # This leaves the long frequencies in place.
    task = Prompts(rows, [3] * len(rows), [4] * len(rows))
    found = Experiment(Model.wrap(module), task).clean.logit_diff
    assert engine_of(found) == engine
    plain.close(found, [float(each[3] - each[4]) for each in logits])
