"""Generated text is that of a plain loop under plain hooks, whatever else is in the batch."""

import numpy as np
import pytest
import torch

from claimlab import IOI, Corpus, Experiment, Mean, Model, Prompts, Resample, TemplateMean
from claimlab.engines.batching import VARIABLE
from claimlab.support import progress
from pytest_claims import cli, estimate
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.edits import EDITS, Vectors, task
from tests.helpers.oracle import oracle_for
from tests.helpers.plain import CLEAN, build

STEPS = 5


def unedited(run, vectors):
    return run.clean


@pytest.mark.parametrize("name", ["none", *EDITS])
@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_under_any_edit_the_text_is_that_of_a_plain_loop(architecture, name):
    (module, model), edit = build(architecture, "auto"), EDITS.get(name, unedited)
    prompts, vectors = task(bos=architecture == "llama"), Vectors(model.shape)
    ours = edit(Experiment(model, prompts, Resample("corrupt")), vectors).generate(STEPS)
    expected = edit(oracle_for(module, plain.TOKENIZER, prompts), vectors).generate(STEPS, [0])
    assert ours.texts == [plain.TOKENIZER.decode(ids) for ids in expected]


@pytest.mark.parametrize("architecture", ["gpt_neox", "gemma2", "qwen2"])
@pytest.mark.parametrize(
    "ablation", [Resample("corrupt"), Mean(Corpus(chunks=2, width=8))], ids=["resample", "mean"]
)
def test_both_engines_write_the_same_under_only_and_edges(architecture, ablation):
    def texts(engine):
        experiment = Experiment(build(architecture, engine)[1], task(), ablation)
        runs = [experiment.only("0.1 1.2@END 2.0")]
        if architecture != "gemma2":
            runs.append(experiment.path_patch("0.1 m0", "2.1 2.2", "kv"))
        return [run.generate(STEPS).texts for run in runs]

    assert texts("auto") == texts("reference")


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_a_position_with_a_plus_runs_on_through_answers_and_generated_text(engine):
    model, push = build("gpt2", engine)[1], np.linspace(-2, 2, 32)
    prompts = Prompts(CLEAN, [" Mary and John"] * 5, positions={"BEFORE": [c[:-3] for c in CLEAN]})
    experiment = Experiment(model, prompts)
    onward, once = (experiment.add(site, push) for site in ("resid1@END+", "resid1@END"))
    expected = experiment.add("resid1", push).add("resid1@BEFORE*", -push)
    plain.close(onward.nll, expected.nll.values)
    assert onward.generate(STEPS).texts == expected.generate(STEPS).texts
    assert onward.generate(STEPS).texts != once.generate(STEPS).texts
    plain.close(experiment.add("resid1@0+", push).nll, experiment.add("resid1", push).nll.values)


def test_a_position_with_a_plus_is_no_single_token_unless_the_task_names_it():
    model = build("gpt2", "auto")[1]
    ioi = Experiment(model, IOI(n=4), TemplateMean())
    with pytest.raises(ClaimsError, match="may be several tokens"):
        ioi.clean.activations("resid1@END+")
    with pytest.raises(ClaimsError, match="no mean inside generated text"):
        _ = ioi.without("0.1@END+").generate(2).texts
    own = Experiment(model, Prompts(CLEAN, positions={"A": 0, "A+": 1}))
    plain.close(own.scale("m0@A+", 2).entropy, own.scale("m0@1", 2).entropy.values)


def test_a_scorer_of_truth_values_gives_a_share():
    written = Experiment(build("gpt2", "auto")[1], IOI(n=20)).clean.generate(2)
    truths = [True] * 3 + [False] * 17
    each = iter(truths)
    share, expected = written.score(lambda _: next(each)), estimate(truths)
    assert (share.low, share.high) == pytest.approx((expected.low, expected.high))
    assert share.low > 0


def test_each_step_computes_one_token_a_prompt(monkeypatch):
    from claimlab.engines.planner.network import Network

    embed, counts = Network.embed, []
    run = Experiment(plain.wrapped(plain.network()), Prompts(CLEAN)).scale("resid1", 2)
    assert run.entropy.n == 5  # The self-check is over.
    monkeypatch.setattr(
        Network, "embed", lambda self, ids, pos: counts.append(len(ids)) or embed(self, ids, pos)
    )
    assert len(run.generate(STEPS).texts) == 5
    assert len(counts) == STEPS
    assert counts[0] > 25
    assert max(counts[1:]) <= 5


@pytest.mark.parametrize("temperature", [0, 1.5])
def test_a_prompts_text_is_the_same_alone_and_in_any_batch(temperature, monkeypatch):
    def texts(prompts, seed=0):
        run = Experiment(plain.wrapped(plain.network()), Prompts(prompts)).noise("resid1", 0.1)
        return run.generate(STEPS, temperature=temperature, seed=seed).texts

    together = texts(CLEAN)
    assert [*texts(CLEAN[:1]), *texts(CLEAN[:0:-1])[::-1]] == together
    assert (texts(CLEAN, seed=1) == together) == (temperature == 0)
    monkeypatch.setenv(VARIABLE, "30")
    assert texts(CLEAN) == together


