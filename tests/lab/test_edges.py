"""Edges, paths and direct effects, against the model's own modules run by hand."""

import gzip
import json

import numpy as np
import pytest
import torch

from claimlab import Circuit, Corpus, Experiment, Mean, Resample, Zero
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.plain import CLEAN, HEADS, SOME, build, close
from tests.helpers.tiny import N_HEADS

ENGINES = ["auto", "reference"]
MLPS = "m0 m1 m2"
NODES = Circuit(HEADS) | MLPS


def edges_out_of(senders):
    inputs = (
        " ".join(f"input->{node}<{kind}>" for node in Circuit(HEADS) for kind in "qkv")
        + " input->m0 input->m1 input->m2 input->logits"
    )
    return Circuit.paths(senders, NODES) | Circuit.paths(senders, "logits") | inputs


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("architecture", ["gpt2", "gpt_neox", "llama", "qwen2"])
@pytest.mark.parametrize(
    "ablation", [Zero(), Resample("corrupt"), Mean(Corpus(chunks=2, width=8))], ids=repr
)
def test_keeping_all_edges_out_of_some_nodes_keeps_those_nodes(architecture, engine, ablation):
    experiment = Experiment(build(architecture, engine)[1], plain.task(), ablation)
    nodes = Circuit(SOME) | "m0 m2"
    by_node = experiment.only(nodes).logit_diff
    close(experiment.only(edges_out_of(nodes)).logit_diff, by_node.values)
    fewer = experiment.only(edges_out_of(nodes) - "0.1->1.2<v>").logit_diff
    assert np.abs(fewer.values - by_node.values).max() > 1e-3


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("into", ["q", "k", "v"])
def test_path_patching_changes_one_input_of_one_head(engine, into):
    module, model = build("gpt2", engine)
    sender, receiver = plain.blocks(module)[0], plain.blocks(module)[2]
    width = module.config.n_embd // N_HEADS
    start = "qkv".index(into) * module.config.n_embd + 3 * width
    expected = []
    for prompt, text in enumerate(CLEAN):
        live = plain.forward(module, plain.ids(text))[1][0, 1]
        shift, stream = -live @ plain.by_head(plain.projection(sender))[1], []

        def repeat(linear, inputs, output, shift=shift, stream=stream):
            other = linear.forward(receiver.ln_1.forward(stream[0] + shift))
            output[..., start : start + width] = other[..., start : start + width]

        with (
            receiver.ln_1.register_forward_pre_hook(lambda _, x, s=stream: s.append(x[0])),
            receiver.attn.c_attn.register_forward_hook(repeat),
        ):
            expected.append(plain.difference(plain.forward(module, plain.ids(text))[0], prompt))
    experiment = Experiment(model, plain.task(), Zero())
    close(experiment.path_patch("0.1", "2.3", into=into).logit_diff, expected)
    assert np.abs(expected - experiment.clean.logit_diff.values).max() > 1e-3


@pytest.mark.parametrize("engine", ENGINES)
def test_direct_effect_is_a_write_through_the_frozen_final_norm(engine):
    module, model = build("gpt2", engine)
    norm, expected = module.transformer.ln_f, []
    weight = plain.by_head(plain.projection(plain.blocks(module)[1]))[2]
    for prompt, text in enumerate(CLEAN):
        final = []
        with norm.register_forward_pre_hook(lambda _, x, f=final: f.append(x[0][0, -1])):
            seen = plain.forward(module, plain.ids(text))[1]
        written = seen[1, 2][-1] @ weight + seen[0, "mlp"][-1]
        normed = (written - written.mean()) / final[0].std(unbiased=False) * norm.weight
        expected.append(plain.difference(module.lm_head(normed)[None].detach(), prompt))
    close(Experiment(model, plain.task(), Zero()).clean.direct_effect("1.2 m0"), expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_gemma_has_no_edges(engine):
    experiment = Experiment(build("gemma2", engine)[1], plain.task(), Zero())
    with pytest.raises(ClaimsError, match="has no edges"):
        _ = experiment.path_patch("0.1", "2.3", into="q").logit_diff


KEPT = ["input->a0.h1<v>", "a0.h1->m1", "m1->logits"]
NAMES = ["input", "a0.h1", "m1", "logits"]


@pytest.mark.parametrize(
    "graph",
    [
        {
            "nodes": {name: {"in_graph": True} for name in NAMES} | {"m0": {"in_graph": False}},
            "edges": {name: {"score": 1, "in_graph": True} for name in KEPT}
            | {"input->logits": {"score": 0, "in_graph": False}},
        },
        {"nodes": dict.fromkeys(NAMES, True), "edges": {k: {"in_graph": True} for k in KEPT}},
        {"edges": KEPT},
    ],
    ids=["current", "bare booleans", "only what is kept"],
)
def test_each_form_of_circuit_file_loads(tmp_path, graph):
    (tmp_path / "c.json").write_text(json.dumps(graph, indent=1), "utf-8-sig", newline="\r\n")
    (tmp_path / "c.json.gz").write_bytes(gzip.compress(json.dumps(graph).encode()))
    assert (
        Circuit.load(tmp_path / "c.json") == Circuit.load(tmp_path / "c.json.gz") == Circuit(KEPT)
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"edges": {"a0.h1->m1": {"score": 1}}}', "a0.h1->m1 has no true or false"),
        ('{"edges": ["m1->a0.h1<q>"]}', "does not run forwards"),
        ('{"edges": ["m0->a1.h1"]}', "a head takes <q>"),
        ('{"edges": ["x0->m1"]}', "'x0' is no head"),
        ('{"edges": ', "not whole JSON"),
        ("[]", 'no "edges" or "nodes"'),
        ("[" * 100_000, "not whole JSON"),
    ],
    ids=range(7),
)
def test_a_bad_circuit_file_is_named(tmp_path, content, said):
    (tmp_path / "c.json").write_text(content)
    with pytest.raises(ClaimsError, match=rf"c\.json: .*{said}"):
        Circuit.load(tmp_path / "c.json")


def test_random_edge_circuits_keep_the_wiring():
    experiment = Experiment(build("gpt2", "auto")[1], plain.task(), Resample("corrupt"))
    controls = experiment.random_circuits(like=KEPT, n=30)
    assert set(controls) == {
        Circuit(f"input->0.{head}<v> 0.{head}->m1 m1->logits") for head in range(N_HEADS)
    }
    assert torch.tensor([c.value for c in experiment.coverages(controls)]).std() > 0
