"""Which checks of a claim share a plot, and what each row of it shows."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from pytest_claims.record.schema import LAST_LOOK, Case, Check, Point
from pytest_claims.views import formatting, plots


@dataclass(frozen=True)
class Row:
    case: Case
    check: Check

    @property
    def is_difference(self) -> bool:
        """Between two estimates it is the difference that decides, so that is what is drawn."""
        return self.check.difference is not None and not self.check.controls

    @property
    def point(self) -> Point:
        return self.check.difference if self.is_difference and self.check.difference else self.check

    @property
    def name(self) -> str:
        if self.is_difference and self.check.name:
            return self.point.name or f"{self.check.name}, minus the other side"
        return self.check.name

    @property
    def threshold(self) -> float | None:
        return 0.0 if self.is_difference else None if self.check.controls else self.check.threshold

    @property
    def claimed(self) -> str:
        check = self.check
        if check.beaten and check.quantile:
            shown = round((check.beaten.value or 0) * check.beaten.n)
            controls = formatting.counted(check.beaten.n, "control")
            return f"claim: above {100 * check.quantile:.4g}% of all; beats {shown} of {controls}"
        if check.controls and check.value is not None:
            beaten = sum(control < check.value for control in check.controls)
            return f"above {beaten} of {formatting.counted(len(check.controls), 'control')}"
        if self.threshold is None or not math.isfinite(self.threshold):
            return ""
        target = f"{self.threshold:.5g}".replace("-", "−")
        if check.margin is not None and math.isfinite(check.margin) and check.kind != "figure":
            target = f"{target} ± {check.margin:.5g}"
        relation = {"==": "=", ">=": "≥", "<=": "≤"}.get(check.relation, check.relation)
        return f"claim: {'difference ' if self.is_difference else ''}{relation} {target}"

    @property
    def basis(self) -> str:
        """What the row rests on, where that is not just the sample as it was written."""
        check = self.check
        if check.look > 1 and check.level:
            return f"look {check.look} of {LAST_LOOK}: n = {check.n:,}, {100 * check.level:.4g}%"
        return "" if self.point.n else "exact"

    @property
    def extent(self) -> list[float | None]:
        margin = self.check.margin or 0.0
        band = [] if self.threshold is None else [self.threshold - margin, self.threshold + margin]
        return [self.point.value, self.point.low, self.point.high, *band, *self.check.controls]


@dataclass(frozen=True)
class Forest:
    rows: list[Row]

    @cached_property
    def _scale(self) -> object:
        return plots.scale_for(value for row in self.rows for value in row.extent)

    @cached_property
    def title(self) -> str:
        """The quantity, when every row has the same."""
        names = {row.name for row in self.rows}
        return names.pop() if len(names) == 1 and names != {self.labels[0]} else ""

    @cached_property
    def labels(self) -> list[str]:
        """Each row's case, and its quantity too where a case has several rows."""
        cases = [formatting.caption(row.case) for row in self.rows]
        if len(set(cases)) == len(cases):
            return cases
        names = formatting.distinct([row.point.name or row.check.name for row in self.rows])
        if len(set(cases)) == 1:
            return names
        return [f"{case} · {name}" for case, name in zip(cases, names, strict=True)]

    def plot(self, row: Row) -> Markup:
        return plots.forest_row(
            row.point,
            self._scale,
            threshold=row.threshold,
            margin=row.check.margin,
            controls=row.check.controls,
            description=row.check.text,
        )

    def axis(self) -> Markup:
        return plots.forest_axis(self._scale)


def every_check(checks: Sequence[Check]) -> Iterator[Check]:
    for check in checks:
        yield check
        yield from every_check(check.parts)


def forests(cases: Sequence[Case]) -> list[Forest]:
    """One for each comparison in the claim's code, so that its rows are in the same units."""
    by_comparison = defaultdict(list)
    for case in cases:
        for check in every_check(case.checks):
            row = Row(case, check)
            if not check.parts and check.kind != "trend" and row.point.value is not None:
                by_comparison[check.where, row.is_difference].append(row)
    return [Forest(rows) for rows in by_comparison.values()]
