"""A record arranged for reading: cases under their claims, and the gate's word on each post."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_claims.record.provenance import Provenance
from pytest_claims.record.schema import Case, Record, file_and_line
from pytest_claims.regression.diff import Comparison
from pytest_claims.views import formatting

if TYPE_CHECKING:
    from pytest_claims.gate.decision import Decision


@dataclass(frozen=True)
class ClaimView:
    cases: list[Case]


@dataclass(frozen=True)
class PostView:
    path: str
    decision: "Decision | None"
    problem: str = ""
    """Why there is no decision."""

    @property
    def open(self) -> bool:
        return self.decision is not None and self.decision.open


@dataclass(frozen=True)
class ViewModel:
    record: Record
    comparison: Comparison | None = None
    posts: Sequence[PostView] = ()
    provenance: Provenance = field(default_factory=Provenance)

    @cached_property
    def claims(self) -> list[ClaimView]:
        """In the order of their files and lines, whatever order they ran in."""
        by_function = defaultdict(list)
        for case in sorted(self.record.claims, key=_place):
            by_function[case.function].append(case)
        return [ClaimView(cases) for cases in by_function.values()]

    @cached_property
    def cases(self) -> list[Case]:
        return [case for claim in self.claims for case in claim.cases]

    @cached_property
    def measured_on(self) -> str:
        return formatting.measured_on(self.cases)

    @cached_property
    def kept(self) -> list[Case]:
        return [case for case in self.cases if case.kept]

    @cached_property
    def unexpected(self) -> list[Case]:
        return [case for case in self.cases if case.fails_the_run]


def _place(case: Case) -> tuple[str, int, int, str]:
    _, line = file_and_line(case.where)
    return case.file, line or 0, case.position, case.id
