"""Comparing a record with its baseline, for `pytest-claims diff` and `--claims-baseline`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_claims.errors import ClaimsError
from pytest_claims.record.schema import Case, Environment, Record
from pytest_claims.regression.case_diff import Movement, movement
from pytest_claims.regression.protocols import Difference, differing
from pytest_claims.regression.tolerance import MACHINERY


@dataclass(frozen=True)
class Comparison:
    compared: int
    """How many cases ran in both records, and were judged in at least one."""
    movements: tuple[Movement, ...]
    vanished: tuple[str, ...]
    left_out: tuple[str, ...]
    """The cases that ran in the baseline and that the new run was not asked to run."""
    added: tuple[str, ...]
    """The cases that ran, and that the baseline has no result for."""
    broken: tuple[str, ...]
    """The cases that are errors in both records."""
    underneath: tuple[Difference, ...]
    inputs: tuple[str, ...]
    """The input files that both runs read and that differ."""

    @property
    def moved(self) -> bool:
        """Whether the comparison fails, as it also does when nothing was compared."""
        return bool(self.movements or self.vanished) or not self.compared


def compare(old: Record, new: Record, *, tolerance: float | None = None) -> Comparison:
    """What moved from `old` to `new`. `tolerance` replaces the default of every dtype."""
    check_tolerance(tolerance)
    cases = {case.id: case for case in new.claims}
    search = _Search(new)
    movements, vanished, left_out, broken = [], [], [], []
    underneath = dict.fromkeys(differing({"level": old.level}, {"level": new.level}))
    compared = 0
    for before in old.claims:
        after = cases.get(before.id)
        if after is None and search.would_find(before):
            vanished.append(before.id)
        elif not before.ran:
            continue
        elif after is None or after.kept or (after.left_out and not after.ran):
            left_out.append(before.id)
        else:
            found = movement(before, after, (old, new), tolerance)
            if found.moved:
                movements.append(found)
            if before.verdict == after.verdict == "error":
                broken.append(before.id)
            else:
                compared += 1
            underneath |= dict.fromkeys(
                _environments(old.environment_of(before), new.environment_of(after))
            )
            underneath |= dict.fromkeys(filter(_is_change_of_machinery, found.differences))
    had_result = {case.id for case in old.claims if case.ran}
    shared = old.inputs.keys() & new.inputs.keys()
    return Comparison(
        compared=compared,
        movements=tuple(movements),
        vanished=tuple(vanished),
        left_out=tuple(left_out),
        added=tuple(case.id for case in new.claims if case.measured and case.id not in had_result),
        broken=tuple(broken),
        underneath=tuple(underneath),
        inputs=tuple(sorted(path for path in shared if old.inputs[path] != new.inputs[path])),
    )


def deleted(old: Record, new: Record) -> set[str]:
    """The ids of the old cases that the new run would have found if they still existed."""
    search, found = _Search(new), {case.id for case in new.claims}
    return {case.id for case in old.claims if case.id not in found and search.would_find(case)}


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise ClaimsError(
            f"the tolerance must be a number from 0 up, such as 0.01: got {tolerance}"
        )


def _environments(old: Environment, new: Environment) -> Iterator[Difference]:
    return differing(
        old.packages | {"python": old.python, "platform": old.platform},
        new.packages | {"python": new.python, "platform": new.platform},
    )


class _Search:
    """Where a run looked for claims, which tells a deleted case from one that was not asked for."""

    def __init__(self, record: Record) -> None:
        self._places = {*record.collected, *record.uncollected, *record.scope}
        self._claims = {case.function for case in record.claims}
        self._models = {name for case in record.claims if not case.left_out for name in case.models}
        # With no account of its search, a record cannot excuse a missing case.
        if not self._places and not record.inputs:
            self._places = {"."}

    def would_find(self, case: Case) -> bool:
        # A claim with no mark has a case only for each model in --model.
        if case.function in self._claims and not self._models.issuperset(case.models):
            return False
        return case.is_within(self._places)


def _is_change_of_machinery(difference: Difference) -> bool:
    """An estimate of the user's own names no engine, which is no change of engine."""
    return difference.name in MACHINERY and "none" not in (difference.old, difference.new)
