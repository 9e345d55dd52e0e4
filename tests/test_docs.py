"""The tutorial, the recipes and the README's claim are run as they are written, on gpt2."""

import re

import pytest

from claimlab import IOI, Experiment, Model, Zero
from tests.helpers import manual

PAGES = [manual.ROOT / "README.md", *sorted(manual.ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def imported():
    """pytester forgets the modules that a run imports, which torch's cannot survive."""
    assert Experiment(Model("gpt2"), IOI(n=1), Zero()).clean.nll.n == 1
    import scipy.stats  # noqa: F401


@pytest.mark.gpt2
def test_the_tutorial_prints_what_it_shows(pytester, capsys, imported):
    statuses = manual.follow(manual.page("docs/tutorial.md"), pytester, capsys)
    assert statuses == [0, 1, 1, 0, 0, 0, 0]


@pytest.mark.gpt2
@pytest.mark.parametrize("page", ["README.md", "docs/recipes.md"])
def test_the_example_claims_pass(pytester, imported, page):
    pytester.makeconftest('pytest_plugins = ["claimlab.fixtures"]')
    claims, shown = 0, []
    for number, block in enumerate(manual.blocks(manual.page(page))):
        if block.file:
            block.save(pytester.path)
        elif block.kind == "python":
            pytester.makepyfile(**{f"test_{number}": block.text})
            claims += block.text.count("@claim")
        elif block.kind == "console":
            shown.append(block.text.partition("...")[2])
    result = pytester.runpytest()
    assert result.ret == 0
    result.stdout.fnmatch_lines([f"{claims} case*"])
    for text in shown:
        manual.assert_shown(text, result.stdout.str())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", manual.FENCE.sub("", page.read_text(encoding="utf-8")))
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
