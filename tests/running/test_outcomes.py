"""The five outcomes, `known`, and Python that could fool a test."""

import sys
import textwrap
from xml.etree import ElementTree

import pytest

from pytest_claims.views import badge

PRELUDE = """
import contextlib
import numpy.testing
from concurrent.futures import ThreadPoolExecutor

@contextlib.contextmanager
def quietly():
    try:
        yield
    except Exception:
        pass

class Timer:
    def __enter__(self):
        return self

    def __exit__(self, *error):
        return True

class Stopwatch(Timer):
    def __exit__(self, *error):
        return False

@contextlib.contextmanager
def tidily():
    try:
        yield
    finally:
        pass

def reports(verdict):
    if not verdict:
        print("failed")
    return True

def lacks(verdict):
    return not verdict

def check(verdict):
    assert verdict

def holds(*verdicts):
    return all(verdicts)
"""

BODIES = {
    "supported": [
        "assert high > 0",
        "assert not (high < 0)",
        "assert high < 0 or high > 0",
        "assert high > 0 and len([1]) == 1",
        "assert 0 < high < 20",
        "assert all(high > x for x in (0, 1))",
        "assert any(high > x for x in (50, 1))",
        "assert not any(high > x for x in (50, 60))",
        "assert all(high > max(x, 0) for x in (0, 1))",
        "assert max(high, high - 5) > 0",
        "assert 0 < min(high, high + 5)",
        "es = [high, high + 5, high - 5]\nes.sort()\nassert es[0] > 0",
        "v = high > 0\nassert v",
        "check(high > 0)",
        "assert holds(high > 0, high > 1)",
        "assert len([x for x in (0, 50) if high > x]) == 1",
        "for x in (0, 1): assert high > x",
        "try:\n    assert high > 0\nfinally:\n    pass",
        "try:\n    assert high > 0\nexcept AssertionError:\n    raise",
        "with pytest.raises(ZeroDivisionError):\n    1 / 0\nassert high > 0",
        "with Stopwatch(), tidily(), numpy.errstate():\n    assert high < 0 or high > 0",
        "with Timer():\n    made = high > 0\nassert made",
        "try:\n    assert high > 0\nexcept AssertionError:\n    pytest.fail('no')",
        "assert not all([high > 0, high > 50])",
        "assert lacks(high < 0)",
        "each = (high > x for x in (0, 1))\neach = all(each)\nassert each and high > 0",
        "one, two = (high > x for x in (0, 1))\nassert one and two",
        "assert sum(bool(high > x) for x in (0, 1, 50)) >= 2",
        "assert [x for x in (0, 50) if high.value > x] and high > 0",
    ],
    "refuted": [
        "assert high < 0",
        "assert not (high > 0)",
        "assert high > 0\nassert 1 == 2",
        "numpy.testing.assert_equal(1, 2)",
    ],
    "inconclusive": ["assert noise > 0", "assert not (noise > 0)", "if noise > 0:\n    pass"],
    "error": [
        "pass",
        "assert True",
        "assert high.value > 0",
        "high > 0",
        "assert high > 0\nhigh < 0",
        "assert high",
        "assert [high < 0]",
        "assert (high < x for x in (0, 1))",
        "assert high == pytest.approx(11)",
        "return high < 0",
        "assert high > 0\nreturn high < 0",
        "assert high < 0 or True",
        "if high > 0:\n    pass",
        "if high < 0:\n    assert False\nassert high > 0",
        "if high < 0: assert False\nassert high > 0",
        "all([high < 0])\nassert high > 0",
        "try:\n    assert high < 0\nexcept AssertionError:\n    pass\nassert high > 0",
        "try:\n    assert not (high > 0)\nexcept AssertionError:\n    pass\nassert high > 0",
        "try:\n    assert noise > 0\nexcept Exception:\n    pass\nassert high > 0",
        "try:\n    assert high < 0 or high < 1\nexcept Exception:\n    pass\nassert high > 0",
        "try:\n    assert holds(high < 0)\nexcept Exception:\n    pass\nassert high > 0",
        "try:\n    check(high < 0)\nexcept:\n    pass\nassert high > 0",
        "try:\n    assert high > 0\nexcept AssertionError:\n    pass",
        "with pytest.raises(AssertionError):\n    assert high < 0",
        "with contextlib.suppress(Exception):\n    assert high < 0\nassert high > 0",
        "with quietly():\n    assert high < 0\nassert high > 0",
        "with quietly():\n    assert holds(high < 0)",
        "with quietly():\n    assert high > 0\n    1 / 0\n    assert high < 0",
        "assert high > 0\nwith Timer():\n    1 / 0\n    assert high < 0",
        "timer = Timer()\nwith timer:\n    assert not holds(high > 0)",
        "with (lambda: Timer())():\n    assert holds(high < 0)",
        "assert high > 0\ntry:\n    assert 1 == 2\nexcept AssertionError:\n    pass",
        "try:\n    assert not holds(high > 0)\nfinally:\n    return",
        "with ThreadPoolExecutor() as pool:\n    pool.map(lambda x: check(holds(high > x)), [50])\n"
        "assert high > 0",
        "assert reports(high < 0)",
        "assert all(high > 0 for x in [50] if high > x)",
        "assert high > 0, high.value < 0",
        "assert high > 0\nassert (high > x for x in (0, 50))",
        "assert high > 0\nassert map(holds, [False])",
        "assert high > 0\neach = (high > x for x in (0, 50))\nassert each",
        "assert high > 0\nassert numpy.all(high > x for x in (0, 50))",
        "assert high > 0\nassert high.value < 0 or 'too high'",
        "assert [bool(high > x) for x in (50, 0)]",
        "assert all([bool(high > x) for x in xs] for xs in [(50, 0)])",
        "assert high > 0\n1 / 0",
        "assert high > 0\npytest.fail('no')",
        "assert high > 0\nraise SystemExit(0)",
        "import colorsys, threading\nthreading.Thread(group=1)",
    ],
    "not run": ["pytest.skip('later')", "assert high > 0\npytest.xfail('later')"],
}

