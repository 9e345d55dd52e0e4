"""Which models the planner takes, what work it skips, and how much it keeps."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from claimlab.engines.batching import VARIABLE
from claimlab.engines.planner import Planner, engine, logits, serves
from claimlab.engines.planner.store import Page, Store
from claimlab.engines.planner.tape import Cell
from claimlab.jobs.edits import Change, Cut, Donors
from claimlab.jobs.job import Job
from claimlab.jobs.reads import AllLogits, Divergence, Generate, Logits, Softmax
from claimlab.jobs.rows import Region, Rows, Spots
from claimlab.jobs.sites import Point, Site
from tests.helpers.jobs import EDGES, READS, VOCAB, assert_same, own_logits, series
from tests.helpers.tiny import ARCHITECTURES, N_HEADS, N_LAYERS, tiny_model

N, WIDTH = 6, 10
ROWS = Rows.of(np.random.default_rng(0).permutation(VOCAB)[: N * WIDTH].reshape(N, WIDTH))
ENDS = Spots(np.arange(N), ROWS.lengths - 1)
ANSWERS = Logits(ENDS, np.ones((N, 1), dtype=np.int64))


def at_position(pos):
    return None if pos is None else Region(np.tile(np.arange(WIDTH) == pos, (N, 1)))


def ablation(*heads, at=None, kept=False, stand_in=None, rows=ROWS):
    listed = np.zeros((N_LAYERS, N_HEADS), dtype=bool)
    for head in heads:
        listed[head] = True
    sites = [
        Site(Point.HEADS, layer, np.flatnonzero(units), at_position(at))
        for layer, units in enumerate(listed ^ kept)
        if units.any()
    ]
    return Job(rows, tuple(Change(site, stand_in) for site in sites), (ANSWERS,))


def cutting(*edges, kept=False):
    listed = np.zeros((1, *EDGES), dtype=bool)
    for edge in edges:
        listed[0][edge] = True
    return Job(ROWS, (Cut(listed ^ kept, np.zeros_like(ROWS.tokens)),), (ANSWERS,))


def mlp_tokens(measured, *, after=(), architecture="gpt2"):
    """How many tokens each layer's MLP computes for `measured`, once the jobs `after` have run."""
    model = tiny_model(architecture)
    planner, counts = Planner(model), [0] * N_LAYERS
    list(planner.run(after))
    mlps = [module for name, module in model.named_modules() if name.endswith(".mlp")]
    for layer, mlp in enumerate(mlps):
        mlp.register_forward_pre_hook(
            lambda _, inputs, layer=layer: counts.__setitem__(layer, counts[layer] + len(inputs[0]))
        )
    list(planner.run(measured))
    return counts


CLEAN = Job(ROWS, (), (ANSWERS,))
ALL = N * WIDTH


def test_the_last_layer_runs_only_where_it_is_read():
    assert mlp_tokens([CLEAN]) == [ALL, ALL, N]


def test_a_shared_prefix_is_computed_once():
    tokens = ROWS.tokens.copy()
    tokens[:, :4] = 7
    distinct = 4 + N * (WIDTH - 4)
    shared = Job(Rows(tokens, ROWS.lengths), (), (ANSWERS,))
    assert mlp_tokens([shared]) == [distinct, distinct, N]


def test_an_ablation_starts_from_the_clean_pass_of_an_earlier_call():
    assert mlp_tokens([ablation((1, 0))], after=[CLEAN]) == [0, ALL, N]


def test_an_ablation_leaves_earlier_positions_clean():
    assert mlp_tokens([ablation((0, 0), at=7)], after=[CLEAN]) == [N, 3 * N, N]


def test_past_the_last_live_head_only_read_positions_are_computed():
    assert mlp_tokens([ablation((1, 2), kept=True)]) == [ALL, N, N]


def test_controls_share_the_layers_before_their_first_head():
    assert mlp_tokens([ablation((1, 3), kept=True)], after=[ablation((1, 2), kept=True)])[0] == 0


def test_a_rotary_model_computes_a_token_once_before_the_first_live_head():
    rows = Rows(ROWS.tokens % 5, ROWS.lengths)
    assert mlp_tokens([ablation((1, 2), kept=True, rows=rows)], architecture="llama")[0] == 5


def test_a_stand_in_that_equals_what_it_replaces_costs_nothing():
    assert mlp_tokens([ablation((0, 0), stand_in=Donors(ROWS))], after=[CLEAN]) == [0, 0, 0]


