"""Labels, clusters and splits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from claimlab import IOI, Corpus, GreaterThan, Induction, Prompts, Text
from claimlab.experiments.encoding import Encoding
from pytest_claims.errors import ClaimsError
from tests.helpers import spelling
from tests.helpers.spelling import SHAPE


def encoded(task):
    tokenizer = spelling.tokenizer()
    return Encoding(task, tokenizer, SHAPE, task.examples(tokenizer), 0)


def marks(task):
    return encoded(task).marks.of_all


def reviews(n, start=0):
    return [f"Review {number} was" for number in range(start, start + n)]


@pytest.mark.parametrize(
    "labels",
    [
        [1, 0],
        [True, False],
        ["1", " 0"],
        ["TRUE", "false"],
        [1.0, "0.0"],
        ["Yes", "no"],
        ["1.000e+00", "0,00"],
        np.array([True, False]),
        np.array([1, 0], dtype=np.float32),
    ],
)
def test_labels_as_people_write_them(labels):
    assert encoded(Prompts(reviews(2), labels=labels)).labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["positive", "negative"], r"prompt 1: .*are positive, negative: .*== 'positive'"),
        ([1, 2], r"prompt 2: the label 2 is not 0 or 1"),
        ([1, -1], r"label == -1 for"),
        ([1, 0.5], "prompt 2: the label '0.5'"),
        ([1, float("nan")], "prompt 2: the label is missing"),
        ([1, "#N/A"], "prompt 2: the label is missing"),
        ([1], "2 prompts, but labels has 1"),
    ],
)
def test_which_class_is_1_is_never_guessed(labels, message):
    with pytest.raises(ClaimsError, match=message):
        Prompts(reviews(2), labels=labels)


@pytest.mark.parametrize("task", [Prompts(reviews(2)), IOI(n=2)])
def test_a_task_with_no_labels_says_so(task):
    with pytest.raises(ClaimsError, match=r"has no labels: .*`labels=`"):
        _ = encoded(task).labels


def test_clusters_are_joined_with_copies():
    a, b, c, d = reviews(4)
    assert encoded(Prompts([a, b, c])).resampling.by_prompt is None
    assert encoded(Prompts([a, b, a])).resampling.by_prompt == [0, 1, 0]
    task = Prompts([a, b, b, c, d], clusters=[1, 1.0, "2", 2, 3])
    assert encoded(task).resampling.by_prompt == [0, 0, 0, 0, 1]


def test_ioi_is_clustered_by_template_in_both_orders():
    clustered, plain = encoded(IOI(n=60, clusters="template")), encoded(IOI(n=60))
    assert np.bincount(clustered.resampling.by_prompt).tolist() == [4] * 15
    assert (plain.resampling.by_prompt, plain.tokens_digest) == (None, clustered.tokens_digest)
    assert (
        len(marks(IOI(n=30, clusters="template")) & marks(IOI(30, seed=1, clusters="template")))
        == 15
    )
    assert not marks(IOI(n=30)) & marks(IOI(n=30, seed=1))


def test_a_clusters_name_holds_everywhere_and_its_number_only_in_its_own_task():
    def shared(clusters):
        one, other = (Prompts(reviews(2, start), clusters=clusters) for start in (0, 2))
        return marks(one) & marks(other)

    assert shared(["Peru", "Chad"]) == {"cluster 'Peru'", "cluster 'Chad'"}
    assert not shared([0, 1])
    task = Prompts(reviews(12), clusters=[*range(6)] * 2)
    assert all(marks(part) < marks(task) for part in (*task.split(), *task.split()[0].split()))


@pytest.mark.parametrize(("share", "first"), [(0.5, [15, 5]), (0.8, [24, 8]), (0.1, [3, 1])])
def test_a_split_keeps_the_share_of_each_label(share, first):
    train, test = Prompts(reviews(40), labels=[0] * 30 + [1] * 10).split(share)
    assert np.bincount(train.labels).tolist() == first
    assert sorted(train.clean + test.clean) == sorted(reviews(40))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 20), st.booleans()), min_size=4),
    st.randoms(),
)
def test_the_parts_share_nothing_whatever_the_order_of_the_rows(rows, random):
    def split():
        numbers, clusters, labels = zip(*rows, strict=True)
        return Prompts([[n] for n in numbers], labels=labels, clusters=clusters).split()

    def held(part):
        return sorted(zip(part.clean, part.clusters, part.labels, strict=True))

    try:
        train, test = split()
    except ClaimsError:
        reject()
    assert not set(train.clean) & set(test.clean)
    assert not set(train.clusters) & set(test.clusters)
    assert len(train.clean) + len(test.clean) == len(rows)
    random.shuffle(rows)
    assert list(map(held, split())) == [held(train), held(test)]


def test_a_split_is_a_value_that_its_seed_sets():
    task = Prompts(reviews(20), positions={"N": [str(n) for n in range(20)]})
    assert task.split() == task.split(0.5, seed=0)
    train, _ = task.split(seed=1)
    assert train.clean != task.split()[0].clean
    assert train.positions["N"] == tuple(text.split()[1] for text in train.clean)
    assert train.describe()["split"] == [{"part": 1, "share": 0.5, "seed": 1}]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (Prompts(reviews(4)), {"share": 50}, "share must be between 0 and 1"),
        (Prompts(reviews(4)), {"seed": None}, "seed must be a whole number"),
        (Prompts(reviews(1) * 4), {}, "leaves its second part empty"),
        (Prompts(reviews(4), labels=[0, 0, 0, 1]), {}, "with only the label 0"),
    ],
)
def test_a_split_that_cannot_be_made(task, options, message):
    with pytest.raises(ClaimsError, match=message):
        task.split(**options)


@pytest.fixture
def from_file(save):
    rows = "".join(f"{text},{n % 2},{n % 50}\n" for n, text in enumerate(reviews(100)))
    return Prompts.load(save("p.csv", "prompt,label,cluster\n" + rows), n=12)


@pytest.fixture(params=["ioi", "templates", "years", "induction", "file"])
def growing(request, from_file):
    return {
        "ioi": IOI(n=12),
        "templates": IOI(n=12, clusters="template"),
        "years": GreaterThan(n=12),
        "induction": Induction(Corpus(chunks=2), n=12, length=4),
        "file": from_file,
    }[request.param]


def test_parts_grow_from_their_first_prompts_and_stay_apart(growing, tokenizer):
    grown = []
    for part in growing.split():
        growth, first = part.growth(tokenizer), part.examples(tokenizer)
        larger = growth.resized(growth.at_most)
        assert growth.n == len(first) == 6
        assert len(larger.examples(tokenizer)) == growth.at_most > 4 * growth.n
        assert larger.examples(tokenizer)[:24] == growth.resized(24).examples(tokenizer)
        assert larger.examples(tokenizer)[:6] == first
        grown.append((growth.key, marks(larger)))
    assert grown[0][0] != grown[1][0]
    assert not grown[0][1] & grown[1][1]


def test_a_prompt_has_the_stand_ins_that_it_has_in_the_whole(growing, tokenizer):
    def donors(task):
        return dict(zip(encoded(task).texts, task.next_prompts(tokenizer), strict=True))

    for part in growing.split():
        assert donors(part).items() <= donors(growing).items()
        assert part.pool(tokenizer) == growing.pool(tokenizer)


def test_a_later_prompt_that_would_join_the_parts_is_left_out(save, tokenizer):
    path = save("p.csv", "prompt,cluster\nOne,a\nTwo,b\nOne,b\nThree,a\nFour,b\n")
    for part in Prompts.load(path, n=2).split():
        growth = part.growth(tokenizer)
        assert len(set(growth.resized(growth.at_most).clean)) == growth.at_most
        assert len(set(growth.resized(growth.at_most).clusters)) == 1


def test_varying_the_seed_splits_anew_and_keeps_the_parts_apart(growing):
    train, test = growing.split()
    varied = [part.varied("seed", lambda seed: seed + 1000) for part in (train, test)]
    assert marks(varied[0]) != marks(train)
    assert not marks(varied[0]) & marks(varied[1])
    flipped = test.varied("bos", lambda bos: not bos)
    assert (encoded(flipped).start, encoded(flipped).texts) == ((0,), encoded(test).texts)


def test_running_text_is_split_and_its_corpus_varied():
    train, test = Text(Corpus(chunks=8, width=8)).split(0.75)
    assert (encoded(train).n, encoded(test).n) == (6, 2)
    assert encoded(train.varied("corpus", lambda corpus: replace(corpus, chunks=4))).n == 3
