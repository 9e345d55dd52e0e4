"""What lies under a case's verdict: its per-prompt values, how they were made, what was written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_claims.record.schema import Case, Measurement, Record
from pytest_claims.views import formatting
from pytest_claims.views.drawing import spreads
from pytest_claims.views.drawing.curves import without_shared_words
from pytest_claims.views.drawing.rows import every_check
from pytest_claims.views.page import protocols

MEASUREMENTS = 6
"""How many of a case's measurements are shown. Its random controls alone may be thousands."""
SIDE_BY_SIDE = 5


@dataclass(frozen=True)
class Spread:
    name: str
    histogram: spreads.Histogram | None
    extremes: dict[str, list[spreads.Answer]]
    protocol: dict[str, str]
    """Where it differs from the protocol of the others."""


@dataclass(frozen=True)
class Evidence:
    spreads: list[Spread]
    protocol: dict[str, str]
    """What all the measurements shown have in common."""
    unshown: int


@dataclass(frozen=True)
class Examples:
    """What the model wrote for the same prompts, in each run."""

    score: str
    runs: list[str]
    first: list[list[spreads.Answer]]
    more: list[list[spreads.Answer]]
    n: int


def evidence(case: Case, record: Record) -> Evidence:
    shown = _worth_showing(case)
    described = [protocols.in_words(measurement.protocol) for measurement in shown]
    shared = {
        key: value
        for protocol in described[:1]
        for key, value in protocol.items()
        if all(other.get(key) == value for other in described)
    }
    found = [
        Spread(
            name=name,
            histogram=spreads.histogram(each.values),
            extremes=spreads.extremes(each, record.prompts(each), _claimed_side(each, case)),
            protocol={key: value for key, value in protocol.items() if key not in shared},
        )
        for each, name, protocol in zip(shown, _names(shown), described, strict=True)
    ]
    return Evidence(found, shared, len(case.measurements) - len(shown))


def examples(case: Case, record: Record) -> Examples | None:
    written = [m for m in case.measurements if m.texts and len(m.texts) == len(m.values)]
    if not written:
        return None
    alike = [
        m for m in written if (m.sample, len(m.texts)) == (written[0].sample, len(written[0].texts))
    ]
    runs, n = alike[:SIDE_BY_SIDE], len(alike[0].texts)
    by_run = [spreads.answers(run, record.prompts(run)) for run in runs]
    names = _names(runs)
    score, labels = without_shared_words(names)
    if not all(labels):
        score, labels = "", names
    first = spreads.evenly(n, spreads.PROMPTS)
    more = [index for index in spreads.evenly(n, spreads.MOST_EXAMPLES) if index not in first]
    return Examples(
        score=score.rstrip(", …"),
        runs=labels,
        first=[[answers[index] for answers in by_run] for index in first],
        more=[[answers[index] for answers in by_run] for index in more],
        n=n,
    )


def _worth_showing(case: Case) -> list[Measurement]:
    """Each check's measured side comes first, and of many random controls only one."""
    deciding = formatting.deciding(case)
    checks = list(every_check([deciding, *case.checks] if deciding else []))
    wanted = [m for check in checks for m in case.measurements_of(check)[:1]]
    wanted += [m for check in checks for m in case.measurements_of(check)] + case.measurements
    shown: list[Measurement] = []
    names: Counter[str] = Counter()
    for measurement in {id(m): m for m in wanted if m.values}.values():
        names[measurement.name] += 1
        if names[measurement.name] <= 2 or len(case.measurements) <= MEASUREMENTS:
            shown.append(measurement)
    return shown[:MEASUREMENTS]


def _names(shown: Sequence[Measurement]) -> list[str]:
    """Two of one name, such as a circuit and its control, are told apart by their protocols."""
    names = []
    for index, measurement in enumerate(shown):
        twins = [m for m in shown if m.name == measurement.name and m is not measurement]
        own, *others = (
            {"circuit": str(m.protocol.get("circuit") or "")} | protocols.in_words(m.protocol)
            for m in [measurement, *twins]
        )
        differing = (v for k, v in own.items() if v and all(o.get(k) != v for o in others))
        telling = formatting.clip(next(differing, f"number {index + 1}"), 80)
        names.append(f"{measurement.name} ({telling})" if twins else measurement.name)
    return names


def _claimed_side(measurement: Measurement, case: Case) -> str:
    """`>` or `<` if the case bounds just this measurement's mean, and from one side only."""
    sides = {
        check.relation[:1]
        for check in every_check(case.checks)
        if [id(m) for m in case.measurements_of(check)] == [id(measurement)]
        and check.name == measurement.name
    }
    return sides.pop() if len(sides) == 1 else ""
