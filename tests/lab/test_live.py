"""A model in memory is measured as it is now, or refused."""

import os
from contextlib import ExitStack

import numpy as np
import pytest
import torch
from torch.nn.modules.module import register_module_forward_hook
from torch.nn.utils import prune

from claimlab import Experiment, Model, Zero
from claimlab.models import alterations
from claimlab.models.bridge import bridge
from claimlab.support import progress
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.plain import close

PUSH = torch.linspace(-2, 2, 32)
LATE = 8
"""Past the end of any short probe."""


def measured(model):
    return Experiment(model, plain.task(), Zero()).clean.logit_diff.values


@torch.no_grad()
def truth(module):
    outputs = [module(torch.tensor([plain.ids(text)])) for text in plain.CLEAN]
    logits = [getattr(output, "logits", output)[0] for output in outputs]
    return np.array([plain.difference(found, prompt) for prompt, found in enumerate(logits)])


def follows(module, model, change):
    before = measured(model)
    change()
    expected = truth(module)
    assert np.abs(expected - before).max() > 1e-3
    close(measured(model), expected)


def late(x):
    return torch.cat([x[:, :LATE], x[:, LATE:].flip(-1)], dim=1)


def on_output(module, inputs, output):
    return (late(output[0]), *output[1:]) if isinstance(output, tuple) else late(output)


class LoRA(torch.nn.Module):
    def __init__(self, base, inputs, outputs):
        super().__init__()
        generator = torch.Generator().manual_seed(1)
        self.base, self.scaling, self._is_on = base, {"default": 0.1}, True
        self.a = torch.nn.Parameter(torch.randn(inputs, 2, generator=generator))
        self.b = torch.nn.Parameter(torch.randn(2, outputs, generator=generator))

    def forward(self, x):
        update = self.scaling["default"] * x @ self.a @ self.b
        return self.base(x) + update if self._is_on else self.base(x)


@pytest.mark.parametrize(
    ("architecture", "name"),
    [
        ("gpt2", "transformer.h.1"),
        ("gpt2", "transformer.h.1.attn"),
        ("gpt2", "transformer.h.1.ln_2"),
        ("gpt2", "transformer.wte"),
        ("llama", "model.layers.1.self_attn.q_proj"),
        ("llama", "model.layers.1.mlp"),
        ("llama", "lm_head"),
    ],
)
def test_a_hook_that_acts_only_late_counts_until_it_is_removed(architecture, name):
    module = plain.network(architecture)
    model, part = plain.wrapped(module), module.get_submodule(name)
    with ExitStack() as hooks:
        follows(module, model, lambda: hooks.enter_context(part.register_forward_hook(on_output)))
        follows(module, model, hooks.close)


def test_a_pre_hook_acts_before_an_ablation_as_with_plain_hooks():
    module = plain.network()
    plain.projection(module.transformer.h[1]).register_forward_pre_hook(lambda _, x: late(x[0]))
    run = Experiment(plain.wrapped(module), plain.task(), Zero()).without("1.0")
    close(run.logit_diff, plain.logit_diffs(plain.edited(module, [(1, 0)])))


def test_what_a_hook_captures_counts():
    module, k, vector = plain.network(), 1, PUSH.clone()
    model, mlp = plain.wrapped(module), module.transformer.h[1].mlp
    mlp.register_forward_hook(lambda _, x, y: y + k * vector)

    def rebind():
        nonlocal k
        k = -1

    follows(module, model, rebind)
    follows(module, model, lambda: vector.data[:4].fill_(9))


def test_a_hook_that_reads_what_we_cannot_see_is_measured_every_time(monkeypatch):
    module, settings = plain.network(), os.environ
    mlp = module.transformer.h[1].mlp
    mlp.register_forward_hook(lambda _, x, y: y * float(settings.get("GAIN", "1")))
    follows(module, plain.wrapped(module), lambda: monkeypatch.setenv("GAIN", "3"))


