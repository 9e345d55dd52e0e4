"""The command line of a run."""

import sys
from xml.etree import ElementTree

import pytest


def test_optimised_python_is_refused(project):
    project.claims("@claim('a')\ndef test_it(): assert high < 0")
    result = project.pytester.run(sys.executable, "-O", "-m", "pytest")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "-O removes assert" in result.stderr.str()


def test_the_level_can_only_be_raised(project):
    project.claims("""
        early = noise + 0.45 > 0

        @claim("a")
        def test_early(): assert early

        @claim("a")
        def test_it(): assert noise + 0.45 > 0
    """)
    assert set(project.run().verdicts.values()) == {"supported"}
    raised = project.run("--claims-level=0.999")
    assert (set(raised.verdicts.values()), raised.record["level"]) == ({"inconclusive"}, 0.999)


@pytest.mark.parametrize("level", ["0.9", "95", "nan", "high"])
def test_any_other_level_is_refused(project, level):
    project.claims("@claim('a')\ndef test_it(): assert high > 0")
    assert project.run(f"--claims-level={level}").status == pytest.ExitCode.USAGE_ERROR


def test_junit_carries_the_verdict_and_interval(project):
    project.claims("@claim('a <b>')\ndef test_it(): assert high < 0")
    check = project.run("--junitxml=out.xml").cases["test_it"]["checks"][0]
    tree = ElementTree.parse(project.root / "out.xml")
    found = {each.get("name"): each.get("value") for each in tree.iterfind(".//testcase//property")}
    assert (found["claim"], found["verdict"]) == ("a <b>", "refuted")
    assert float(found["check1.low"]) == pytest.approx(check["low"])
    assert float(found["check1.high"]) == pytest.approx(check["high"])
