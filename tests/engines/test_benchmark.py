"""The benchmark's peers compute what we do, so that its ratios compare like with like."""

import shutil

import numpy as np
import pytest
import torch

from benchmarks.ablation import host_bound, results, table
from benchmarks.ablation.models import model_named
from benchmarks.ablation.peers import PEERS
from benchmarks.ablation.timing import Settings, time_workload
from benchmarks.ablation.workloads import LENS_ONLY, WORKLOADS

SETTINGS = Settings(
    device="cpu", scale=0.1, repeats=1, peer_batch=40, our_kernels=True, cpu_time=True
)
VALUES = np.arange(6.0).reshape(2, 3)


@pytest.fixture(scope="module")
def ours():
    return {name: time_workload("ours", "random:tiny", name, SETTINGS) for name in WORKLOADS}


@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_gets_our_values(ours, peer):
    pytest.importorskip(PEERS[peer].package)
    for name in WORKLOADS:
        if peer == "lens" or name not in LENS_ONLY:
            values = time_workload(peer, "random:tiny", name, SETTINGS).values
            assert np.ptp(values) > 5e-3, name
            np.testing.assert_allclose(values, ours[name].values, rtol=0, atol=1e-4, err_msg=name)


def add(path, workload, engine, seconds, values=VALUES):
    timing = results.Timing(seconds, [seconds], 10**9, "1.0", "today")
    results.add(path, results.Row("a CPU", "gpt2", 1, workload), engine, timing, values)
    return results.load(path)


def test_results_gather_and_the_ratio_is_to_the_fastest_peer(tmp_path):
    path = tmp_path / "speed.json"
    for workload in ("ioi", "sweep"):
        for engine, seconds in {"ours": 2, "lens": 20, "hf": 4}.items():
            add(path, workload, engine, seconds)
    add(path, "sweep", "hf with our kernels", 3)
    found = add(path, "sweep", "ours", 0.5)
    assert [(row.ratio, row.ratio_with_our_kernels) for row in found.rows] == [(2, None), (8, 6)]
    assert "the peers, the geometric mean is 4.00× over 2 of the 18" in table.markdown(found)


@pytest.mark.parametrize("values", [VALUES + (VALUES == 4) / 100, VALUES * np.nan, VALUES[:1]])
def test_a_kept_timing_is_checked_against_our_new_values(tmp_path, values):
    path = tmp_path / "speed.json"
    add(path, "ioi", "ours", 2)
    assert add(path, "ioi", "hf", 4).rows[0].disagreeing() == []
    (row,) = add(path, "ioi", "ours", 1, values).rows
    assert "hf" in row.disagreeing()
    assert row.ratio is None


def test_a_timing_that_cannot_be_checked_is_dropped(tmp_path):
    path = tmp_path / "speed.json"
    add(path, "ioi", "ours", 2)
    add(path, "ioi", "hf", 4)
    shutil.rmtree(tmp_path / "speed.values")
    assert list(add(path, "ioi", "ours", 1).rows[0].timings) == ["ours"]


def test_calls_into_torch_are_counted_for_each_run_and_only_they_have_kernels():
    model, square = model_named("random:tiny", "cpu"), torch.ones(200, 200)
    in_torch = host_bound.cost_of(lambda: [square @ square, square.shape], model)
    in_python = host_bound.cost_of(lambda: [sum(range(10**5))], model)
    assert (in_torch.calls, in_python.calls) == (0.5, 0)
    assert in_torch.outside_kernels_ms < in_torch.whole_ms
    assert in_python.outside_kernels_ms == in_python.whole_ms


def test_host_bound_workloads_give_a_result_for_each_run():
    workloads = host_bound.workloads(model_named("random:tiny", "cpu"), prompts=2)
    assert [len(work()) for work in workloads.values()] == [16, 40, host_bound.PASSES]
