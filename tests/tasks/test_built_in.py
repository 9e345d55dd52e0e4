import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from claimlab.corpus import OTHER_TEXT, Corpus
from claimlab.tasks import IOI, GreaterThan, Induction, Text, ioi
from pytest_claims.errors import ClaimsError
from tests.helpers import spelling
from tests.helpers.spelling import words

CORPUS = Corpus()
SEEDED = [Induction(CORPUS), IOI(n=60), GreaterThan(n=60)]


@pytest.mark.parametrize("task", [*SEEDED, Text(CORPUS)], ids=lambda task: type(task).__name__)
def test_bos_is_described_but_left_to_the_experiment(task, tokenizer):
    with_bos = replace(task, bos=True)
    assert len({task, replace(task), with_bos}) == 2
    assert with_bos.examples(tokenizer) == task.examples(tokenizer)
    assert json.loads(json.dumps(with_bos.describe())) == task.describe() | {"bos": True}


@pytest.mark.parametrize("task", SEEDED, ids=lambda task: type(task).__name__)
def test_the_seed_fixes_the_prompts_and_more_prompts_extend_them(task, tokenizer):
    examples = task.examples(tokenizer)
    assert replace(task, n=100).examples(tokenizer)[: task.n] == examples
    reseeded = replace(task, seed=np.int64(1))
    assert reseeded.examples(tokenizer) != examples
    assert json.loads(json.dumps(reseeded.describe()))["seed"] == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: IOI(n=0), "IOI: n must be from 1"),
        (lambda: IOI(n=True), "n must be a whole number"),
        (lambda: IOI(CORPUS), "n must be a whole number"),
        (lambda: IOI(order="AB"), "order must be one of 'both', 'ABBA', 'BABA'"),
        (lambda: IOI(bos="no"), "bos must be True or False"),
        (lambda: GreaterThan(seed=-1), "seed must be from 0"),
        (lambda: GreaterThan(seed=None), "seed must be a whole number"),
        (lambda: Induction("text.txt"), "Induction takes a Corpus, not str"),
        (lambda: Induction(CORPUS, length=1), "length must be from 2"),
        (lambda: Induction(CORPUS, n=10**6, length=1000), "at most 50,000,000 tokens"),
        (lambda: Induction(CORPUS, vocabulary="all"), "vocabulary must be one of"),
        (lambda: Text(None), "Text takes a Corpus"),
    ],
)
def test_bad_arguments_are_refused_at_once(make, message):
    with pytest.raises(ClaimsError, match=message):
        make()


