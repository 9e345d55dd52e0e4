"""From per-prompt numbers to verdicts.

An `Estimate` is an expression (`graph`) over means. `intervals` bounds it, `comparisons`,
`families`, `ranks` and `dependence` turn bounds into a `Verdict`, and `evidence` records those.
"""

from pytest_claims.judging.comparisons import about
from pytest_claims.judging.dependence import independent
from pytest_claims.judging.estimates import (
    Estimate,
    average,
    combine,
    estimate,
    largest,
    smallest,
)
from pytest_claims.judging.multiple_tests import all_of, at_least, decreasing, increasing
from pytest_claims.judging.printed_figure import Figure
from pytest_claims.judging.ranks import beats
from pytest_claims.judging.samples import Origin
from pytest_claims.judging.to_record import evidence
from pytest_claims.judging.verdicts import Inconclusive, Verdict

__all__ = [
    "Estimate",
    "Figure",
    "Inconclusive",
    "Origin",
    "Verdict",
    "about",
    "all_of",
    "at_least",
    "average",
    "beats",
    "combine",
    "decreasing",
    "estimate",
    "evidence",
    "increasing",
    "independent",
    "largest",
    "smallest",
]
