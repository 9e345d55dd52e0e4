"""What moved in one case between two runs, and why as far as the records show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pytest_claims.record.schema import Case, Check, Measurement, Outcome, Point, Record
from pytest_claims.regression.protocols import Difference, comparable, differing, short
from pytest_claims.regression.tolerance import (
    MACHINERY,
    Matched,
    Noise,
    Shift,
    cells,
    match,
    match_checks,
    match_measurements,
    shift,
    source_of_noise,
)

Cause = Literal["prompts", "tokenisation", "protocol", "weights", "arithmetic", "code", "unknown"]


@dataclass(frozen=True)
class Movement:
    id: str
    old: Outcome
    new: Outcome
    message: str
    """Why the case is no longer supported, if it is not."""
    shifts: tuple[Shift, ...]
    """The furthest past its tolerance first."""
    problems: tuple[str, ...]
    """Other moves: a check that ends differently, or numbers that can no longer be compared."""
    differences: tuple[Difference, ...]
    edited: tuple[str, ...]
    """Which parts of the claim itself differ."""
    cause: Cause

    @property
    def moved(self) -> bool:
        return self.old != self.new or bool(self.shifts or self.problems)


def movement(
    old: Case, new: Case, records: tuple[Record, Record], tolerance: float | None
) -> Movement:
    matched = match_measurements(old, new)
    noise = Noise.of([*old.measurements, *new.measurements], tolerance)
    found: list[Shift | None] = []
    problems = [f"{m.name} is no longer measured" for m in matched.lost]
    for before, after in matched.pairs:
        if len(before.values) != len(after.values):
            problems.append(
                f"{before.name} had {len(before.values)} prompts and now has {len(after.values)}"
            )
            continue
        labels = records[1].prompts(after) or [f"prompt {i}" for i in range(len(after.values))]
        own = Noise.of([before, after], tolerance)
        found.append(shift(before.name, before.values, after.values, labels, own))

    maps = match(old.maps, new.maps, lambda heat_map: heat_map.title)
    problems += [f"the heat map {heat_map.title} is gone" for heat_map in maps.lost]
    for first, second in maps.pairs:
        was, now = cells(first), cells(second)
        if was.keys() != now.keys():
            problems.append(f"the heat map {first.title} has other cells")
        else:
            values = [now[cell] for cell in was]
            found.append(shift(first.title, list(was.values()), values, list(was), noise))

    moved = sorted(filter(None, found), key=lambda s: s.allowed / s.largest)
    if not moved and not problems:
        problems.extend(_Checks(old, new, matched, noise).problems(old.checks, new.checks))
    differences = dict.fromkeys(
        difference
        for a, b in matched.pairs
        for difference in differing(*comparable(a.protocol, b.protocol))
    )
    edited = _edited(old, new, matched)
    return Movement(
        id=old.id,
        old=old.verdict,
        new=new.verdict,
        message=new.message if new.verdict != old.verdict else "",
        shifts=tuple(moved),
        problems=tuple(dict.fromkeys(problems)),
        differences=tuple(differences),
        edited=edited,
        cause=_cause(
            matched, records, list(differences), shifted=bool(moved), edited=old.code != new.code
        ),
    )


class _Checks:
    """What per-prompt values cannot show: plain numbers, and how estimates are combined."""

    def __init__(self, old: Case, new: Case, matched: Matched[Measurement], noise: Noise) -> None:
        self._case, self._noise = old, noise
        self._sizes = {id(a): source_of_noise(a.values, b.values) for a, b in matched.pairs}
        # A threshold that its author rewrote is no move.
        self._unedited = old.code == new.code and old.figures == new.figures

    def problems(
        self, old: Sequence[Check], new: Sequence[Check], *, parts: bool = False
    ) -> Iterator[str]:
        matched = match_checks(old, new)
        for check in matched.lost:
            yield f"a check is no longer made: {check.text or check.name}"
        for before, after in matched.pairs:
            name = f"the check of {before.name or before.where or self._case.id}"
            if before.verdict != after.verdict and not parts:
                yield f"{name} was {before.verdict} and is now {after.verdict}"
            else:
                for what, was, now in islice(self._moves(before, after), 1):
                    yield f"{what}{name} was {short(was)} and is now {short(now)}"
            yield from self.problems(before.parts, after.parts, parts=True)

    def _moves(self, old: Check, new: Check) -> Iterator[tuple[str, float | None, float | None]]:
        numbers: list[tuple[str, float | None, float | None, Point]] = [
            ("", old.value, new.value, old)
        ]
        if self._unedited:
            steps = zip(old.series, new.series, strict=False)
            controls = zip(old.controls, new.controls, strict=False)
            numbers += [
                *(("a member of ", was.value, now.value, was) for was, now in steps),
                *(("a control in ", was, now, old) for was, now in controls),
                ("the other side of ", old.threshold, new.threshold, old.difference or old),
                ("the margin of ", old.margin, new.margin, old),
            ]
        sizes = [self._sizes[id(m)] for m in self._case.measurements_of(old)]
        for what, was, now, point in numbers:
            if self._moved(was, now, point, sizes):
                yield what, was, now

    def _moved(
        self, was: float | None, now: float | None, point: Point, sizes: list[float]
    ) -> bool:
        if was is None or now is None:
            return was != now
        if point.low is not None and point.high is not None:
            sizes = [*sizes, point.high - point.low]
        elif sizes:
            return False  # A ratio over about zero turns float noise into any value at all.
        return abs(now - was) > self._noise.allows(was, *sizes)


def _edited(old: Case, new: Case, matched: Matched[Measurement]) -> tuple[str, ...]:
    parts = {
        "code": old.code != new.code,
        "sentence": old.sentence != new.sentence,
        "known verdict": old.known != new.known,
        "figures in the post": old.figures != new.figures,
        "measurements (there are more)": bool(matched.gained),
    }
    return tuple(part for part, differs in parts.items() if differs)


def _cause(
    matched: Matched[Measurement],
    records: tuple[Record, Record],
    differences: Sequence[Difference],
    *,
    shifted: bool,
    edited: bool,
) -> Cause:
    """The earliest step from prompt to number at which the two runs part."""
    names = {difference.name for difference in differences}
    for old, new in matched.pairs:
        before, after = records[0].prompts(old), records[1].prompts(new)
        if len(old.values) != len(new.values) or (before and after and before != after):
            return "prompts"
    if "tokens" in names:
        return "tokenisation"
    if names - set(MACHINERY):
        return "protocol"
    if "revision" in names:
        return "weights"
    if edited and not (shifted and names):
        return "code"
    if shifted and all("tokens" in old.protocol for old, _ in matched.pairs):
        return "arithmetic"
    return "unknown"
