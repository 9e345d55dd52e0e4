"""The examples of the pages on verdicts and growth, run as they are written."""

from tests.helpers import manual


def test_the_examples_of_verdicts_hold():
    examples = manual.programs(manual.page("docs/guides/verdicts.md"))
    assert examples
    exec("\n".join(examples), {})


def test_the_growing_claim_prints_what_the_page_shows(pytester):
    claim, console = manual.blocks(manual.page("docs/guides/growing.md"))
    claim.save(pytester.path)
    manual.assert_shown(console.text.partition("\n")[2], pytester.runpytest("-v").stdout.str())
