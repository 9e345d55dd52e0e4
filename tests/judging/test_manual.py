"""The examples of the pages on verdicts and growth, run as they are written."""

from tests.test_docs import blocks, save


def test_the_examples_of_verdicts_hold():
    examples = [block["text"] for block in blocks("docs/verdicts.md") if block["kind"] == "python"]
    assert examples
    for example in examples:
        exec(example, {})


def test_the_growing_claim_prints_what_the_page_shows(pytester):
    claim, console = blocks("docs/growing.md")
    save(pytester, claim)
    printed = " ".join(pytester.runpytest().stdout.str().split())
    assert " ".join(console["text"].partition("\n")[2].split()) in printed
