from dataclasses import replace

import numpy as np
import pytest
import tokenizers

from claimlab.models.tokenizer import Tokenizer
from claimlab.tasks import Prompts
from pytest_claims.errors import ClaimsError
from tests.helpers import spelling
from tests.helpers.spelling import words

LONG = "When Mary and John walked to the park, John gave a book to"
SHORT = "Kate met Ben and Ben showed it to"


def two(**changes):
    return Prompts(**{"clean": [LONG, SHORT], "answers": [" Mary", " Kate"]} | changes)


def test_prompts_of_mixed_lengths(any_tokenizer):
    examples = two(wrong_answers=[" John", " Ben"]).examples(any_tokenizer)
    assert [any_tokenizer.decode(example.clean) for example in examples] == [LONG, SHORT]
    assert [words(any_tokenizer, *e.answers[0], *e.wrong_answers[0]) for e in examples] == [
        ["Mary", "John"],
        ["Kate", "Ben"],
    ]
    assert [e.positions for e in examples] == [{"END": len(e.clean) - 1} for e in examples]


def test_the_metric_follows_the_wrong_answers():
    assert (two().metric, two(wrong_answers=[" John", " Ben"]).metric) == ("nll", "logit_diff")


def test_a_task_is_a_value_however_it_was_written():
    task = two(positions={"S2": 4}, templates=[1, 2])
    same = Prompts(
        np.array([LONG, SHORT]),
        (answer for answer in [[" Mary"], {" Kate"}]),
        positions={"S2": np.array([4.0, 4.0])},
        templates=("1", "2"),
    )
    assert {task, replace(task)} == {same}
    assert task.describe() == same.describe()
    for other in (replace(task, bos=True), replace(task, positions={"S2": 3})):
        assert other != task
        assert other.describe() != task.describe()


def test_templates(tokenizer):
    def numbers(templates):
        task = Prompts([LONG] * 3, [" Mary"] * 3, templates=templates)
        return [example.template for example in task.examples(tokenizer)]

    assert (numbers(None), numbers(["b", "a", "b"])) == ([0, 0, 0], ["b", "a", "b"])


class TestAnswers:
    @pytest.mark.parametrize("answer", [" New York", " Vanessa", " 1732", " Mary."])
    def test_a_long_answer_is_handed_over_whole(self, any_tokenizer, answer):
        [example] = Prompts([LONG], [answer]).examples(any_tokenizer)
        [tokens] = example.answers
        assert len(tokens) > 1
        assert [*example.clean, *tokens] == any_tokenizer.encode(LONG + answer)

    def test_a_set_counts_no_outcome_twice(self, tokenizer):
        task = Prompts([LONG], [[" New York", " Paris", " New", " Paris"]])
        [example] = task.examples(tokenizer)
        assert [tokenizer.decode(answer) for answer in example.answers] == [" Paris", " New"]

    @pytest.mark.parametrize("end", ["to", "A:", "17", 'said "no"', "2 + 2 =", "Done.", "'no'"])
    @pytest.mark.parametrize("answer", ["Mary", "4", "Émile"])
    def test_a_missing_space_is_caught(self, end, answer):
        with pytest.raises(ClaimsError, match=f"prompt 2: .*no leading space.*write ' {answer}'"):
            Prompts([LONG, end], [" Mary", answer])

    @pytest.mark.parametrize(
        ("prompt", "answer"),
        [
            ("Name:\n", "Mary"),
            ('He said "', "Mary"),
            ("print(", "x"),
            ("2+2=", "4"),
            ("well-", "known"),
            ("if x:\n    ", "return"),
            ("It is Mary", "'s"),
            ("It is Mary", "."),
            ("日本の首都は", "東京"),
        ],
    )
    def test_no_space_is_wanted_where_none_is_written(self, prompt, answer):
        assert Prompts([prompt], [answer]).answers == ((answer,),)

    @pytest.mark.parametrize(("prompt", "answer"), [("She was un", "happy"), ("year 17", "32")])
    def test_an_answer_may_continue_a_word(self, any_tokenizer, prompt, answer):
        [example] = Prompts([prompt], [answer], continues_word=True).examples(any_tokenizer)
        assert list(example.clean) == any_tokenizer.encode(prompt)
        assert any_tokenizer.decode([*example.clean, *example.answers[0]]) == prompt + answer

    def test_a_space_before_a_digit_is_right_only_where_it_is_a_token(self, tokenizer):
        task, digits = Prompts(["The year is "], ["1"]), spelling.tokenizer("digits")
        assert task.examples(digits)[0].answers == (tuple(digits.encode("1")),)
        with pytest.raises(ClaimsError, match="move the prompt's last space"):
            task.examples(tokenizer)

    def test_two_spellings_of_one_token_cannot_be_right_and_wrong(self, tokenizer):
        with pytest.raises(ClaimsError, match="an answer and a wrong answer are both"):
            Prompts([LONG], [" Mary"], [tokenizer.encode(" Mary")]).examples(tokenizer)


