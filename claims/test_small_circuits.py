"""Our own write-up, bound figure by figure, so that the gate can let it out."""

import pytest

from claimlab import IOI, Experiment, Induction, Mean, Resample, TemplateMean
from claims.circuits import INDUCTION, IOI_PAGE, WANG
from pytest_claims import all_of, claim, decreasing, waive

POST = "posts/small-circuits.md"
SIZES = ("gpt2", "gpt2-medium", "gpt2-large")


def induction(model, corpus):
    return Experiment(model, Induction(corpus), Mean(corpus))


@claim(
    "{model} | {kept} / {heads} | {clean} | {only} | {none} | {coverage} | {resampled}",
    post=POST,
    each_row=True,
)
@pytest.mark.models(*SIZES)
def test_table(model, corpus, said):
    circuit, mean = INDUCTION[model.name], induction(model, corpus)
    resample = Experiment(model, Induction(corpus), Resample("next"))
    # `all_of` reports every wrong figure at once, where separate asserts would stop at the first.
    assert all_of(
        [
            len(circuit) == said.kept,
            model.n_layers * model.n_heads == said.heads,
            mean.clean.nll == said.clean,
            mean.only(circuit).nll == said.only,
            mean.only("").nll == said.none,
            mean.coverage(circuit) == said.coverage,
            resample.coverage(circuit) == said.resampled,
        ]
    )


@claim("The larger the model, the less its eight heads recover", post=POST)
@pytest.mark.models(*SIZES)
def test_scale(models, corpus):
    assert decreasing(
        induction(m, corpus).coverage(INDUCTION[m.name]).named(m.name) for m in models
    )


@claim("With it ablated and everything else intact, gpt2's loss rises to {loss}", post=POST)
@pytest.mark.models("gpt2")
def test_knockout(model, corpus, said):
    experiment = induction(model, corpus)
    loss = experiment.without(INDUCTION["gpt2"]).nll
    assert loss > experiment.clean.nll
    assert loss == said.loss


@claim("Over our prompts its logit difference is {ld}", post=POST)
@pytest.mark.models("gpt2")
def test_clean(model, said):
    assert Experiment(model, IOI(), TemplateMean()).clean.logit_diff == said.ld


@claim(
    "With only {size} heads and the rest set to their mean over prose, "
    "the logit difference falls to {ld}, so the model picks the wrong name",
    post=POST,
)
@pytest.mark.models("gpt2")
def test_under_corpus_mean(model, corpus, said):
    logit_diff = Experiment(model, IOI(), Mean(corpus)).only(IOI_PAGE).logit_diff
    assert len(IOI_PAGE) == said.size
    assert logit_diff < 0
    assert logit_diff == said.ld


@claim("over prompts of the same template, and the same heads give {ld}", post=POST)
@pytest.mark.models("gpt2")
def test_under_template_mean(model, said):
    logit_diff = Experiment(model, IOI(), TemplateMean()).only(IOI_PAGE).logit_diff
    assert logit_diff > 0
    assert logit_diff == said.ld


@claim("their own {size} heads keep {share} of the logit difference", post=POST)
@pytest.mark.models("gpt2")
def test_faithfulness(model, said):
    ioi = Experiment(model, IOI(), TemplateMean())
    assert len(WANG) == said.size
    assert (ioi.only(WANG).logit_diff / ioi.clean.logit_diff).named("share kept") == said.share


waive("Their paper reports {share}", post=POST, reason="quoted from Wang et al. 2022")
