"""One comparison as a row: what was claimed, what was measured, and the plot of the two."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pytest_claims.record.schema import LAST_LOOK, Check, Point
from pytest_claims.record.units import Unit
from pytest_claims.views.drawing.scales import Scale, drawable, typeset
from pytest_claims.views.formatting import counted

MOST_CONTROLS = 200
"""How many dots a strip has at most. They are spread evenly over the controls' ranks."""

_RELATIONS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}


def every_check(checks: Sequence[Check]) -> Iterator[Check]:
    for check in checks:
        yield check
        yield from every_check(check.parts)


@dataclass(frozen=True)
class Row:
    check: Check
    unit: Unit
    printed: str = ""
    """The post's own text for the threshold."""
    column: str = ""
    """The header of the post's column that it checks."""
    shared_scale: Scale | None = None
    is_earlier: bool = False

    @property
    def point(self) -> Point:
        """Between two estimates it is the difference that decides, so that is what is drawn."""
        return self.check.difference or self.check

    @property
    def name(self) -> str:
        if self.check.difference and not self.point.name:
            return f"{self.check.name or 'one side'} less the other side"
        if self.point.name or self.column:
            return self.point.name
        return ", ".join(use.name for use in self.check.figures)

    @property
    def threshold(self) -> float | None:
        if self.check.kind == "beats":
            return None
        threshold = 0.0 if self.check.difference else self.check.threshold
        return threshold if drawable(threshold) else None

    @property
    def margin(self) -> float:
        return self.check.margin if drawable(self.check.margin) else 0.0

    @property
    def is_exact(self) -> bool:
        return not self.point.n and not self.check.controls

    @property
    def edges(self) -> list[float]:
        if self.threshold is None:
            return []
        return [self.threshold - self.margin, self.threshold + self.margin]

    @cached_property
    def numbers(self) -> tuple[str, str]:
        """The value, and its interval."""
        point, edges = self.point, [] if self.check.kind == "figure" else self.edges
        value, interval = self.unit.parts(point.value, point.low, point.high, *edges)
        return typeset(value), typeset(interval)

    @property
    def sides(self) -> str:
        """The two estimates whose difference it is."""
        if not self.check.difference:
            return ""
        left, right = (self.unit.number(v, 3) for v in (self.check.value, self.check.threshold))
        return typeset(f"{left} against {right}")

    @property
    def claimed(self) -> str:
        check = self.check
        if check.kind == "beats" and check.quantile:
            return f"above {100 * check.quantile:.4g}% of random controls"
        if check.kind == "beats":
            return "above the random controls"
        if self.threshold is None:
            return ""
        target = self.printed or typeset(self.unit.number(self.threshold))
        if check.kind == "figure":
            return target
        if self.margin:
            suffix = " points" if self.unit.suffix == "%" else self.unit.suffix
            margin = Unit(self.unit.power, suffix).number(self.margin)
            target = f"{target} ± {typeset(margin)}"
        elif check.relation in _RELATIONS:
            target = f"{_RELATIONS[check.relation]} {target}"
        return (
            f"a difference {'of ' if self.margin else ''}{target}" if check.difference else target
        )

    @property
    def verb(self) -> str:
        """What comes before `claimed`."""
        return "printed as" if self.check.kind == "figure" else "claimed"

    @property
    def beaten(self) -> str:
        check = self.check
        if share := check.beaten:
            shown = round((share.value or 0) * share.n)
            likely = f"{share.low or 0:.1%} to {1 if share.high is None else share.high:.1%}"
            return f"beats {shown:,} of {counted(share.n, 'control')} (so {likely} of all)"
        if check.controls and check.value is not None:
            below = sum(control < check.value for control in check.controls)
            return f"above {below:,} of {counted(len(check.controls), 'control')}"
        return ""

    @property
    def basis(self) -> str:
        check = self.check
        if self.is_exact:
            return "exact"
        parts = [f"n = {self.point.n:,}"] if self.point.n else []
        if check.level:
            parts.append(f"{100 * check.level:.6g}% interval")
        if check.look > 1 and not check.earlier and not self.is_earlier:
            parts.append(f"look {check.look} of {LAST_LOOK}")
        return ", ".join(parts)

    @cached_property
    def earlier(self) -> list["Row"]:
        """Its earlier looks, on its own axis."""
        row = replace(self, shared_scale=self.scale, is_earlier=True)
        return [replace(row, check=look) for look in self.check.earlier]

    @property
    def extent(self) -> list[float | None]:
        points = [self.point, *(look.difference or look for look in self.check.earlier)]
        ends = [end for point in points for end in (point.value, point.low, point.high)]
        return [*ends, *self.edges, *self.check.controls]

    @cached_property
    def scale(self) -> Scale:
        return self.shared_scale or Scale.around(self.extent)

    @property
    def allowed(self) -> tuple[float, float] | None:
        """The stretch of the axis in which the claim is true."""
        if self.threshold is None:
            return None
        low, high = map(self.scale.at, self.edges)
        if self.check.relation.startswith("<"):
            return 0.0, high
        return (low, 100.0) if self.check.relation.startswith(">") else (low, high)

    @property
    def controls(self) -> list[tuple[float, float]]:
        """Each dot's place along the axis and across it, in percent."""
        values = sorted(filter(drawable, self.check.controls))
        if len(values) > MOST_CONTROLS:
            stride = (len(values) - 1) / (MOST_CONTROLS - 1)
            values = [values[round(i * stride)] for i in range(MOST_CONTROLS)]
        # Multiples of the golden ratio spread them evenly, and the same way every time.
        return [(self.scale.at(x), round(15 + 70 * (i * 0.618 % 1))) for i, x in enumerate(values)]


def is_a_row(check: Check) -> bool:
    """Whether it compares two numbers, and is not a tally of other comparisons."""
    return not check.parts and check.kind not in ("trend", "at_least")


def shared_scale(rows: Iterable[Row]) -> Scale:
    return Scale.around(value for row in rows for value in row.extent)