class TestSpelling:
    """The tokens that are scored must spell the answer."""

    @pytest.fixture
    def like_t5(self):
        """It folds line breaks into spaces, and marks the start of every word."""
        pieces = ["<unk>", "▁The", "▁base", "▁ball", "▁baseball", "▁", "(", "ball", "▁basement"]
        backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 0))
        backend.normalizer = tokenizers.normalizers.Replace("\n", " ")
        backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        backend.decoder = tokenizers.decoders.Metaspace()
        return Tokenizer(backend.to_str(), bos=None, model="t5")

    def test_the_rest_of_a_word_is_not_scored_as_another_word(self, like_t5):
        [example] = Prompts(["The base"], ["ball"], continues_word=True).examples(like_t5)
        assert like_t5.decode(example.clean + example.answers[0]) == "The baseball"

    @pytest.mark.parametrize(("answer", "spelt"), [("ment", "<unk>"), (" ball李", " ball<unk>")])
    def test_an_answer_that_cannot_be_written_is_refused(self, like_t5, answer, spelt):
        with pytest.raises(
            ClaimsError, match=f"t5 cannot write the answer .* spell ' ?{spelt.strip()}'"
        ):
            Prompts(["The base"], [answer], continues_word=True).examples(like_t5)

    def test_so_is_a_sentence_of_a_pair(self):
        with pytest.raises(ClaimsError, match="cannot write 'It is 李'"):
            Prompts.pairs(["It is"], ["It is 李"]).examples(spelling.tokenizer("sentencepiece"))

    def test_a_continuation_is_decoded_with_its_leading_space(self, any_tokenizer):
        prompt, whole = any_tokenizer.encode("Kate met"), any_tokenizer.encode("Kate met Ben")
        assert any_tokenizer.decode(whole[len(prompt) :], after=prompt) == " Ben"


class TestTokenIds:
    @pytest.mark.parametrize(
        ("answers", "expected"),
        [
            ([7], ((7,),)),
            (np.array([7]), ((7,),)),
            ([[7, 8]], ((7, 8),)),
            ([[[7], [8, 9]]], ((7,), (8, 9))),
            ([{8, 7}], ((7,), (8,))),
        ],
    )
    def test_a_list_of_ids_is_one_answer(self, tokenizer, answers, expected):
        [example] = Prompts(np.array([[3, 4]]), answers).examples(tokenizer)
        assert (example.clean, example.answers) == ((3, 4), expected)

    def test_they_are_the_same_prompt_as_their_text(self, tokenizer):
        as_ids = Prompts([tokenizer.encode(LONG)], [tokenizer.encode(" Mary")])
        assert as_ids.examples(tokenizer) == Prompts([LONG], [" Mary"]).examples(tokenizer)

    def test_ids_that_decode_alike_are_not_copies(self, tokenizer):
        examples = Prompts([[10**5], [10**5 + 1]]).examples(tokenizer)
        assert [example.text for example in examples] == ["100000", "100001"]


