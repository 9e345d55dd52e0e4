"""Claims beside marks, fixtures, classes, subtests and reruns."""

import pytest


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
