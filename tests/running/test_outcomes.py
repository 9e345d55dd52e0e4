"""The five outcomes, `known`, and Python that could fool a test."""

import textwrap

import pytest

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
    assert f"{len(ENDED_OTHERWISE)} failed, {len(ENDED_BY_A_VERDICT)} refuted as known" in run.out