def test_describing_tasks_imports_nothing_heavy():
    code = (
        "import sys, claimlab, claimlab.tasks as tasks, claimlab.corpus as corpus;"
        "tasks.Induction(corpus.Corpus()).describe();"
        "print({'torch', 'transformers', 'hypothesis'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


class TestInduction:
    def test_probes_follow_the_protocol(self, tokenizer):
        text = list(chain(*CORPUS.rows(tokenizer)))
        ranked = sorted(set(text), key=lambda token: (-text.count(token), text.index(token)))
        assert len(ranked) > 400
        rng = np.random.default_rng(2)
        runs = [tuple(ranked[i] for i in rng.integers(0, 400, 22)) for _ in range(28)]
        examples = Induction(CORPUS, seed=2).examples(tokenizer)
        assert [example.clean for example in examples] == [run + run for run in runs]
        assert {example.scored_from for example in examples} == {22}

    def test_uniform_ids(self, tokenizer):
        rng = np.random.default_rng(0)
        low, high = int(0.02 * tokenizer.size), int(0.4 * tokenizer.size)
        for example in Induction(CORPUS, length=5, vocabulary="uniform").examples(tokenizer):
            assert example.clean == tuple(rng.integers(low, high, 5)) * 2

    def test_a_corrupt_twin_differs_throughout_the_first_copy_only(self, tokenizer):
        for example in Induction(Corpus(chunks=1, width=4), length=9).examples(tokenizer):
            same = [a == b for a, b in zip(example.clean, example.corrupt, strict=True)]
            assert same == [False] * 9 + [True] * 9

    def test_another_corpus_gives_other_probes(self, tokenizer):
        task = Induction(CORPUS)
        other = replace(task, corpus=Corpus(OTHER_TEXT))
        assert other.examples(tokenizer) != task.examples(tokenizer)

    def test_a_corpus_of_one_token_is_refused(self, save, tokenizer):
        with pytest.raises(ClaimsError, match="more variety"):
            Induction(Corpus(save("a.txt", " the" * 2000))).examples(tokenizer)


class TestIOI:
    def test_positions_answers_and_twins(self, any_tokenizer):
        for example in IOI().examples(any_tokenizer):
            at, clean = example.positions, example.clean
            named = [word for word in example.text.split() if word in ioi.NAMES]
            (subject, _), (io, _) = Counter(named).most_common()
            assert words(any_tokenizer, *(clean[at[name]] for name in at)) == [
                io,
                subject,
                example.text.split(f" {subject} ")[1].split()[0],
                subject,
                "to",
            ]
            assert at["S1"] + 1 == at["S1+1"] < at["S2"] < at["END"] == len(clean) - 1
            assert example.answers == ((clean[at["IO"]],),)
            assert example.wrong_answers == ((clean[at["S2"]],),)

            pairs = zip(clean, example.corrupt, strict=True)
            twins = words(any_tokenizer, *(new for old, new in pairs if old != new))
            assert len(set(twins) - {io, subject}) == 3
            assert set(twins) <= set(ioi.NAMES) - set(spelling.SPLIT_NAMES)

    def test_templates_and_orders_are_balanced_and_aligned(self, any_tokenizer):
        examples = IOI().examples(any_tokenizer)
        shapes = Counter((e.template, len(e.clean), *e.positions.values()) for e in examples)
        assert list(shapes.values()) == [8] * 30
        assert len({example.template for example in examples}) == 30

    @pytest.mark.parametrize(("order", "io_first"), [("both", 15), ("ABBA", 30), ("baba", 0)])
    def test_order(self, tokenizer, order, io_first):
        examples = IOI(n=30, order=order).examples(tokenizer)
        assert sum(e.positions["IO"] < e.positions["S1"] for e in examples) == io_first

    def test_no_prompt_repeats_even_when_words_run_out(self, tokenizer, monkeypatch):
        monkeypatch.setattr(ioi, "NAMES", ioi.NAMES[:5])
        monkeypatch.setattr(ioi, "PLACES", ioi.PLACES[:1])
        monkeypatch.setattr(ioi, "THINGS", ioi.THINGS[:1])
        assert len({example.clean for example in IOI(n=600).examples(tokenizer)}) == 600
        with pytest.raises(ClaimsError, match="has 600 different prompts for bytes, not 601"):
            IOI(n=601).examples(tokenizer)

    def test_a_tokenizer_with_too_few_names_is_refused(self, any_tokenizer, monkeypatch):
        # To the SentencePiece tokenizer, the last is one unknown token.
        monkeypatch.setattr(ioi, "NAMES", (*ioi.NAMES[:4], *spelling.SPLIT_NAMES, "李"))
        with pytest.raises(ClaimsError, match=r"needs 5 names.* has 4, 20 and 20"):
            IOI().examples(any_tokenizer)


class TestGreaterThan:
    @pytest.mark.parametrize("kind", ["bytes", "sentencepiece"])
    def test_later_years_are_right_and_the_rest_wrong(self, kind):
        tokenizer = spelling.tokenizer(kind)
        examples = GreaterThan().examples(tokenizer)
        assert len({example.text for example in examples}) == 240
        for example in examples:
            _, noun, *_, year, _, _, _, century = example.text.split()
            at = example.positions
            tokens = [example.clean[at[name]] for name in ("NOUN", "XX", "YY", "END")]
            assert words(tokenizer, *tokens) == [noun, century, year[2:], century]
            right, wrong = (
                [int(word) for word in words(tokenizer, *chain(*answers))]
                for answers in (example.answers, example.wrong_answers)
            )
            assert right == list(range(int(year[2:]) + 1, 100))
            assert wrong == list(range(int(year[2:]) + 1))
            assert example.answers[-1][0] == tokenizer.encode(example.text + "99")[-1]
            assert len(example.corrupt) == len(example.clean)
            assert tokenizer.decode(example.corrupt) == example.text.replace(year, century + "01")

    def test_a_year_that_is_one_token_is_left_out(self, tokenizer):
        with pytest.raises(ClaimsError, match=f"has {60 * (7 * 97 - 1):,} different prompts"):
            GreaterThan(n=50_000).examples(tokenizer)

    def test_a_tokenizer_that_splits_digits_is_refused(self):
        with pytest.raises(ClaimsError, match="1732 as the tokens 17 and 32, and that of digits"):
            GreaterThan().examples(spelling.tokenizer("digits"))


def test_text_scores_each_row_from_its_start(tokenizer):
    examples = Text(CORPUS).examples(tokenizer)
    assert [example.clean for example in examples] == CORPUS.rows(tokenizer)
    assert {example.scored_from for example in examples} == {0}
    assert CORPUS.text.startswith("".join(example.text for example in examples))


def test_a_swapped_twin_repeats_the_other_name(any_tokenizer):
    swapped = IOI(n=30, corrupt="swap")
    for example in (*swapped.examples(any_tokenizer), *swapped.pool(any_tokenizer)):
        twin = list(example.clean)
        twin[example.positions["S2"]] = example.clean[example.positions["IO"]]
        assert list(example.corrupt) == twin
    plain, other = (task.examples(any_tokenizer) for task in (IOI(n=30), swapped))
    assert [example.clean for example in plain] == [example.clean for example in other]
    assert swapped.describe() == IOI(n=30).describe() | {"corrupt": "swap"}
