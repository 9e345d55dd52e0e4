"""The planner on CUDA, against itself on the CPU. These need no TransformerLens and no network."""

import numpy as np
import pytest
import torch

from claimlab import Experiment, Resample
from claimlab.engines.planner import Planner
from claimlab.engines.planner.tape import Tape
from claimlab.jobs.job import Job
from claimlab.jobs.reads import AllLogits
from claimlab.jobs.rows import Rows, Spots
from claimlab.support.memory import free_bytes
from tests.helpers import edits, plain
from tests.helpers.jobs import EDITS, READS, STAND_INS, assert_same, own_logits, series
from tests.helpers.tiny import ARCHITECTURES, CONTEXT, LATER_ARCHITECTURES, tiny_model

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
]


@pytest.mark.parametrize("stand_in", STAND_INS)
@pytest.mark.parametrize("architecture", [*ARCHITECTURES, *LATER_ARCHITECTURES])
def test_cuda_gives_the_cpus_numbers(architecture, stand_in):
    model = tiny_model(architecture)
    jobs = [
        job for edit in ("ablations", "chains") for job in series(model, 3, edit, stand_in, READS)
    ]
    if not architecture.startswith(("gemma", "olmo")):
        jobs += series(model, 3, "edges", stand_in, READS)
        jobs += series(model, 4, "edges", stand_in, ["logits"])
    expected = Planner(model).run(jobs)
    assert_same(jobs, Planner(tiny_model(architecture).cuda()).run(jobs), expected, 1e-3)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_results_repeat_bit_for_bit_and_no_step_waits(architecture, edit, dtype, monkeypatch):
    model = tiny_model(architecture).to("cuda", dtype)
    jobs = series(model, 7, edit, "twins", [*READS, "ranks"], n_rows=200)
    first, upload, download = list(Planner(model).run(jobs)), Tape._upload, Tape._download

    def then_forbid_waiting(tape):
        upload(tape)
        torch.cuda.set_sync_debug_mode("error")

    def allow_waiting(tape, tensors):
        torch.cuda.set_sync_debug_mode("default")
        return download(tape, tensors)

    monkeypatch.setattr(Tape, "_upload", then_forbid_waiting)
    monkeypatch.setattr(Tape, "_download", allow_waiting)
    try:
        assert_same(jobs, Planner(model).run(jobs), first, tolerance=0)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("architecture", ["gpt2", "qwen3"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 1.0)])
def test_an_experiment_passes_its_self_check_and_gives_the_cpus_numbers(
    architecture, dtype, tolerance
):
    def measured(**options):
        model = plain.wrapped(plain.network(architecture), **options)
        experiment = Experiment(model, edits.task(), Resample("corrupt"))
        vectors = edits.Vectors(model.shape)
        runs = [
            edit(experiment, vectors) for name, edit in edits.EDITS.items() if name != "patterns"
        ]
        estimates = [run.logit_diff for run in runs] + [runs[0].kl, runs[0].entropy]
        assert {each.origins[0].protocol["engine"] for each in estimates} == {"planner"}
        texts = runs[0].generate(4).texts
        return np.concatenate([each.values for each in estimates]), texts, estimates[0].origins[0]

    expected, texts, _ = measured(device="cpu")
    found, texts_on_cuda, origin = measured(device="cuda", dtype=dtype)
    assert origin.protocol["device"] == "cuda"
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert dtype != "float32" or texts_on_cuda == texts


def test_batches_shrink_when_cuda_runs_out_of_memory():
    model, n = tiny_model(), 4000
    rows = Rows.of(np.random.default_rng(0).integers(64, size=(n, CONTEXT)))
    read = AllLogits(Spots(np.arange(n), rows.lengths - 1))
    expected, planner = own_logits(model, rows, read.spots), Planner(model.cuda())
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats()["num_ooms"]
    # The allocator obeys this limit, and the free memory that batches are sized to ignores it.
    room = torch.cuda.memory_reserved() + min(2**27, free_bytes("cuda"))
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        found = next(planner.run([Job(rows, (), (read,))]))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    np.testing.assert_allclose(found[read], expected, atol=1e-3)
