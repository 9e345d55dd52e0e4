import json
from dataclasses import replace

import pytest
from hypothesis import find, given, settings

from claimlab import strategies
from claimlab.corpus import OTHER_TEXT, Corpus
from pytest_claims.errors import ClaimsError
from tests.helpers import spelling
from tests.helpers.spelling import words

QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=25)
SEARCH = settings(QUICK, max_examples=2000)


@pytest.mark.parametrize("kind", ["bytes", "sentencepiece"])
@QUICK
@given(task=strategies.ioi() | strategies.induction() | strategies.greater_than(bos=True))
def test_a_draw_is_one_prompt_and_its_repr_shows_it(kind, task):
    tokenizer = spelling.tokenizer(kind)
    [example] = task.examples(tokenizer)
    assert tokenizer.decode(example.clean).strip() == task.text.strip()
    assert repr(task.text) in repr(task)
    assert len(example.corrupt) == len(example.clean)
    assert example.corrupt != example.clean
    assert len({task, replace(task), replace(task, bos=not task.bos)}) == 2
    assert json.loads(json.dumps(task.describe()))["prompt"] == task.text


@QUICK
@given(task=strategies.ioi(order="BABA"))
def test_ioi_draws_have_the_built_in_positions(task):
    tokenizer = spelling.tokenizer()
    [example] = task.examples(tokenizer)
    at = example.positions
    assert at["S1"] < at["IO"] < at["S2"]
    assert words(tokenizer, *example.answers[0]) == [task.sentence.io]
    assert len({example.corrupt[at[name]] for name in ("IO", "S1", "S2")} - {*example.clean}) == 3


@QUICK
@given(task=strategies.induction(Corpus(OTHER_TEXT), min_length=3, max_length=4))
def test_induction_draws_repeat_themselves(task):
    [example] = task.examples(spelling.tokenizer())
    half = example.scored_from
    assert 3 <= len(set(task.words)) <= 4
    assert example.clean[:half] == example.clean[half:] == example.corrupt[half:]
    assert all(a != b for a, b in zip(example.clean[:half], example.corrupt, strict=False))


def test_a_counterexample_shrinks_to_what_matters_and_is_printed_as_text():
    @SEARCH
    @given(task=strategies.ioi())
    def never_the_park(task):
        assert "park" not in task.text

    with pytest.raises(AssertionError) as caught:
        never_the_park()
    text = "When Mary and John walked to the park, John gave a book to"
    assert f"task=IOIPrompt({text!r})" in "".join(caught.value.__notes__)


def test_years_shrink_to_the_boundary():
    task = find(strategies.greater_than(), lambda task: task.year % 100 > 90, settings=SEARCH)
    assert task.text == "The war lasted from the year 1191 to the year 11"


def test_a_draw_that_the_tokenizer_splits_is_discarded_and_is_no_counterexample(tokenizer):
    split = find(strategies.ioi(), lambda task: "Vanessa" in task.text, settings=SEARCH)
    seen = []

    @settings(QUICK, max_examples=5)
    @given(task=strategies.ioi())
    def every_other_draw_is_split(task):
        seen.append(task)
        (split if task.sentence.template % 2 else task).examples(tokenizer)

    every_other_draw_is_split()
    assert any(task.sentence.template % 2 for task in seen)
    with pytest.raises(ClaimsError, match="splits a word of IOIPrompt"):
        split.examples(tokenizer)


@pytest.mark.parametrize(
    "make",
    [
        lambda: strategies.ioi(order="AB"),
        lambda: strategies.induction("text.txt"),
        lambda: strategies.induction(min_length=9, max_length=8),
    ],
)
def test_bad_arguments(make):
    with pytest.raises(ClaimsError):
        make()