class TestPositions:
    def at(self, tokenizer, position):
        return [e.positions["P"] for e in two(positions={"P": position}).examples(tokenizer)]

    def test_by_index(self, tokenizer):
        assert self.at(tokenizer, 2) == [2, 2]
        assert self.at(tokenizer, [0, 3]) == [0, 3]
        assert self.at(tokenizer, -2) == [len(tokenizer.encode(p)) - 2 for p in (LONG, SHORT)]

    @pytest.mark.parametrize(
        ("position", "up_to"),
        [
            ("Sam#1", "Samuel met Sam"),
            ("Sam#2", "Samuel met Sam and Vanessa, and Sam"),
            ("Sam#-1", "Samuel met Sam and Vanessa, and Sam"),
            ("Samuel", "Samuel"),
            ("Vanessa", "Samuel met Sam and Vanessa"),
            (" met Sam", "Samuel met Sam"),
            (",", "Samuel met Sam and Vanessa,"),
        ],
    )
    def test_a_word_names_its_last_token(self, any_tokenizer, position, up_to):
        task = Prompts(
            ["Samuel met Sam and Vanessa, and Sam left"], ["."], positions={"P": position}
        )
        [example] = task.examples(any_tokenizer)
        assert any_tokenizer.decode(example.clean[: example.positions["P"] + 1]) == up_to

    def test_a_word_that_ends_in_a_character_of_several_tokens(self, tokenizer):
        [example] = Prompts(["Zoë met"], ["."], positions={"P": "Zoë"}).examples(tokenizer)
        assert tokenizer.decode(example.clean[: example.positions["P"] + 1]) == "Zoë"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clean": LONG}, "clean must be a list"),
        ({"clean": []}, "takes 1 to 1,000,000 prompts, not 0"),
        ({"clean": [LONG, ""]}, "prompt 2: clean is missing or empty"),
        ({"clean": [LONG, "\ud83d"]}, "prompt 2: clean has half of a Unicode surrogate pair"),
        ({"clean": [LONG, SHORT + " "]}, "prompt 2: the prompt .* ends with a space"),
        ({"clean": [LONG + "  ", SHORT], "answers": ["Mary", " Kate"]}, "ends with a space"),
        ({"answers": " Mary"}, "answers must be a list"),
        ({"answers": [" Mary"]}, "2 prompts, but answers has 1"),
        ({"answers": [" Mary", []]}, "prompt 2: answers is missing or empty"),
        ({"answers": [" Mary", 32]}, "prompt 2: answers must be text, not 32"),
        ({"answers": [" Mary", "\xa0Kate"]}, "prompt 2: .* no-break space"),
        ({"wrong_answers": [" John", "Ben"]}, "prompt 2: the answer 'Ben' has no leading space"),
        ({"wrong_answers": [" John", [" Ben", " Kate"]]}, "prompt 2: ' Kate' is both"),
        ({"corrupt": [LONG, None]}, "prompt 2: corrupt is missing or empty"),
        ({"positions": [1, 2]}, "positions must be a dict"),
        ({"positions": {"P": [1]}}, "2 prompts, but position P has 1"),
        ({"positions": {"P": 1.5}}, "position P must be a whole number"),
        ({"positions": {"P": "Mary"}}, "prompt 2: position P is the word 'Mary', which is not in"),
        ({"positions": {"P": "Mar"}}, "prompt 1: position P is the word 'Mar', which is not in"),
        ({"positions": {"P": "John"}}, "2 times: write 'John#1'"),
        ({"positions": {"P": "John#3"}}, "are #1 to #2"),
        ({"positions": {"P": "John#0"}}, "are #1 to #2"),
        ({"positions": {"-2": 1}}, "'-2' cannot name a position"),
        ({"positions": {"P*": 1}}, "cannot name a position"),
        ({"answers": None, "wrong_answers": [" a", " b"]}, "wrong answers and no answers"),
        ({"clusters": ["a", float("nan")]}, "prompt 2: clusters is missing"),
        ({"clean": [[1, 2], [3, -1]]}, "prompt 2: a token id of clean must be from 0"),
        ({"clean": [[1, 2], [3, 1.5]]}, "prompt 2: a token id of clean must be a whole number"),
        ({"clean": [[1, 2], []]}, "prompt 2: clean is missing or empty"),
        ({"clean": [[1], [2]]}, "prompt 1: the prompt is token ids and the answer ' Mary' is text"),
        ({"clean": [[1], [2]], "answers": None, "positions": {"P": "1"}}, "give an index"),
        ({"bos": 1}, "bos must be True or False"),
    ],
)
def test_refused_without_a_tokenizer(changes, message):
    with pytest.raises(ClaimsError, match=message):
        two(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"corrupt": [LONG, SHORT + " it"]}, "prompt 2: the clean prompt .* equally long"),
        ({"positions": {"P": 11}}, "prompt 2: position P is 11, but .* has tokens 0 to"),
        ({"positions": {"P": -99}}, "prompt 1: position P is -99"),
        ({"positions": {"END": 3}}, "prompt 1: position END is 3, but the last token"),
        ({"positions": {"end": 3}}, "prompt 1: position END is 3, .*another name"),
        ({"clean": [LONG, "<s>" + SHORT], "bos": True}, "prompt 2: .* would add a second"),
    ],
)
def test_refused_with_a_tokenizer(tokenizer, changes, message):
    task = two(**changes)
    with pytest.raises(ClaimsError, match=message):
        task.examples(tokenizer)


def test_a_long_prompt_makes_a_short_message():
    with pytest.raises(ClaimsError) as caught:
        Prompts([LONG * 100], [" Mary"], positions={"P": "Paris"})
    assert len(str(caught.value)) < 200
