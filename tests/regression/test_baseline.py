"""Whether a case has vanished or was left out, judged from real pytest runs."""

import pytest

from pytest_claims.cli import main
from pytest_claims.record import store
from pytest_claims.regression.diff import compare

CLAIMS = """
import pytest
from pytest_claims import claim, estimate

@claim("It is positive")
@pytest.mark.parametrize("k", [1, 2])
def test_positive(k):
    assert estimate([k + i / 10 for i in range(20)]) > 0
"""


@pytest.mark.parametrize(
    ("second", "arguments", "status"),
    [
        pytest.param(CLAIMS, "", 0, id="same"),
        pytest.param(CLAIMS, "-k test_a", 0, id="-k"),
        pytest.param(CLAIMS, "claims/test_a.py", 0, id="one file"),
        pytest.param(CLAIMS, "claims/test_a.py::test_positive[1]", 0, id="node id"),
        pytest.param(CLAIMS, "--ignore claims/test_b.py", 0, id="--ignore"),
        pytest.param(None, "", 1, id="file deleted"),
        pytest.param(None, "claims -k test_a", 1, id="file deleted, with -k"),
        pytest.param("", "", 1, id="file emptied"),
        pytest.param(CLAIMS.replace("[1, 2]", "[1]"), "", 1, id="parameter dropped"),
        pytest.param(CLAIMS.replace("@claim(", "# "), "", 1, id="no longer a claim"),
        pytest.param("import pytest; pytest.importorskip('absent')", "", 1, id="file skips"),
        pytest.param("import absent", "--continue-on-collection-errors", 1, id="import fails"),
    ],
)
def test_only_the_command_line_excuses_a_missing_case(pytester, second, arguments, status):
    pytester.makeini("[pytest]")
    folder = pytester.mkdir("claims")
    for name in ("test_a.py", "test_b.py"):
        (folder / name).write_text(CLAIMS)
    pytester.runpytest("--claims-report=old")
    (folder / "test_b.py").unlink()
    if second is not None:
        (folder / "test_b.py").write_text(second)
    pytester.runpytest("--claims-report=new", *arguments.split())
    assert main(["diff", "old", "new"]) == status


@pytest.mark.parametrize(
    ("second", "arguments", "status"),
    [
        pytest.param(CLAIMS.replace("/ 10", "/ 5"), "", 0, id="moved"),
        pytest.param("", "", 0, id="claim deleted"),
        pytest.param(CLAIMS, "-k test_a", 2, id="-k"),
        pytest.param(CLAIMS, "test_a.py", 2, id="one file"),
        pytest.param(CLAIMS.replace("assert", "pytest.skip() #"), "", 2, id="case skips"),
        pytest.param("import pytest; pytest.importorskip('absent')", "", 2, id="file skips"),
    ],
)
def test_accepting_a_partial_run_loses_no_result(pytester, capsys, second, arguments, status):
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_a=CLAIMS, test_b=CLAIMS)
    pytester.runpytest("--claims-report=baseline")
    stored = pytester.path / "baseline/claims.json"
    before = stored.read_bytes()
    pytester.makepyfile(test_b=second)
    pytester.runpytest("--claims-report=new", *arguments.split())
    assert main(["merge", "new", "--into", "baseline"]) == status
    assert (stored.read_bytes() == before) == bool(status)
    assert ("test_b.py::test_positive[1]" in capsys.readouterr().err) == bool(status)


SCALED = """
import os
from pytest_claims import about, beats, claim, estimate, largest

K = float(os.environ["SCALE"])
high, low = (estimate([start + i % 3 for i in range(30)], sample="s") for start in (9, 1))
counts = estimate([9000 + i for i in range(30)])
"""
PLAIN_NUMBERS = [
    "high > 2 * K",
    "20 * K > high",
    "high > low * K",
    "counts / (1e5 * K) > 0",
    "high == about(10 * K, within=3)",
    "high == about(10, within=3 * K)",
    "beats(high, [5, *(K * i / 100 for i in range(38))])",
    "largest([high, low * K]) > 0",
]


def test_a_move_outside_the_per_prompt_values_is_caught(pytester, monkeypatch):
    def run(scale, checks):
        tests = (f"@claim('a')\ndef test_{i}(): assert {c}\n" for i, c in enumerate(checks))
        pytester.makepyfile(test_it=SCALED + "".join(tests))
        monkeypatch.setenv("SCALE", str(scale))
        assert pytester.runpytest().ret == 0
        return store.load("reports/latest")

    baseline = run(1, PLAIN_NUMBERS)
    assert not compare(baseline, run(1.00001, PLAIN_NUMBERS)).moved
    assert len(compare(baseline, run(1.05, PLAIN_NUMBERS)).movements) == len(PLAIN_NUMBERS)
    assert not compare(baseline, run(1, ["high > 3", *PLAIN_NUMBERS[1:]])).moved
