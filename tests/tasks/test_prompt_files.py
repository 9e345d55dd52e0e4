import csv
import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claimlab.tasks import Prompts, files
from pytest_claims.errors import ClaimsError
from tests.helpers.prompt_files import HEADER, OBJECTS, ROWS, TASK, json_lines, table

FILES = {
    "p.csv": table([HEADER, *ROWS]),
    "semicolons.CSV": table([HEADER, *ROWS], ";"),
    "p.tsv": table([HEADER, *ROWS], "\t"),
    "tabs.txt": table([HEADER, *ROWS], "\t"),
    "quoted.csv": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "headings.csv": table(
        [["Prompt ", "ANSWERS", "Wrong Answer", "Corrupted", "Position: S2", "Template"], *ROWS]
    ),
    "gaps.csv": table([[], HEADER, [""] * 6, ROWS[0], [], ["  "], ROWS[1], [""] * 6]),
    "title.csv": 'sep=;\n"My prompts, answers\n;;\n' + table([HEADER, *ROWS], ";"),
    "index.csv": table([["", *HEADER, "notes"], [0, *ROWS[0], "odd"], [1, *ROWS[1]]]),
    "ends.csv": table([*row, ""] for row in [HEADER, *ROWS]),
    "joined.csv": table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "p.json": json.dumps({"prompts": OBJECTS}, indent=1),
    "list.JSON": json.dumps(OBJECTS),
    "p.jsonl": "\n" + json_lines(OBJECTS) + "  \n",
}


@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it(save, name, newline, encoding):
    loaded = Prompts.load(save(name, FILES[name].replace("\n", newline), encoding))
    assert loaded == TASK
    assert loaded.describe() == TASK.describe() | {"file": name}


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    prompts=st.lists(st.text(" ab\",;\t|\n'é\u2028").map("{}x".format), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
)
def test_any_text_survives_the_trip(save, prompts, separator):
    rows = [[prompt, " " + prompt + " "] for prompt in prompts]
    expected = Prompts(*zip(*rows, strict=True))
    assert Prompts.load(save("p.csv", table([["clean", "answer"], *rows], separator))) == expected
    objects = [{"clean": prompt, "answer": answer} for prompt, answer in rows]
    assert Prompts.load(save("p.jsonl", json_lines(objects))) == expected


class TestAutoCircuit:
    def saved(self, save, **word_idxs):
        prompts = [
            {"clean": f"Then {name} gave it to", "answers": [" Kate"], "wrong_answers": [" Ben"]}
            for name in ("Mary", "John", "Paul")
        ]
        return save("ioi.json", json.dumps({"word_idxs": word_idxs, "prompts": prompts}))

    def test_word_idxs_are_positions(self, save, tokenizer):
        end = len(tokenizer.encode("Then Mary gave it to")) - 1
        task = Prompts.load(self.saved(save, S1=1, IO=[0, 1, 2], end=end), n=2, bos=True)
        assert task.bos
        assert [example.positions for example in task.examples(tokenizer)] == [
            {"S1": 1, "IO": io, "END": end} for io in (0, 1)
        ]

    def test_indices_for_another_tokenizer_are_noticed_and_can_be_replaced(self, save, tokenizer):
        path = self.saved(save, S1=1, end=2)
        with pytest.raises(ClaimsError, match=r"ioi\.json, prompt 1: position END is 2"):
            Prompts.load(path).examples(tokenizer)
        [example] = Prompts.load(path, 1, positions={"S1": "Mary"}).examples(tokenizer)
        assert tokenizer.decode([example.clean[example.positions["S1"]]]) == " Mary"


@pytest.mark.parametrize(
    "rows",
    [
        [["clean", "answers"], ["To", '[" a", " b"]'], ["By", " c"]],
        [["clean", "answers"], ["To", "[' a', ' b']"], ["By", "[' c']"]],
        [["clean", "Answer 1", "Answer 2"], ["To", " a", " b"], ["By", " c", ""]],
    ],
)
def test_sets_of_answers_in_a_table(save, rows):
    assert Prompts.load(save("p.csv", table(rows))).answers == ((" a", " b"), (" c",))


def test_a_space_after_the_comma_is_the_answers_own(save):
    task = Prompts.load(save("p.csv", "clean, answer, wrong, corrupt\nTo, a, b,\n"))
    assert task == Prompts(["To"], [" a"], [" b"])


def test_answers_that_continue_a_word(save):
    path = save("p.csv", "clean,answer\nyear 17,32\n")
    assert Prompts.load(path, continues_word=True).answers == (("32",),)


def test_a_spreadsheets_bare_answers(save):
    path = save("p.csv", "clean;answer 1;answer 2;wrong\nIt came out in;1732; May;Rome\n")
    with pytest.raises(ClaimsError, match=r"row 2: .*'out in1732'.*add_space=True"):
        Prompts.load(path)
    spaced = Prompts(["It came out in"], [[" 1732", " May"]], [" Rome"])
    assert Prompts.load(path, add_space=True) == spaced


