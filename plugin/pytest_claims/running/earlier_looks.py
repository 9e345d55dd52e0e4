"""What each comparison of a claim that grew came to, before its last look."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from pytest_claims.judging import Verdict
from pytest_claims.record.schema import Check

Key = tuple[tuple[str, int], int]
"""A comparison's place in the code, and how many were made there before it."""


class EarlierLooks:
    def __init__(self) -> None:
        self._checks: dict[Key, dict[int, Check]] = defaultdict(dict)

    def note(self, verdicts: Iterable[Verdict]) -> None:
        """Take in the verdicts of a run of the test that another is to follow."""
        for key, verdict in _keyed(verdicts):
            if verdict.look.number:
                numbers = replace(verdict.check, text="", advice="", controls=[], series=[])
                self._checks[key].setdefault(verdict.look.number, numbers)

    def hand_to(self, verdicts: Iterable[Verdict]) -> None:
        """Give each verdict of the last run the looks that came before its own."""
        for key, verdict in _keyed(verdicts):
            looks = self._checks.get(key, {})
            verdict.earlier = [looks[n] for n in sorted(looks) if n < verdict.look.number]


def _keyed(verdicts: Iterable[Verdict]) -> Iterator[tuple[Key, Verdict]]:
    made: Counter[tuple[str, int]] = Counter()
    for verdict in verdicts:
        yield (verdict.where, made[verdict.where]), verdict
        made[verdict.where] += 1
