from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch

from claimlab import Experiment, Model, Zero
from claimlab.models import hardware, loading
from claimlab.support import cache, progress
from claimlab.support.cache import Cache
from pytest_claims.errors import ClaimsError
from tests.helpers import plain

SMALL, LARGE = b"small", bytes(range(256)) * 400


def test_entries_outlive_the_process_unless_told_not_to(tmp_path):
    Cache(tmp_path).set("kept", SMALL)
    Cache(tmp_path).set("passing", SMALL, lasting=False)
    assert [Cache(tmp_path).get(key) for key in ("kept", "passing")] == [SMALL, None]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:-9],
        lambda b: b + b"x",
        lambda b: b"x" * len(b),
        lambda b: b"",
        lambda b: b[:16],
    ],
)
def test_damage_is_a_miss_and_heals(tmp_path, damage):
    Cache(tmp_path).set("key", LARGE)
    for file in [file for file in tmp_path.rglob("*") if file.is_file()]:
        file.write_bytes(damage(file.read_bytes()))
    assert Cache(tmp_path).get("key") is None
    assert Cache(tmp_path).remember("key", lambda: LARGE) == LARGE
    assert Cache(tmp_path).get("key") == LARGE


def test_a_folder_in_an_entrys_place_only_costs_time(tmp_path):
    Cache(tmp_path).set("key", SMALL)
    (file,) = tmp_path.rglob("*.entry")
    file.unlink()
    file.mkdir()
    assert Cache(tmp_path).remember("key", lambda: LARGE) == LARGE
    assert list(file.parent.iterdir()) == [file]


def test_an_entry_under_another_key_is_a_miss(tmp_path):
    Cache(tmp_path).set("a", SMALL)
    Cache(tmp_path).set("b", LARGE)
    small, large = sorted(tmp_path.rglob("*.entry"), key=lambda file: file.stat().st_size)
    large.write_bytes(small.read_bytes())
    assert Cache(tmp_path).get("b") is None


def test_a_folder_that_cannot_be_made_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file/cache").remember("key", lambda: SMALL) == SMALL


def test_the_size_is_limited_and_files_of_others_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 10 * len(LARGE))
    (tmp_path / "claimlab-results/ab").mkdir(parents=True)
    names = ["cache.db", "cache.db-wal", "claimlab-results/ab/my.entry"]
    names.append("claimlab-results/CACHEDIR.TAG")
    for name in names:
        (tmp_path / name).write_bytes(LARGE)
    store = Cache(tmp_path)
    for key in range(60):
        store.set(str(key), LARGE)
    assert 5 < sum(Cache(tmp_path).get(str(key)) == LARGE for key in range(60)) <= 10
    assert Cache(tmp_path).get("59") == LARGE
    assert all((tmp_path / name).read_bytes() == LARGE for name in names)
    assert len(list(tmp_path.iterdir())) == 3


def test_memory_keeps_what_was_used_last(monkeypatch):
    monkeypatch.setattr(cache, "MEMORY_LIMIT", 3.5 * len(LARGE))
    store = Cache(None)
    for key in "abcde":
        store.set(key, LARGE)
        store.get("a")
    assert [key for key in "abcde" if store.get(key)] == ["a", "d", "e"]


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    """A machine with a GPU. `.run()` resolves the device as a new process would."""
    machine = SimpleNamespace(works=True)
    monkeypatch.setattr(hardware, "_gpu_files", lambda: ["/dev/nvidia0"])
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: machine.works)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "H100")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def run():
        monkeypatch.setattr(cache, "current", Cache(tmp_path))
        with monkeypatch.context() as patch:
            patch.setattr(hardware, "sys", SimpleNamespace(modules={}))
            return hardware.resolve(None)

    machine.run = run
    return machine


def test_a_gpu_that_was_out_of_order_is_used_once_it_is_back(gpu):
    gpu.works = False
    assert gpu.run() == ("cpu", "")
    gpu.works = True
    assert gpu.run() == ("cuda", "H100")


def test_a_cpus_numbers_are_not_stored_as_a_missing_gpus(gpu):
    gpu.run()
    gpu.works = False
    with pytest.raises(ClaimsError, match="no longer finds the H100"):
        hardware.take(None, expected=gpu.run())
    assert gpu.run() == ("cpu", "")


def test_parallel_writers_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: Cache(tmp_path).set(str(key), SMALL), range(24)))
    assert {Cache(tmp_path).get(str(key)) for key in range(24)} == {SMALL}


def test_an_interrupted_sweep_resumes_and_an_upgrade_measures_again(folders, tmp_path, monkeypatch):
    class Counter(progress.Passes):
        stop_after = None

        def step(self):
            if self.done == self.stop_after:
                raise KeyboardInterrupt
            super().step()

    def passes(stop_after=None):
        loading.unload()
        monkeypatch.setattr(cache, "current", Cache(tmp_path))
        monkeypatch.setattr(progress, "passes", counter := Counter())
        counter.stop_after = stop_after
        Experiment(Model(folders / "one"), plain.task(), Zero()).sweep()
        return counter.done

    with pytest.raises(KeyboardInterrupt):
        passes(stop_after=5)
    assert [passes(), passes()] == [13 - 5, 0]
    monkeypatch.setattr(cache, "software", lambda: "another torch")
    assert passes() == 13
