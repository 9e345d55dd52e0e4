"""The end of a run: one record from every case's result, the exit status and the summary."""

from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store, unfinished
from pytest_claims.record.inputs import EDITED
from pytest_claims.record.schema import Case, Record
from pytest_claims.regression.diff import compare
from pytest_claims.regression.keep import with_kept
from pytest_claims.report import write_report
from pytest_claims.running import inputs
from pytest_claims.running.collection import Plan, Result
from pytest_claims.running.redact import Redactor
from pytest_claims.running.state import RESULT, SHARED_ERROR, UNAVAILABLE, RunState
from pytest_claims.views import diff_text, formatting, terminal

KEPT = "The last record is as it was."
_FAILURES: set[str] = {"error", "failed"}


@dataclass(eq=False)
class Summary:
    """What the terminal says of the claims, once pytest has printed its failures."""

    record: Record | None = None
    lines: list[terminal.Line] = field(default_factory=list)
    failed: bool = False

    def say(self, text: str) -> None:
        self.lines.append(terminal.Line(text))

    def fail(self, text: str) -> None:
        self.lines.append(terminal.Line(text, colour="red"))
        self.failed = True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, config: pytest.Config
    ) -> Generator[None, None, None]:
        # pytest counts its closing line from these lists, so they are put back afterwards.
        stats = terminalreporter.stats
        whole = {kind: reports for kind, reports in stats.items() if kind in _FAILURES}
        stats.update(_each_error_once(whole))
        try:
            yield
        finally:
            stats.update(whole)
        terminal.show(terminalreporter, self.record, self.lines)


def _each_error_once(
    failures: dict[str, list[pytest.TestReport]],
) -> dict[str, list[pytest.TestReport]]:
    """Drop the repeats of an error, such as an unreachable model, that stopped many cases."""
    same: dict[object, list[pytest.TestReport]] = {}
    for reports in failures.values():
        for report in reports:
            same.setdefault(getattr(report, SHARED_ERROR, id(report)), []).append(report)
    for first, *repeats in same.values():
        if isinstance(first.longrepr, str):
            if repeats:
                first.longrepr += f"\n  and in {formatting.counted(len(repeats), 'more case')}"
            first.longrepr = terminal.printable(first.longrepr)
    shown = {id(reports[0]) for reports in same.values()}
    return {kind: [r for r in reports if id(r) in shown] for kind, reports in failures.items()}


def conclude(session: pytest.Session, state: RunState) -> None:
    summary = Summary()
    session.config.pluginmanager.register(summary, "claims-summary")
    for name in sorted(state.skipped_files):
        summary.fail(
            f"The run fails: {name} skipped itself at import, so its claims were not checked. "
            "Install what it needs, or leave it out with --ignore."
        )
    # xdist and --stepwise stop a run at a failure by interrupting it.
    stopped = state.interrupted and not (session.shouldfail or session.shouldstop)
    if stopped or session.exitstatus == pytest.ExitCode.INTERNAL_ERROR:
        summary.fail(f"The run was cut short, so no record was written. {KEPT}")
    elif record := _record(state, summary):
        summary.record = record
        if measured_on := formatting.measured_on(record.claims):
            summary.say(f"Measured on {measured_on}")
        _judge(record, summary, session.exitstatus)
        if _would_only_destroy(record, state):
            summary.fail(f"Nothing could be measured. {KEPT}")
        else:
            try:
                _write(record, state, summary)
            except KeyboardInterrupt:
                stopped = True
                summary.fail("Writing the report was cut short: run the claims again.")
    elif state.has_results:
        summary.fail(f"Every worker crashed, so no record was written. {KEPT}")
    elif state.baseline:
        summary.fail("No claim ran, so nothing was compared with the baseline.")
    else:
        summary.fail(f"No claim ran. {KEPT}")
    if unfinished.find(state.report_folder):
        summary.say("The gate stays closed until a run has finished the claims that were begun.")
    if summary.failed and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = (
            pytest.ExitCode.INTERRUPTED if stopped else pytest.ExitCode.TESTS_FAILED
        )


