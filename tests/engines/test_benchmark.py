"""The benchmark's peers compute what we do, so that its ratios compare like with like."""

from argparse import Namespace

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from benchmarks.ablation import host_bound, table
from benchmarks.ablation.models import model_named
from benchmarks.ablation.timing import time_engine
from benchmarks.ablation.workloads import ABLATIONS, WORKLOADS

OPTIONS = Namespace(
    device="cpu", scale=0.08, repeats=1, share=False, cpu_time=True, peer_batch=40, our_kernels=True
)


@pytest.fixture(scope="module")
def ours():
    return time_engine("ours", "random:tiny", list(WORKLOADS), OPTIONS)


@pytest.mark.parametrize(("peer", "workloads"), [("lens", WORKLOADS), ("hf", ABLATIONS)])
def test_a_peer_gets_our_values(ours, peer, workloads):
    for name, timing in time_engine(peer, "random:tiny", list(workloads), OPTIONS).items():
        assert np.ptp(timing.values) > 10 * table.TOLERANCE
        np.testing.assert_allclose(timing.values, ours[name].values, atol=1e-4, err_msg=name)


def test_results_gather_and_the_ratio_is_to_the_fastest_peer(tmp_path):
    seconds = {"ours": 2.0, "lens": 20.0, "hf": 4.0}
    ioi = table.Row("CPU", "gpt2", "ioi", 1, seconds, dict.fromkeys(seconds, 10**9), 0.0, None)
    table.add(tmp_path / "rows.json", [ioi, replace(ioi, workload="sweep")])
    rerun = replace(ioi, workload="sweep", seconds=seconds | {"hf": 16.0})
    rows = table.add(tmp_path / "rows.json", [rerun])
    assert [row.ratio for row in rows] == [2, 8]
    assert "geometric mean 4.00× over 2 of the 6" in table.markdown(rows)


def test_time_outside_kernels_is_told_from_time_inside():
    model, square = model_named("random:tiny", "cpu"), torch.ones(600, 600)
    in_torch = host_bound.cost_of(lambda: [square @ square, square @ square], model)
    in_python = host_bound.cost_of(lambda: [sum(range(10**5))], model)
    assert (in_torch.operators, in_python.operators) == (1, 0)
    assert in_python.outside_kernels_ms > 0


def test_host_bound_workloads_give_a_result_for_each_run():
    workloads = host_bound.workloads(model_named("random:tiny", "cpu"), prompts=2)
    assert [len(work()) for work in workloads.values()] == [16, 40, host_bound.PASSES]
