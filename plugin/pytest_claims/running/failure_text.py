"""What a case says of itself: its message, pytest's failure text and its JUnit properties."""

import re
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_claims.record.schema import Case
from pytest_claims.running.files import last_own_line
from pytest_claims.running.outcome import Ending
from pytest_claims.views import deciding, formatting

LONGEST_MESSAGE = 4000


def case_failure(case: Case, where: str) -> str:
    """The first line is all that pytest's short summary shows."""
    lines = [case.message]
    if case.search and case.search.counterexample:
        lines.append(deciding.of_search(case.search))
    lines.append(f"at {where or case.where}")
    return f"{case.verdict}: {formatting.sentence(case)}\n" + textwrap.indent(
        "\n".join(lines), "  "
    )


def collection_failure(error: pytest.ExceptionInfo[BaseException], root: Path) -> str:
    return f"{last_own_line(error.value, root)}: {error.value}"


def short(message: str) -> str:
    """pytest's account of a plain assert can be coloured, and as long as its operands."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", message)
    return plain if len(plain) <= LONGEST_MESSAGE else plain[:LONGEST_MESSAGE] + "..."


def after_growth(ending: Ending) -> Ending:
    """A failure that may be only the test's surprise at a larger sample."""
    hint = "This was a later look, on more data. If the test needs one size, use claim(grow=False)."
    return replace(ending, message=f"{ending.message}\n{hint}")


def against_known(case: Case) -> str:
    if not case.known or case.as_known or case.verdict in ("error", "not run"):
        return ""
    if case.verdict == case.known:
        return (
            f'known="{case.known}" is not met: it takes a verdict, and a plain condition '
            "may be what failed. Give the verdict an assert of its own."
        )
    return f'known="{case.known}", but the claim is now {case.verdict}: update or remove known='


def why_skipped(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail"):
        reason = f" ({report.wasxfail})" if report.wasxfail else ""
        return f"an xfail{reason} has no verdict: record a finding with claim(known=)"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    return f"skipped itself: {reason.removeprefix('Skipped').removeprefix(': ') or 'no reason'}"


def junit_properties(case: Case) -> list[tuple[str, object]]:
    properties: dict[str, object] = {
        "claim": case.sentence,
        "verdict": case.verdict,
        "known": case.known,
    }
    for number, check in enumerate(case.checks, 1):
        for name in ("verdict", "value", "low", "high", "n", "text", "look", "level"):
            properties[f"check{number}.{name}"] = getattr(check, name)
    if case.search:
        properties |= {"tried": case.search.tried, "counterexample": case.search.counterexample}
    return [(name, value) for name, value in properties.items() if value is not None]
