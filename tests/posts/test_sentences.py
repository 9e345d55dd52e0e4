import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims.errors import ClaimsError
from tests.helpers.posts import post_of, said

TABLE = """\
| model | size | coverage | note |
|---|---|---|---|
| gpt2 | 8 / 144 | +17% ± 0% | fine |
| gpt2-xl | 8 / 1200 | — | slow, and big |
"""


@pytest.mark.parametrize(
    ("text", "sentence", "expected"),
    [
        ("“It”  FALLS —\nto *−0.70*.", '"it" falls - to {x}', {"x": -0.7}),
        ("It falls to 0.70.", "It **falls** to ${x}$", {"x": 0.7}),
        ("It is ~17% now.", "is {x}% now", {"x": 0.17}),
        (r"It is $\approx 17\%$ now.", "is {x} now", {"x": 0.17}),
        ("It is +17% now.", "is +{x} now", {"x": 0.17}),
        ("It is 40–85%.", "is {low}-{high}", {"low": 0.4, "high": 0.85}),
        (
            "One. The big model has 0.5. Two.",
            "{who:text} has {x}",
            {"who": "The big model", "x": 0.5},
        ),
        ("The best is GPT-2 small. Two.", "best is {who:text}", {"who": "GPT-2 small"}),
        ("It is, after 3.5 days, 0.5.", "it is {...} days, {x}", {"x": 0.5}),
        ("Steps: 3.5, 2.1 and -1.", "steps: {s:list}", {"s[0]": 3.5, "s[1]": 2.1, "s[2]": -1}),
        ("The set {a, b} has 0.5.", "set {{a, b}} has {x}", {"x": 0.5}),
        ("It is 0.5.\n\nIt is 0.5.", "it is {x}", {"x": 0.5}),
        (TABLE, "| gpt2 | {n} / {total} |", {"n": 8, "total": 144}),
        (TABLE, "gpt2-xl | {...} | {c} | {note:text}", {"c": "—", "note": "slow, and big"}),
    ],
)
def test_a_sentence_is_found_as_a_reader_sees_it(text, sentence, expected):
    assert said(post_of(text), sentence) == expected


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("It is 17% now.", "7% now"),
        ("It is -0.70 now.", "0.70 now"),
        ("It is 0.705 now.", "it is 0.70"),
        ("It is 17% now.", "it is 17"),
        ("It is 17 now.", "it is {x}%"),
        ("It is -17% now.", "it is +{x}"),
        ("It is insufficient.", "sufficient"),
        ("It is non-negative.", "negative"),
        ("It can't win.", "it can"),
        ("It holds for gpt2-large.", "holds for gpt2"),
        ("It holds for GPT-2-large.", "holds for GPT-2"),
        ("GPT-2 wins.", "{x} wins"),
        ("It is.\n\nNow 0.5.", "it is {...} {x}"),
        ("<!-- It is 0.5. -->", "it is {x}"),
        ("```\nIt is 0.5.\n```", "it is {x}"),
        (TABLE, "gpt2 | {size:text} | fine"),
    ],
)
def test_part_of_a_word_or_number_is_no_match(text, sentence):
    with pytest.raises(ClaimsError, match="does not have the sentence"):
        post_of(text).bind(sentence)


def test_a_missing_sentence_shows_the_nearest_text():
    post = post_of("The circuit is small.\n\nWe saw more. The logit gap drops to 0.70 here. End.")
    with pytest.raises(ClaimsError, match=r'post.md:3: "The logit gap drops to 0.70 here."'):
        post.bind("The logit gap falls to {ld}")


def test_two_places_that_differ_are_both_shown():
    with pytest.raises(ClaimsError, match=r"(?s)two places.*post.md:1: .*0.5.*post.md:3: .*0.50"):
        post_of("It is 0.5.\n\nIt is 0.50.").bind("it is {x}")


