"""Models with no tokenizer, of any size, against plain torch. Their prompts are token ids."""

import itertools

import numpy as np
import pytest
import torch

from claimlab import IOI, Corpus, Experiment, Mean, Model, Prompts, Resample, Zero
from claimlab.models import loading
from pytest_claims.errors import ClaimsError
from tests.helpers import oracle
from tests.helpers.plain import close
from tests.helpers.tiny import tiny_model

CLEAN = [[1, 2, 5], [3, 0, 5], [4, 4, 5], [2, 5]]
CORRUPT = [[0, 3, 5], [1, 1, 5], [2, 0, 5], [4, 5]]
RIGHT, WRONG = [[3], [3], [2], [1, 4]], [[1], [0], [4], [0]]
TASK = Prompts(CLEAN, RIGHT, WRONG, CORRUPT, positions={"A": 0})
PROMPTS = [
    oracle.Prompt(*given, {"A": [0], "END": [len(given[0]) - 1]})
    for given in zip(CLEAN, CORRUPT, RIGHT, WRONG, strict=True)
]
SMALL = {"vocab_size": 6, "num_hidden_layers": 1, "max_position_embeddings": 3, "hidden_size": 8}
NATIVE = {"d_vocab": 6, "n_layers": 1, "n_ctx": 3, "d_model": 8, "d_head": 3, "n_heads": 2}
NATIVE |= {"d_mlp": 5, "act_fn": "relu", "normalization_type": None}
TOYS = {
    "gpt2": SMALL | {"num_attention_heads": 2},
    "llama": SMALL | {"num_attention_heads": 1, "num_key_value_heads": 1},
    "attention only": NATIVE | {"attn_only": True},
    "no norm, fewer outputs": NATIVE | {"d_vocab_out": 5},
    "one head, two layers": NATIVE | {"n_heads": 1, "n_layers": 2, "normalization_type": "LN"},
}


