"""Notes what pytest collects and reports, and calls in the real work if there is a claim."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from pytest_claims.declare import Claim, declared_in, marks_of
from pytest_claims.errors import ClaimsError
from pytest_claims.running.progress import Progress
from pytest_claims.running.reads import Reads
from pytest_claims.running.state import KNOWN, PLAN, RESULT, SENTENCE, SKIPPED, RunState


class ClaimsSession:
    def __init__(self, config: pytest.Config, reads: Reads) -> None:
        self.config = config
        self.state = RunState(config, reads)
        self._skipped: list[Path] = []
        self._progress: Progress | None = None

    @property
    def _in_worker(self) -> bool:
        return hasattr(self.config, "workerinput")

    @property
    def _dry(self) -> bool:
        options = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
        return any(self.config.getoption(option, False) for option in options)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if not self._in_worker:
            self._progress = Progress(session)
        folder = self.config.getoption("claims_baseline")
        tolerance = self.config.getoption("claims_tolerance")
        if folder is None and tolerance is not None:
            raise pytest.UsageError("--claims-tolerance needs --claims-baseline")
        if folder is None or self._in_worker:
            return
        from pytest_claims.record import store
        from pytest_claims.regression import diff

        report = self.state.report_folder.resolve()
        if folder.resolve() in (report, report / store.NAME):
            raise pytest.UsageError(
                f"this run would overwrite its own baseline, {folder}, and so accept whatever "
                "moved: name another folder with --claims-report"
            )
        with _as_usage_error():
            diff.check_tolerance(tolerance)
            self.state.baseline = store.load(folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector) -> None:
        self.state.imported.add(collector)

    # Innermost, so as to see a file's tests before --lf drops those that passed.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not report.passed:
            self.state.uncollected.append(collector)
            if report.skipped:
                self._skipped.append(collector.path)
        elif isinstance(collector, pytest.Module | pytest.Class):
            self.state.children[collector] = list(report.result)
        return report

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        if call.when == "collect" and call.excinfo and call.excinfo.errisinstance(ClaimsError):
            from pytest_claims.running.failure_text import collection_failure

            report.longrepr = collection_failure(call.excinfo, self.config.rootpath)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = self.config.option
        selected = any(map(marks_of, session.items))
        # With -k or -m, a run that has no claim may not have wanted these either.
        if self._skipped and (selected or not (option.keyword or option.markexpr)):
            from pytest_claims.running.files import claims_files

            self.state.skipped_files = claims_files(self._skipped, self.config.rootpath)
            getattr(self.config, "workeroutput", {})[SKIPPED] = sorted(self.state.skipped_files)
        declared = (made for module in self.state.modules for made in declared_in(module.obj))
        self.state.reads.listening = selected
        if self.state.uncollected and not self._dry and not (option.keyword or option.markexpr):
            from pytest_claims.running.folder import note_broken_files

            note_broken_files(self.config, [node.path for node in self.state.uncollected])
        if not selected and not any(isinstance(made, Claim) for made in declared):
            return
        from pytest_claims.running.collection import Collection

        with _as_usage_error():
            collection = Collection(session, self.state)
            if self._dry or not selected:
                return
            from pytest_claims.running.runner import Runner

            runner = Runner(collection, self.state)
        self.config.pluginmanager.register(runner, "claims-runner")
        if self._progress:
            self._progress.learn(runner.sentences)
        self.state.plans.append(runner.plan)
        getattr(self.config, "workeroutput", {})[PLAN] = runner.plan

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self.state.skipped_files.update(output.get(SKIPPED, ()))
        if plan := output.get(PLAN):
            self.state.plans.append(plan)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or hasattr(report, RESULT):
            self.state.reports.append(report)
        if self._progress and hasattr(report, SENTENCE):
            self._progress.learn({report.nodeid: getattr(report, SENTENCE)})

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """pytest's last line counts a known finding under its verdict."""
        if verdict := getattr(report, KNOWN, None):
            return f"{verdict} as known", "x", verdict.upper()
        return None

    def pytest_keyboard_interrupt(self) -> None:
        self.state.interrupted = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        state = self.state
        has_claims = state.plans or state.baseline or state.skipped_files or state.has_results
        if has_claims and not self._in_worker and not self._dry:
            from pytest_claims.running.summary import conclude

            conclude(session, self.state)


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except ClaimsError as error:
        raise pytest.UsageError(str(error)) from None
