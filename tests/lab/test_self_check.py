"""The planner runs a job only once it has been checked, on this model, for jobs of that kind."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from claimlab import Experiment, Model, Prompts, Resample
from claimlab.engines import selfcheck
from claimlab.engines.planner import Planner, attention, edges, engine, sources
from claimlab.engines.selfcheck.samples import Samples
from claimlab.jobs.sites import Point
from claimlab.jobs.wiring import HEAD_INPUTS, Wiring
from claimlab.models import loading
from claimlab.models.facts import shape_of
from claimlab.support import cache
from pytest_claims import ledger
from tests.helpers import plain
from tests.helpers.plain import close
from tests.helpers.tiny import ARCHITECTURES, LATER_ARCHITECTURES


def falls_back(module, run, task=None):
    """Whether `run` went to the reference, with a note. Its numbers must be right either way."""
    with ledger.opened(ledger.Ledger()) as claim:
        found, expected = (
            run(
                Experiment(
                    plain.wrapped(module, engine=e), task or plain.task(), Resample("corrupt")
                )
            ).nll
            for e in ("auto", "reference")
        )
    close(found, expected.values)
    fell = found.origins[0].protocol["engine"] == "reference"
    assert fell == any("failed its self-check" in note for note in claim.notes)
    return fell


@pytest.mark.parametrize(
    ("window", "words", "caught"), [(8, 4, True), (80, 4, False), (80, 90, True)]
)
def test_a_window_that_the_planner_ignores(monkeypatch, window, words, caught):
    network_of = engine.network_of

    def windowless(model):
        network = network_of(model)
        return replace(network, blocks=tuple(replace(b, window=None) for b in network.blocks))

    module = plain.network(
        "qwen2", use_sliding_window=True, sliding_window=window, max_window_layers=0
    )
    task = Prompts(["When" + " Mary and John" * (words // 3)], [" Tom"])
    assert not falls_back(module, lambda e: e.clean, task)
    monkeypatch.setattr(engine, "network_of", windowless)
    assert falls_back(module, lambda e: e.clean, task) == caught


def test_an_attribute_that_transformers_has_renamed(monkeypatch):
    monkeypatch.setattr(engine, "network_of", lambda model: model.renamed)
    assert falls_back(plain.network(), lambda e: e.without("0.1"))


def test_wrong_edges_send_only_edges_to_the_reference(monkeypatch):
    monkeypatch.setattr(edges.Detours, "record", lambda *_: None)
    assert falls_back(plain.network(), lambda e: e.path_patch("0.1", "logits"))
    assert not falls_back(plain.network(), lambda e: e.without("0.1"))


def test_wrong_keys_send_only_edits_inside_heads_to_the_reference(monkeypatch):
    monkeypatch.setattr(attention._Attending, "_own_keys", lambda self, layout, keys, both: both)
    assert falls_back(plain.network(), lambda e: e.scale("1.1<q>", 2))
    assert not falls_back(plain.network(), lambda e: e.without("0.1"))


def test_wrong_stand_ins(monkeypatch):
    shaped = sources._shaped
    monkeypatch.setattr(sources, "_shaped", lambda *given: 0 * shaped(*given))
    assert falls_back(plain.network(), lambda e: e.add("resid1", torch.arange(32.0)))


def test_a_model_with_three_positions():
    task = Prompts(["When Mary"], [" and John"], corrupt=["When Tom"])
    module = plain.network(max_position_embeddings=3)
    assert not falls_back(module, lambda e: e.path_patch("0.1", "1.1", "k"), task)


def test_running_out_of_memory_in_the_check_is_not_remembered(folders, tmp_path, monkeypatch):
    def engine_used():
        loading.unload()
        monkeypatch.setattr(cache, "current", cache.Cache(tmp_path))
        return (
            Experiment(Model(folders / "one"), plain.task()).clean.nll.origins[0].protocol["engine"]
        )

    def out_of_memory(*_):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Planner, "_run_group", out_of_memory)
        assert engine_used() == "reference"
    assert engine_used() == "planner"


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        *((name, {}) for name in (*ARCHITECTURES, *LATER_ARCHITECTURES)),
        ("gpt_neox", {"use_parallel_residual": False}),
        ("gpt2", {"reorder_and_upcast_attn": True}),
    ],
)
def test_a_sound_planner_passes_and_the_model_keeps_no_hook(architecture, options, dtype):
    module = plain.network(architecture, **options).to(getattr(torch, dtype))
    planner, shape = Planner(module), shape_of("tiny", module)
    assert selfcheck.of_changes(planner, module, shape, dtype) is None
    assert selfcheck.of_head_inputs(planner, module, shape, dtype) is None
    if planner.supports(Samples(shape).of_edges()[0]):
        assert selfcheck.of_edges(planner, module, shape, dtype) is None
    assert not any(part._forward_hooks or part._forward_pre_hooks for part in module.modules())


@pytest.mark.parametrize("architecture", ["gpt2", "gpt_neox", "qwen3", "phi3"])
@pytest.mark.parametrize("forgotten", [*HEAD_INPUTS, Point.MLP])
def test_edges_into_one_kind_of_receiver_are_missed(architecture, forgotten):
    module = plain.network(architecture)
    planner, shape = Planner(module), shape_of("tiny", module)

    def without_those(job):
        edges = job.edits[0].edges.copy()
        for layer in range(shape.n_layers):
            edges[:, Wiring(shape.n_layers, shape.n_heads).receivers[forgotten, layer]] = False
        return replace(job, edits=(replace(job.edits[0], edges=edges),))

    faulty = SimpleNamespace(run=lambda jobs: planner.run([without_those(job) for job in jobs]))
    assert "logits values differed" in selfcheck.of_edges(faulty, module, shape, "float32")


def test_a_first_run_imports_no_transformer_lens(folders):
    script = f"""
import gc, sys
from claimlab import Experiment, Model, Prompts, Resample

task = Prompts(["When Mary and"], [" John"], corrupt=["When Tom and"])
experiment = Experiment(Model({str(folders / "one")!r}), task, Resample("corrupt"))
for run in (experiment.without("0.1"), experiment.path_patch("0.1", "1.1", "k")):
    assert run.nll.origins[0].protocol["engine"] == "planner"
assert "transformer_lens" not in sys.modules
assert gc.isenabled() and not gc.get_freeze_count()
"""
    ended = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert b"leaked" not in ended.stderr
