"""The two things that a search needs of Hypothesis and that it has no public interface for.

Nothing else touches its private names. Each is looked for first, so a release that moves one gives
an error that says so, and never a search that quietly draws other inputs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import hypothesis
import pytest

from pytest_claims.errors import ClaimsError

NEWEST_TRIED = "6.179"

_SETTINGS = "_hypothesis_internal_use_settings"
_SEED = "_hypothesis_internal_use_seed"


def settings_of(test: Any) -> hypothesis.settings:
    settings: hypothesis.settings = _attribute(test, _SETTINGS)
    return settings


def replace_settings(test: Any, settings: hypothesis.settings) -> None:
    """`settings(...)(test)` is refused if the user has given settings too."""
    setattr(test, _SETTINGS, settings)


def has_seed(test: Any) -> bool:
    return _attribute(test, _SEED) is not None


@contextmanager
def without_local_constants() -> Iterator[None]:
    """Hypothesis also draws from the literals of whatever local modules happen to be imported,
    which would make a claim's inputs depend on the tests that ran before it."""
    try:
        providers = import_module("hypothesis.internal.conjecture.providers")
    except ImportError as error:
        raise _moved(str(error.name)) from None
    no_constants = _attribute(providers, "Constants")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("_get_local_constants", no_constants), ("CONSTANTS_CACHE", {})):
            _attribute(providers, name)
            patch.setattr(providers, name, value)
        yield


def _attribute(owner: object, name: str) -> Any:
    if not hasattr(owner, name):
        raise _moved(name)
    return getattr(owner, name)


def _moved(name: str) -> ClaimsError:
    return ClaimsError(
        f"a claim's search cannot be made repeatable, as Hypothesis {hypothesis.__version__} has "
        f'no {name}: pip install "hypothesis=={NEWEST_TRIED}.*", or upgrade pytest-claims'
    )
