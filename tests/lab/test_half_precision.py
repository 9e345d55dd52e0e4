"""In half precision the logits that are read are not rounded to the model's dtype."""

import numpy as np
import pytest
import torch

from claimlab import Experiment
from claimlab.engines.selfcheck.layers import final_norm_of
from tests.helpers import plain

OFFSET = 30.0


def with_large_logits(architecture, **options):
    """All share an offset of some tens, where bfloat16 has steps of 0.25."""
    module = plain.network(architecture, tie_word_embeddings=False, **options)
    with torch.no_grad():
        module.get_output_embeddings().weight.add_(OFFSET)
    return module.bfloat16()


def exact_logit_diffs(module, after=lambda logits: logits):
    head, seen = module.get_output_embeddings(), []
    with head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0].float())):
        rounded = plain.logit_diffs(module)
    weight = head.weight.detach().float()
    exact = [plain.difference(after(x @ weight.T), prompt) for prompt, x in enumerate(seen)]
    assert np.abs(rounded - exact).max() > 0.05
    return np.array(exact)


def clean(module):
    model = plain.wrapped(module, dtype="bfloat16", engine="reference")
    return Experiment(model, plain.task()).clean


@pytest.mark.parametrize(
    ("architecture", "options", "after"),
    [
        ("llama", {}, lambda logits: logits),
        ("gemma2", {"final_logit_softcapping": 90.0}, lambda logits: 90 * torch.tanh(logits / 90)),
    ],
)
def test_logit_differences_on_the_reference(architecture, options, after):
    module = with_large_logits(architecture, **options)
    expected = exact_logit_diffs(module, after)
    np.testing.assert_allclose(clean(module).logit_diff.values, expected, atol=0.02)


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_logit_differences_on_the_planner(architecture):
    """Its stream rounds otherwise than the model's, so the logits are worked out from that."""
    module = with_large_logits(architecture)
    run = Experiment(plain.wrapped(module, dtype="bfloat16"), plain.task()).clean
    stream = torch.tensor(run.activations("resid3@END")).bfloat16()
    with torch.no_grad():
        normed, head = final_norm_of(module)(stream), module.get_output_embeddings()
        exact, rounded = normed.float() @ head.weight.float().T, head(normed).float()
    exact, rounded = (
        np.array([plain.difference(row[None], prompt) for prompt, row in enumerate(logits)])
        for logits in (exact, rounded)
    )
    assert np.abs(rounded - exact).max() > 0.05
    assert run.logit_diff.origins[0].protocol["engine"] == "planner"
    np.testing.assert_allclose(run.logit_diff.values, exact, atol=0.02)


def test_hooks_on_the_unembedding_still_count():
    module = with_large_logits("llama")
    expected = exact_logit_diffs(module)
    for point in ("unembed.hook_in", "unembed.hook_out"):
        doubled = clean(module).with_hooks([(point, lambda x, hook: 2 * x)])
        np.testing.assert_allclose(doubled.logit_diff.values, 2 * expected, atol=0.04)
    module.lm_head.register_forward_hook(lambda _, inputs, logits: -logits)
    np.testing.assert_allclose(clean(module).logit_diff.values, plain.logit_diffs(module), atol=0.3)


def test_tf32_is_off_while_measuring_and_then_as_the_user_left_it():
    module, seen = plain.network(), set()
    hook = "blocks.0.hook_out", lambda x, hook: seen.add(torch.get_float32_matmul_precision())
    torch.set_float32_matmul_precision("high")
    try:
        _ = Experiment(plain.wrapped(module), plain.task()).clean.with_hooks([hook]).nll
        assert (seen, torch.get_float32_matmul_precision()) == ({"highest"}, "high")
    finally:
        torch.set_float32_matmul_precision("highest")
