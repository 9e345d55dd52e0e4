"""The one number that decides a case, with its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_claims.record.schema import Case, Check, Point, Search
from pytest_claims.record.units import PERCENT, Unit, labelled, unit_of
from pytest_claims.views.formatting import counted


@dataclass(frozen=True)
class Deciding:
    name: str
    """Where no number decides, the words that stand in its place."""
    value: str = ""
    interval: str = ""
    short_name: str = ""
    clearance: float = math.inf
    """How far the value is from the claim's boundary, in widths of its interval."""

    def __str__(self) -> str:
        if not self.value:
            return self.name
        return labelled(self.name, f"{self.value} {self.interval}".rstrip())


def closest_call(cases: Sequence[Case]) -> Deciding:
    return min(map(of_case, cases), key=lambda number: number.clearance)


def of_case(case: Case) -> Deciding:
    if not case.has_verdict:
        return Deciding("")
    if case.search and case.search.counterexample is not None:
        return Deciding("counterexample found")
    if case.search and case.verdict == "supported":
        return Deciding(of_search(case.search))
    if case.verdict == "supported" and case.checks:
        return _of_several(case.checks, case)
    check = ending_check(case)
    return _of_check(check, case) if check else Deciding("an assert failed")


def of_search(search: Search) -> str:
    if search.counterexample is None:
        return f"no counterexample in {counted(search.tried, 'input')}"
    return f"counterexample: {search.counterexample} (after {counted(search.tried, 'input')})"


def ending_check(case: Case) -> Check | None:
    """The check that a case failed on, which its message quotes."""
    quoted = [check for check in case.checks if check.text and check.text in case.message]
    return quoted[-1] if quoted else None


def _of_several(checks: Sequence[Check], case: Case) -> Deciding:
    """A figure that the post prints and that has an interval, or else the closest call."""
    candidates = list(checks)
    if len(checks) > 1:
        candidates += [part for c in checks for part in c.parts if part.verdict == "supported"]
    figures = [check for check in candidates if check.figures and check.n and not check.parts]
    numbers = [_of_check(check, case) for check in figures or checks]
    return min(numbers, key=lambda number: number.clearance)


def _of_check(check: Check, case: Case) -> Deciding:
    alike = [part for part in check.parts if part.verdict == check.verdict]
    if check.kind == "trend" and alike:
        return _of_several(alike, case)
    if check.kind == "at_least":
        if check.verdict != "supported" and check.threshold == check.n and alike:
            return _of_several(alike, case)
        return Deciding(f"{check.value:.0f} of {counted(check.n, 'comparison')} hold")
    if check.beaten and check.quantile:
        return _of_point(check.beaten, PERCENT, [check.quantile])
    centre, margin = 0.0 if check.difference else check.threshold, check.margin or 0.0
    edges = [] if centre is None else [centre - margin, centre + margin]
    if check.kind == "figure":
        edges = []
    return _of_point(check.difference or check, unit_of(case, check), edges)


def _of_point(point: Point, unit: Unit, edges: Sequence[float]) -> Deciding:
    value, interval = unit.parts(point.value, point.low, point.high, *edges)
    clearance = math.inf
    if interval and edges and point.value is not None:
        clearance = 0.0
        if point.low is not None and point.high is not None and point.low < point.high:
            clearance = min(abs(point.value - edge) for edge in edges) / (point.high - point.low)
    return Deciding(point.name, value, interval, point.short_name, clearance)
