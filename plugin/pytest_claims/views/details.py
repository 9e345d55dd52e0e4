"""What the report folds under a case: its per-prompt values and how they were made."""

import heapq
import json
from dataclasses import dataclass
from statistics import fmean

from pytest_claims.record.schema import Case, Measurement, Record
from pytest_claims.views import formatting
from pytest_claims.views.forests import every_check

MEASUREMENTS = 4
"""How many of a case's measurements are shown. A random control alone has 39 more."""
PROMPTS = 3


@dataclass(frozen=True)
class Spread:
    measurement: Measurement
    mean: float
    protocol: dict[str, str]
    """Where it differs from the protocol of the others."""
    ends: dict[str, list[tuple[float, str, str]]]
    """The prompts with the most extreme values, and what the model wrote after them, by heading."""


@dataclass(frozen=True)
class Details:
    spreads: list[Spread]
    protocol: dict[str, str]
    """What all the measurements shown have in common."""
    unshown: int


def details(case: Case, record: Record) -> Details:
    deciding = formatting.deciding(case)
    checks = list(every_check([deciding, *case.checks] if deciding else []))
    # Each check's measured side comes before any check's controls.
    wanted = [m for check in checks for m in case.measurements_of(check)[:1]]
    wanted += [m for check in checks for m in case.measurements_of(check)] + case.measurements
    shown = list({id(m): m for m in wanted if m.values}.values())[:MEASUREMENTS]
    protocols = [{key: _text(value) for key, value in sorted(m.protocol.items())} for m in shown]
    shared = {
        key: value
        for protocol in protocols[:1]
        for key, value in protocol.items()
        if all(other.get(key) == value for other in protocols)
    }
    spreads = [
        Spread(
            measurement=measurement,
            mean=fmean(measurement.values),
            protocol={key: value for key, value in protocol.items() if key not in shared},
            ends=_ends(measurement, record, _claimed_side(measurement, case)),
        )
        for measurement, protocol in zip(shown, protocols, strict=True)
    ]
    return Details(spreads, shared, len(case.measurements) - len(shown))


def _claimed_side(measurement: Measurement, case: Case) -> str:
    """`>` or `<` if the case bounds just this measurement's mean, and from one side only."""
    sides = {
        check.relation[:1]
        for check in every_check(case.checks)
        if [id(m) for m in case.measurements_of(check)] == [id(measurement)]
        and check.name == measurement.name
    }
    return sides.pop() if len(sides) == 1 else ""


def _ends(
    measurement: Measurement, record: Record, side: str
) -> dict[str, list[tuple[float, str, str]]]:
    values = measurement.values
    texts = record.prompts(measurement) or [f"prompt {i}" for i in range(len(values))]
    written = measurement.texts if len(measurement.texts) == len(values) else [""] * len(values)
    lowest = heapq.nsmallest(PROMPTS, zip(values, texts, written, strict=True))
    highest = heapq.nlargest(PROMPTS, zip(values, texts, written, strict=True))
    if side in ("<", ">"):
        return {"Worst for the claim": lowest if side == ">" else highest}
    return {"Lowest": lowest, "Highest": highest}


def _text(value: object) -> str:
    if isinstance(value, dict):
        fields = sorted(value.items(), key=lambda field: (field[0] != "name", field[0]))
        return ", ".join(_text(v) if k == "name" else f"{k} {_text(v)}" for k, v in fields)
    if value in ("", None):
        return "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
