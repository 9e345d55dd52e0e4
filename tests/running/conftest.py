import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

# Loaded here so that each pytester run, which restores sys.modules, need not load them again.

HEADER = """\
import pytest
from pytest_claims import claim, estimate, waive
high = estimate([10 + i % 3 for i in range(30)])
noise = estimate([-1, 1] * 15)
"""
"""`high > 0` is supported, `high < 0` refuted and `noise > 0` inconclusive."""


@dataclass
class Run:
    status: int
    out: str
    record: dict | None

    @property
    def cases(self):
        return {case["id"].partition("::")[2]: case for case in self.record["claims"]}

    @property
    def verdicts(self):
        return {name: case["verdict"] for name, case in self.cases.items()}

    @property
    def table(self):
        return self.out.partition("= claims =")[2]


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.root = pytester.path
        self.stored = self.root / "reports/latest/claims.json"
        pytester.makeini("[pytest]\npythonpath = .")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def claims(self, source, name="test_it.py"):
        return self.write(name, HEADER + textwrap.dedent(source))

    def with_lab(self):
        self.write("conftest.py", (Path(__file__).parents[1] / "helpers/fake_lab.py").read_text())

    def run(self, *arguments, apart=False):
        if apart:
            result = self.pytester.runpytest_subprocess(*arguments)
        else:
            result = self.pytester.runpytest_inprocess(*arguments, no_reraise_ctrlc=True)
        record = json.loads(self.stored.read_bytes()) if self.stored.exists() else None
        return Run(result.ret, "\n".join(result.outlines + result.errlines), record)


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.delenv("CI", raising=False)
    return Project(pytester)


@pytest.fixture(scope="module")
def runs():
    """For a table whose cases share one pytest run: whichever is selected first makes it."""
    return {}
