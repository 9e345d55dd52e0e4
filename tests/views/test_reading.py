"""A reader goes through the report of a real run, on a desktop and on a phone."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_claims import cli
from tests.helpers import fake_lab
from tests.helpers.screen import cut_off, on_screen

POST = """# What the heads do

The loss is 0.50 here. Without them, the gain is 3.00 there. They report 7.7% for it.

We also saw 12.5% of `<b>` tags &lt;script&gt;.

## Sizes

| Model | Heads | Clean loss | Ablated loss | Floor of the loss | Share that is kept |
|---|---|---|---|---|---|
| small one | 26 | 11.25 | 10.25 | 9.25 | 34% |
| large one | 48 | 11.25 | 10.25 | 9.25 | 61% |
"""
LAB = """
from pytest_claims import estimate

def around(mean, n=40):
    return estimate([mean - 0.1, mean + 0.1] * (n // 2))

def draw_controls():
    return [around(i / 100) for i in range(40)]
"""
CLAIMS = '''
"""Do the heads matter?"""
import os
import pytest
from hypothesis import given, strategies
from lab import around, draw_controls
from pytest_claims import all_of, beats, claim, estimate, sample_size, waive

POST = "my post.md"
waive("They report {x} for it", post=POST, reason="quoted from the paper")

@claim("The loss is {loss} here", post=POST)
def test_loss(said):
    assert around(0.5) == said.loss

@claim("the gain is {gain} there", post=POST, known="refuted")
def test_gain(said):
    assert around(1.0) == said.gain

@claim("{name:text} | {heads} | {a} | {b} | {c} | {share}", post=POST, each_row=True)
def test_table(said):
    losses = [around(11.25) == said.a, around(10.25) == said.b, around(9.25) == said.c]
    heads = 26 if said.name == "small one" else 48
    assert all_of([heads == said.heads, *losses, around(0.34) == said.share])

@claim("The effect is positive")
@pytest.mark.models("small", "org's large")
def test_effect(model, sign):
    assert around(sign() * float(os.environ["EFFECT"])) > 0

@claim("It beats random heads")
def test_controls():
    assert beats(around(2.0), draw_controls())

@claim("The small effect is there")
def test_grows():
    assert estimate([-0.8, 1.2] * (sample_size(28) // 2)) > 0

@claim("Noise helps")
def test_noise():
    assert around(0.0) > 0

@claim("The broken one holds")
def test_broken():
    raise KeyError("no such layer")

@claim("Twice any number is small")
@given(x=strategies.integers(0, 1000))
def test_any(x):
    assert estimate([2 * x + 0.25]).value < 100
'''


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    files = {"my post.md": POST, "lab.py": LAB, "test_heads.py": CLAIMS, "pytest.ini": ""}
    for name, text in (files | {"conftest.py": Path(fake_lab.__file__).read_text()}).items():
        (root / name).write_text(text)
    runs = {
        "2": ["--claims-report=old", "-k", "effect or loss"],
        "1": ["--claims-baseline=old", "--vary"],
    }
    for effect, options in runs.items():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EFFECT", effect)
            subprocess.run([sys.executable, "-m", "pytest", *options], cwd=root, check=False)
    return root


@pytest.fixture(params=[1100, 390], ids=["desktop", "phone"])
def page(request, root, visit):
    return visit(root / "reports/latest/claims.html", width=request.param)


def follow(page, selector):
    """Click a link, and give what can then be read of the thing that it marks."""
    page.locator(selector).first.click()
    return on_screen(page, ":target")


def test_it_opens_with_the_posts_title_and_the_counts(page):
    top = on_screen(page)
    assert "What the heads do" in top and "3 refuted" in top and "Known means" in top


def test_each_figure_of_the_post_leads_to_its_own_case_with_the_evidence_open(page):
    for figure, sentence, measured in [
        ("0.50", "The loss is 0.50 here.", "0.500"),
        ("3.00", "Without them, the gain is 3.00 there.", "1.000"),
        ("26", "small one: Heads 26; Clean loss 11.25", "26"),
        ("61%", "large one: Heads 48; Clean loss 11.25", "48"),
    ]:
        seen = follow(page, f".post a.figure:has-text('{figure}')")
        assert seen.startswith(sentence) and f"Measured {measured}" in seen
        assert page.locator(":target .command").is_visible()
        assert page.locator(".command:visible").count() == 1
        assert page.locator(":target").evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
        assert follow(page, ":target .back")
        assert figure in on_screen(page, ".post")


def test_a_figure_with_no_case_leads_to_why(page):
    assert "quoted from the paper" in follow(page, ".post .figure.waived")
    assert "12.5%" in follow(page, ".post .figure.unchecked")
    assert follow(page, ":target a").startswith("12.5%")
    assert "We also saw" in on_screen(page, ".post")


def test_each_count_leads_to_its_cases_with_what_was_claimed_and_measured(page):
    seen = follow(page, ".counts .refuted")
    assert "the gain is 3.00 there" in seen and "Printed as 3.00, measured 1.000" in seen
    assert "Share that is kept: printed as 61%, measured 34.0%" in seen
    assert "x=50" in seen and "Measured on it: 100" in seen
    assert "gain is 3.00" in follow(page, ":target a")
    assert "Claimed above 0, measured 0.000" in follow(page, ".counts .inconclusive")
    assert "no such layer" in follow(page, ".counts .error")
    assert "needs org's large" in follow(page, ".counts .not-run")
    seen = follow(page, ".gate .figure.wrong")
    assert "3.00" in seen and "61%" in seen and "measured 34.0%" in seen


def test_each_reason_against_the_post_leads_to_its_cause(page):
    page.click(".reasons summary")
    seen = [follow(page, f".reasons li:nth-child({n}) a") for n in (1, 2, 3)]
    assert "gain is 3.00" in seen[0] and seen[1].startswith("large one") and "12.5%" in seen[2]
    assert page.locator(".reasons li").count() == 3


def test_the_overview_is_one_click_from_every_case(page):
    targets = page.locator(".overview .chip").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert targets == page.locator(".case").evaluate_all("all => all.map(each => each.id)")
    seen = follow(page, ".overview .not-run")
    assert seen.startswith("The effect is positive") and "pytest " in seen
    assert "Noise helps" in follow(page, ".overview .inconclusive")
    assert "KeyError: 'no such layer'" in follow(page, ".overview .error")
    assert "The table under “Sizes”" in follow(page, ".overview li > a:has-text('The table')")
    assert "Do the heads matter?" in follow(page, "#overview h3 a >> nth=1")


def test_every_link_brings_its_target_onto_the_screen(page):
    missed = page.evaluate("""() => [...new Set([...document.links].map(a => a.hash))]
    .filter(hash => {
        location.hash = hash;
        const target = document.querySelector(":target");
        const top = target?.getBoundingClientRect().top, bar = document.querySelector("nav");
        const covered = hash == "#top" ? 0 : bar.getBoundingClientRect().bottom;
        return !target?.checkVisibility() || top < covered || top > innerHeight - 40;
    })""")
    assert missed == []
    names = page.locator("[id]").evaluate_all("all => all.map(each => each.id)")
    assert len(names) == len(set(names))


def test_the_bar_at_the_top_leads_to_each_section(page):
    for link, words in [
        ("Key", "The whole interval lies where the claim says"),
        ("The post", "The loss is 0.50"),
        ("Fragility", "one choice changed"),
        ("All claims", "The loss is 0.50 here."),
        ("Top", "Commit"),
    ]:
        assert words in follow(page, f"nav a:text-is('{link}')")


def test_failed_cases_come_before_the_others(page):
    assert "large one" in follow(page, "header a:has-text('4 not as expected')")
    attention = page.locator("#attention")
    assert attention.locator("li").count() == 4 and "gain is" not in attention.inner_text()
    assert attention.bounding_box()["y"] < page.locator("#overview").bounding_box()["y"]
    assert "no such layer" in follow(page, "#attention a:has-text('broken')")


def test_the_comparison_with_a_baseline_says_what_moved_and_leads_there(page):
    assert "differs from the baseline" in on_screen(page)
    seen = follow(page, "header a[href='#baseline']")
    assert "1 of 2 cases moved" in seen and "The effect is positive" in seen
    assert "40 of 40 values moved" in seen
    assert "Measured 1.000" in follow(page, ".moved a")


def test_fragility_names_the_choice_that_flips_a_case(page):
    assert "The effect is positive" in follow(page, "header a:has-text('1 fragile')")
    row = page.locator(".vary tr:has-text('The effect is positive')")
    cells = [" ".join(cell.split()).lower() for cell in row.locator("td").all_text_contents()]
    assert cells[1:] == ["seed 1✓supported", "ablation zero✗refuted flips", "corpus other!error"]
    page.click(".vary tr:has-text('The effect is positive') + tr summary")
    assert "no such corpus" in page.inner_text("#fragility")
    assert "Fragile: it is refuted with ablation zero" in follow(
        page, ".vary th a:has-text('posit')"
    )


def test_a_table_is_in_the_posts_units_and_what_is_exact_has_no_plot(page):
    rows = page.locator(".case:has(h4:text-is('small one')) .comparison")
    heads, loss, *_, share = (" ".join(text.split()) for text in rows.all_inner_texts())
    assert heads.startswith("Heads") and "Measured 26 exact" in heads
    assert rows.first.locator("svg").count() == 0
    assert "matches" in loss and "Measured 11.250" in loss and "Printed as 11.25" in loss
    assert share.startswith("Share that is kept") and "Measured 34.0%" in share
    assert all(tick.endswith("%") for tick in rows.last.locator("text").all_text_contents())
    assert not re.search(r"[‹{]\w+", " ".join(page.locator("h3, h4").all_inner_texts()))


def test_a_claim_that_grew_shows_each_look(page):
    looks = page.locator("article:has-text('The small effect') .look")
    found = [
        re.search(r"(?s)Look (\d).*n = (\d+)", text).groups() for text in looks.all_inner_texts()
    ]
    assert found == [("1", "28"), ("2", "112"), ("3", "448")]
    widths = looks.locator(".interval").evaluate_all("all => all.map(e => e.getBBox().width)")
    assert widths == sorted(widths, reverse=True)


def test_the_code_has_the_helper_that_draws_the_controls(page):
    card = page.locator("article:has(h3:has-text('beats random'))")
    card.locator(".code > summary").click()
    assert "def draw_controls():\n    return [around(i / 100)" in card.inner_text()


def test_nothing_is_cut_off_or_only_shown_on_hover(page):
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert not cut_off(page)
    assert page.locator("body [title], body title, script").count() == 0


def test_every_command_on_the_page_works(root, visit, pytester, monkeypatch):
    page = visit(root / "reports/latest/claims.html", unfold=True)
    commands = page.locator(".command").all_inner_texts()
    advised = page.locator(".remedy code").all_inner_texts()
    assert len(commands) == page.locator(".case").count() and advised
    shutil.copytree(root, pytester.path, dirs_exist_ok=True)
    for command in commands:
        program, *arguments = shlex.split(command)
        selected, _ = pytester.inline_genitems(*arguments)
        assert program == "pytest" and [item.nodeid for item in selected] == arguments[:1]
    for command in set(advised):
        program, *arguments = shlex.split(command)
        assert program == "pytest-claims" and cli.main(arguments) == 0
