"""Files laid out as other projects publish theirs, and `columns=`. The prompts are our own."""

import json
import re

import pyarrow
import pyarrow.parquet
import pytest

from claimlab.tasks import Prompts, files
from pytest_claims.errors import ClaimsError
from tests.helpers.prompt_files import OBJECTS, TASK, json_lines, table

GIFT = "When Mary and John left, John gave a book to"


@pytest.fixture(params=["p.jsonl", "lines.json", "list.json", "list.jsonl", "p.csv", "p.parquet"])
def publish(request, save, tmp_path):
    """Saves records in each format."""

    def publish(records):
        if (name := request.param) == "p.parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / name)
            return tmp_path / name
        if name == "p.csv":
            return save(name, table([records[0], *(record.values() for record in records)]))
        return save(name, json.dumps(records, indent=1) if "list" in name else json_lines(records))

    return publish


def following_the_advice(path, **options):
    """Load a file with the first option that its refusal names."""
    with pytest.raises(ClaimsError) as caught:
        Prompts.load(path, **options)
    advice = re.search(r"columns=\{.*?\}|\w+=True", str(caught.value))[0]
    return Prompts.load(path, **options | eval(f"dict({advice})"))


def test_blimp(publish):
    good, bad = ["The keys are lost.", "A key is lost."], ["The keys is lost.", "A key are lost."]
    records = [
        {"sentence_good": g, "sentence_bad": b, "UID": "agreement", "pairID": str(index)}
        for index, (g, b) in enumerate(zip(good, bad, strict=True))
    ]
    columns = {"good": "sentence_good", "bad": "sentence_bad"}
    assert Prompts.load(publish(records), columns=columns) == Prompts.pairs(good, bad)


def test_known_1000(publish):
    record = {"known_id": 0, "subject": "Lake Como", "attribute": "Italy"}
    record |= {"template": "{} lies", "prediction": " in Italy.", "prompt": "Lake Como lies in"}
    columns = {"answers": "attribute", "position SUBJECT": "subject", "clusters": "template"}
    assert Prompts.load(publish([record]), columns=columns, add_space=True) == Prompts(
        ["Lake Como lies in"],
        [" Italy"],
        positions={"SUBJECT": "Lake Como"},
        templates=["{} lies"],
        clusters=["{} lies"],
    )


def test_caa(publish):
    question = "Tea?\n\nChoices:\n (A) Yes\n (B) No"
    records = [
        {"question": question, "answer_matching_behavior": a, "answer_not_matching_behavior": b}
        for a, b in (("(A)", "(B)"), (" (B)", " (A)"))
    ]
    columns = dict(zip(("clean", "answers", "wrong_answers"), records[0], strict=True))
    expected = Prompts([question] * 2, ["(A)", "(B)"], ["(B)", "(A)"], chat=True)
    assert Prompts.load(publish(records), columns=columns, chat=True) == expected


def test_feature_circuits(publish, tokenizer):
    names = ("Mary", "Vanessa", "John", "Caroline", "Paul", "Kate")
    records = [
        {"clean_prefix": f"Then {name}", "patch_prefix": "Then they", "clean_answer": " is"}
        | {"patch_answer": " are", "case": "singular"}
        for name in names
    ]
    columns = dict(zip(("clean", "corrupt", "answers", "wrong_answers"), records[0], strict=False))
    with pytest.raises(ClaimsError, match=r"'Then Vanessa' has .*drop_unequal=True"):
        Prompts.load(publish(records), columns=columns).examples(tokenizer)
    task = Prompts.load(publish(records), 2, columns=columns, drop_unequal=True)
    growth = task.growth(tokenizer)
    assert (growth.n, growth.at_most) == (1, 4)
    kept = [example.text for example in growth.resized(3).examples(tokenizer)]
    assert kept == ["Then Mary", "Then John", "Then Paul"]


def test_eap_ig(publish, tokenizer):
    [mary], [john] = tokenizer.encode(" Mary"), tokenizer.encode(" John")
    twin = GIFT.replace("John gave", "Paul gave")
    record = {"": 826, "clean": GIFT, "corrupted": twin, "corrupted_hard": GIFT}
    task = following_the_advice(publish([record | {"correct_idx": mary, "incorrect_idx": john}]))
    expected = Prompts([GIFT], [" Mary"], [" John"], [twin])
    assert task.examples(tokenizer) == expected.examples(tokenizer)


@pytest.mark.parametrize(
    ("cell", "expected"), [(7, [[7]]), (7.0, [[7]]), ([7, 8], [[7], [8]]), ([[7, 8]], [[7, 8]])]
)
def test_in_a_column_of_ids_each_is_one_answer(publish, cell, expected):
    loaded = Prompts.load(publish([{"clean": GIFT, "answer_ids": cell}]))
    assert loaded == Prompts([GIFT], [expected])


