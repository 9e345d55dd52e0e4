"""Prints the section on claims after pytest's failures, and an error that many cases share once."""

from collections.abc import Generator
from dataclasses import dataclass, field

import pytest

from pytest_claims.record.schema import Record
from pytest_claims.running.state import SHARED_ERROR
from pytest_claims.views import formatting, terminal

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
        self, terminalreporter: pytest.TerminalReporter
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