ENDED_BY_A_VERDICT = [
    "assert high < 0",
    "assert high < 0, 'my own words'",
    "assert (\n    high\n    < 0\n)",
    "assert not (high > 0)",
    "assert high > 0 and high < 0",
    "assert len([1]) == 1 and high < 0",
    "assert high < 0 or high < 1",
    "assert 0 < high < 5",
    "assert all(high > x for x in (0, 50))",
    "assert any(high > x for x in (50, 60))",
    "assert high < max(1, 2)",
    "assert max(high, high - 5) < 0",
    "v = high < 0\nassert v",
    "check(high < 0)",
    "for x in (0, 50):\n    assert high > x",
]
ENDED_OTHERWISE = [
    "assert 1 == 2",
    "v = high < 0\nassert 1 == 2",
    "assert not (high < 0)\nassert 1 == 2",
    "assert not (high < 0); assert 1 == 2",
    "assert not (high < 0) and 1 == 2",
    "assert high > 0 and 1 == 2",
    "assert 1 == 2 and high < 0",
    "assert (high < 0 or True) and 1 == 2",
    "assert any(high > x for x in (0, 50)) and 1 == 2",
    "assert max(high, high - 5).n == 1",
    "assert len([x for x in (0, 50) if high > x]) == 5",
    "if not (high < 0): assert False",
    "try:\n    assert high < 0\nexcept AssertionError:\n    assert False",
    "assert noise > 0",
    "assert high > 0",
    "1 / 0",
]

either_mode = pytest.mark.parametrize("mode", ["--assert=rewrite", "--assert=plain"])


def claims_of(bodies, options=""):
    return PRELUDE + "".join(
        f"\n@claim({body!r}{options})\ndef test_{i}():\n{textwrap.indent(body, '    ')}\n"
        for i, body in enumerate(bodies)
    )


OUTCOMES = {body: verdict for verdict, bodies in BODIES.items() for body in bodies}


def case_of(run, body):
    return next(case for case in run.record["claims"] if case["sentence"] == body)


@either_mode
@pytest.mark.parametrize("body", OUTCOMES)
def test_a_way_of_writing_a_test_gets_its_outcome(project, runs, mode, body):
    if ("outcomes", mode) not in runs:
        project.claims(claims_of(OUTCOMES))
        runs["outcomes", mode] = project.run(mode, "--tb=no")
    run = runs["outcomes", mode]
    assert case_of(run, body)["verdict"] == OUTCOMES[body]
    assert f"{len(BODIES['supported'])} passed" in run.out


@either_mode
@pytest.mark.parametrize("body", ENDED_BY_A_VERDICT + ENDED_OTHERWISE)
def test_known_matches_only_a_verdict_that_ended_the_test(project, runs, mode, body):
    if ("known", mode) not in runs:
        project.claims(claims_of(ENDED_BY_A_VERDICT + ENDED_OTHERWISE, ", known='refuted'"))
        runs["known", mode] = project.run(mode, "--tb=no")
    run = runs["known", mode]
    assert case_of(run, body).get("as_known", False) == (body in ENDED_BY_A_VERDICT)
    assert f"{len(ENDED_OTHERWISE)} failed, {len(ENDED_BY_A_VERDICT)} passed" in run.out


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
    project.claims(claims_of(["assert high > 0"]), "test_true.py")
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
    assert "refuted (known)" in run.table


