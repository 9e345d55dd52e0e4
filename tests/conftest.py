import pytest
from hypothesis import settings

from claimlab.models import hardware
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


@pytest.fixture(scope="session", autouse=True)
def _the_whole_machine():
    """Devices and memory are shared out among workers, and a test must not see which it is on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "share", hardware.Share())
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under xdist a file stays on one worker, and so do all the tests that load real weights.

    Those start first, as they are the longest group.
    """
    if not hasattr(config, "workerinput"):
        return
    items.sort(key=lambda item: item.get_closest_marker("gpt2") is None)
    for item in items:
        group = (
            "real weights" if item.get_closest_marker("gpt2") else item.nodeid.partition("::")[0]
        )
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def one_width(monkeypatch):
    """What a run prints must not depend on the terminal that the tests are run in."""
    monkeypatch.setenv("COLUMNS", "100")
