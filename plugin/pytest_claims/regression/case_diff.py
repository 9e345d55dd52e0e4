"""What moved in one case between two runs, and why as far as the records show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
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

GROWS = ("task.n", "task.digest", "tokens")
"""The fields of a protocol that a later look changes."""

_TEXTS_SHOWN = 2

Cause = Literal["prompts", "tokenisation", "protocol", "weights", "arithmetic", "code", "unknown"]


@dataclass(frozen=True)
class Movement:
    id: str
    cases: tuple[Case, Case]
    """As the baseline has it, and as it is now."""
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
    # A later look has more prompts and controls, and a search draws other inputs with each release.
    regrown = _looks(old) != _looks(new)
    resized = regrown or bool(old.search and new.search)
    lost = [] if _looks(old) > _looks(new) else matched.lost
    problems = [f"{m.name} is no longer measured" for m in lost]
    for before, after in matched.pairs:
        if len(before.values) != len(after.values) and not resized:
            problems.append(
                f"{before.name} had {len(before.values)} prompts and now has {len(after.values)}"
            )
            continue
        texts = records[0].prompts(before), records[1].prompts(after)
        rows = _shared_rows(before, after, texts if new.search else ([], []))
        labels = [texts[1][j] if texts[1] else f"prompt {j}" for _, j in rows]
        values = [before.values[i] for i, _ in rows], [after.values[j] for _, j in rows]
        found.append(shift(before.name, *values, labels, Noise.of([before, after], tolerance)))
        problems += _rewritten(before, after, dict(zip(rows, labels, strict=True)))

    maps = match(old.maps, new.maps, lambda each: each.title, lambda each: tuple(cells(each)))
    problems += [f"the heat map {heat_map.title} is gone" for heat_map in maps.lost]
    for first, second in maps.pairs:
        was, now = cells(first), cells(second)
        if was.keys() != now.keys():
            problems.append(f"the heat map {first.title} has other cells")
        elif not regrown:
            cell_values = [now[cell] for cell in was]
            found.append(shift(first.title, list(was.values()), cell_values, list(was), noise))

    moved = sorted(filter(None, found), key=lambda s: s.allowed / s.largest)
    if not moved and not problems:
        problems.extend(_Checks(old, new, matched, noise).problems(old.checks, new.checks))
    differences = dict.fromkeys(
        difference
        for a, b in matched.pairs
        for difference in differing(*comparable(a.protocol, b.protocol))
        if difference.name != "noise"
    )
    if regrown:
        differences = {each: None for each in differences if each.name not in GROWS}
    edited = _edited(old, new, gained=bool(matched.gained) and not regrown)
    return Movement(
        id=old.id,
        cases=(old, new),
        old=old.verdict,
        new=new.verdict,
        message=new.message if new.verdict != old.verdict else "",
        shifts=tuple(moved),
        problems=tuple(dict.fromkeys(problems)),
        differences=tuple(differences),
        edited=edited,
        cause=_cause(
            matched,
            records,
            list(differences),
            shifted=bool(moved),
            edited=old.code != new.code,
            resized=resized,
        ),
    )


def _rewritten(
    old: Measurement, new: Measurement, prompts: dict[tuple[int, int], str]
) -> list[str]:
    """Which generated texts changed, whatever their scores did."""
    if any(len(each.texts) != len(each.values) for each in (old, new)):
        return []
    changed = [
        (prompt, old.texts[i], new.texts[j])
        for (i, j), prompt in prompts.items()
        if old.texts[i] != new.texts[j]
    ]
    lines = [f"{old.name}: {len(changed)} of {len(prompts)} texts changed"] if changed else []
    for prompt, was, now in changed[:_TEXTS_SHOWN]:
        # A long text often starts the same, so each is shown from just before they part.
        alike = sum(1 for _ in takewhile(bool, map(str.__eq__, was, now)))
        start = max(0, alike - 15)
        was, now = (("..." if start else "") + text[start : start + 55] for text in (was, now))
        lines.append(f"after {prompt[-50:]!r}, {was!r} is now {now!r}")
    return lines


def _looks(case: Case) -> list[int]:
    """The look at which each check stopped, leaving out the first."""
    return sorted((check.look for check in case.checks if check.look > 1), reverse=True)


def _shared_rows(
    old: Measurement, new: Measurement, texts: tuple[list[str], list[str]]
) -> list[tuple[int, int]]:
    """The prompts that both have: by their texts if those are given, or else the first ones."""
    if not all(texts):
        return [(row, row) for row in range(min(len(old.values), len(new.values)))]
    pairs = match(list(enumerate(texts[0])), list(enumerate(texts[1])), lambda row: row[1]).pairs
    return [(i, j) for (i, _), (j, _) in pairs]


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
            elif max(before.look, 1) == max(after.look, 1):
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
        if old.level and old.level == new.level and not old.parts:
            # With the same values, other clusters, pairing or bounds show only in the interval.
            before, after = old.difference or old, new.difference or new
            numbers += [
                ("the interval's lower end in ", before.low, after.low, before),
                ("the interval's upper end in ", before.high, after.high, before),
            ]
        sizes = [self._sizes.get(id(m), 0.0) for m in self._case.measurements_of(old)]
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


def _edited(old: Case, new: Case, *, gained: bool) -> tuple[str, ...]:
    parts = {
        "code": old.code != new.code,
        "sentence": old.sentence != new.sentence,
        "known verdict": old.known != new.known,
        "figures in the post": old.figures != new.figures,
        "measurements (there are more)": gained,
    }
    return tuple(part for part, differs in parts.items() if differs)


def _cause(
    matched: Matched[Measurement],
    records: tuple[Record, Record],
    differences: Sequence[Difference],
    *,
    shifted: bool,
    edited: bool,
    resized: bool,
) -> Cause:
    """The earliest step from prompt to number at which the two runs part."""
    names = {difference.name for difference in differences}
    for old, new in matched.pairs:
        before, after = records[0].prompts(old), records[1].prompts(new)
        shorter = len(old.values) != len(new.values) and not resized
        if shorter or any(was != now for was, now in zip(before, after, strict=False)):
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
