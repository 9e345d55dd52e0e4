"""Runs each claim, gives it its verdict and puts the result on pytest's report."""

import sys
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import pytest

from pytest_claims.declare import Claim, marks_of
from pytest_claims.errors import ClaimsError, Unavailable
from pytest_claims.hookspecs import Subject
from pytest_claims.judging import Inconclusive, evidence
from pytest_claims.record.inputs import relative
from pytest_claims.record.schema import Case
from pytest_claims.running import assert_lint, failure_text, folder
from pytest_claims.running.calls import calling, caught, grown, is_search, looks_of
from pytest_claims.running.collection import Collection, Result, case_id
from pytest_claims.running.inputs import InputTracker
from pytest_claims.running.outcome import Attempt, Ending, mishap
from pytest_claims.running.redact import Redactor
from pytest_claims.running.state import KNOWN, RESULT, SENTENCE, SHARED_ERROR, UNAVAILABLE, RunState
from pytest_claims.running.variations import EarlyEstimates, variation
from pytest_claims.views import formatting

__tracebackhide__ = True


@dataclass
class CaseInProgress:
    """The case whose setup, call or teardown is in progress."""

    claim: Claim
    subject: Subject
    case: Case
    attempt: Attempt
    calling: bool = False
    ended: bool = False
    runs: int = 1
    samples: dict[str, list[str]] = field(default_factory=dict)


