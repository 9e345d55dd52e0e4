"""The planner on CUDA, against itself on the CPU. These need no TransformerLens and no network."""

import numpy as np
import pytest
import torch

from claimlab.engines.planner import Planner
from claimlab.jobs.job import Job
from claimlab.jobs.reads import AllLogits
from claimlab.jobs.rows import Rows, Spots
from claimlab.support.memory import free_bytes
from tests.helpers.jobs import READS, STAND_INS, assert_same, own_logits, series
from tests.helpers.tiny import ARCHITECTURES, CONTEXT, tiny_model

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"),
]


@pytest.mark.parametrize("stand_in", STAND_INS)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_cuda_gives_the_cpus_numbers(architecture, stand_in):
    model = tiny_model(architecture)
    jobs = [
        job for edit in ("ablations", "chains") for job in series(model, 3, edit, stand_in, READS)
    ]
    if architecture != "gemma2":
        jobs += series(model, 3, "edges", stand_in, READS)
        jobs += series(model, 4, "edges", stand_in, ["logits"])
    expected = Planner(model).run(jobs)
    assert_same(jobs, Planner(tiny_model(architecture).cuda()).run(jobs), expected, 1e-3)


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