def test_the_file_is_an_input_of_the_run(save, files_read):
    Prompts.load(path := save("p.csv", FILES["p.csv"]))
    assert files_read() == {path.resolve()}


def test_a_varied_task_still_names_the_row(save, tokenizer):
    task = Prompts.load(save("p.csv", "Title\nclean,answer,corrupt\n\nTo, a,To the\n"))
    with pytest.raises(ClaimsError, match=r"p\.csv, row 4: the clean prompt"):
        replace(task, bos=True).examples(tokenizer)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "", "is empty"),
        ("p.csv", "clean,answer\n", "has no prompts"),
        ("p.csv", "To, a\n", "row 1: clean is missing. The columns are 'To', ' a'"),
        (
            "p.csv",
            "clean,answer,wrong_anwser\nTo, a, b",
            "row 1: .*{'wrong_answers': 'wrong_anwser'}",
        ),
        ("p.csv", "clean,prompt,answer\nTo,By, a", "row 1: 'clean' and 'prompt' are both clean"),
        ("p.csv", 'clean,answer\n"To\nbe", a\n\nBy,b', "row 4: the answer 'b' has no leading"),
        ("p.csv", "clean,answer\nTo, a\nBy,", "row 3: answers is missing"),
        ("p.csv", "clean,answer,wrong\nTo, a, b\nBy, a", "row 3: wrong_answers is missing"),
        ("p.csv", "clean,answer\nThen, go to, a", "row 2: it has 3 cells under 2 headings"),
        ("p.csv", "clean,answer,note\nTo, a,\nThen, go to, a,", "row 3: it has 4 cells"),
        ("p.csv", "clean,answer,note\nThen, go to, a,\nTo, a,", "row 2: it has 4 cells"),
        ("p.csv", 'clean,answer\nTo, a\n"By, a\nOn, a', "row 3: cannot be split"),
        ("p.tsv", 'clean\tanswer\n"Go," he said to\t a', "row 2: cannot be split"),
        ("p.csv", "clean, answer\nTo,  a", "row 2: the header has a space after each ','"),
        ("p.csv", "clean, answer, corrupt\nTo, a, By", "row 2: the header has a space"),
        ("p.csv", "clean,answer\nTo,[' a' ' b']", "row 2: cannot read the list"),
        ("p.json", '{"prompts": [\n{]}', "line 2: not valid JSON"),
        ("p.json", '{"clean": "To"},\n{}', "line 1: .*one prompt on each line"),
        ("p.json", '{\n"rows": []}', "expected a list of prompts.*keys are 'rows'"),
        ("p.json", '["To"]', "prompt 1: expected an object"),
        ("p.json", '[{"answer": " a"}]', "prompt 1: clean is missing"),
        ("p.json", '[{"clean": "To", "clean": "By"}]', "the key 'clean' twice"),
        ("p.json", '{"word_idxs": [1], "prompts": []}', "word_idxs must be objects"),
        ("p.json", '{"word_idxs": {"S": [1]}, "prompts": []}', "S has 1 entries for 0 prompts"),
        pytest.param("p.json", "[" * 200_000, "nested too deeply", id="deep"),
        ("p.jsonl", '{"clean": "To", "answer": " a"}\n\n{', "line 3: not valid JSON"),
        ("p.jsonl", '\n{"clean": "To", "answer": 7}', "line 2: answers must be text, not 7"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_cause(save, name, text, message):
    with pytest.raises(ClaimsError, match=f"{name}.*{message}"):
        Prompts.load(save(name, text))


def test_a_legacy_encoding_is_refused_rather_than_guessed(save):
    with pytest.raises(ClaimsError, match="byte 0xeb on line 2"):
        Prompts.load(save("p.csv", "clean,answer\nTo, Zoë\n", "cp1252"))


@pytest.mark.parametrize(("n", "message"), [(3, "has 2 prompts, not 3"), (0, "n must be from 1")])
def test_asking_for_prompts_that_are_not_there(save, n, message):
    with pytest.raises(ClaimsError, match=message):
        Prompts.load(save("p.csv", FILES["p.csv"]), n)


def test_a_file_past_the_limit_is_refused_not_cut_short(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 20)
    with pytest.raises(ClaimsError, match="over 20 characters"):
        Prompts.load(save("p.csv", "clean,answer\nTo, a\nBy, b\n"))


@pytest.mark.parametrize("column", ["clean", "corrupt"])
def test_no_break_spaces_in_place_of_spaces_are_refused(save, column):
    pasted = OBJECTS[1] | {column: OBJECTS[1][column].replace(" ", "\xa0")}
    with pytest.raises(ClaimsError, match=f"line 2, the words of {column} are parted by no-break"):
        Prompts.load(save("p.jsonl", json_lines([OBJECTS[0], pasted])))


def test_a_few_no_break_spaces_are_read_as_typed(save):
    prompt = "In World War\xa0II they marched 10\xa0km to"
    assert Prompts.load(save("p.jsonl", json_lines([{"clean": prompt}]))).clean == (prompt,)
