"""The README, the tutorial, the recipes and the cheaper guides are run as written, on gpt2."""

import sys

import numpy as np
import pytest

from claimlab import IOI, Experiment, Model
from tests.helpers import manual, saes

pytestmark = pytest.mark.gpt2

STEERING = manual.page("docs/recipes/steering.md")


@pytest.fixture(scope="module", autouse=True)
def imported():
    """pytester forgets the modules that a run imports, which torch's cannot survive."""
    assert Experiment(Model("gpt2"), IOI(n=1)).clean.nll.n == 1
    import scipy.stats  # noqa: F401


@pytest.fixture
def reviews(pytester):
    """The steering recipe's module of prompts can be imported."""
    (module,) = [block for block in manual.blocks(STEERING) if block.file == "reviews.py"]
    module.save(pytester.path)
    pytester.syspathinsert()
    yield
    sys.modules.pop("reviews", None)


@pytest.mark.parametrize(
    ("page", "statuses"), [("README.md", [0]), ("docs/tutorial.md", [0, 1, 1, 0, 0, 0, 0])]
)
def test_a_page_prints_what_it_shows(pytester, capsys, page, statuses):
    assert manual.follow(manual.page(page), pytester, capsys) == statuses


def test_the_steering_recipe_opens_the_gate(pytester, capsys):
    recipe = STEERING.partition("## If you already have a vector")[0]
    assert manual.follow(recipe, pytester, capsys) == [1, 0, 0, 0]


def test_the_steering_notebook_prints_what_it_shows_and_its_vector_can_be_saved(
    pytester, capsys, reviews
):
    cell, shown = manual.blocks(STEERING.partition("## 2.")[2])[:2]
    notebook = {}
    exec(cell.text, notebook)
    manual.assert_shown(shown.text, capsys.readouterr().out)

    np.save(pytester.path / "vector.npy", notebook["sentiment"].vector)
    manual.blocks(STEERING)[-1].save(pytester.path)
    pytester.runpytest("-p", "claimlab.fixtures").assert_outcomes(passed=1)


def test_the_common_claims_pass(pytester):
    pytester.makeconftest('pytest_plugins = ["claimlab.fixtures"]')
    claims = 0
    for number, block in enumerate(manual.blocks(manual.page("docs/recipes/common-claims.md"))):
        if block.file:
            block.save(pytester.path)
        else:
            pytester.makepyfile(**{f"test_{number}": block.text})
            claims += block.text.count("@claim")
    result = pytester.runpytest()
    assert result.ret == 0
    result.stdout.fnmatch_lines([f"{claims} case*"])


@pytest.mark.parametrize("guide", ["representations", "generation", "hooks"])
def test_the_examples_of_a_guide_hold(reviews, guide):
    examples = manual.programs(manual.page(f"docs/guides/{guide}.md"))
    assert examples
    exec("\n".join(examples), {"model": Model("gpt2"), "sae": saes.make(width=768)})
