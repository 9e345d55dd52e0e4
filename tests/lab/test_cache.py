import sqlite3
from concurrent.futures import ThreadPoolExecutor

import diskcache
import pytest

from claimlab import Experiment, Model, Zero
from claimlab.models import loading
from claimlab.support import cache, progress
from claimlab.support.cache import Cache
from tests.lab import plain

SMALL, LARGE = b"small", bytes(range(256)) * 400


def test_entries_outlive_the_process_unless_told_not_to(tmp_path):
    Cache(tmp_path).set("kept", SMALL)
    Cache(tmp_path).set("passing", SMALL, lasting=False)
    assert [Cache(tmp_path).get(key) for key in ("kept", "passing")] == [SMALL, None]


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"x" * len(b), lambda b: b""])
@pytest.mark.parametrize("pattern", ["*.val", "cache.db"])
def test_damage_is_a_miss_and_heals(tmp_path, pattern, damage):
    first = Cache(tmp_path)
    first.set("key", LARGE)
    first._disk.close()
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert Cache(tmp_path).remember("key", lambda: LARGE) == LARGE
    assert Cache(tmp_path).get("key") == LARGE


def test_an_entry_under_another_key_is_a_miss(tmp_path):
    Cache(tmp_path).set("a", SMALL)
    with sqlite3.connect(tmp_path / "cache.db") as database:
        database.execute("UPDATE Cache SET key = 'b'")
    assert Cache(tmp_path).get("b") is None


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    diskcache.Cache(tmp_path).set("key", Trap())
    assert Cache(tmp_path).get("key") is None
    assert not (tmp_path / "ran").exists()


def test_a_folder_that_cannot_be_made_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file/cache").remember("key", lambda: SMALL) == SMALL


def test_the_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 10 * len(LARGE))
    store = Cache(tmp_path)
    for key in range(60):
        store.set(str(key), LARGE)
    assert len(list(tmp_path.rglob("*.val"))) <= 11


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
