"""A prompt's number does not depend on how many prompts were drawn, or on their order."""

import json
from dataclasses import replace

import numpy as np
import pytest

from claimlab import (
    IOI,
    Circuit,
    Corpus,
    Experiment,
    Induction,
    Mean,
    Model,
    Prompts,
    Resample,
    TemplateMean,
    Zero,
)
from claimlab.experiments import reading
from claimlab.models import loading
from claimlab.runtime.engines import Engines
from claimlab.support import cache, progress
from claimlab.tasks.ioi import NAMES
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.oracle import forward
from tests.helpers.plain import build, close

CORPUS = Corpus(chunks=2, width=32)
FRAMES = ("When {} and {} met, gave it to", "When {} and {} met at the park, gave it to")
ROWS = [
    {
        "clean": frame.format(*NAMES[i : i + 2]),
        "answer": f" {NAMES[i]}",
        "corrupt": frame.format(*NAMES[i + 20 : i + 22]),
    }
    for i in range(9)
    for frame in FRAMES
]


def prompts(rows):
    clean, answers, corrupt = ([row[key] for row in rows] for key in ROWS[0])
    return Prompts(clean, answers, corrupt=corrupt)


def losses(task, ablation, model=None):
    return Experiment(model or build("gpt2", "auto")[1], task, ablation).only("0.1").nll.values


@pytest.mark.parametrize("ablation", [TemplateMean(), Resample("next")], ids=repr)
@pytest.mark.parametrize(
    "task", [IOI(), IOI(order="BABA"), Induction(CORPUS, length=5)], ids=lambda t: type(t).__name__
)
def test_a_built_in_tasks_prompts_keep_their_numbers_as_more_are_drawn(task, ablation):
    many = losses(replace(task, n=70), ablation)
    for n in (1, 28, 30):
        close(losses(replace(task, n=n), ablation), many[:n])


def test_the_default_induction_probes_resample_one_another_in_a_ring():
    tokenizer, task = build("gpt2", "auto")[1].tokenizer, Induction(CORPUS)
    probes = [example.clean for example in task.examples(tokenizer)]
    assert task.next_prompts(tokenizer) == probes[1:] + probes[:1]


@pytest.mark.parametrize("ablation", [TemplateMean(), Resample("next")], ids=repr)
def test_a_users_prompts_keep_their_numbers_in_any_order_and_in_any_part_of_a_file(
    ablation, tmp_path
):
    every, order = losses(prompts(ROWS), ablation), np.random.default_rng(0).permutation(len(ROWS))
    close(losses(prompts([ROWS[i] for i in order]), ablation), every[order])
    (file := tmp_path / "prompts.json").write_text(json.dumps(ROWS))
    close(losses(Prompts.load(file, n=3, positions={"A": [1, 2, 3]}), ablation), every[:3])
    file.write_text(
        json.dumps(
            [
                *ROWS[:4],
                *({**row, "clean": row["corrupt"], "corrupt": row["clean"]} for row in ROWS[4:]),
            ]
        )
    )
    assert np.abs(losses(Prompts.load(file, n=3), ablation) - every[:3]).max() > 0.01


def test_prompts_sorted_by_answer_do_not_resample_their_own_kind():
    tokenizer = build("gpt2", "auto")[1].tokenizer
    task = Prompts([f"When {name} met" for name in NAMES[:80]], [" Mary"] * 40 + [" John"] * 40)
    answer_of = {example.clean: example.answers for example in task.examples(tokenizer)}
    alike = [
        answer_of[donor] == answer
        for donor, answer in zip(task.next_prompts(tokenizer), answer_of.values(), strict=True)
    ]
    assert 0.3 < np.mean(alike) < 0.7


@pytest.mark.parametrize("rows", [ROWS[:14], ROWS[:2] * 9], ids=["seven", "copies"])
def test_a_mean_of_too_few_prompts_is_refused(rows):
    with pytest.raises(ClaimsError, match=r"needs 8 prompts .* like prompt 0"):
        losses(prompts(rows), TemplateMean())


PLACES = {
    "1.2": ("z", 1, 2),
    "m0": ("mlp", 0, 0),
    "m1.5": ("neurons", 1, 5),
    "resid1": ("resid", 1, 0),
    "1.2<k>": ("k", 1, 2),
    "1.2<pattern>": ("pattern", 1, 2),
}


@pytest.mark.parametrize("engine", ["auto", "reference"])
@pytest.mark.parametrize("site", PLACES)
def test_means_are_those_of_plain_passes(engine, site):
    (module, model), (point, layer, unit) = build("llama", engine), PLACES[site]

    def of(tokens):
        return forward(module, list(tokens))[1][point, layer][:, unit].numpy()

    found = Experiment(model, prompts(ROWS), TemplateMean()).without(site).activations(f"{site}@-2")
    for frame in range(2):
        mean = np.mean([of(plain.ids(row["corrupt"]))[-2] for row in ROWS[frame::2]], axis=0)
        close(found[frame, : len(mean)], mean)
    pooled = Experiment(model, replace(prompts(ROWS), bos=True), Mean(CORPUS)).without(site)
    if point == "pattern":
        with pytest.raises(ClaimsError, match="no mean over a corpus"):
            _ = pooled.nll
    else:
        mean = np.mean([of((0, *row))[1:] for row in CORPUS.rows(model.tokenizer)], axis=(0, 1))
        close(pooled.activations(site)[0], mean)


