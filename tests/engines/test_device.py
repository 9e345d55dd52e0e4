"""The planner on a pretend accelerator: the CPU's numbers, and hardly any waiting."""

import numpy as np
import pytest

from claimlab import Features
from claimlab.engines.planner import Planner
from claimlab.jobs.edits import Change
from claimlab.jobs.job import Job
from claimlab.jobs.reads import Generate, Softmax
from claimlab.jobs.rows import Rows, Spots
from claimlab.jobs.sites import Point, Site
from tests.helpers import pretend_gpu, saes
from tests.helpers.jobs import EDITS, READS, STAND_INS, assert_same, series
from tests.helpers.tiny import tiny_model

COPIES = "to device", "to host"


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("architecture", "stand_in"),
    list(zip(["gpt2", "llama", "gpt_neox", "qwen3", "phi3"], STAND_INS, strict=True)),
)
def test_a_batch_makes_at_most_three_copies_a_run(architecture, stand_in, edit):
    model = tiny_model(architecture)
    jobs = series(model, 3, edit, stand_in, [*READS, "ranks"], n_rows=5)
    expected = list(Planner(model).run(jobs))
    with pretend_gpu.running(has_float64=False) as counts:
        planner = Planner(pretend_gpu.move(model))
        for job, values in zip(jobs, expected, strict=True):
            counts.clear()
            assert_same([job], planner.run([job]), [values], 5e-4)
            assert 0 < counts.of(*COPIES) <= 3, counts.most_common()
            assert not counts.of("sum in no fixed order")


@pytest.mark.parametrize("architecture", ["gemma2", "gemma3_text", "olmo2"])
def test_runs_that_are_handed_over_together_share_their_copies(architecture):
    model = tiny_model(architecture)
    jobs = series(model, 5, "chains", "many means", READS, n_rows=5)
    expected = list(Planner(model).run(jobs))
    with pretend_gpu.running() as counts:
        assert_same(jobs, Planner(pretend_gpu.move(model)).run(jobs), expected)
    assert 0 < counts.of(*COPIES) <= 3, counts.most_common()


def test_generating_waits_once_a_token():
    model, rows = tiny_model("llama"), Rows.of([[1, 2, 3], [4, 5]], room=5)
    read = Generate(Spots(np.arange(2), rows.lengths - 1), steps=5, ends=())
    jobs = [Job(rows, (), (read,))]
    expected = list(Planner(model).run(jobs))
    with pretend_gpu.running() as counts:
        assert_same(jobs, Planner(pretend_gpu.move(model)).run(jobs), expected)
    assert counts.of("to host") == counts.of("to device") == 5


@pytest.mark.parametrize("edit", EDITS)
def test_results_repeat_bit_for_bit(edit):
    model = tiny_model()
    jobs = series(model, 7, edit, "twins", READS, n_rows=7)
    assert_same(jobs, Planner(model).run(jobs), Planner(model).run(jobs), tolerance=0)


def test_changing_features_does_not_wait_for_the_device():
    model, rows, sae = tiny_model(), Rows.of([[1, 2, 3], [4, 5]]), saes.make()
    read = Softmax(Spots(np.arange(2), rows.lengths - 1))

    coder, site = Features(sae, "resid1").dictionary.try_out((32,)), Site(Point.STREAM, 1)
    changes = (Change(site, coder=coder, features=np.array([one])) for one in saes.SOME)
    jobs = [Job(rows, (change,), (read,)) for change in changes]
    expected = list(Planner(model).run(jobs))
    with pretend_gpu.running() as counts:
        pretend_gpu.move(sae)
        assert_same(jobs, Planner(pretend_gpu.move(model)).run(jobs), expected)
    assert 0 < counts.of(*COPIES) <= 3, counts.most_common()
