import json
from dataclasses import replace
from itertools import chain

import pytest

from claimlab.corpus import DEFAULT_TEXT, OTHER_TEXT, Corpus
from pytest_claims.errors import ClaimsError

PROSE = DEFAULT_TEXT.read_text(encoding="utf-8")


@pytest.mark.parametrize(("chunks", "width"), [(16, 64), (24, 64), (1, 2), (3, 7)])
def test_rows_are_the_first_tokens_of_the_whole_text(any_tokenizer, chunks, width):
    rows = Corpus(chunks=chunks, width=width).rows(any_tokenizer)
    assert [len(row) for row in rows] == [width] * chunks
    assert list(chain(*rows)) == any_tokenizer.encode(PROSE)[: chunks * width]


def test_text_with_long_tokens_is_read_far_enough(save, tokenizer):
    text = " collaboration investigation" * 500
    rows = Corpus(save("long.txt", text), chunks=10, width=64).rows(tokenizer)
    assert list(chain(*rows)) == tokenizer.encode(text)[:640]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_byte_order_marks_change_nothing(save, tokenizer, newline, encoding):
    text = "Café.\n" + PROSE * 5
    clean = Corpus(save("a.txt", text))
    saved = Corpus(save("a.txt", text.replace("\n", newline), encoding))
    assert (saved, saved.describe()) == (clean, clean.describe())
    assert saved.rows(tokenizer) == clean.rows(tokenizer)


def test_only_the_start_of_a_file_is_decoded(tmp_path):
    (path := tmp_path / "huge.txt").write_bytes(PROSE.encode() * 20 + b"\xff")
    assert (PROSE * 20).startswith(Corpus(path).text)
    with pytest.raises(ClaimsError, match="not UTF-8"):
        Corpus(path, chunks=1000)


def test_an_edited_file_is_another_corpus(save):
    before = Corpus(save("a.txt", PROSE))
    after = Corpus(save("a.txt", "So. " + PROSE))
    assert before != after
    assert before.describe()["digest"] != after.describe()["digest"]


def test_the_description_has_no_folder(save):
    path = save("mine.txt", PROSE)
    described = Corpus(path).describe()
    assert (described["file"], described["chunks"], described["width"]) == ("mine.txt", 16, 64)
    assert path.parent.name not in json.dumps(described)


def test_a_users_file_is_an_input_of_the_run_and_a_bundled_one_is_not(save, files_read, tokenizer):
    assert replace(Corpus(chunks=24), path=OTHER_TEXT).rows(tokenizer) != Corpus().rows(tokenizer)
    assert not files_read()
    Corpus(path := save("mine.txt", PROSE))
    assert files_read() == {path.resolve()}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"Too little.", "too short: it has at most 12 tokens, and 16 chunks of 64 take 1,024"),
        (b"One.\nCaf\xe9 two.", r"not UTF-8 text \(byte 0xe9 on line 2\)"),
        ("Cut short.".encode("utf-16")[:-1], "damaged UTF-16"),
        ("No mark.".encode("utf-16-le"), "not text"),
    ],
)
def test_a_bad_file_is_refused_without_a_tokenizer(tmp_path, content, message):
    (path := tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(ClaimsError, match=f"bad.txt.*{message}"):
        Corpus(path)


def test_too_few_tokens_are_counted(save, tokenizer):
    with pytest.raises(ClaimsError, match="too short: it has 400 tokens for bytes"):
        Corpus(save("a.txt", " the" * 400)).rows(tokenizer)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"path": "nowhere.txt"}, "cannot read the corpus nowhere.txt"),
        ({"path": "."}, "cannot read the corpus"),
        ({"path": 16}, "must be given as a path"),
        ({"chunks": 0}, "chunks must be from 1"),
        ({"width": 64.0}, "width must be a whole number"),
        ({"chunks": 10_000, "width": 10_000}, "at most 1,048,576 tokens"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ClaimsError, match=message):
        Corpus(**arguments)