def test_marks_fixtures_and_classes(project):
    project.claims("""
        import unittest

        @pytest.fixture
        def bad_setup(): assert high < 0

        @pytest.fixture
        def bad_teardown():
            yield
            raise OSError("gone")

        @claim("a")
        @pytest.mark.skip(reason="later")
        def test_skip(): assert high > 0

        @claim("a")
        @pytest.mark.xfail
        def test_xfail(): assert high < 0

        @claim("a")
        @pytest.mark.xfail
        def test_xpass(): assert high > 0

        @claim("a")
        @pytest.mark.xfail
        def test_empty_xpass(): pass

        @claim("a")
        @pytest.mark.xfail(strict=True)
        def test_strict_xpass(): assert high > 0

        @claim("a")
        async def test_async(): assert high > 0

        @claim("a", known="refuted")
        def test_setup(bad_setup): assert high < 0

        @claim("a")
        def test_teardown(bad_teardown): assert high > 0

        @claim("a")
        def test_said(said): assert high > 0

        @pytest.mark.parametrize("bound", [
            pytest.param(0, marks=claim("low")), pytest.param(50, marks=claim("high"))
        ])
        def test_each(bound): assert high > bound

        @claim("a")
        class TestClass:
            def test_true(self): assert high > 0
            def test_false(self): assert high < 0

        class TestUnit(unittest.TestCase):
            @claim("a")
            def test_true(self): assert high > 0
            @claim("a")
            def test_false(self): self.assertTrue(high < 0)
    """)
    assert project.run().verdicts == {
        "test_skip": "not run",
        "test_xfail": "not run",
        "test_xpass": "supported",
        "test_empty_xpass": "error",
        "test_strict_xpass": "error",
        "test_async": "error",
        "test_setup": "error",
        "test_teardown": "error",
        "test_said": "error",
        "test_each[0]": "supported",
        "test_each[50]": "refuted",
        "TestClass::test_true": "supported",
        "TestClass::test_false": "refuted",
        "TestUnit::test_true": "supported",
        "TestUnit::test_false": "refuted",
    }


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_a_failed_subtest_is_not_forgotten(project):
    project.claims("""
        @claim("a")
        def test_false(subtests):
            for bound in (0, 50, 1):
                with subtests.test():
                    assert high > bound

        @claim("a")
        def test_true(subtests):
            with subtests.test():
                made = high > 0
            assert made
    """)
    run = project.run()
    assert run.verdicts == {"test_false": "refuted", "test_true": "supported"}
    assert run.status == 1


def test_a_verdict_from_a_shared_fixture_counts_for_each_claim(project):
    project.claims("""
        @pytest.fixture(scope="module")
        def verdict(): return high > 0

        @claim("a")
        @pytest.mark.parametrize("again", [0, 1])
        def test_it(verdict, again): assert verdict
    """)
    run = project.run()
    assert run.status == 0
    assert [len(case["checks"]) for case in run.record["claims"]] == [1, 1]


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


@pytest.mark.parametrize(("wrong", "status"), [("b", 0), ("a", 1)])
def test_known_can_name_one_row_of_a_table(project, pytester, wrong, status):
    pytester.makefile(".md", post="| head | size |\n|---|---|\n| a | 1.0 |\n| b | 2.0 |\n")
    project.claims(f"""
        @claim("{{...}} | {{size}}", post="post.md", each_row=True, known={{"{wrong}": "refuted"}})
        def test_row(said):
            assert estimate([0.9, 1.1] * 10) == said.size
    """)
    assert pytester.runpytest().ret == status


RERUNS = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    '''What plugins for flaky tests do: only the last try is reported.'''
    for _ in range(3):
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        if all(report.passed for report in reports):
            break
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    return True
"""


def test_a_claim_that_passes_only_on_a_rerun_fails_the_run(project):
    project.write("conftest.py", RERUNS)
    project.claims("""
        bounds = iter([50, 0])

        @claim("It is high")
        def test_it(): assert high > next(bounds)
    """)
    run = project.run()
    assert (run.status, run.verdicts) == (1, {"test_it": "refuted"})
    assert "passed on a rerun" in " ".join(run.table.split())
