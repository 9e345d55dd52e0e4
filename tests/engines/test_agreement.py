"""The planner gives the reference engine's numbers."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimlab.engines.batching import VARIABLE
from claimlab.engines.planner import Planner, serves
from claimlab.engines.reference import Reference
from claimlab.jobs.edits import Cut, Donors
from claimlab.jobs.job import Job
from claimlab.jobs.reads import AllLogits, Generate
from claimlab.jobs.rows import Rows, Spots
from tests.helpers.jobs import (
    EDGES,
    EDITS,
    OUTSIDE_HEADS,
    POINTS,
    READS,
    STAND_INS,
    assert_same,
    series,
    spots,
    twins,
)
from tests.helpers.tiny import ARCHITECTURES, LATER_ARCHITECTURES, tiny_model

VARIANTS = {
    "gpt2 scaled by layer": ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    "sequential gpt_neox": ("gpt_neox", {"use_parallel_residual": False}),
    "llama with biases": ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 6}),
    "llama with one key head": ("llama", {"num_key_value_heads": 1}),
    "llama with yarn": (
        "llama",
        {"rope_parameters": {"rope_type": "yarn", "factor": 4.0, "rope_theta": 100.0}},
    ),
    "qwen2 with a window": (
        "qwen2",
        {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1},
    ),
}


@cache
def model_and_reference(name):
    architecture, options = VARIANTS.get(name, (name, {}))
    # With every edge into a norm zeroed, only rounding is left for it to blow up. This damps that.
    eps = {"gpt2": "layer_norm_epsilon", "gpt_neox": "layer_norm_eps"}.get(architecture)
    model = tiny_model(architecture, **options, **{eps or "rms_norm_eps": 0.01})
    assert serves(model)
    return model, Reference(model)


def compare(name, edit, examples):
    @settings(max_examples=examples)
    @given(
        seed=st.integers(0, 2**32),
        stand_in=st.sampled_from(STAND_INS),
        reads=st.lists(st.sampled_from(READS), min_size=1, max_size=3),
        batch_tokens=st.sampled_from(["", "", "12"]),
        one_call=st.booleans(),
    )
    def agree(seed, stand_in, reads, batch_tokens, one_call):
        jobs, planner = series(model, seed, edit, stand_in, reads, points=points), Planner(model)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(VARIABLE, batch_tokens)
            calls = [jobs] if one_call else [[job] for job in jobs]
            found = [result for call in calls for result in planner.run(call)]
        # Cutting subtracts writes from a sum. Where all cancel, rounding is left: 2e-4 was seen,
        # and 1e-6 for the same jobs in float64.
        assert_same(jobs, found, reference.run(jobs), 5e-4 if edit == "edges" else 1e-4)

    model, reference = model_and_reference(name)
    # The reference cannot reach one head's key in these. The self-check's plain hooks can.
    points = OUTSIDE_HEADS if name.startswith(("gemma3", "olmo2", "phi3")) else POINTS
    agree()


@pytest.mark.parametrize("name", [*ARCHITECTURES, *LATER_ARCHITECTURES, *VARIANTS])
def test_ablated_nodes(name):
    compare(name, "ablations", examples=25 if name in ARCHITECTURES else 5)


@pytest.mark.parametrize("name", [*ARCHITECTURES, *LATER_ARCHITECTURES, *VARIANTS])
def test_chains_of_edits(name):
    compare(name, "chains", examples=40 if name in ARCHITECTURES else 5)


@pytest.mark.parametrize(
    "name", ["gpt2", "gpt_neox", "sequential gpt_neox", "llama", "qwen2", "mistral", "qwen3"]
)
def test_ablated_edges(name):
    compare(name, "edges", examples=20)


@pytest.mark.parametrize("name", ["gpt2", "llama"])
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), edit=st.sampled_from(EDITS), kind=st.sampled_from(STAND_INS))
def test_the_same_edits_on_twins_and_on_rows_that_go_on(name, seed, edit, kind):
    """Batches of one shape share a store, in which one's padding lies where another has tokens."""
    (model, reference), rng = model_and_reference(name), np.random.default_rng(seed)
    jobs = series(model, seed, edit, kind, ["logits", "activation"])
    rows = jobs[0].rows
    others = [twins(rng, rows), Rows(rows.tokens, np.full(len(rows), rows.width))]
    jobs += [replace(job, rows=others[0]) for job in jobs]
    jobs += [Job(others[1], (), (AllLogits(spots(rng, others[1])),)), *jobs[:2]]
    jobs = [jobs[index] for index in rng.permutation(len(jobs))]
    assert_same(jobs, Planner(model).run(jobs), reference.run(jobs), 5e-4)


@pytest.mark.parametrize("name", ["gpt2", "qwen2 with a window"])
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), edit=st.sampled_from(EDITS[:2]), kind=st.sampled_from(STAND_INS))
def test_texts_generated_side_by_side(name, seed, edit, kind):
    model, reference = model_and_reference(name)
    jobs = series(model, seed, edit, kind, [], room=3)
    rows = jobs[0].rows
    ends = Spots(np.arange(len(rows)), rows.lengths - 1)
    read = Generate(ends, 3, ends=tuple(range(9)), temperature=1.0, seeds=np.arange(len(rows)))
    jobs = [replace(job, reads=(read,), exit=None) for job in jobs]
    assert_same(jobs, Planner(model).run(jobs), reference.run(jobs))


def assert_agree_at_the_ends(rows, edit):
    model, reference = model_and_reference("gpt2")
    read = AllLogits(Spots(np.arange(len(rows)), rows.lengths - 1))
    jobs = [Job(rows, (), (read,)), Job(rows, (edit,), (read,))]
    assert_same(jobs, Planner(model).run(jobs), reference.run(jobs))


def test_copies_of_a_prompt_differ_where_only_one_has_its_logits_patched():
    edges = np.zeros((2, *EDGES), dtype=bool)
    edges[1, -1, 1] = True
    cut = Cut(edges, np.array([[0, 0, 1], [1, 0, 0]]), Donors(Rows.of([[4] * 3] * 2)))
    assert_agree_at_the_ends(Rows.of([[1, 2, 3]] * 2), cut)
