"""What the HTML report draws for each kind of result, from records made for it."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims.record.schema import HeatMap, Helper, Point, Search
from pytest_claims.regression.diff import compare
from pytest_claims.report import write_report
from pytest_claims.views import html
from pytest_claims.views.view_model import ViewModel
from tests.helpers.made import PROMPTS, VALUES, case, check, measurement, not_run, record, showcase
from tests.helpers.screen import cut_off, elements, middle

HOSTILE = """<script>alert(1)</script><img src=x>"'|$x$ {{ 7*7 }} &amp;"""


@pytest.fixture
def show(visit, tmp_path):
    def show(made, baseline=None, **options):
        comparison = baseline and compare(baseline, made)
        write_report(made, tmp_path, root=tmp_path, comparison=comparison)
        return visit(tmp_path / "claims.html", **options)

    return show


def test_the_top_counts_each_verdict_in_words(show):
    page = show(showcase())
    counts = ["3 supported", "2 refuted", "1 inconclusive", "1 error", "1 not run"]
    assert page.locator(".counts .count").all_inner_texts() == counts
    assert "1 known" in page.inner_text(".counts .refuted")


def test_cases_share_an_axis_on_which_dots_stand_where_it_says(show):
    cases = [case(model=f"m{i}", checks=[check(v)]) for i, v in enumerate([2.0, -1.0])]
    plots = show(record(*cases)).locator(".interval-plot").all()
    ticks = {
        float(tick.text_content().replace("−", "-")): middle(tick)
        for tick in plots[0].locator("text").all()
    }
    unit = (ticks[max(ticks)] - ticks[0]) / max(ticks)
    for plot, value in zip(plots, [2.0, -1.0], strict=True):
        assert middle(plot.locator(".threshold")) == pytest.approx(ticks[0], abs=1)
        assert middle(plot.locator("circle")) == pytest.approx(ticks[0] + value * unit, abs=1)
        width = plot.locator(".interval").evaluate("line => line.getBBox().width")
        assert width == pytest.approx(0.6 * unit, abs=1)
        assert middle(plot.locator(".allowed")) > ticks[0]


def test_two_estimates_are_drawn_as_their_difference(show):
    difference = Point(value=-0.5, low=-0.6, high=-0.4, n=40)
    page = show(record(case(checks=[check(threshold=3.5, difference=difference)])))
    row = page.locator(".comparison")
    assert middle(row.locator("circle")) < middle(row.locator(".threshold"))
    assert "a difference above 0" in row.inner_text() and "3 against 3.5" in row.inner_text()


def test_a_comparison_that_the_test_denies_is_explained(show):
    page = show(record(case(checks=[check(-2.0, "refuted")])))
    assert "asserts the opposite" in page.inner_text("article")


def test_a_trend_is_a_line_with_a_band_and_a_control_is_a_strip(show):
    page = show(showcase())
    heights = [middle(dot, "y") for dot in page.locator(".curve circle").all()]
    assert len(heights) == 3 and heights == sorted(heights)
    assert page.locator(".curve .band").is_visible()
    controls = [middle(dot) for dot in page.locator("article .controls circle").all()]
    assert len(controls) == 39 and "above 39 of 39 controls" in page.inner_text("main")
    assert middle(page.locator("article svg:has(> .controls) .estimate")) > max(controls)


@pytest.mark.parametrize("name", ["", "gain at scale {}"])
def test_a_dose_response_curve_is_drawn_against_its_doses(show, name):
    doses = [1, 2, 4, 8]
    steps = [Point(value=d, low=d - 1, high=d + 1, n=40, name=name.format(d)) for d in doses]
    runs = [measurement(edits=[{"edit": "add", "sites": "resid6", "scale": d}]) for d in doses]
    trend = check(kind="trend", relation="<", series=steps, measurements=[0, 4, 1, 2, 3])
    page = show(record(case(checks=[trend], measurements=[*runs, measurement(edits=[])])))
    assert page.locator(".steps span").all_inner_texts() == ["1", "2", "4", "8"]
    assert "scale" in page.inner_text(".axis")
    dots = [middle(dot) for dot in page.locator(".curve circle").all()]
    assert np.diff(dots) / (dots[1] - dots[0]) == pytest.approx([1, 2, 4], abs=0.05)
    assert [middle(label) for label in page.locator(".steps li").all()] == pytest.approx(
        dots, abs=1
    )


