"""What pytest has collected and reported so far, and how that travels between processes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_claims.running.reads import Reads

if TYPE_CHECKING:
    from pytest_claims.record.schema import Record

PLAN = "claims_plan"
"""The key under which an xdist worker hands its plan to the controller, which collects nothing."""

SKIPPED = "claims_skipped"
"""The key under which it hands over the claims files that skipped themselves at import."""

RESULT = "claims_result"
"""The attribute of a test report that carries a case's result, as JSON."""

KNOWN = "claims_known"
"""The attribute of a test report with the verdict that its claim is known to have, if it had it."""

SENTENCE = "claims_sentence"
"""The attribute of a setup report with its claim's sentence, for xdist's controller to show."""

SHARED_ERROR = "claims_error"
"""The attribute of a test report with a message that is printed once, however many cases fail."""

UNAVAILABLE = "claims_unavailable"
"""The attribute of a test report that is true when the case could not get its model."""


@dataclass
class RunState:
    config: pytest.Config
    reads: Reads
    imported: set[pytest.Collector] = field(default_factory=set)
    children: dict[pytest.Collector, list[pytest.Item | pytest.Collector]] = field(
        default_factory=dict
    )
    uncollected: list[pytest.Collector] = field(default_factory=list)
    skipped_files: set[str] = field(default_factory=set)
    plans: list[str] = field(default_factory=list)
    reports: list[pytest.TestReport] = field(default_factory=list)
    interrupted: bool = False
    baseline: "Record | None" = None

    @property
    def modules(self) -> list[pytest.Module]:
        """The test files that were imported. --lf reports the others as empty, unread."""
        return [n for n in self.children if isinstance(n, pytest.Module) and n in self.imported]

    @property
    def has_results(self) -> bool:
        return any(hasattr(report, RESULT) for report in self.reports)

    @property
    def report_folder(self) -> Path:
        return report_folder(self.config)


def report_folder(config: pytest.Config) -> Path:
    # A conftest that fails to import stops pytest before it has its final options.
    folder: Path | None = getattr(config.option, "claims_report", None)
    folder = folder or getattr(config.known_args_namespace, "claims_report", None)
    start = config.invocation_params.dir
    return start / folder if folder else config.rootpath / "reports" / "latest"
