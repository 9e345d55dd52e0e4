"""`--vary`: what a rerun under a changed choice shows, and when it shows nothing."""

from collections.abc import Generator, Iterable

import pytest
from msgspec.structs import replace

from pytest_claims.declare import Claim
from pytest_claims.errors import Untested
from pytest_claims.hookspecs import Alternative
from pytest_claims.judging import Verdict
from pytest_claims.judging.leaves import Measured, moment
from pytest_claims.record.schema import Variation
from pytest_claims.running import failure_text
from pytest_claims.running.calls import caught, grown, looks_of, run_again
from pytest_claims.running.outcome import Attempt, mishap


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
            if moment() > before:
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
        return mean.origin is not None or mean.made >= self._collected

    def in_fixtures_of(self, item: pytest.Function) -> str:
        """Why a choice that the test never met may still matter to it, or else ""."""
        for place, name in sorted(self._fixtures):
            if name in item.fixturenames and item.nodeid.startswith(place):
                return f"the fixture `{name}` measures, and is not run again: measure in the test"
        return ""


def variation(
    alternative: Alternative,
    item: pytest.Function,
    claim: Claim,
    attempt: Attempt,
    early: EarlyEstimates,
) -> Variation:
    """Run the test again under one changed choice, with looks of its own."""
    varied = Variation(choice=alternative.choice, label=alternative.label, verdict=None)
    looks, error, had_effect = looks_of(item, claim), None, True
    with caught() as broken, attempt.opened(), alternative.apply() as felt:
        with attempt.looking(looks) as goes_on:
            error = grown(item, attempt, goes_on, run_again(item, attempt))
        had_effect = felt()
    untested = early.among(attempt.verdicts, looks.started)
    if refusals := [each for each in (*broken, error) if isinstance(each, Untested)]:
        untested = str(refusals[0])
    elif not had_effect:
        untested = untested or early.in_fixtures_of(item)
    if untested:
        return replace(varied, untested=True, message=untested)
    if not had_effect:
        return varied
    ending = mishap(broken[0], attempt.root) if broken else attempt.ending(error)
    return replace(varied, verdict=ending.outcome, message=failure_text.short(ending.message))
