"""`--vary`: what a rerun under a changed choice shows, and when it shows nothing."""

from collections.abc import Generator, Iterable

import pytest

from pytest_claims.judging import Verdict
from pytest_claims.judging.leaves import Measured, moment


class EarlyEstimates:
    """Finds the estimates that a rerun of the test function does not make again."""

    def __init__(self) -> None:
        self._collected = moment()
        self._fixtures: set[tuple[str, str]] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[object]
    ) -> Generator[None, object, object]:
        before = moment()
        try:
            return (yield)
        finally:
            if moment() > before + 1:
                self._fixtures.add((fixturedef.baseid, fixturedef.argname))

    def among(self, verdicts: Iterable[Verdict], started: int) -> str:
        """Why verdicts of a rerun that began at `started` did not all feel it, or else ""."""
        for mean in (mean for verdict in verdicts for mean in verdict.measured):
            if mean.made < started and self._may_depend_on_choices(mean):
                name = mean.origin.name if mean.origin else "an estimate"
                where = "at import" if mean.made < self._collected else "in a fixture or a cache"
                return f"{name} was made {where}, which is not run again: make it in the test"
        return ""

    def _may_depend_on_choices(self, mean: Measured) -> bool:
        """Plain numbers at the top of a file are data, which no choice could have changed."""
        return mean.origin is not None or mean.made > self._collected

    def in_fixtures_of(self, item: pytest.Function) -> str:
        """Why a choice that the test never met may still matter to it, or else ""."""
        for place, name in sorted(self._fixtures):
            if name in item.fixturenames and item.nodeid.startswith(place):
                return f"the fixture `{name}` measures, and is not run again: measure in the test"
        return ""