def test_hooks_that_differ_only_in_a_constant_differ():
    module = plain.network()
    model, mlp = plain.wrapped(module), module.transformer.h[1].mlp
    handle = mlp.register_forward_hook(lambda _, x, y: y * -1)
    follows(module, model, lambda: mlp._forward_hooks.update({handle.id: lambda _, x, y: y * -2}))


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.model.layers[2].mlp.down_proj.weight.data[5, 7].add_(9),
        lambda m: m.model.rotary_emb.inv_freq.data[0].mul_(3),
        lambda m: setattr(m.model.norm, "eps", 1.0),
        lambda m: setattr(m.config, "final_logit_softcapping", 1.0),
        lambda m: setattr(m.model.layers[1].mlp, "act_fn", torch.nn.Tanh()),
        lambda m: setattr(m.model.layers[1].mlp, "forward", lambda x: late(x)),
        lambda m: prune.l1_unstructured(m.model.layers[1].mlp.down_proj, "weight", 0.5),
    ],
    ids=["a weight", "a buffer", "a setting", "the config", "a module", "forward", "pruning"],
)
def test_any_one_edit_counts(change):
    module = plain.network("gemma2")
    follows(module, plain.wrapped(module), lambda: change(module))


@pytest.mark.parametrize(("name", "outputs"), [("c_attn", 96), ("c_proj", 32)])
def test_an_adapter_counts_as_it_is_set(name, outputs):
    module = plain.network()
    model, attention = plain.wrapped(module), module.transformer.h[1].attn
    adapter = LoRA(getattr(attention, name), 32, outputs)
    follows(module, model, lambda: setattr(attention, name, adapter))
    follows(module, model, lambda: adapter.scaling.update(default=0.3))
    follows(module, model, lambda: setattr(adapter, "_is_on", False))


def test_an_adapter_is_part_of_a_heads_own_write():
    module = plain.network()
    merged = plain.network()
    adapter = LoRA(module.transformer.h[1].attn.c_proj, 32, 32)
    module.transformer.h[1].attn.c_proj = adapter
    merged.transformer.h[1].attn.c_proj.weight.data += 0.1 * adapter.a @ adapter.b
    found, expected = (Experiment(plain.wrapped(m), plain.task(), Zero()) for m in (module, merged))
    close(
        found.without("1.2->logits").logit_diff, expected.without("1.2->logits").logit_diff.values
    )


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_a_global_hook_or_a_patched_class_counts_and_is_never_stored(
    is_wrapped, folders, monkeypatch
):
    module = plain.network()
    model = plain.wrapped(module) if is_wrapped else Model(folders / "one")
    kind = type(module.transformer.h[0].mlp)
    forward = kind.forward

    def hook(part, inputs, output):
        return late(output) if type(part) is kind else None

    def patched(self, x):
        return late(forward(self, x))

    with ExitStack() as undo:
        follows(module, model, lambda: undo.enter_context(register_module_forward_hook(hook)))
        assert not model.source.lasting
        follows(module, model, undo.close)
    follows(module, model, lambda: monkeypatch.setattr(kind, "forward", patched))
    assert not model.source.lasting
    follows(module, model, monkeypatch.undo)
    assert model.source.lasting != is_wrapped


def first_row_only(module, inputs, output):
    output[0] += PUSH


@pytest.mark.parametrize(
    ("name", "hook", "said"),
    [
        ("attn.c_attn", on_output, "passes over `transformer.h.1.attn.c_attn`"),
        ("attn.c_attn", lambda _, x, y: y.clamp(max=1e6), "passes over"),
        ("mlp", first_row_only, "treat each row alike"),
        ("mlp", lambda _, x, y: y + torch.randn_like(y), "draw nothing at random"),
    ],
)
def test_a_hook_that_cannot_be_honoured_is_refused(name, hook, said):
    module = plain.network()
    module.transformer.h[1].get_submodule(name).register_forward_hook(hook)
    with pytest.raises(ClaimsError, match=said):
        measured(plain.wrapped(module))


def test_a_hook_that_looks_for_its_own_module_is_refused():
    module = plain.network()
    mlp = module.transformer.h[1].mlp
    mlp.register_forward_hook(lambda part, x, y: late(y) if part is mlp else y)
    with pytest.raises(ClaimsError, match="which object a module is"):
        measured(plain.wrapped(module))


def test_a_bridge_is_checked_as_far_as_its_inputs_go(monkeypatch):
    from transformer_lens.model_bridge.generalized_components import LinearBridge

    def wrong_from_40(self, x, *arguments, **options):
        return forward(self, x, *arguments, **options) * (torch.arange(x.shape[1]) < 40)[:, None]

    forward = LinearBridge.forward
    monkeypatch.setattr(LinearBridge, "forward", wrong_from_40)
    lens = bridge(plain.network())
    lens(torch.ones(1, 32, dtype=torch.long))
    with pytest.raises(ClaimsError, match="computes another function"):
        lens(torch.ones(1, 41, dtype=torch.long))