def test_the_largest_of_many_heads_is_not_drawn_as_a_trend(show):
    heads = [Point(value=i, low=-1, high=40, name=f"change without head {i}") for i in range(36)]
    page = show(record(case(checks=[check(35.0, series=heads)])), unfold=True)
    assert page.locator(".curve .band").count() == 0
    assert page.locator(".steps span").all_inner_texts()[:2] == ["35", "34"]
    assert page.locator(".values tr").count() == 36


def heat_map(rows, columns):
    values = np.random.default_rng(0).normal(size=(len(rows), len(columns))).round(2)
    values[-1, -1] = -9.5
    axes = {"row_axis": "site", "column_axis": "position"}
    return HeatMap(title="Change", rows=rows, columns=columns, values=values.tolist(), **axes)


@pytest.mark.parametrize("width", [360, 800, 1100])
def test_every_cell_of_a_heat_map_is_on_the_screen_under_its_labels(show, width):
    heads = heat_map([str(layer) for layer in range(4)], [str(head) for head in range(25)])
    stream = heat_map([f"resid{layer}" for layer in range(13)], ["S2", "END"])
    page = show(record(case(maps=[heads, stream])), width=width)
    assert not cut_off(page)
    read = """map => [...map.querySelectorAll("td")].map(cell => [
        cell.parentElement.cells[0].textContent,
        cell.closest("table").rows[0].cells[cell.cellIndex].textContent,
        Number(cell.textContent.replace("−", "-"))])"""
    for drawn, made in zip(page.locator(".heat").all(), [heads, stream], strict=True):
        cells = {(a, b) if made is heads else (b, a): value for a, b, value in drawn.evaluate(read)}
        assert [[cells[row, column] for column in made.columns] for row in made.rows] == made.values
    assert "−9.50 at site resid12, position END" in page.inner_text("article")


def test_a_map_of_small_values_fits_a_phone_too(show):
    made = heat_map([f"m{layer}" for layer in range(12)], ["SUBJECT", "END"])
    made.values = (np.array(made.values) / 5000).tolist()
    page = show(record(case(maps=[made])), width=360)
    assert "−0.00190" in page.locator(".heat td").all_inner_texts() and not cut_off(page)


def test_a_map_of_every_neuron_gives_its_strongest_cells(show):
    page = show(record(case(maps=[heat_map(["9", "10"], [f"n{i}" for i in range(3072)])])))
    assert page.locator(".heat td").count() == 0
    assert "Strongest: −9.50 at site 10, position n3071" in page.inner_text(".heat")


def test_generated_texts_stand_side_by_side_under_their_prompt(show):
    runs = [measurement([i] * 40, name=f"sea, {run}") for i, run in enumerate(["clean", "steered"])]
    for run, word in zip(runs, ["land", "waves"], strict=True):
        run.texts = [f"{word} {i}" for i in range(40)]
    examples = show(record(case(measurements=runs))).locator(".example:visible")
    assert examples.count() == 3
    assert examples.nth(1).inner_text().split() == (
        f"{PROMPTS[13]} clean land 13 0 steered waves 13 1".split()
    )


@pytest.mark.parametrize(("relation", "worst", "best"), [(">", min, max), ("<", max, min)])
def test_a_case_unfolds_to_its_worst_prompts_protocol_and_command(show, relation, worst, best):
    made = case(checks=[check(relation=relation)])
    page = show(record(made))
    assert "607a30d" not in page.inner_text("article")
    page.click(".evidence > summary")
    page.click(".code > summary")
    text = page.inner_text("article")
    assert PROMPTS[VALUES.index(worst(VALUES))] in text
    assert PROMPTS[VALUES.index(best(VALUES))] not in text
    assert "607a30d" in text and made.command in text and made.code.strip() in text
    assert page.locator(".bars").is_visible()


