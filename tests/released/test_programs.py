"""The programs in the manual of release 0.1.0 still run, as they are written there.

Most run on a model with GPT-2's layers and heads and random weights. Its verdicts mean nothing, so
what is checked is that each claim reaches one.
"""

import json
import shutil

import pytest

from claimlab import IOI, Experiment, Model, Zero
from claimlab.tasks import ioi
from tests.helpers import manual
from tests.helpers.tiny import tiny_model, tiny_tokenizer

CONFTEST = 'pytest_plugins = ["claimlab.fixtures"]'


@pytest.fixture
def page(released):
    return lambda name: (released / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def folder(released, tmp_path_factory):
    """A saved model for which the words of the recipes are single tokens."""
    words = [*ioi.NAMES, *ioi.PLACES, *ioi.THINGS, *ioi.TEMPLATES]
    recipes = (released / "docs/recipes.md").read_text(encoding="utf-8").replace(",", " ")
    tokenizer = tiny_tokenizer(f" {' '.join(words)} {recipes}")
    shape = {"num_hidden_layers": 12, "num_attention_heads": 12, "hidden_size": 24}
    saved = tmp_path_factory.mktemp("model")
    tiny_model(vocab_size=len(tokenizer), **shape).save_pretrained(saved)
    tokenizer.save_pretrained(saved)
    # pytester forgets the modules that a run imports, which torch's cannot survive.
    assert Experiment(Model(saved), IOI(n=1), Zero()).clean.nll.n == 1
    import scipy.stats  # noqa: F401

    return saved


def run_claims(pytester, text, *options):
    """The verdicts of the claims that a stretch of the manual shows."""
    programs = [program for program in manual.programs(text) if "@claim" in program]
    for block in manual.blocks(text):
        if block.file:
            block.save(pytester.path)
    pytester.makepyfile(**{f"test_{number}": code for number, code in enumerate(programs)})
    pytester.runpytest(*options)
    record = json.loads((pytester.path / "reports/latest/claims.json").read_bytes())
    assert len(record["claims"]) == "".join(programs).count("@claim")
    return [case["verdict"] for case in record["claims"]]


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("README.md", "pytest-claims"),
        ("docs/recipes.md", "Your own prompts"),
        ("docs/recipes.md", "Better than random heads"),
        ("docs/recipes.md", "No effect, and someone else's figure"),
        ("docs/recipes.md", "The best of many heads"),
        ("docs/recipes.md", "Your own hook and metric"),
        ("docs/tasks.md", "Claims about every input"),
    ],
)
def test_a_claim_about_a_model_reaches_a_verdict(pytester, page, folder, name, heading):
    pytester.makeconftest(CONFTEST)
    section = page(name).partition(f"# {heading}\n")[2].partition("\n## ")[0]
    verdicts = run_claims(pytester, section, f"--model={folder}")
    assert verdicts
    assert set(verdicts) <= {"supported", "refuted", "inconclusive"}


def test_the_claims_with_no_model_end_as_the_page_says(pytester, page):
    assert run_claims(pytester, page("docs/claims.md")) == ["supported", "refuted", "supported"]


@pytest.mark.parametrize("name", ["docs/verdicts.md", "docs/tasks.md"])
def test_the_examples_that_are_no_claims_hold(page, name):
    programs = [program for program in manual.programs(page(name)) if "@claim" not in program]
    assert programs
    for program in programs:
        exec(program, {})


def test_the_post_is_held_back_and_then_goes_out(pytester, capsys, page):
    example = page("docs/posts.md").partition("\n## ")[0]
    assert manual.follow(example, pytester, capsys, check_output=False) == [1, 1]
    steps = (
        "```\n$ pytest-claims update post.md\n$ pytest claims/\n$ pytest-claims gate post.md\n```"
    )
    assert manual.follow(steps, pytester, capsys) == [0, 0, 0]


def test_its_own_claims_are_collected_and_bound(pytester, released, folder):
    shutil.copytree(released, pytester.path, dirs_exist_ok=True)
    cases = json.loads((released / "reports/baseline/claims.json").read_bytes())["claims"]
    result = pytester.runpytest("claims", "--collect-only", "-q", "--model=gpt2")
    assert result.ret == 0
    collected = {line.partition("[")[0] for line in result.outlines if "::" in line}
    assert collected == {case["id"].partition("[")[0] for case in cases}


@pytest.mark.gpt2
def test_the_tutorial_ends_with_an_open_gate(pytester, capsys, page, folder):
    statuses = manual.follow(page("docs/tutorial.md"), pytester, capsys, check_output=False)
    assert statuses == [0, 1, 1, 0, 0, 0, 0]
    assert "**0.3**" in (pytester.path / "post.md").read_text(encoding="utf-8")
