"""Numbers in a post's unit and digits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims.record.units import Unit, labelled


@pytest.mark.parametrize(
    ("text", "value", "measured", "shown"),
    [
        ("34%", 0.34, (0.8791, 0.8393, 0.9228), "87.9% [83.9%, 92.3%]"),
        ("~13 percent", 0.13, (-0.358, -0.52, -0.2), "-35.8% [-52.0%, -20.0%]"),
        ("40", 0.4, (0.41, 0.3, 0.5), "41.0% [30.0%, 50.0%]"),
        ("0%", 0.0, (0.002, -0.004, 0.008), "0.2% [-0.4%, 0.8%]"),
        ("3 pp", 0.03, (0.031, 0.02, 0.04), "3.1pp [2.0pp, 4.0pp]"),
        ("11.25", 11.25, (11.2549, 5.1, 17.4), "11.25 [5.10, 17.40]"),
        ("−0.8600", -0.86, (-0.86, -1.5, -0.2), "-0.8600 [-1.5000, -0.2000]"),
        ("5.6×", 5.6, (1.99, 1.88, 2.1), "1.99× [1.88×, 2.10×]"),
        ("1.2k", 1200, (1234, 1100, 1400), "1.23k [1.10k, 1.40k]"),
        ("3.2 × 10⁻⁵", 3.2e-5, (3.21e-5, 3e-5, 3.5e-5), "3.21e-5 [3.00e-5, 3.50e-5]"),
        ("1,024", 1024, (1024, 1024, 1024), "1024"),
        ("0.70", 0.7, (0.7, 0.7, 0.7), "0.70"),
        ("0.5", 0.5, (0.5, None, 0.75), "0.500 [-inf, 0.750]"),
        ("0.5", 0.5, (None, None, None), "undefined"),
    ],
)
def test_a_number_takes_the_unit_of_its_figure(text, value, measured, shown):
    assert Unit.of(text, value).estimate(*measured) == shown


def test_an_end_of_the_interval_is_not_rounded_onto_the_threshold():
    assert Unit().estimate(0.3, 0.1, 0.4996) == "0.30 [0.10, 0.50]"
    assert Unit().estimate(0.3, 0.1, 0.4996, 0.5) == "0.3000 [0.1000, 0.4996]"


def test_only_the_threshold_itself_makes_a_sentence_percent():
    assert Unit.in_sentence("It keeps 87% of 50", 0.87).number(0.8) == "80%"
    assert Unit.in_sentence("It falls to -0.700", -0.7).number(0.8) == "0.800"
    assert Unit.in_sentence("It keeps 87% of 50", 0.5).number(0.8) == "0.8"


def test_a_name_does_not_run_into_its_number():
    assert labelled("kept", "0.1") == "kept 0.1"
    assert labelled("top 4", "0.1") == "top 4 = 0.1"
    assert labelled("a - b", "-0.1") == "a - b = -0.1"


@settings(derandomize=True, max_examples=300)
@given(st.floats(-1e3, 1e3), st.floats(1e-6, 1e3), st.integers(-30, 30))
def test_the_text_says_what_was_measured(value, reach, power):
    numbers = [each * 10.0**power for each in (value, value - reach, value + reach)]
    centre, interval = Unit().parts(*numbers)
    read = [float(centre), *map(float, interval.strip("[]").split(","))]
    assert read[1] < read[2]
    assert read == pytest.approx(numbers, rel=0, abs=0.2 * reach * 10.0**power)