def by_hand(lens, tokens, edit):
    """`oracle.forward` for a natively booted bridge, from its weights alone."""
    cfg, seen = lens.cfg, {}
    weights = {
        name.replace("_original_component.", ""): weight.detach()
        for name, weight in lens.original_model.named_parameters()
    }

    def visit(point, layer, x):
        seen[point, layer] = own = x.clone()
        edit(point, layer, own)
        return own.clone()

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(name, x):
        if cfg.normalization_type is None:
            return x
        return torch.layer_norm(x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"])

    n = len(tokens)
    x = weights["tok_embed.weight"][tokens] + weights["pos.weight"][:n]
    for layer in range(cfg.n_layers):
        at, x = f"layers.{layer}", visit("resid", layer, x[:, None])[:, 0]
        q, k, v = (
            visit(p, layer, linear(f"{at}.attn.{p}", norm(f"{at}.ln1", x)).view(n, cfg.n_heads, -1))
            for p in "qkv"
        )
        future = torch.full((n, n), -torch.inf).triu(1)[:, None]
        scores = torch.einsum("qhd,khd->qhk", q, k) / cfg.d_head**0.5 + future
        pattern = visit("pattern", layer, scores.softmax(-1))
        z = visit("z", layer, torch.einsum("qhk,khd->qhd", pattern, v))
        x = x + linear(f"{at}.attn.o", z.flatten(1))
        if not cfg.attn_only:
            neurons = linear(f"{at}.mlp.fc_in", norm(f"{at}.ln2", x)).relu()
            neurons = visit("neurons", layer, neurons[..., None])[..., 0]
            x = x + visit("mlp", layer, linear(f"{at}.mlp.fc_out", neurons)[:, None])[:, 0]
    x = visit("resid", cfg.n_layers, x[:, None])[:, 0]
    return linear("head", norm("ln_out", x)), seen


def build(name):
    if "d_vocab" not in TOYS[name]:
        return tiny_model(name, **TOYS[name])
    from transformer_lens.model_bridge import TransformerBridge

    lens, generator = TransformerBridge.boot_native(TOYS[name]), torch.Generator().manual_seed(0)
    for weight in lens.parameters():
        weight.data = 0.5 * torch.randn(weight.shape, generator=generator)
    return lens


@pytest.fixture(params=TOYS)
def toy(request, monkeypatch):
    """An experiment on a toy, and its oracle."""
    module = build(request.param)
    if hasattr(module, "cfg"):
        monkeypatch.setattr(oracle, "forward", by_hand)
    return Experiment(Model.wrap(module), TASK, Resample("corrupt")), oracle.Oracle(module, PROMPTS)


def test_edits(toy):
    experiment, expected = toy
    shape = experiment.model.shape
    stream, head = np.linspace(-1, 2, shape.d_model), np.linspace(-2, 1, shape.d_head)
    edits = [
        lambda e: e.clean,
        lambda e: e.without("0.0"),
        lambda e: e.corrupted.restore("resid0@A"),
        lambda e: e.add("resid1@END", stream).scale("0.0", 3),
        lambda e: e.project_out("resid0", stream),
        lambda e: e.add("0.0<q>", head, 4).corrupt("0.0<k>"),
        lambda e: e.corrupt("0.0<pattern>").scale("0.0<v>@A", -2),
    ]
    if shape.d_mlp[0]:
        edits += [lambda e: e.without("m0"), lambda e: e.add("m0.1@END", [3.0]).without("m0.2")]
    found = [edit(experiment).logit_diff.values for edit in edits]
    for edit, values in zip(edits, found, strict=True):
        close(values, edit(expected).logit_diff)
    assert all(np.abs(a - b).max() > 1e-3 for a, b in itertools.combinations(found, 2))


def test_reads(toy):
    experiment, expected = toy
    run, logits = experiment.clean, expected.logits()
    close(run.logits(), logits)
    close(run.prob, expected.prob)
    close(run.entropy, torch.distributions.Categorical(logits=logits).entropy())
    for site in ("resid0@A", "resid1", "0.0", "0.0<k>@A"):
        close(run.activations(site), expected.activations(site))
    close(run.attention("0.0", key="A"), [row[0] for row in expected.activations("0.0<pattern>")])
    if experiment.model.n_layers == 1:
        close(run.logit_lens(1).logits(), logits)
    drop = expected.without("0.0").logit_diff - expected.logit_diff
    close(experiment.sweep()["0.0"].value, drop.mean())


def test_with_no_norm_a_last_mlps_direct_effect_is_all_of_its_effect():
    task = Prompts(CLEAN[:3], [3, 3, 2], [1, 0, 4])
    experiment = Experiment(Model.wrap(build("no norm, fewer outputs")), task, Zero())
    effect = experiment.clean.logit_diff.values - experiment.without("m0").logit_diff.values
    close(experiment.clean.direct_effect("m0"), effect)


def test_in_an_attention_only_layer_with_no_norm_so_is_a_heads():
    task = Prompts(CLEAN[:3], [3, 3, 2], [1, 0, 4])
    experiment = Experiment(Model.wrap(build("attention only")), task, Zero())
    clean, without = experiment.clean, experiment.without("0.1")
    close(clean.direct_effect("0.1"), clean.logit_diff.values - without.logit_diff.values)
    close(clean.output("0.1"), clean.activations("resid1") - without.activations("resid1"))


def test_an_attention_only_model_has_no_mlp_to_edit():
    experiment = Experiment(Model.wrap(build("attention only")), TASK, Zero())
    for site in ("m0", "m0.1"):
        with pytest.raises(ClaimsError, match="MLP"):
            _ = experiment.without(site).logit_diff


def test_a_path_on_a_model_with_no_edges_is_refused_with_the_way_round():
    experiment = Experiment(Model.wrap(build("attention only")), TASK, Resample("corrupt"))
    with pytest.raises(ClaimsError, match='through="mlps"'):
        _ = experiment.path_patch("0.0", "logits").logit_diff
    patched = experiment.path_patch("0.0", "logits", through="mlps")
    close(patched.logit_diff, experiment.without("0.0").logit_diff.values)


def test_a_saved_folder_needs_no_tokenizer(tmp_path):
    module = build("gpt2")
    module.save_pretrained(tmp_path)
    experiment = Experiment(Model(tmp_path), TASK, Resample("corrupt"))
    close(
        experiment.without("0.1").logit_diff,
        oracle.Oracle(module, PROMPTS).without("0.1").logit_diff,
    )
    assert experiment.model.tokenizer.decode([1, 2]) == "1 2"
    reloaded = type(module).from_pretrained(tmp_path)
    close(Experiment(Model.wrap(reloaded), TASK).clean.prob, experiment.clean.prob.values)


@pytest.mark.parametrize(
    ("task", "ablation", "message"),
    [
        (Prompts(["1 2"]), Zero(), "prompt 1: .* no tokenizer.*lists of token ids"),
        (IOI(), Zero(), "no tokenizer"),
        (TASK, Mean(Corpus()), "no tokenizer"),
        (Prompts([[1, 6]]), Zero(), r"prompt 0 \('1 6'\) has token 6, and .* only 6"),
        (Prompts([[1]], [5]), Zero(), r"an answer of prompt 0 \('1'\) has token 5, and .* only 5"),
        (Prompts([[1, 2, 3, 4]]), Zero(), "4 tokens long, and .* at most 3"),
        (Prompts([[1]], bos=True), Zero(), "has no BOS token"),
    ],
)
def test_refused_before_the_model_runs(task, ablation, message):
    loading.unload()
    with pytest.raises(ClaimsError, match=message):
        _ = (
            Experiment(Model.wrap(build("no norm, fewer outputs")), task, ablation)
            .without("0.0")
            .kl
        )
    assert loading.current is None
