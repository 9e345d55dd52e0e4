import pytest
from hypothesis import settings

from claimlab.support import cache

pytest.register_assert_rewrite("tests.helpers")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_shared_cache(monkeypatch):
    monkeypatch.delenv("CLAIMLAB_CACHE", raising=False)


@pytest.fixture(scope="session", autouse=True)
def _no_results_from_an_earlier_run():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "current", cache.Cache(None))
        yield
