"""Any mix of `and`, `or` and `not`, against what Python really evaluated."""

import runpy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims import estimate
from pytest_claims.running import asserts
from pytest_claims.running.outcome import Attempt

high = estimate([10 + i % 3 for i in range(30)])


def expressions(*leaves):
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: st.one_of(
            st.builds("(not {})".format, inner),
            st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner),
        ),
        max_leaves=5,
    )


def attempt_of(source, folder):
    """How the code ends, and the kind of each operand that it evaluated."""
    evaluated = []

    def verdict(truth):
        evaluated.append("verdict")
        return high > (0 if truth else 50)

    def plain(truth):
        evaluated.append("plain")
        return truth

    file = folder / "body.py"
    file.write_text(source)
    asserts.parse_afresh([file])
    attempt = Attempt(0.95, folder)
    names = {"verdict": verdict, "plain": plain}
    with attempt.opened():
        call = pytest.CallInfo.from_call(lambda: runpy.run_path(str(file), names), "call")
    return attempt.ending(call.excinfo.value if call.excinfo else None), evaluated


@settings(derandomize=True, max_examples=150)
@given(expressions("verdict(True)", "verdict(False)", "plain(True)", "plain(False)"))
def test_a_plain_condition_that_fails_an_assert_is_no_finding(tmp_path_factory, test):
    ending, evaluated = attempt_of(f"assert {test}", tmp_path_factory.getbasetemp())
    if ending.by_finding and evaluated[-1] == "plain":
        # Then the plain part was only an alternative: some verdict alone would have passed it.
        assert "verdict" in evaluated
        assert len(evaluated) == test.count("verdict") + test.count("plain")
    if "verdict" not in evaluated:
        assert ending.outcome != "supported"
        assert not ending.by_finding


@settings(derandomize=True, max_examples=150)
@given(expressions("verdict(True)", "verdict(False)"))
def test_an_assert_of_verdicts_ends_as_it_evaluates_even_if_caught(tmp_path_factory, test):
    folder = tmp_path_factory.getbasetemp()
    holds = eval(test, {"verdict": bool})
    assert attempt_of(f"assert {test}", folder)[0].outcome == ("supported" if holds else "refuted")
    caught = f"try:\n    assert {test}\nexcept Exception:\n    pass\nassert verdict(True)"
    assert holds or attempt_of(caught, folder)[0].outcome == "error"
