"""What tasks, runs and sweeps show in a notebook, and what showing them may not do."""

import html
import re

import numpy as np
import pytest
import torch
from IPython.core.formatters import DisplayFormatter

from claimlab import Experiment, Model, Prompts, Resample, TemplateMean, Zero
from claimlab.experiments import previews
from claimlab.models import loading
from claimlab.runtime import dispatch
from claimlab.tasks import display, task
from pytest_claims import ClaimsError, ledger
from pytest_claims.judging.growth import Looks
from tests.helpers import plain


@pytest.fixture(scope="module")
def module():
    return plain.network()


@pytest.fixture
def experiment(module):
    return Experiment(plain.wrapped(module), plain.task(), Zero())


@pytest.fixture
def jobs(monkeypatch):
    measured, measure = [], dispatch.measure

    def noting(model, asked):
        measured.extend(asked)
        return measure(model, asked)

    monkeypatch.setattr(dispatch, "measure", noting)
    return measured


def body(thing):
    return thing._repr_html_().partition("</style>")[2]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def test_top_tokens_are_those_of_the_edited_model(experiment, module):
    top = experiment.without(plain.SOME).top_tokens(4, prompts=2)
    edited = plain.edited(module, plain.SOME)
    assert [prompt for prompt, _ in top.prompts] == plain.CLEAN[:2]
    for (prompt, tokens), right in zip(top.prompts, plain.RIGHT, strict=False):
        with torch.no_grad():
            chances = edited(torch.tensor([plain.ids(prompt)])).logits[0, -1].softmax(-1)
        best = chances.topk(4)
        assert [token.text for token in tokens[:4]] == plain.TOKENIZER.batch_decode(
            best.indices[:, None]
        )
        assert [token.probability for token in tokens[:4]] == pytest.approx(best.values, abs=1e-5)
        (answer,) = (token for token in tokens if token.answer == "right")
        assert answer.text == right
        assert answer.rank == 1 + int((chances > chances[plain.ids(right)[0]]).sum())


@pytest.mark.parametrize("ablation", [Resample("corrupt"), Resample("next"), Zero()], ids=repr)
def test_the_first_prompts_alone_get_the_numbers_that_they_have_among_all(module, ablation):
    prompts = [f"Mary and {name} went to" for name in ("John", "Paul", "Anna", "Tom", "Alice")]
    given = Prompts(prompts, plain.RIGHT, corrupt=prompts[::-1])
    vectors = np.random.default_rng(0).normal(size=(5, module.config.hidden_size))
    run = Experiment(plain.wrapped(module), given, ablation).without("1.2").add("resid1", vectors)
    shown = [t.probability for _, ts in run.top_tokens().prompts for t in ts if t.answer == "right"]
    assert shown == pytest.approx(run.prob.values[:3], abs=1e-5)


def test_a_corrupted_run_shows_the_prompts_that_it_read(experiment):
    assert [prompt for prompt, _ in experiment.corrupted.top_tokens().prompts] == plain.CORRUPT[:3]


def test_showing_runs_three_prompts_and_leaves_a_claim_as_it_was(experiment, jobs):
    book = ledger.Ledger(looks=Looks())
    with ledger.opened(book):
        assert plain.CLEAN[2] in body(experiment.clean)
        assert plain.CLEAN[2] in body(experiment.clean.generate(2))
    assert [len(job.rows.lengths) for job in jobs] == [3, 3]
    assert book == ledger.Ledger(looks=book.looks)


def test_a_generation_shows_its_own_first_texts(experiment):
    written = experiment.scale("resid1", 2).generate(3, temperature=1.0)
    shown = list(map(html.unescape, re.findall("<samp>(.*?)</samp>", body(written))))
    assert shown == written.texts[:3]


def test_hooks_and_long_texts_wait_to_be_asked_for(experiment, jobs):
    hooked = experiment.with_hooks([("blocks.0.hook_resid_pre", lambda x, hook: x)])
    assert "it would call your hooks" in body(hooked)
    assert "Not run" in body(experiment.clean.generate(101))
    assert not jobs


def test_a_large_model_is_neither_loaded_nor_unloaded_just_to_show_a_run(module, jobs, monkeypatch):
    large, small = (
        Experiment(plain.wrapped(each), plain.task(), Zero())
        for each in (plain.network(n_inner=512), module)
    )
    monkeypatch.setattr(previews, "SMALL", small.model.shape.parameters)
    loading.unload()
    assert "it would load a large model" in body(large.clean) and not jobs
    large.clean.top_tokens()
    assert "likeliest" in body(large.clean)
    assert "may take long" in body(large.without("0.1"))
    assert "it would unload" in body(small.clean)


def test_what_cannot_be_run_says_why_and_does_not_raise(module):
    experiment = Experiment(plain.wrapped(module), plain.task(), TemplateMean())
    assert "It cannot be run" in body(experiment.without("99.0"))
    with pytest.raises(ClaimsError, match="top_tokens: k"):
        experiment.clean.top_tokens(0)


def test_a_task_shows_its_tokens_with_their_positions(module, jobs):
    given = Prompts(
        ["M and John to"],
        [" Mary"],
        corrupt=["M and Paul to"],
        positions={"WHO": "and John"},
        labels=[1],
    )
    shown = words(body(Experiment(plain.wrapped(module), given)))
    assert "0 M 1 ·and WHO* 2 ·John ·Paul WHO 3 ·to END right ·Mary label 1" in shown
    assert "2 ·John ·Paul WHO" in words(body(given))
    assert not jobs


def test_a_task_with_no_tokenizer_at_hand_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(task, "latest_tokenizer", None)
    monkeypatch.setattr(display, "_gpt2", lambda: None)
    assert "Show Experiment(model, task)" in body(plain.task())


def test_a_long_prompt_of_a_toy_keeps_its_ends_and_named_positions():
    toy = Model.wrap(plain.network(max_position_embeddings=500))
    shown = words(body(Experiment(toy, Prompts([[1, 2] * 200], positions={"MID": 200}))))
    assert "12 1 … 188 1" in shown and "200 1 MID" in shown and "399 2 END" in shown


def test_a_sweep_is_a_heat_map_of_its_values(experiment):
    sweep = experiment.sweep()
    formats, _ = DisplayFormatter().format(sweep)
    cells = re.findall(r"<td[^>]*>([^<]*)", formats["text/html"])
    values = [change.value for change in sweep.values()]
    reach = max(map(abs, values))
    assert [float(c.replace("−", "-")) for c in cells] == pytest.approx(values, abs=reach / 100)
    assert formats["text/plain"].startswith("<sweep of 12 sites")


def test_prompts_and_names_stay_text(module):
    hostile = '<img src=x onerror="alert(1)">'
    given = Prompts([f"Mary {hostile} to"], [" Mary"], clusters=[hostile])
    experiment = Experiment(plain.wrapped(module, name=hostile), given)
    for thing in (experiment, given, experiment.clean, experiment.clean.generate(1)):
        assert "<img" not in body(thing) and "&lt;img" in body(thing)