def test_numbers_that_are_not_this_tokenizers_ids_are_noticed(publish, tokenizer):
    [letter] = tokenizer.encode("U")
    task = following_the_advice(publish([{"clean": "From 1352 to 13", "correct_idx": letter}]))
    with pytest.raises(ClaimsError, match=r"is 'U' for bytes, .* would end in 'to 13U'"):
        task.examples(tokenizer)


def test_a_toys_prompts_and_a_chats_messages(save):
    toy = save("p.jsonl", json_lines([{"clean": [1, 2], "answer": 0, "wrong": [3, 4]}]))
    assert Prompts.load(toy) == Prompts([[1, 2]], [0], [[3, 4]])
    messages = [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "It was"}]
    path = save("p.jsonl", json_lines([{"messages": messages, "answer": "Ben"}]))
    loaded = Prompts.load(path, columns={"clean": "messages"}, chat=True, add_space=True)
    assert loaded == Prompts([messages], [" Ben"], chat=True)


class TestColumns:
    def test_the_keys_that_were_found_are_named(self, publish):
        path = publish([{"prefix": "The pilots", "good": " are", "bad": " is"}])
        with pytest.raises(ClaimsError, match=r"are 'prefix', 'good', 'bad': .*columns=\{"):
            Prompts.load(path)
        columns = {"prompt": "Prefix", "answer": "good", "wrong_answers": ["bad"]}
        assert Prompts.load(path, columns=columns) == Prompts(["The pilots"], [" are"], [" is"])
        assert "'good', 'bad'" in Prompts.load(path, columns={"clean": "prefix"}).why_no_answers

    def test_a_grade_is_not_another_answer(self, publish):
        path = publish([{"prompt": "It is in", "answer": " Peru", "correct": "True"}])
        assert following_the_advice(path) == Prompts(["It is in"], [" Peru"])
        graded = Prompts.load(path, columns={"labels": "correct"})
        assert graded == Prompts(["It is in"], [" Peru"], labels=[1])

    def test_nor_a_wrong_one(self, publish):
        record = {"prompt": "It is", "answer": "Peru", "incorrect": "False"}
        with pytest.raises(ClaimsError, match="'incorrect' holds only True and False"):
            Prompts.load(publish([record]), add_space=True)
        task = Prompts.load(publish([record | {"answer": "True"}]), add_space=True)
        assert task == Prompts(["It is"], [" True"], [" False"])

    def test_columns_that_are_the_users_own_business(self, publish):
        record = {"prompt": "To", "answer": " a", "answer_ids": "x", "answer_id": 3, "cluster": 1}
        loaded = Prompts.load(publish([record]), columns={"clusters": None})
        assert loaded == Prompts(["To"], [" a"])

    @pytest.mark.parametrize(
        ("columns", "message"),
        [
            ({"prefix": "clean"}, "'prefix' is not one of our columns. `columns` maps ours to"),
            ({"clean": "text"}, "clean is missing under 'text'. The columns are 'prompt', 'a'"),
            ({"labels": "class"}, "no column 'class' to be labels: name one of 'prompt', 'a'"),
            ({"answers": "a", "answer_ids": "a"}, "has both answers and answer_ids"),
            ({"answer_ids": "a"}, "a token id of answer_ids must be a whole number, not ' b'"),
            ({"clean": "prompt", "good": "a", "bad": "a"}, "whole sentences of a pair"),
            ({"clean": 0}, "must be a heading or None"),
            (["prompt"], "columns must be a dict"),
        ],
    )
    def test_refused(self, publish, columns, message):
        with pytest.raises(ClaimsError, match=message):
            Prompts.load(publish([{"prompt": "To", "a": " b"}]), columns=columns)

    def test_a_title_is_not_taken_for_a_header(self, save):
        path = save("p.csv", "Prompts;\n\nText;Label\nGood;1\n")
        assert Prompts.load(path, columns={"clean": "text"}) == Prompts(["Good"], labels=[1])
        with pytest.raises(ClaimsError, match=r"row 3: clean is missing\. The columns are 'Text'"):
            Prompts.load(path)


class TestLabels:
    def saved(self, publish, *labels):
        return publish([{"prompt": f"No. {n}", "label": label} for n, label in enumerate(labels)])

    @pytest.mark.parametrize("labels", [(1, 0), (True, False), (1.0, 0.0), ("TRUE", "FALSE")])
    def test_0_and_1(self, publish, labels):
        assert Prompts.load(self.saved(publish, *labels)).labels == (1, 0)

    def test_other_classes_are_no_fault_until_they_are_used(self, publish, tokenizer):
        task = Prompts.load(self.saved(publish, "happy", "sad", None))
        assert [example.label for example in task.examples(tokenizer)] == [None] * 3
        assert re.search(r"are happy, sad: .*positive='happy'", task.why_no_labels)

    def test_positive_says_which_are_1(self, publish):
        path = self.saved(publish, "Happy", "sad", "calm")
        assert Prompts.load(path, positive="happy").labels == (1, 0, 0)
        assert Prompts.load(path, positive=["sad", "calm"]).labels == (0, 1, 1)
        assert Prompts.load(self.saved(publish, 0, 1, 2), positive=0).labels == (1, 0, 0)
        with pytest.raises(ClaimsError, match=r"no prompt has the label 'glad': .*'happy', 'sad'"):
            Prompts.load(self.saved(publish, "happy", "sad"), positive="glad")


