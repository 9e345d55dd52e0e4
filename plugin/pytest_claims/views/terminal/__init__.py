"""The section on claims that closes a run."""

import pytest

from pytest_claims.record.schema import Record
from pytest_claims.views import formatting
from pytest_claims.views.terminal import left_out, table, variations
from pytest_claims.views.terminal.lines import Line, printable, screen_width, write

__all__ = ["Line", "printable", "show"]


def show(reporter: pytest.TerminalReporter, record: Record | None, closing: list[Line]) -> None:
    width = screen_width()
    lines = _of_record(record, reporter.config, width) if record else []
    reporter.section("claims")
    write(reporter, [*lines, *closing], width)


def _of_record(record: Record, config: pytest.Config, width: int) -> list[Line]:
    verbose = config.get_verbosity() > 0
    # pytest has printed each error above, with its failures, unless it was told not to.
    with_errors = config.getoption("tbstyle") == "no" or config.getoption("no_summary")
    ran = [case for case in record.claims if not case.left_out]
    others = [case for case in record.claims if case.left_out]
    claims = table.rows(ran, verbose=verbose)
    count = formatting.counted(len(record.claims), "case")
    return [
        *claims,
        *(left_out.in_full(others, config) if verbose else left_out.in_brief(others, config)),
        *table.once_each("note", (note for case in ran for note in case.notes)),
        *table.once_each("cause", (c.message for c in ran if with_errors and c.verdict == "error")),
        *variations.grid([case for case in ran if case.variations], width),
        Line(""),
        *table.legend(claims, verbose=verbose),
        Line(f"{count}: {formatting.summary(record.claims)}"),
    ]