@pytest.mark.parametrize(
    ("point", "tokens"), [(Point.STREAM, [0, N, N]), (Point.NEURONS, [0, N, N])], ids=str
)
def test_an_edit_at_the_end_computes_only_the_end(point, tokens):
    scaled = Change(Site(point, 1, at=at_position(WIDTH - 1)), keep=2)
    assert mlp_tokens([Job(ROWS, (scaled,), (ANSWERS,))], after=[CLEAN]) == tokens


def test_restoring_the_whole_stream_leaves_nothing_to_compute():
    other, restored = (
        Rows(ROWS.tokens // 2, ROWS.lengths),
        Change(Site(Point.STREAM, 1), Donors(ROWS)),
    )
    assert mlp_tokens([Job(other, (restored,), (ANSWERS,))], after=[CLEAN]) == [0, 0, 0]


def test_a_patched_path_changes_nothing_before_its_receiver():
    into_last_query = cutting((2 * (3 * N_HEADS + 1), 1))
    assert mlp_tokens([into_last_query], after=[CLEAN]) == [0, 0, N]


def test_units_that_no_kept_edge_leads_from_are_not_computed():
    last_mlp = cutting((-1, -1), (-2, 0), kept=True)
    assert mlp_tokens([last_mlp]) == [0, 0, N]


def test_ablated_heads_are_not_projected():
    def operations(*heads):
        with FlopCounterMode(display=False) as counter:
            list(Planner(tiny_model()).run([ablation(*heads, kept=True)]))
        return counter.get_total_flops()

    one, two = operations((0, 0)), operations((0, 0), (0, 1))
    keys_and_values_of_a_head = 2 * ALL * 32 * 2 * 32 // N_HEADS
    assert keys_and_values_of_a_head < two - one < 1.2 * keys_and_values_of_a_head


def test_the_runs_of_a_sweep_share_one_product():
    model, calls = tiny_model(), []
    planner = Planner(model)
    model.transformer.h[2].ln_2.register_forward_pre_hook(lambda _, x: calls.append(len(x[0])))
    list(planner.run([ablation((1, head)) for head in range(N_HEADS)]))
    assert calls == [N_HEADS * N]


def test_texts_that_are_generated_together_share_their_prompts_and_are_those_made_alone():
    rows = Rows.of(ROWS.sequences(), room=3)
    read = Generate(ENDS, steps=3, ends=())
    jobs = [Job(rows, (Change(Site(Point.STREAM, 2), keep=keep),), (read,)) for keep in (-1, 9)]
    assert mlp_tokens(jobs)[0] <= ALL + len(jobs) * 2 * N
    model = tiny_model()
    alone = [next(Planner(model).run([job])) for job in jobs]
    assert_same(jobs, Planner(model).run(jobs), alone)
    assert (alone[0][read] != alone[1][read]).any()


def test_a_pass_whose_tape_failed_leaves_nothing_behind():
    model = tiny_model()
    planner, expected = Planner(model), list(Planner(model).run([CLEAN]))

    def interrupt(*_):
        raise KeyboardInterrupt

    hook = model.transformer.h[1].ln_2.register_forward_pre_hook(interrupt)
    with pytest.raises(KeyboardInterrupt):
        list(planner.run([CLEAN]))
    hook.remove()
    assert_same([CLEAN], planner.run([CLEAN]), expected)


def test_a_group_is_yielded_before_later_ones_run(monkeypatch):
    monkeypatch.setattr(engine, "_NUMBERS_ON_A_CPU", 1)
    planner, mixed = Planner(tiny_model()), Job(ROWS, cutting().edits * 2, (ANSWERS,))
    assert [planner.supports(job) for job in (CLEAN, mixed)] == [True, False]
    results = planner.run([CLEAN, mixed])
    assert next(results)[ANSWERS].shape == (N, 1)
    with pytest.raises(TypeError, match="only the reference engine"):
        next(results)


@pytest.mark.parametrize("free", [0, 2**16, 2**18])
def test_the_numbers_do_not_depend_on_what_fits_in_the_store(monkeypatch, free):
    model = tiny_model()
    jobs = series(model, 3, "chains", "twins", READS, n_rows=7)
    expected = list(Planner(model).run(jobs))
    monkeypatch.setattr(engine, "free_bytes", lambda device: free)
    monkeypatch.setattr(engine, "_MEMO_BYTES", free)
    monkeypatch.setattr(engine, "_NUMBERS_ON_A_CPU", 1)
    assert_same(jobs * 2, Planner(model).run(jobs * 2), expected * 2)


def test_the_store_drops_the_least_recently_used_and_shields_clean_values():
    store, pages = Store(budget=50), [Page(None, None, Cell()) for _ in range(20)]
    for number, page in enumerate(pages):
        store.put(number, page, size=10, on_trial=number > 4)
        store.used(0, pages[0])
        store.trim()
    assert [number for number in range(20) if store.pages(number)] == [0, 2, 3, 4, 19]


def test_running_out_of_memory_halves_the_batch_and_loses_nothing():
    mean = Donors(Rows(ROWS.tokens // 2, ROWS.lengths))
    model, jobs = tiny_model(), [CLEAN, ablation((0, 1), stand_in=mean)]
    expected, planner, refused = list(Planner(model).run(jobs)), Planner(model), []

    def small_device(_, inputs):
        if len(inputs[0]) > 12:
            refused.append(True)
            raise torch.OutOfMemoryError

    model.transformer.h[1].ln_2.register_forward_pre_hook(small_device)
    assert_same(jobs, planner.run(jobs), expected)
    assert refused


def test_logits_are_summed_across_tiles_and_chunks(monkeypatch):
    monkeypatch.setattr(logits, "_TILE", 1)
    monkeypatch.setattr(logits, "_WHOLE_ROWS", 4 * 300)
    model, other = tiny_model("gemma2", vocab_size=300), Rows(ROWS.tokens + 1, ROWS.lengths)
    wanted = ANSWERS, Softmax(ENDS), Divergence(ENDS, other)
    found = next(Planner(model).run([Job(ROWS, (), wanted)]))
    own, clean = (own_logits(model, rows, ENDS) for rows in (ROWS, other))
    kl = (clean.softmax(-1) * (clean.log_softmax(-1) - own.log_softmax(-1))).sum(-1)
    expected = own[:, 1:2], torch.stack([own.logsumexp(-1), own.argmax(-1)], 1), kl
    for read, values in zip(wanted, expected, strict=True):
        np.testing.assert_allclose(found[read], values, atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("gpt2", {"scale_attn_weights": False, "activation_function": "relu"}),
        ("gpt2", {"reorder_and_upcast_attn": True}),
        ("gpt_neox", {"attention_bias": False}),
        ("gemma2", {"attn_logit_softcapping": None, "final_logit_softcapping": None}),
        *((architecture, {}) for architecture in ARCHITECTURES),
    ],
)
def test_clean_logits_are_the_models_own_and_the_model_is_unchanged(architecture, options):
    model, read = tiny_model(architecture, **options), AllLogits(ENDS)
    before, modules = own_logits(model, ROWS, ENDS), list(model.modules())
    assert serves(model)
    found = next(Planner(model).run([Job(ROWS, (), (read,))]))
    np.testing.assert_allclose(found[read], before, atol=1e-4)
    assert torch.equal(own_logits(model, ROWS, ENDS), before)
    assert list(model.modules()) == modules


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("architecture", ["gpt2", "gemma2"])
def test_other_dtypes_stay_near_float32(architecture, dtype):
    exact_reads = [kind for kind in READS if kind != "softmax"]  # Near ties may change places.
    jobs = [
        job
        for edit in ("ablations", "chains")
        for job in series(tiny_model(architecture), 3, edit, "many means", exact_reads)
    ]
    expected = Planner(tiny_model(architecture)).run(jobs)
    found = Planner(tiny_model(architecture).to(dtype)).run(jobs)
    assert_same(jobs, found, expected, tolerance=30 * torch.finfo(dtype).eps)


class Doubled(torch.nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


def test_models_that_it_would_compute_wrongly_are_not_served():
    hooked, adapted, patched, mixed = (tiny_model("llama") for _ in range(4))
    hooked.model.layers[0].self_attn.register_forward_hook(lambda *_: None)
    adapted.model.layers[0].self_attn.o_proj = Doubled(32, 32)
    patched.model.layers[0].forward = lambda x, **_: x
    mixed.model.norm.half()
    dynamic = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 100.0}
    others = [
        tiny_model("opt"),
        tiny_model("llama", rope_parameters=dynamic),
        tiny_model("gemma2", use_bidirectional_attention=True),
    ]
    assert not any(map(serves, [hooked, adapted, patched, mixed, *others]))


def test_a_cap_on_batches_is_obeyed(monkeypatch):
    monkeypatch.setenv(VARIABLE, str(2 * WIDTH))
    model, sizes = tiny_model(), []
    planner = Planner(model)
    model.transformer.wte.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    list(planner.run([CLEAN]))
    assert sizes == [2 * WIDTH] * 3


def test_it_imports_no_transformer_lens():
    code = "import sys, claimlab.engines.planner; sys.exit('transformer_lens' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
