"""A change of names is no move, and hides none."""

import pytest
from msgspec.structs import replace

from pytest_claims.record.schema import HeatMap, Measurement
from pytest_claims.regression.diff import compare
from pytest_claims.views import diff_text
from tests.helpers.made import VALUES, case, check, measurement, record


def shifted(by):
    return [value + by for value in VALUES]


def own(names, noise=0.0):
    return [Measurement(name=name, values=shifted(at + noise)) for at, name in enumerate(names)]


def moved(old, new):
    comparison = compare(record(case(measurements=old)), record(case(measurements=new)))
    return [shift.name for movement in comparison.movements for shift in movement.shifts]


@pytest.mark.parametrize(
    ("old", "new", "noise"),
    [
        (["values", "values"], ["gain", "values"], 1e-6),
        (["values", "loss", "values"], ["before", "loss", "after"], 1e-6),
        (["a", "b"], ["b", "c"], 0),
    ],
)
def test_renamed_estimates_are_paired_in_order(old, new, noise):
    assert moved(own(old), own(new, noise)) == []
    assert len(moved(own(old), own(new, 0.5))) == len(old)


def test_named_estimates_may_change_places_but_not_values():
    assert moved(own("ab"), own("ab")[::-1]) == []
    swapped = [replace(each, name=name) for each, name in zip(own("ab"), "ba", strict=True)]
    assert sorted(moved(own("ab"), swapped[::-1])) == ["a", "b"]


def test_renamed_controls_are_paired_by_their_protocol():
    circuits = ["9.9 9.6", "1.1 2.2", "3.3 4.4"]
    old = [measurement(shifted(at), "nll", circuit=each) for at, each in enumerate(circuits)]
    new = [replace(each, name=f"nll #{at}") for at, each in enumerate(old)][::-1]
    assert moved(old, new) == []
    new[0] = replace(new[0], values=shifted(9))
    assert moved(old, new) == ["nll"]


@pytest.mark.parametrize(("value", "moves"), [(1.0, False), (2.0, True)])
def test_a_retitled_heat_map_is_still_compared(value, moves):
    old = HeatMap(title="a", row_axis="", column_axis="", rows=["0"], columns=["0"], values=[[1.0]])
    new = replace(old, title="b", values=[[value]])
    assert compare(record(case(maps=[old])), record(case(maps=[new]))).moved == moves


def test_a_move_is_told_with_its_sentence_and_its_deciding_number():
    later = case(checks=[check(3.5)], measurements=[measurement(shifted(0.5))])
    assert diff_text.lines(compare(record(case()), record(later)))[1:3] == [
        '    "The model prefers the indirect object"',
        "    logit_diff 3.00 [2.70, 3.30] -> 3.50 [3.20, 3.80]",
    ]
