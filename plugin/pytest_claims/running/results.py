"""One record from the plan of a run and the result of each case, whichever process ran it."""

import msgspec
import pytest

from pytest_claims.record.schema import Case, Record
from pytest_claims.running import inputs
from pytest_claims.running.collection import Plan, Result
from pytest_claims.running.redact import Redactor
from pytest_claims.running.state import RESULT, UNAVAILABLE, RunState
from pytest_claims.views import formatting


def record_of(state: RunState) -> Record | None:
    """The plan with each result in the place of its case; None if no case has one."""
    if not state.plans:
        return None
    plan, *others = (msgspec.json.decode(text, type=Plan) for text in state.plans)
    record, used = plan.record, [each.inputs for each in (plan, *others)]
    ended: dict[str, Case] = {}
    for result in _results(state.reports):
        used.append(result.inputs)
        record.samples.update(result.samples)
        # Of a case that ran twice, a failure stands.
        if result.case.id not in ended or ended[result.case.id].accepted:
            ended[result.case.id] = result.case
    _add_unseen_failures(ended, plan, state)
    if not ended:
        return None
    record.claims = list(({case.id: case for case in record.claims} | ended).values())
    inputs.enter(record, used, state.config.rootpath)
    return record


def without_a_model(state: RunState) -> set[str]:
    """The ids of the cases that ended in an error because their model could not be had."""
    nodes = {report.nodeid for report in state.reports if getattr(report, UNAVAILABLE, False)}
    reports = [report for report in state.reports if report.nodeid in nodes]
    return {result.case.id for result in _results(reports)}


def _results(reports: list[pytest.TestReport]) -> list[Result]:
    texts = (getattr(report, RESULT) for report in reports if hasattr(report, RESULT))
    return [msgspec.json.decode(text, type=Result) for text in texts]


def _add_unseen_failures(ended: dict[str, Case], plan: Plan, state: RunState) -> None:
    """A failure that the runner never saw, such as a worker's crash, must leave no pass behind."""
    planned = {case.id: case for case in plan.record.claims}
    redactor = Redactor(state.config.rootpath)
    for report in state.reports:
        ungrouped = report.nodeid.rpartition("@")[0]  # xdist adds its group to a crashed test.
        name = plan.selected.get(report.nodeid) or plan.selected.get(ungrouped)
        if not name or not report.failed:
            continue
        case = ended.get(name)
        if case is None or (case.ran and not case.fails_the_run):
            ended[name] = msgspec.structs.replace(
                case or planned[name],
                verdict="error",
                message=redactor.text(formatting.clip(report.longreprtext, 500)),
                as_known=False,
                left_out=False,
            )
