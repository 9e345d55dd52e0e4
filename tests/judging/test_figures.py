import numpy as np
import pytest

from pytest_claims import Figure, about, estimate
from tests.helpers.data import noise

SAID = Figure(name="coverage", text="17%", value=0.17, step=0.01, line=3)


def measured(value):
    return estimate(0.1 * noise() + value)


def roles(verdict):
    return [(use.name, use.role) for use in verdict.check.figures]


@pytest.mark.parametrize(
    ("value", "status"),
    [
        (0.166, "supported"),
        (0.174, "supported"),
        (0.176, "inconclusive"),
        (0.3, "refuted"),
        (-0.17, "refuted"),
    ],
)
def test_a_figure_is_supported_when_the_estimate_rounds_to_it(value, status):
    for verdict in (measured(value) == SAID, SAID == measured(value)):  # noqa: SIM300
        assert (verdict.status, roles(verdict)) == (status, [("coverage", "equal")])
        assert verdict.check.value == pytest.approx(value)


@pytest.mark.parametrize("number", [float, np.float64, np.array])
def test_a_plain_number_rounds_to_it_or_refutes_it(number):
    assert number(0.165) == SAID
    assert number(0.175) == SAID
    assert (number(0.1751) == SAID).status == "refuted"
    assert (number(0.2) == SAID).check.value == 0.2


def test_a_figure_can_be_a_bound():
    for verdict in (measured(0.3) > SAID, SAID < measured(0.3), np.int64(1) > SAID):  # noqa: SIM300
        assert (verdict.status, roles(verdict)) == ("supported", [("coverage", "bound")])
    assert not measured(0.3) < SAID
    assert not SAID > 1


def test_a_figure_measured_elsewhere_takes_a_margin():
    verdict = measured(0.2) == about(SAID, within=0.1)
    assert (verdict.status, roles(verdict)) == ("supported", [("coverage", "about")])
    assert (measured(0.4) == about(SAID, within=0.1)).status == "refuted"


def test_arithmetic_keeps_track_of_a_figure():
    for verdict in (measured(0.3) - SAID > 0, measured(0) > -SAID, measured(0.3) < 3 * SAID):
        assert (verdict.status, roles(verdict)) == ("supported", [("coverage", "bound")])


@pytest.mark.parametrize(
    "misuse", [bool, lambda f: f != 0.2, lambda f: f == "17%", lambda f: f == pytest.approx(0.17)]
)
def test_a_figure_refuses_forms_that_check_nothing(misuse):
    with pytest.raises(TypeError):
        misuse(SAID)


def test_an_estimate_without_an_interval_matches_no_figure():
    whole = Figure(name="share", text="100%", value=1, step=0.01)
    assert (estimate([1]) == whole).status == "inconclusive"
    assert "matches 100%" in str(estimate([1] * 10) == whole)