def test_sampling_follows_the_models_probabilities():
    run = Experiment(build("gpt2", "auto")[1], Prompts(CLEAN[:1])).clean
    chances = torch.tensor(run.logits()[0] / 0.3).softmax(0)
    likeliest = plain.TOKENIZER.decode([int(chances.argmax())])
    drawn = [run.generate(1, temperature=0.3, seed=seed).texts[0] for seed in range(200)]
    assert 0.1 < chances.max() < 0.9
    assert drawn.count(likeliest) / 200 == pytest.approx(float(chances.max()), abs=0.1)


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_a_text_ends_at_the_end_of_text_and_the_others_go_on(engine):
    module = plain.network()
    oracle = oracle_for(module, plain.TOKENIZER, task())
    first, second = oracle.generate(STEPS, [])
    module.generation_config.eos_token_id = end = next(t for t in first if t not in second)
    found = Experiment(plain.wrapped(module, engine=engine), task()).clean.generate(STEPS).texts
    assert found == [plain.TOKENIZER.decode(ids) for ids in (first[: first.index(end)], second)]


def test_hooks_act_on_generated_tokens_unless_they_depend_on_the_last():
    experiment, push = Experiment(build("gpt2", "auto")[1], task()), torch.linspace(-2, 2, 32)
    hooked = experiment.with_hooks([("blocks.1.hook_in", lambda x, hook: x + push)])
    assert hooked.generate(3).texts == experiment.add("resid1", push).generate(3).texts
    last = experiment.with_hooks(
        [("blocks.1.hook_in", lambda x, hook: x.__setitem__((slice(None), -1), 0))]
    )
    with pytest.raises(ClaimsError, match="generated text"):
        _ = last.generate(3).texts


def test_another_scorer_needs_no_model_and_scores_are_paired(monkeypatch):
    run = Experiment(build("gpt2", "auto")[1], IOI(n=12)).clean
    lengths = run.generate(3).score(len)
    monkeypatch.setattr(progress, "passes", progress.Passes())
    spaced = run.generate(3).score(lambda text: " " in text)
    assert progress.passes.done == 0
    assert lengths.values.tolist() == [len(text) for text in run.generate(3).texts]
    assert (lengths - spaced - run.nll).n == 12
    assert lengths.name == "len of the text, clean"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (
            lambda e: e.clean.generate(2).score(lambda text: 1 / 0),
            r"raised ZeroDivisionError .* prompt 0",
        ),
        (lambda e: e.clean.generate(2).score(str.upper), r"`upper` gave .* prompt 0"),
        (lambda e: e.clean.generate(2).score(lambda text: None), "gave None"),
        (lambda e: e.clean.generate(2).score(lambda text: np.nan), "gave nan"),
        (lambda e: e.clean.generate(90).texts, r"prompt \d .* 90 more .* at most 96"),
        (lambda e: e.clean.generate(0), "tokens must be from 1"),
        (lambda e: e.clean.generate(2, temperature=-1), "0 or more"),
        (lambda e: e.without("0.1").generate(2).texts, "no mean"),
        (lambda e: e.scale("resid1", 1e38).generate(2).texts, "NaN while it continued prompt 0"),
    ],
)
def test_what_cannot_be_generated_or_scored_is_named(make, said):
    with pytest.raises(ClaimsError, match=said):
        make(Experiment(build("gpt2", "auto")[1], IOI(n=3), TemplateMean()))


def test_the_report_shows_texts_and_diff_shows_which_changed(project, capsys, monkeypatch):
    pytester = project(
        """
        import os
        @claim("It writes something")
        def test_writes(model):
            run = Experiment(model, IOI(n=40)).scale("resid2", float(os.environ["FACTOR"]))
            assert run.generate(4).score(lambda text: True) > 0.5
        """
    )
    for folder, factor in (("old", "1"), ("same", "1"), ("new", "-1")):
        monkeypatch.setenv("FACTOR", factor)
        assert pytester.runpytest("--model=./one", f"--claims-report={folder}").ret == 0
    assert "<samp>" in (pytester.path / "old/claims.html").read_text(encoding="utf-8")
    assert [cli.main(["diff", "old", other]) for other in ("same", "new")] == [0, 1]
    printed = capsys.readouterr().out
    assert "of 40 texts changed" in printed
    assert " is now " in printed


@pytest.mark.gpt2
def test_a_steered_chat_model_writes_what_transformers_does():
    name, questions = (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        ["Say yes.", "What is the sea made of?"],
    )
    (module, tokenizer), push = plain.published(name), torch.linspace(-2, 2, 576)
    module.model.layers[12].register_forward_pre_hook(lambda _, x: (x[0] + push, *x[1:]))
    expected = []
    for question in questions:
        ids = tokenizer.apply_chat_template(
            [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
        )
        written = module.generate(**ids, max_new_tokens=12, do_sample=False)[
            0, ids["input_ids"].shape[1] :
        ]
        expected.append(tokenizer.decode(written, skip_special_tokens=True))
    chat = Experiment(Model(name, device="cpu"), Prompts(questions, chat=True))
    assert chat.add("resid12", push).generate(12).texts == expected
    assert chat.clean.generate(12).texts != expected
