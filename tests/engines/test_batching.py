import numpy as np
import psutil
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from claimlab.engines.batching import VARIABLE, batch_tokens, in_batches
from claimlab.support import memory
from claimlab.support.memory import free_bytes
from pytest_claims.errors import ClaimsError

OUT_OF_MEMORY = [
    torch.OutOfMemoryError(),
    MemoryError(),
    RuntimeError("DefaultCPUAllocator: can't allocate memory"),
]


@given(
    lengths=st.lists(st.integers(1, 20), min_size=1, max_size=30).map(np.array),
    tokens=st.integers(1, 200),
    room=st.integers(20, 200),
    error=st.sampled_from(OUT_OF_MEMORY),
)
def test_every_row_is_in_one_batch_that_fits(lengths, tokens, room, error):
    def padded_size(rows):
        if (size := len(rows) * lengths[rows].max()) > room:
            raise error
        return size

    batches = list(in_batches(padded_size, lengths, tokens))
    assert sorted(np.concatenate([rows for rows, _ in batches])) == list(range(len(lengths)))
    assert all(size <= tokens or len(rows) == 1 for rows, size in batches)


def test_batches_are_as_large_as_allowed():
    assert [size for _, size in in_batches(len, np.full(7, 10), tokens=30)] == [3, 3, 1]


def test_a_row_that_cannot_fit_is_explained():
    with pytest.raises(ClaimsError, match="single prompt of 9 tokens"):
        list(in_batches(lambda rows: torch.empty(2**60, dtype=torch.int8), np.full(4, 9), 100))


def test_other_errors_are_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="must match"):
        list(in_batches(lambda rows: torch.ones(2) + torch.ones(3), np.full(4, 9), 100))


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": 9000, "memory.current": 8000, "memory.stat": "anon 1\ninactive_file 3000"},
        {
            "memory/memory.limit_in_bytes": 9000,
            "memory/memory.usage_in_bytes": 8000,
            "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 3000",
        },
    ],
)
def test_a_container_limit_counts_and_its_file_cache_is_free(tmp_path, monkeypatch, files):
    (tmp_path / "memory").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    assert free_bytes("cpu") == 4000
    assert batch_tokens("cpu", bytes_per_token=100) == 20
    (tmp_path / next(iter(files))).write_text("max\n")
    assert free_bytes("cpu") > 10**6


@pytest.mark.parametrize("value", ["0", "-5", "2k"])
def test_a_bad_cap_is_named(monkeypatch, value):
    monkeypatch.setenv(VARIABLE, value)
    with pytest.raises(ClaimsError, match=VARIABLE):
        batch_tokens("cpu", 100)


@pytest.mark.skipif(not memory._IS_GLIBC, reason="only glibc keeps the gaps")
@pytest.mark.parametrize(("slack", "given_back"), [(-(2**40), True), (2**40, False)])
def test_gaps_between_live_tensors_are_given_back_past_the_slack(slack, given_back):
    heap, process = memory.Heap(slack), psutil.Process()
    tensors = [torch.ones(2**20) for _ in range(64)]
    del tensors[::2]
    before = process.memory_info().rss
    heap.tidy()
    assert (process.memory_info().rss < before - 2**26) == given_back