def test_hooks_on_a_wrapped_bridge_count_and_stay():
    lens, scale = bridge(plain.network()), [2]
    model = plain.wrapped(lens)
    add = lambda: lens.add_hook("blocks.1.attn.hook_z", lambda z, hook: z * scale[0])  # noqa: E731
    follows(lens, model, add)
    assert Experiment(model, plain.task(), Zero()).without("1.1").logit_diff.n == 5
    follows(lens, model, lambda: scale.insert(0, -1))
    follows(lens, model, lens.reset_hooks)


def test_a_bridge_that_is_folded_after_it_was_wrapped_is_refused():
    lens = bridge(plain.network())
    measured(model := plain.wrapped(lens))
    lens.enable_compatibility_mode(disable_warnings=True)
    with pytest.raises(ClaimsError, match="folded weights"):
        measured(model)


def test_a_hook_that_keeps_notes_changes_no_number():
    module, seen = plain.network(), []
    expected = truth(module)
    module.transformer.h[1].mlp.register_forward_hook(lambda _, x, y: seen.append(y))
    close(measured(plain.wrapped(module)), expected)
    assert seen


@pytest.mark.parametrize("wrap", [lambda module: module, bridge])
def test_an_unchanged_model_is_not_measured_again(wrap, monkeypatch):
    module = plain.network()
    module.transformer.h[1].mlp.register_forward_hook(on_output)
    model = plain.wrapped(wrap(module))
    measured(model), measured(model)
    monkeypatch.setattr(progress, "passes", counter := progress.Passes())
    module.train()
    measured(model)
    assert counter.done == 0


def test_training_keeps_the_structure_of_an_unaltered_model_only():
    module = plain.network()
    source, mlp = plain.wrapped(module).source, module.transformer.h[1].mlp

    def moves(change):
        before = source.key, source.structure
        change()
        return source.key != before[0], source.structure != before[1]

    assert moves(lambda: None) == (False, False)
    assert moves(lambda: mlp.c_fc.weight.data.mul_(2)) == (True, False)
    assert moves(lambda: mlp.c_fc.bias.data.zero_()) == (True, True)
    assert not alterations.is_altered(module)
    assert moves(lambda: mlp.register_forward_hook(on_output)) == (True, True)
    assert moves(lambda: mlp.c_fc.weight.data.mul_(2)) == (True, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda lens: lens.blocks[1].mlp.out.weight.data[3, 5].add_(1),
        lambda lens: lens.blocks[1].mlp.register_forward_hook(on_output),
        lambda lens: lens.original_model.transformer.h[1].register_forward_pre_hook(
            lambda *_: None
        ),
        lambda lens: setattr(lens.blocks[1].mlp, "forward", late),
    ],
)
def test_a_lens_may_be_read_but_not_changed(folders, change):
    model = Model(folders / "one")
    expected = measured(model)
    model.lens.set_use_attn_result(True)
    model.lens.run_with_cache(torch.tensor([[1, 2]]))
    model.lens.generate(torch.tensor([[1, 2]]), max_new_tokens=2, verbose=False)
    close(measured(model), expected)
    change(model.lens)
    with pytest.raises(ClaimsError, match="with_hooks"):
        measured(model)
    close(measured(model), expected)


def test_edges_count_a_hook_or_refuse_it():
    module = plain.network("llama")
    experiment = Experiment(plain.wrapped(module), plain.task(), Zero())
    layers = module.model.layers
    with layers[0].register_forward_hook(lambda module, inputs, stream: stream + PUSH):
        close(
            experiment.without("2.1->m2 2.1->logits").logit_diff,
            truth(plain.edited(module, [(2, 1)])),
        )
    with layers[0].self_attn.register_forward_hook(on_output):
        with pytest.raises(ClaimsError, match="has no edges"):
            _ = experiment.without("0.1->logits").logit_diff
        with pytest.raises(ClaimsError, match=r"no writes|no attention heads"):
            experiment.clean.direct_effect("0.1")
    with layers[1].self_attn.q_proj.register_forward_hook(on_output):
        close(experiment.clean.logit_diff, truth(module))
        # To give each head an input of its own, the bridge multiplies by this weight itself.
        with pytest.raises(ClaimsError, match="has no edges"):
            _ = experiment.without("2.1->logits").logit_diff
