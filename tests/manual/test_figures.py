"""The figures in the README and the manual are those of the benchmarks' result files."""

import json
import re
import shutil

import pytest

from pytest_claims import cli
from tests.helpers import manual


@pytest.fixture
def gate(pytester):
    """The status of the README's gate, in a copy of the project whose claims have just run."""
    for folder in ("benchmarks/claims", "benchmarks/results"):
        shutil.copytree(manual.ROOT / folder, pytester.path / folder)
    shutil.copy(manual.ROOT / "README.md", pytester.path)
    pytester.makeini("[pytest]")
    import scipy.special  # noqa: F401  pytester would forget it, and it cannot be imported twice.

    assert pytester.runpytest("benchmarks/claims").ret == 0
    assert cli.main(["gate", "README.md"]) == 0
    return lambda: cli.main(["gate", "README.md"])


@pytest.mark.parametrize(
    ("file", "pattern", "replacement"),
    [
        pytest.param("README.md", r"and [\d.]+× as fast", "and 99.9× as fast", id="our speed"),
        pytest.param("README.md", r"at most [\d.]+%", "at most 0.1%", id="our error rate"),
        pytest.param("README.md", "## Limits", "It is 99.5% right.", id="a new figure"),
        pytest.param("benchmarks/results/speed.json", r'"ratio": ', '"ratio": 1', id="a timing"),
        pytest.param("benchmarks/results/calibration.md", r"/ 0\.", "/ 9.", id="a simulation"),
        pytest.param("benchmarks/results/demands.json", r'"both": \d+', '"both": 9', id="a count"),
    ],
)
def test_a_change_closes_the_readmes_gate_and_a_new_run_does_not_open_it(
    pytester, gate, file, pattern, replacement
):
    path = pytester.path / file
    changed, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"))
    assert count
    path.write_text(changed, encoding="utf-8")
    assert gate() == 1
    pytester.runpytest("benchmarks/claims")
    assert gate() == 1


def test_the_tables_of_error_rates_are_the_benchmarks():
    printed = manual.page("benchmarks/results/calibration.md").splitlines()
    rows = {line for line in printed if line.startswith("|")}
    assert rows
    assert rows - set(manual.page("docs/measurements.md").splitlines()) == set()


def test_the_table_of_the_gates_precision_is_the_benchmarks():
    for post in json.loads(manual.page("benchmarks/results/demands.json")):
        (row,) = re.findall(rf"\| {post['repository']} .*", manual.page("docs/measurements.md"))
        results, precision, recall = (float(cell.strip(" %")) for cell in row.split("|")[2:5])
        assert results == post["results"]
        assert precision == round(100 * post["both"] / post["demanded"], 1)
        assert recall == round(100 * post["both"] / post["results"], 1)


def test_the_table_of_speeds_is_the_benchmarks():
    rows = json.loads(manual.page("benchmarks/results/speed.json"))["rows"]
    assert rows
    for row in rows:
        (line,) = re.findall(rf"\| `{row['workload']}` .*", manual.page("docs/measurements.md"))
        assert f" {row['ratio']:.1f}× " in line
