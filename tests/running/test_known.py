"""`known=`, the exit status, and what pytest counts."""

import re
from xml.etree import ElementTree

import pytest

from pytest_claims.views import badge


@pytest.mark.parametrize(
    ("known", "body", "verdict", "status"),
    [
        (None, "assert high > 0", "supported", 0),
        (None, "assert high < 0", "refuted", 1),
        (None, "pytest.skip()", "not run", 1),
        ("refuted", "assert high < 0", "refuted", 0),
        ("refuted", "assert high > 0", "supported", 1),
        ("inconclusive", "assert noise > 0", "inconclusive", 0),
        ("inconclusive", "assert high < 0", "refuted", 1),
    ],
)
def test_exit_status(project, known, body, verdict, status):
    project.claims("@claim('It is true')\ndef test_true(): assert high > 0", "test_true.py")
    project.claims(f"@claim('It holds', known={known!r})\ndef test_it(): {body}")
    run = project.run()
    case = run.cases["test_it"]
    assert (run.status, case["verdict"], case["known"]) == (status, verdict, known)
    report = project.stored.parent
    assert (badge.RED in (report / "badge.svg").read_text()) == bool(status)
    assert ("Needs attention" in (report / "claims.md").read_text("utf-8")) == bool(status)


def test_known_by_model_takes_any_of_its_names(project):
    project.with_lab()
    project.claims("""
        @claim("It holds", known={"org/big": "refuted"})
        @pytest.mark.models("small", "big")
        def test_it(model):
            assert high > (0 if model == "small" else 50)
    """)
    run = project.run("--model=small,big")
    assert run.status == 0
    assert [run.cases[f"test_it[{m}]"]["known"] for m in ("small", "big")] == [None, "refuted"]
    assert re.search(r"refuted\* +It holds \[big\]", run.table)


@pytest.mark.parametrize(("wrong", "status"), [("b", 0), ("a", 1)])
def test_known_can_name_one_row_of_a_table(project, pytester, wrong, status):
    pytester.makefile(".md", post="| head | size |\n|---|---|\n| a | 1.0 |\n| b | 2.0 |\n")
    project.claims(f"""
        @claim("{{...}} | {{size}}", post="post.md", each_row=True, known={{"{wrong}": "refuted"}})
        def test_row(said):
            assert estimate([0.9, 1.1] * 10) == said.size
    """)
    assert pytester.runpytest().ret == status


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_known_finding_is_counted_as_no_pass_and_no_failure(project, workers):
    project.claims("""
        @claim("It is positive")
        def test_true(): assert high > 0

        @claim("It is negative", known="refuted")
        def test_false(): assert high < 0

        @claim("Noise is positive", known="inconclusive")
        def test_open(): assert noise > 0
    """)
    run = project.run("--junitxml=out.xml", "-v", "-ra", *workers, apart=True)
    counts = run.out.splitlines()[-1].strip("= ").rpartition(" in ")[0].split(", ")
    assert sorted(counts) == ["1 inconclusive as known", "1 passed", "1 refuted as known"]
    assert (run.status, run.out.count("PASSED"), run.out.count("REFUTED")) == (0, 1, 1)
    suite = ElementTree.parse(project.root / "out.xml").find("testsuite")
    assert [suite.get(kind) for kind in ("tests", "failures", "errors", "skipped")] == list("3002")
    false = suite.find("testcase[@name='test_false']")
    assert false.find("skipped").get("message") == "refuted as known: It is negative"
    assert false.find(".//property[@name='verdict']").get("value") == "refuted"
