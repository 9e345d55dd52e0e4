import xml.etree.ElementTree as ET

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_claims.record.schema import Search
from pytest_claims.regression.diff import compare
from pytest_claims.views import badge, markdown
from pytest_claims.views.view_model import ViewModel
from tests.helpers.made import case, not_run, record, showcase

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def render(made, baseline=None):
    return markdown.render(ViewModel(made, baseline and compare(baseline, made)))


def shape(text):
    tokens = GITHUB.parse(text)
    return [(t.type, {child.type for child in t.children or []} - {"text"}) for t in tokens]


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(st.text("ab1 |$*_`~<>&;#![]()\\-+.=:\n", min_size=1, max_size=12).filter(str.strip))
@example("<script>alert(1)</script> | $x$ &amp; [a](b) **c** a_b _c_")
@example("1. a")
@example("# a")
@example("- a")
def test_a_users_text_stays_text(text):
    page = render(showcase(text), baseline=record())
    assert shape(page) == shape(render(showcase("plain"), baseline=record()))
    cells = ["".join(c.content for c in token.children or []) for token in GITHUB.parse(page)]
    assert " ".join(text.split()) in cells


def test_dollars_are_not_maths_and_nobody_is_mentioned():
    assert r"\$5 to \$6, says @&#8288;ann, for pass@1" in render(
        record(case(sentence="$5 to $6, says @ann, for pass@1"))
    )


def test_any_number_of_cases_fits_a_comment_and_failures_are_cut_last():
    cases = [case(f"test_{i}", sentence="é" * 500) for i in range(2000)]
    cases[1500].verdict, cases[1500].sentence = "refuted", "The one that failed"
    page = render(record(*cases))
    assert 40_000 < len(page.encode()) <= 65_536
    assert "1,999 supported, 1 refuted" in page
    assert "The one that failed" in page
    assert "more, in claims.html" in page


def test_it_fits_when_everything_failed_and_moved():
    old = record(*(case(f"test_{i}") for i in range(500)))
    new = record(*(case(f"test_{i}", verdict="error", message="|" * 900) for i in range(500)))
    page = render(new, baseline=old)
    assert len(page.encode()) <= 65_536
    assert "500 of 500 cases moved" in page


def test_a_search_reports_its_counterexample_or_its_effort():
    held = case(search=Search(tried=100))
    fell = case("test_b", verdict="refuted", search=Search(tried=7, counterexample="name='Bo'"))
    page = render(record(held, fell))
    assert "no counterexample in 100 inputs" in page
    assert "counterexample: name='Bo'" in page


@pytest.mark.parametrize(
    ("other", "colour", "message"),
    [
        (case("b"), badge.GREEN, "2 supported"),
        (not_run("b"), badge.GREEN, "1 supported, 1 not run"),
        (not_run("b", left_out=False), badge.RED, "1 supported, 1 not run"),
        (case("b", verdict="inconclusive"), badge.RED, "1 supported, 1 inconclusive"),
        (case("b", verdict="refuted", as_known=True), badge.AMBER, "1 refuted (1 known)"),
    ],
)
def test_the_badge_says_in_words_what_its_colour_says(other, colour, message):
    svg = ET.fromstring(badge.render(ViewModel(record(case(), other))))
    assert svg.find("{*}rect").get("fill") == colour
    assert svg.find("{*}title").text.endswith(message)


def test_the_badge_is_not_green_when_nothing_ran_or_something_moved():
    assert badge.GREEN not in badge.render(ViewModel(record(not_run())))
    moved = compare(record(case(), case("test_gone")), record())
    assert badge.RED in badge.render(ViewModel(record(), moved))
