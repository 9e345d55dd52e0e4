"""The HTML report, in a real browser with JavaScript off."""

import math
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims.record.schema import Point
from pytest_claims.regression.diff import compare
from pytest_claims.report import write_report
from pytest_claims.views import html
from pytest_claims.views.view_model import ViewModel
from tests.helpers.made import PROMPTS, VALUES, case, check, measurement, not_run, record, showcase

HOSTILE = """<script>alert(1)</script><img src=x>"'|$x$ {{ 7*7 }} &amp;"""
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    def show(made, baseline=None, *, width=1100, unfold=False, **options):
        comparison = baseline and compare(baseline, made)
        write_report(made, tmp_path, root=tmp_path, comparison=comparison)
        viewport = {"width": width, "height": 800}
        page = browser.new_page(java_script_enabled=False, viewport=viewport, **options)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "claims.html").as_uri())
        assert requests == [page.url]
        if unfold:
            page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        return page

    yield show
    for context in browser.contexts:
        context.close()


def middle(locator, axis="x"):
    box = locator.bounding_box()
    return box[axis] + box["width" if axis == "x" else "height"] / 2


def test_the_top_counts_each_verdict_in_words(show):
    counts = show(showcase()).locator(".counts").inner_text()
    assert re.sub(r"\W+", " ", counts).strip() == (
        "3 supported 2 refuted 1 known 1 inconclusive 1 error 1 not run"
    )


def test_cases_share_a_forest_in_which_dots_stand_where_the_axis_says(show):
    cases = [case(model=f"m{i}", checks=[check(v)]) for i, v in enumerate([2.0, -1.0])]
    forest = show(record(*cases)).locator(".forest")
    ticks = {
        float(tick.text_content().replace("−", "-")): middle(tick)
        for tick in forest.locator("text").all()
    }
    unit = (ticks[max(ticks)] - ticks[0]) / max(ticks)
    for row, value in zip(forest.locator(".row").all(), [2.0, -1.0], strict=False):
        assert middle(row.locator(".threshold path")) == pytest.approx(ticks[0], abs=1)
        assert middle(row.locator("circle")) == pytest.approx(ticks[0] + value * unit, abs=1)
        width = row.locator(".interval path").evaluate("p => p.getBoundingClientRect().width")
        assert width == pytest.approx(0.6 * unit, abs=1)


def test_two_estimates_are_drawn_as_their_difference(show):
    difference = Point(value=-0.5, low=-0.6, high=-0.4)
    row = show(record(case(checks=[check(threshold=3.5, difference=difference)]))).locator(".row")
    assert middle(row.locator("circle")) < middle(row.locator(".threshold path"))
    assert "difference > 0" in row.first.inner_text()


def test_a_trend_is_a_line_with_a_band_and_a_control_is_a_strip(show):
    page = show(showcase())
    heights = [middle(dot, "y") for dot in page.locator(".curve circle").all()]
    assert len(heights) == 3 and heights == sorted(heights)
    assert page.locator(".curve .band path").is_visible()
    controls = [middle(dot) for dot in page.locator(".controls circle").all()]
    assert len(controls) == 39 and "above 39 of 39 controls" in page.inner_text("main")
    assert middle(page.locator("svg:has(> .controls) .estimate circle")) > max(controls)


def test_heat_maps_and_the_fragility_grid_print_their_values(show):
    page = show(showcase("zero"))
    assert page.locator(".heat td").all_inner_texts()[:4] == ["0.35", "0.82", "0.33", "−1.30"]
    cells = [re.findall(r"[a-z/]+", t.lower()) for t in page.locator(".vary td").all_inner_texts()]
    assert cells == [["supported"], ["refuted", "flips"], ["supported"], ["n/a"]]


@pytest.mark.parametrize(("relation", "worst", "best"), [(">", min, max), ("<", max, min)])
def test_a_case_unfolds_to_its_worst_prompts_protocol_and_command(show, relation, worst, best):
    made = case(checks=[check(relation=relation)])
    page = show(record(made))
    assert "607a30d" not in page.inner_text("body")
    for summary in page.locator("summary").all():
        summary.click()
    text = page.inner_text("body")
    assert PROMPTS[VALUES.index(worst(VALUES))] in text
    assert PROMPTS[VALUES.index(best(VALUES))] not in text
    assert "607a30d" in text and made.command in text and made.code.strip() in text
    assert page.locator(".bars path").is_visible()


def test_it_shows_what_moved_since_the_baseline(show):
    old = record(case(measurements=[measurement([v + 1 for v in VALUES])]), packages={"torch": "2"})
    page = show(record(), baseline=old)
    assert "differs from the baseline" in page.inner_text("header")
    assert "40 of 40 values moved" in page.inner_text("#baseline")
    assert "torch 2 -> 2.13.0" in page.inner_text("#baseline")


def test_a_users_text_stays_text(show):
    def elements(page):
        return page.locator("*").evaluate_all(
            "all => all.map(each => [each.tagName, ...each.getAttributeNames()].join())"
        )

    page = show(showcase(HOSTILE), baseline=record())
    assert HOSTILE in page.locator("h3").all_inner_texts()
    assert sorted(elements(page)) == sorted(elements(show(showcase("plain"), baseline=record())))


def test_a_phone_never_scrolls_sideways(show):
    page = show(showcase("x" * 150), baseline=record(), width=360, unfold=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".row .plot").first.bounding_box()["width"] > 250


def test_it_follows_the_readers_light_or_dark_scheme(show):
    def brightness(page, part):
        colour = page.evaluate(f"getComputedStyle(document.body).{part}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    light, dark = (show(record(), color_scheme=scheme) for scheme in ("light", "dark"))
    assert brightness(light, "color") < 60 < 200 < brightness(light, "backgroundColor")
    assert brightness(dark, "backgroundColor") < 60 < 200 < brightness(dark, "color")


NUMBER = st.none() | st.floats()


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, st.lists(st.floats(-1e300, 1e300), max_size=3))
def test_any_numbers_can_be_drawn(value, low, high, threshold, margin, values):
    made = check(low=low, high=high, threshold=threshold, margin=margin, controls=values)
    made.value, made.series = value, [Point(value=value, low=low, high=high)] * 2
    cases = case(checks=[made], measurements=[measurement(values)])
    page = html.render(ViewModel(record(cases)))
    assert not re.search(r"(?i)\b(nan|inf|infinity)\b", page)
    assert ('class="estimate"' in page) == (value is not None and math.fabs(value) < 1e15)


def test_a_loop_of_checks_is_labelled_by_what_differs_between_them(show):
    checks = [check(name=f"attention to the object of {head}") for head in ("9.9", "9.6")]
    page = show(record(case(checks=checks)))
    assert page.locator(".forest .label").all_inner_texts() == ["9.9", "9.6"]


def test_the_largest_of_many_heads_is_not_drawn_as_a_trend(show):
    heads = [Point(value=i % 3, low=-1, high=3, name=f"change without head {i}") for i in range(36)]
    page = show(record(case(checks=[check(series=heads)])))
    assert page.locator(".curve .band").count() == 0
    assert page.locator(".steps span").all_inner_texts() == [str(i) for i in range(36)]


def test_a_case_that_was_not_run_gives_the_command_that_runs_it(show):
    idle = not_run(model="gpt2-xl")
    assert idle.command in show(record(case(), idle), unfold=True).inner_text("article")
