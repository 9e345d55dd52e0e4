"""The end of a run: its exit status, its report, and what the terminal says of both."""

from functools import partial
from pathlib import Path

import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store, unfinished
from pytest_claims.record.inputs import EDITED, Inputs
from pytest_claims.record.schema import Record
from pytest_claims.regression.diff import compare
from pytest_claims.regression.keep import with_kept
from pytest_claims.report import write_report
from pytest_claims.running import results
from pytest_claims.running.closing import Summary
from pytest_claims.running.state import UNAVAILABLE, RunState
from pytest_claims.views import diff_text, formatting

KEPT = "The last record is as it was."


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
        _require_same_checkouts(record, state, summary)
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
    try:
        return results.record_of(state)
    except ClaimsError as error:
        summary.fail(f"The run fails: {error}")
        return None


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


def _require_same_checkouts(record: Record, state: RunState, summary: Summary) -> None:
    """An xdist worker in another folder may have passed an older version of a claim."""
    if not any("chdir=" in spec for spec in getattr(state.config.option, "tx", None) or ()):
        return
    here = Inputs(record, state.config.rootpath).of(case for case in record.claims if case.ran)
    for name in (name for name, found in here.items() if found == "changed"):
        summary.fail(
            f"The run fails: a worker ran another {name} than the one here. "
            "Bring every machine's checkout up to date."
        )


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
    keeping = partial(with_kept, record, root=root, unmeasured=results.without_a_model(state))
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
