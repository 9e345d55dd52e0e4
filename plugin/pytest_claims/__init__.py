"""Turn written claims into tests with intervals and verdicts.

Every pytest run on the machine imports this module, so the public names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_claims.declare import claim, waive
    from pytest_claims.errors import ClaimsError
    from pytest_claims.judging import (
        Estimate,
        Figure,
        Verdict,
        about,
        all_of,
        at_least,
        average,
        beats,
        combine,
        decreasing,
        estimate,
        exact,
        increasing,
        independent,
        largest,
        sample_size,
        share,
        smallest,
        statistic,
    )

__all__ = [
    "ClaimsError",
    "Estimate",
    "Figure",
    "Verdict",
    "about",
    "all_of",
    "at_least",
    "average",
    "beats",
    "claim",
    "combine",
    "decreasing",
    "estimate",
    "exact",
    "increasing",
    "independent",
    "largest",
    "sample_size",
    "share",
    "smallest",
    "statistic",
    "waive",
]

pytest_plugins = ["pytest_claims.plugin"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"claim": "declare", "waive": "declare", "ClaimsError": "errors"}.get(name, "judging")
    return getattr(import_module(f"{__name__}.{home}"), name)