def _record(state: RunState, summary: Summary) -> Record | None:
    """The plan with each result in the place of its case; None if no case has one."""
    if not state.plans:
        return None
    plan, *others = (msgspec.json.decode(text, type=Plan) for text in state.plans)
    record, redactor = plan.record, Redactor(state.config.rootpath)
    used = [each.inputs for each in (plan, *others)]
    planned = {case.id: case for case in record.claims}
    ended: dict[str, Case] = {}
    for report in state.reports:
        if hasattr(report, RESULT):
            result = msgspec.json.decode(getattr(report, RESULT), type=Result)
            used.append(result.inputs)
            record.samples.update(result.samples)
            if result.case.id not in ended or ended[result.case.id].accepted:  # run twice
                ended[result.case.id] = result.case
    # A failure that the runner never saw, such as a worker's crash, must not leave a pass behind.
    for report in state.reports:
        ungrouped = report.nodeid.rpartition("@")[0]  # xdist adds its group to a crashed test
        name = plan.selected.get(report.nodeid) or plan.selected.get(ungrouped)
        case = ended.get(name or "")
        if name and report.failed and (not case or (case.ran and not case.fails_the_run)):
            ended[name] = msgspec.structs.replace(
                case or planned[name],
                verdict="error",
                message=redactor.text(formatting.clip(report.longreprtext, 500)),
                as_known=False,
                left_out=False,
            )
    record.claims = list((planned | ended).values())
    if not ended:
        return None
    try:
        inputs.enter(record, used, state.config.rootpath)
    except ClaimsError as error:
        summary.fail(f"The run fails: {error}")
        return None
    return record


def _without_a_model(state: RunState) -> set[str]:
    """The ids of the cases that ended in an error because their model could not be had."""
    nodes = {report.nodeid for report in state.reports if getattr(report, UNAVAILABLE, False)}
    reports = (r for r in state.reports if r.nodeid in nodes and hasattr(r, RESULT))
    return {msgspec.json.decode(getattr(r, RESULT), type=Result).case.id for r in reports}


def _judge(record: Record, summary: Summary, status: int) -> None:
    """Fail the run where pytest alone would call it green."""
    unrun = [case for case in record.claims if case.verdict == "not run"]
    if skipped := sum(not case.left_out for case in unrun):
        summary.fail(
            f"The run fails: {formatting.counted(skipped, 'case')} ended in a skip or xfail."
        )
    elif len(unrun) == len(record.claims):
        summary.fail("The run fails: no claim ran.")
    # pytest-rerunfailures and flaky report only a test's last try, and the record has its first.
    failing = sum(case.ran and case.fails_the_run for case in record.claims)
    if failing and status == pytest.ExitCode.OK:
        summary.fail(
            f"The run fails: {formatting.counted(failing, 'case')} failed at first and passed on "
            "a rerun. Trying until a claim passes finds effects in noise, so the first try stands."
        )
    for name in sorted(name for name, sha in record.inputs.items() if sha == EDITED):
        summary.say(f"{name} was edited during the run: the gate will want a new one.")


def _would_only_destroy(record: Record, state: RunState) -> bool:
    """Whether a wrong --model, or a hub that is down, would put no result in a record's place."""
    unavailable = any(getattr(report, UNAVAILABLE, False) for report in state.reports)
    return (state.report_folder / store.NAME).exists() and all(
        case.left_out or (unavailable and case.verdict in ("error", "not run"))
        for case in record.claims
    )


def _write(record: Record, state: RunState, summary: Summary) -> None:
    config, compared = state.config, None
    if state.baseline:
        compared = compare(state.baseline, record, tolerance=config.getoption("claims_tolerance"))
        *details, result = diff_text.lines(compared)
        for line in details:
            summary.say(line)
        (summary.fail if compared.moved else summary.say)(f"Against the baseline: {result}")
    folder, root = state.report_folder, config.rootpath
    keeping = partial(with_kept, record, root=root, unmeasured=_without_a_model(state))
    try:
        saved = write_report(record, folder, root=root, comparison=compared, replacing=keeping)
    except ClaimsError as error:
        summary.fail(f"The run fails: {error}")
    else:
        if kept := [case for case in saved.claims if case.kept]:
            summary.say(
                f"Kept from earlier runs, and not measured again: {formatting.summary(kept)}"
            )
        summary.say(f"Report: {_from(config.invocation_params.dir, folder / 'claims.html')}")


def _from(here: Path, path: Path) -> Path:
    return path.relative_to(here) if path.is_relative_to(here) else path