def test_edits_are_in_words_and_a_circuit_is_told_from_its_control(show):
    add = {"edit": "add", "sites": "resid6", "scale": 2.0, "vector": {"norm": 4.2}}
    runs = [
        measurement(
            name="only 2 heads", circuit=heads, edits=[{"edit": "only", "sites": heads}, add]
        )
        for heads in ("9.9 9.6", "1.2 3.4")
    ]
    page = show(record(case(measurements=runs)), unfold=True)
    names = ["only 2 heads (9.9 9.6)", "only 2 heads (1.2 3.4)"]
    assert page.locator(".spread h5").all_inner_texts() == names
    assert "only 9.9 9.6, then add resid6 (scale 2, vector [norm 4.2])" in page.inner_text(
        "article"
    )


def test_values_that_are_all_equal_get_words_and_no_histogram(show):
    page = show(record(case(measurements=[measurement([1] * 40)])), unfold=True)
    assert "All 40 values are 1." in page.inner_text(".spread")
    assert page.locator(".spread svg, .prompts").count() == 0


def test_an_older_records_counterexample_shows_its_value_too(show):
    search = Search(tried=7, counterexample="name='Bo'")
    fell = case(verdict="refuted", checks=[], search=search, message="assert -0.39 > 0\n + where")
    text = show(record(fell)).inner_text("article")
    assert "name='Bo'" in text and "-0.39 > 0" in text and "where" not in text


def wordy(text):
    """With `text` in the places that `showcase` leaves out, too."""
    made = showcase(text)
    scored = measurement(name=text, edits=[{"edit": text, "sites": text, text: text}])
    scored.texts = [text] * 40
    value = Point(value=1, low=None, high=None, name=text)
    search = Search(tried=1, counterexample=text, measured=[value])
    helpers = [Helper(where=text, code=f"# {text}")]
    made.claims[0].code = f"# {text}"
    made.claims.append(
        case(file="b.py", topic=text, helpers=helpers, search=search, measurements=[scored])
    )
    return made


def test_a_users_text_stays_text(show):
    page = show(wordy(HOSTILE), baseline=record())
    assert HOSTILE in page.locator("h3").all_inner_texts()
    assert HOSTILE in page.locator("h2").all_inner_texts()
    assert elements(page) == elements(show(wordy("plain"), baseline=record()))


def test_nothing_is_cut_off_on_a_phone_however_long_its_words(show):
    page = show(wordy("x" * 150), baseline=record(), width=360, unfold=True)
    assert not cut_off(page)
    assert page.locator(".look .plot").first.bounding_box()["width"] > 250


def test_it_follows_the_readers_light_or_dark_scheme(show):
    def brightness(page, part):
        colour = page.evaluate(f"getComputedStyle(document.body).{part}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    light = show(record(), color_scheme="light")
    assert brightness(light, "color") < 60 < 200 < brightness(light, "backgroundColor")
    dark = show(record(), color_scheme="dark")
    assert brightness(dark, "backgroundColor") < 60 < 200 < brightness(dark, "color")


NUMBER = st.none() | st.floats()


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, st.lists(st.floats(-1e300, 1e300), max_size=3))
def test_any_numbers_can_be_drawn(value, low, high, threshold, margin, values):
    made = check(low=low, high=high, threshold=threshold, margin=margin, controls=values)
    made.value, made.series = value, [Point(value=value, low=low, high=high)] * 2
    grid = {"rows": ["a"], "columns": ["a", "b", "c"], "values": [[value, low, high]]}
    heat = HeatMap(title="", row_axis="", column_axis="", **grid)
    cases = case(checks=[made], measurements=[measurement(values)], maps=[heat])
    page = html.render(ViewModel(record(cases)))
    assert not re.search(r"(?i)\b(nan|inf|infinity)\b", page)
    drawn = 'class="estimate"' in page.partition('id="key"')[0]
    assert drawn == (value is not None and math.fabs(value) < 1e15)


def test_a_case_that_was_not_run_gives_the_command_that_runs_it(show):
    idle = not_run(model="gpt2-xl")
    assert idle.command in show(record(case(), idle), unfold=True).inner_text("article")
