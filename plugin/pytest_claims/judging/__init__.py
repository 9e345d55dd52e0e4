"""From per-prompt numbers to verdicts.

An `Estimate` is an expression (`expression`) over measured numbers (`leaves`), and `intervals`
bounds it. `comparisons`, `multiple_tests`, `ranks` and `dependence` ask questions of it, and a
`Verdict` answers one at the level that `growth` and `picking` leave it. `to_record` stores those.
"""

from pytest_claims.judging.combinations import average, combine, largest, smallest
from pytest_claims.judging.comparisons import about
from pytest_claims.judging.dependence import independent
from pytest_claims.judging.estimates import Estimate, estimate
from pytest_claims.judging.growth import sample_size
from pytest_claims.judging.multiple_tests import all_of, at_least, decreasing, increasing
from pytest_claims.judging.other_estimates import exact, share, statistic
from pytest_claims.judging.printed_figure import Figure
from pytest_claims.judging.ranks import beats
from pytest_claims.judging.samples import CONTROLS, Origin
from pytest_claims.judging.to_record import evidence
from pytest_claims.judging.verdicts import Inconclusive, Verdict

__all__ = [
    "CONTROLS",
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
    "exact",
    "increasing",
    "independent",
    "largest",
    "sample_size",
    "share",
    "smallest",
    "statistic",
]