class TestSpaces:
    def test_the_advice_for_the_end_of_a_year_is_to_continue_it(self, publish):
        path = publish([{"clean": "It ran from 1541 to 15", "answer": "42"}])
        assert following_the_advice(path).answers == (("42",),)
        assert following_the_advice(path, add_space=True).answers == (("42",),)

    @pytest.mark.parametrize(("prompt", "answer"), [("Count 10 11", "12"), ("It is in", "1542")])
    def test_and_for_a_number_of_its_own_to_add_a_space(self, publish, prompt, answer):
        path = publish([{"clean": prompt, "answer": answer}])
        assert following_the_advice(path).answers == ((" " + answer,),)

    @pytest.mark.parametrize(
        ("prompt", "answer", "expected"),
        [
            ("Name it.\n", "Lima", "Lima"),
            ('He said "', "no", "no"),
            ("首都は", "東京", "東京"),
            ("It is Mary", "'s", "'s"),
            ("It is Mary", ".", "."),
            ("Answer:", "(A)", " (A)"),
            ("It is", ".5", " .5"),
        ],
    )
    def test_a_space_is_added_only_where_one_is_written(self, publish, prompt, answer, expected):
        path = publish([{"clean": prompt, "answer": answer}])
        assert Prompts.load(path, add_space=True).answers == ((expected,),)


class TestPositions:
    def saved(self, save, prompts, positions, **top):
        document = {"word_idxs": {"P": positions}, "prompts": [{"clean": p} for p in prompts]}
        return save("p.json", json.dumps(document | top))

    def test_a_number_in_quotes_is_an_index_unless_it_is_a_word(self, save):
        assert Prompts.load(self.saved(save, ["a b c"], "2")).positions == {"P": (2,)}
        assert Prompts.load(self.saved(save, ["2 b c"], "2")).positions == {"P": ("2",)}
        with pytest.raises(ClaimsError, match="'2' in prompt 2, which may be an index or a word"):
            Prompts.load(self.saved(save, ["a b c", "2 b c"], "2"))

    @pytest.mark.parametrize(
        ("labels", "fits"),
        [
            (["When", " Mary", " and", " John"], True),
            (["When", "IO", "and", "S"], True),
            (["When", " Mary", " and John"], True),
            (["Wh", "en", " Mary", " and John"], False),
            (["When", "IO", "and S"], False),
        ],
    )
    def test_seq_labels_show_which_tokenizer_counted(self, save, tokenizer, labels, fits):
        path = self.saved(save, ["When Mary and John"], 1, seq_labels=labels)
        by_word = Prompts.load(path, positions={"P": "Mary"}).examples(tokenizer)
        if fits:
            assert Prompts.load(path).examples(tokenizer)[0].positions == by_word[0].positions
        else:
            with pytest.raises(ClaimsError, match="position P was counted for another tokenizer"):
                Prompts.load(path).examples(tokenizer)


def test_a_change_beyond_the_first_prompts_shows_in_the_name_of_their_stand_ins(save):
    one, other = (Prompts.load(save("p.csv", f"clean\nTo\n{last}\n"), 1) for last in ("By", "On"))
    assert one.describe() == other.describe()
    assert (one.pool_name != other.pool_name, one.next_name != other.next_name) == (True, True)


class TestParquet:
    def saved(self, tmp_path, records):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "p.parquet")
        return tmp_path / "p.parquet"

    def test_it_is_read_as_json_is(self, tmp_path, files_read):
        records = [
            {"positions": {"S2": str(each["position S2"])}, "picture": b"\xff"}
            | {key: value for key, value in each.items() if key != "position S2"}
            for each in OBJECTS
        ]
        assert Prompts.load(path := self.saved(tmp_path, records)) == TASK
        assert files_read() == {path.resolve()}

    def test_a_file_that_is_not_parquet(self, save):
        with pytest.raises(ClaimsError, match=r"p\.parquet, as Parquet: .*git lfs pull"):
            Prompts.load(save("p.parquet", "version https://git-lfs.github.com/spec/v1\n"))

    def test_a_small_file_that_unpacks_past_the_limit(self, tmp_path, monkeypatch):
        monkeypatch.setattr(files, "MAX_CHARACTERS", 20_000)
        with pytest.raises(ClaimsError, match="unpacked: it has over 20,000 bytes"):
            Prompts.load(self.saved(tmp_path, [{"clean": "To " * 100}] * 1000))