def test_a_template_mean_at_a_position_allows_answers_of_several_tokens():
    model, rows = build("gpt2", "auto")[1], [row | {"answer": " Mary and John"} for row in ROWS]
    long, short = (Experiment(model, prompts(r), TemplateMean()) for r in (rows, ROWS))
    close(long.without("m0@END").entropy, short.without("m0@END").entropy.values)
    with pytest.raises(ClaimsError, match="no mean inside an answer"):
        _ = long.without("m0").nll


def test_the_pool_is_paid_for_once(folders, tmp_path, monkeypatch):
    run, rows = Engines.run, []

    def counting(self, jobs, setting):
        rows.extend(len(job.rows) for job in jobs)
        return run(self, jobs, setting)

    def prompts_run(task, heads):
        loading.unload()
        rows.clear()
        monkeypatch.setattr(cache, "current", cache.Cache(tmp_path))
        _ = Experiment(Model(folders / "one"), task, TemplateMean()).without(heads).nll
        return sum(rows)

    monkeypatch.setattr(Engines, "run", counting)
    assert prompts_run(IOI(n=30), "0.1") == 30 * 16 + 30
    assert prompts_run(IOI(n=45, seed=1, order="ABBA"), "2.2") == 45


@pytest.mark.parametrize(
    ("circuit", "floor"),
    [
        ("0.1", lambda e: e.without(plain.HEADS)),
        ("0.1 m1", lambda e: e.without(Circuit(plain.HEADS) | "m0 m1 m2")),
        (
            "m1.5",
            lambda e: e.without(Circuit(plain.HEADS) | "m0 m2" | [f"m1.{i}" for i in range(128)]),
        ),
        ("input->m0 m0->logits", lambda e: e.without("resid3")),
    ],
    ids=["heads", "MLPs", "neurons", "edges"],
)
@pytest.mark.parametrize("ablation", [Resample("corrupt"), Mean(CORPUS)], ids=["resample", "mean"])
def test_the_floor_of_a_coverage_is_the_empty_circuit_of_its_kind(circuit, floor, ablation):
    experiment = Experiment(build("gpt2", "auto")[1], plain.task(), ablation)
    runs = [experiment.only(circuit), experiment.clean, floor(experiment)]
    kept, clean, empty = (score.value for score in experiment.measure(runs))
    found = experiment.coverages(["0.2", circuit])[1]
    assert found.value == pytest.approx((kept - empty) / (clean - empty), abs=1e-3)


@pytest.mark.parametrize("ablation", [TemplateMean(), Resample("next"), Zero()], ids=repr)
def test_a_block_of_prompts_finds_the_results_of_the_smaller_task(ablation, monkeypatch):
    model = plain.wrapped(plain.network())
    small, large = (Experiment(model, IOI(n=n), ablation) for n in (7, 28))
    runs = [large.noise("m0@S2", 1).only("0.1@END").intervention]
    (first,) = reading.score(small.setup, runs, "nll")
    monkeypatch.setattr(progress, "passes", progress.Passes())
    (grown,) = reading.score(replace(large.setup, earlier=(7,)), runs, "nll")
    assert progress.passes.done == 1
    assert grown.values[:7].tolist() == first.values.tolist()
    close(grown, reading.score(large.setup, runs, "nll")[0].values)


def test_templates_with_the_same_corrupt_prompts_have_the_same_mean():
    clean, answers, corrupt = ([row[key] for row in ROWS[::2]] for key in ROWS[0])
    one = Prompts(clean, answers, corrupt=corrupt)
    two = Prompts(
        clean + [t.replace("When Mary", "When Sam") for t in clean],
        answers * 2,
        corrupt=corrupt * 2,
        templates=[0] * 9 + [1] * 9,
    )
    found, expected = (
        Experiment(plain.wrapped(plain.network()), each, TemplateMean())
        .without("1.1")
        .activations("1.1")[0]
        for each in (two, one)
    )
    close(found, expected)


def test_a_mean_pattern_at_a_position_allows_answers_of_several_tokens():
    model, rows = build("gpt2", "auto")[1], [row | {"answer": " Mary and John"} for row in ROWS]
    long, short = (
        Experiment(model, prompts(r), TemplateMean()).without("1.1<pattern>@END")
        for r in (rows, ROWS)
    )
    assert long.nll.n == len(ROWS)
    close(long.entropy, short.entropy.values)