class Runner:
    def __init__(self, collection: Collection, state: RunState) -> None:
        if sys.flags.optimize:
            raise ClaimsError(
                "Python's -O removes assert statements, so a false claim could pass: "
                "run without -O and PYTHONOPTIMIZE"
            )
        self._root = collection.root
        self._level = collection.config.getoption("claims_level")
        self._redactor = Redactor(self._root)
        self._inputs = InputTracker(state)
        collection.config.pluginmanager.register(self._inputs, "claims-inputs")
        cases = collection.cases(self._redactor)
        plan = collection.plan(cases, self._inputs, self._redactor)
        folder.begin(state, plan.to_measure)
        self.plan = msgspec.json.encode(plan).decode()
        self._planned = {
            case_id(item): (collection.claims[item], collection.subjects[item], case)
            for item, case in cases.items()
        }
        self.sentences = {item.nodeid: formatting.sentence(case) for item, case in cases.items()}
        self._data = collection.data
        self._early = EarlyEstimates()
        collection.config.pluginmanager.register(self._early, "claims-early-estimates")
        self._samples_sent: set[str] = set()
        self._now: CaseInProgress | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if not marks_of(item):
            return (yield)
        claim, subject, case = self._planned[case_id(item)]
        attempt = Attempt(self._level, self._root)
        attempt.ledger.sentence = claim.sentence
        self._now = CaseInProgress(claim, subject, msgspec.structs.replace(case), attempt)
        try:
            with attempt.opened():
                return (yield)
        finally:
            self._now = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Function) -> None:
        """Whatever can stop a case does so here, before a fixture loads a model."""
        if (now := self._now) is None:
            return
        if now.subject.left_out:
            raise pytest.skip.Exception(now.subject.left_out, _use_item_location=True)
        for name in now.claim.data:
            if item.path.parent / name not in self._data:
                raise ClaimsError(
                    f"claim(data=) names {name}, which does not exist: "
                    "give its path from the test file's folder"
                )
        if now.claim.post is not None:
            from pytest_claims.running import posts

            posts.require(item, now.claim)
        if is_search(item):
            from pytest_claims.running import hypothesis_support

            hypothesis_support.prepare(item)

    # Innermost, so that reruns happen under pytest's capture and with the fixtures still alive.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, None, None]:
        if (now := self._now) is None:
            return (yield)
        now.calling = True
        try:
            looks = looks_of(item, now.claim)
            with now.attempt.looking(looks) as goes_on:
                with caught() as raised, calling(item, now.attempt):
                    yield
                error = grown(item, now.attempt, goes_on, raised)
            now.runs = looks.run
            if error is None or isinstance(error, AssertionError | Inconclusive):
                self._vary(item, now, error)
            if error is not None:
                raise error
        finally:
            now.calling = False

    def _vary(
        self, item: pytest.Function, now: CaseInProgress, error: BaseException | None
    ) -> None:
        if now.attempt.ending(error).outcome != "error":
            offers = item.config.hook.pytest_claims_alternatives(item=item)
            now.case.variations = [
                variation(each, item, now.claim, Attempt(self._level, self._root), self._early)
                for offer in offers
                for each in offer
            ]

    # Outermost, so that it sees what pytest makes of skips, xfails and unittest's failures.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (now := self._now) is None:
            return report
        # A library's log can hold the URL that it was given, password and all.
        report.sections = [(t, self._redactor.text(s, quoted=True)) for t, s in report.sections]
        error = call.excinfo.value if call.excinfo else None
        if report.skipped and now.subject.left_out:
            now.ended = True
        elif report.skipped:
            self._end(item, now, Ending("not run", failure_text.why_skipped(report)))
        elif now.calling:  # a subtest: it can fail the claim, but it does not end the test
            if error is not None:
                ending = replace(now.attempt.ending(error), by_finding=False)
                self._report(report, item, now, ending, error)
        elif call.when == "call":
            self._report(report, item, now, now.attempt.ending(error), error)
        elif error is not None:
            self._report(report, item, now, mishap(error, self._root), error)
        if call.when == "setup":
            setattr(report, SENTENCE, formatting.sentence(now.case))
        if call.when == "teardown":
            report.user_properties += failure_text.junit_properties(now.case)
            result = Result(now.case, now.samples, self._inputs.after(item, now.case.id))
            setattr(report, RESULT, msgspec.json.encode(result).decode())
        return report

    def _report(
        self,
        report: pytest.TestReport,
        item: pytest.Function,
        now: CaseInProgress,
        ending: Ending,
        error: BaseException | None,
    ) -> None:
        """Make pytest's outcome and its failure text agree with the case's."""
        if not self._end(item, now, ending):
            return
        case = now.case
        if case.as_known:
            # An expected failure to pytest, JUnit and other plugins, and so never a pass.
            report.outcome, report.longrepr = "skipped", None
            report.wasxfail = f"{case.verdict} as known: {formatting.sentence(case)}"
            setattr(report, KNOWN, case.verdict)
        elif case.verdict == "supported" and not case.known:
            return
        elif error and (ending.is_bug or item.config.getoption("fulltrace")):
            report.sections.append(("claim", case.sentence))
            traceback = report.longreprtext
            if (clean := self._redactor.text(traceback, quoted=True)) != traceback:
                report.longrepr = clean
        else:
            report.outcome, report.longrepr = (
                "failed",
                failure_text.case_failure(case, ending.where),
            )
            vars(report).pop("wasxfail", None)
            if isinstance(error, ClaimsError):
                setattr(report, SHARED_ERROR, case.message)
                setattr(report, UNAVAILABLE, isinstance(error, Unavailable))

    def _end(self, item: pytest.Function, now: CaseInProgress, ending: Ending) -> bool:
        """Write an ending into the case, unless it has already failed in an earlier phase."""
        case, attempt = now.case, now.attempt
        if now.ended and not case.accepted:
            return False
        now.ended = True
        verdicts = attempt.verdicts
        if attempt.search and attempt.search.counterexample is None and not case.binding:
            verdicts = []  # one input's interval says nothing about all of them
        case.checks, case.measurements, samples = evidence(
            verdicts, lambda file: relative(file, self._root)
        )
        for measurement, inputs in attempt.searched:
            case.measurements.append(measurement)
            samples[str(measurement.sample)] = inputs
        if now.runs > 1 and ending.outcome == "refuted" and not ending.by_finding:
            ending = failure_text.after_growth(ending)
        if ending.outcome == "supported":
            ending = _with_asserts_checked(ending, item, self._root)
        if ending.outcome == "supported" and case.binding:
            ending = _with_figures_checked(ending, item, now)
        case.verdict, case.left_out = ending.outcome, False
        case.as_known = ending.by_finding and ending.outcome == case.known
        case.message = "\n".join(
            filter(None, [failure_text.short(ending.message), failure_text.against_known(case)])
        )
        case.search, case.maps = attempt.search, attempt.ledger.maps
        case.notes = list(dict.fromkeys(attempt.ledger.notes))
        now.case = self._redactor.all_of(case)
        for key in samples.keys() - self._samples_sent:
            now.samples[key] = [self._redactor.text(text, quoted=True) for text in samples[key]]
        self._samples_sent.update(samples)
        return True


def _with_asserts_checked(ending: Ending, item: pytest.Function, root: Path) -> Ending:
    if found := assert_lint.first_futile(item.function, item.funcargs):
        file, line, fault = found
        return Ending(
            "error",
            f"an assert cannot fail: {fault}.\n"
            "Give each comparison an assert that nothing catches, or write `assert all(...)`.",
            f"{relative(file, root)}:{line}",
        )
    return ending


def _with_figures_checked(ending: Ending, item: pytest.Function, now: CaseInProgress) -> Ending:
    from pytest_claims.running import posts

    if unchecked := posts.unchecked(item, now.claim, now.case.checks):
        return Ending(
            "error",
            f"the sentence captures {', '.join(unchecked)}, which the test never checked.\n"
            "Compare each with `said`, as in `assert measured == said.name`, or "
            "`assert scale == said.name` for a setting that the test used. "
            "Or else write {...} in its place, and waive the figure.",
        )
    return ending