def test_the_source_gives_a_list_and_no_commented_out_one():
    post = post_of(
        "const d = {\n // ld: [9.9],\n old_ld: [8.8],\n ld: [100,200,\n-3.5,],\n}", ".jsx"
    )
    assert said(post, "ld: [{s:list}]", source=True) == {"s[0]": 100, "s[1]": 200, "s[2]": -3.5}


def test_an_open_end_stops_with_the_sentence_or_the_line_of_source():
    (match,) = post_of("Before 0.5. They say 1.5, or 2.5. We say 3.5.").find("They say {...}")
    assert [number.value for number in match.numbers] == [1.5, 2.5]
    (match,) = post_of("a = [0.5]\nb = [1.5]\nc = [2.5]", ".js").find("b = {...}", source=True)
    assert match.quote() == "b = [1.5]"
    assert [number.value for number in match.numbers] == [1.5]


def test_a_figure_found_in_the_source_has_the_value_that_the_reader_sees():
    post = post_of("<p>&minus;<b id=ld>17</b>%</p>", ".html")
    assert said(post, "<b id=ld>{x}</b>", source=True) == {"x": -0.17}


def test_words_of_the_header_or_caption_choose_between_like_tables():
    table = "\n| model | {} |\n|-|-|\n| gpt2 | {} |\n\n"
    post = post_of(
        "Under the mean:" + table.format("NLL", 1.5) + "Under zeros:" + table.format("LD", 2.5)
    )
    with pytest.raises(ClaimsError, match=r"post.md:4 and post.md:9.* :: "):
        post.rows("{model} | {x}")
    for words, row in [("LD", "gpt2 | 2.5"), ("under the mean", "gpt2 | 1.5")]:
        assert [block.text for block, _ in post.rows(words + " :: {model} | {x}")] == [row]


def test_a_caption_under_a_table_belongs_to_that_table():
    table = r"\begin{table}\begin{tabular}{ll} a & %s \end{tabular}\caption{%s}\end{table}"
    post = post_of(table % (1.5, "Mean") + table % (2.5, "Zero") + "Text.", ".tex")
    assert [block.text for block, _ in post.rows("Mean :: a | {x}")] == ["a | 1.5"]


def test_a_row_with_a_cell_too_many_or_too_few_does_not_fit():
    post = post_of("| a | b |\n|-|-|\n| x | 1.5 |\n| y | 2.5 | 3.5 |\n| z |\n")
    rows = post.rows("{name:text} | {x}")
    assert [bool(match) for _, match in rows] == [True, False, False]
    assert rows[1][0].text == "y | 2.5 | 3.5"


def test_a_row_sentence_may_leave_out_the_last_columns():
    rows = post_of(TABLE).rows("{model} | {n} / {total} | {coverage} ± {sd}")
    assert [match.values["model"] for _, match in rows] == ["gpt2", "gpt2-xl"]
    assert rows[1][1].values["sd"] is None


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("is {x:.2f}", "a field is"),
        ("{x} and {x}", "twice"),
        ("a {...} {b:text} c", "in a row"),
        ("{...}", "no word"),
        ("a {...} " * 41, "over 40"),
        ("a" * 4001, "limit of 4000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_sentence_says_what_is_wrong(sentence, message):
    with pytest.raises(ClaimsError, match=message):
        post_of("a").bind(sentence)


def test_a_sentence_that_would_make_a_regex_backtrack_for_ever_is_answered():
    assert post_of("b " + "a " * 2000).find("a {...} " * 39 + "b") == []


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from("ab"), max_size=9),
    st.from_regex(r"[ab]([.T]?[ab]){0,3}", fullmatch=True),
)
def test_matching_agrees_with_a_regular_expression(words, pattern):
    fields = {".": "{...}", "a": "a", "b": "b"}
    sentence = " ".join(fields.get(c, f"{{t{at}:text}}") for at, c in enumerate(pattern))
    expected = re.search(pattern.replace(".", ".*").replace("T", ".+"), "".join(words))
    assert bool(post_of(" ".join(words), ".txt").find(sentence)) == bool(expected)
