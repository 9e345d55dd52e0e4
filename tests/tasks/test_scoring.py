"""What is read from tasks with no answers, from minimal pairs and from clustered prompts."""

import numpy as np
import pytest
import torch

from claimlab import Experiment, Prompts, Zero
from claimlab.models import loading
from pytest_claims.errors import ClaimsError
from tests.helpers import plain


@pytest.fixture(scope="module")
def module():
    return plain.network()


def test_with_no_answers_the_next_token_is_read_at_the_end(module):
    bare, full = (
        Experiment(plain.wrapped(module), task, Zero()).without("1.2")
        for task in (Prompts(plain.CLEAN), plain.task())
    )
    assert bare.kl.value == pytest.approx(full.kl.value) != 0
    assert bare.entropy.value == pytest.approx(full.entropy.value)
    np.testing.assert_allclose(bare.logits(), full.logits(), atol=1e-5)
    np.testing.assert_allclose(bare.activations("resid2"), full.activations("resid2"), atol=1e-5)


@pytest.mark.parametrize(
    "read",
    [
        *(lambda e, m=m: getattr(e.clean, m) for m in ("logit_diff", "nll", "accuracy", "rank")),
        lambda e: e.clean.prob,
        lambda e: e.clean.direct_effect("0.0"),
        lambda e: e.coverage("0.0"),
        lambda e: e.sweep(),
        lambda e: e.answer_directions,
    ],
)
def test_a_metric_of_answers_is_refused_before_the_model_loads(module, read):
    loading.unload()
    with pytest.raises(ClaimsError, match=r"no answers to score.*`answers=`"):
        read(Experiment(plain.wrapped(module), Prompts(plain.CLEAN), Zero()))
    assert loading.current is None


def test_an_interval_resamples_whole_clusters(module):
    def nll(**options):
        task = Prompts([[1, n] for n in range(2, 42)], [5] * 40, **options)
        return Experiment(plain.wrapped(module), task).clean.nll

    alone = nll()
    clustered = nll(clusters=np.argsort(np.argsort(alone.values)) // 4)
    assert clustered.value == pytest.approx(alone.value)
    assert clustered.high - clustered.low > 1.5 * (alone.high - alone.low)


@pytest.mark.parametrize("copies", [1, 2])
def test_one_prompt_with_other_answers_is_another_item_where_answers_count(module, copies):
    right, wrong = [*range(10, 40)] * copies, [*range(40, 70)] * copies
    run = Experiment(plain.wrapped(module), Prompts([[1, 2]] * len(right), right, wrong)).clean
    own = run.estimate(run.logits()[range(len(right)), right])
    for found in (run.logit_diff, run.direct_effect("0.0"), own, run.logit_diff - own):
        assert -np.inf < found.low < found.high < np.inf
    never_likeliest = Experiment(plain.wrapped(module), Prompts([[1, 2]] * len(right), right))
    assert 0.1 < never_likeliest.clean.accuracy.high < 0.2  # 0 of 30, however many copies.
    for found in (run.entropy, run.estimate(run.logits()[:, 5]), run.entropy + run.logit_diff):
        assert found.high == np.inf


def test_a_pair_scores_both_whole_sentences_after_bos(module):
    def log_prob(text):
        ids = torch.tensor([0, *plain.ids(text)])
        steps = module(ids[None]).logits[0, :-1].log_softmax(-1).detach()
        return float(steps[range(len(ids) - 1), ids[1:]].sum())

    good = [
        "When Mary met John",
        "Mary gave it",
        "When Tom met",
        "When",
        "When Paul met Anna",
        "Tom",
    ]
    bad = ["When Mary gave John it", "John gave it", "When Tom met Kate", "to", "When Paul", "Tom"]
    run = Experiment(plain.wrapped(module), Prompts.pairs(good, bad)).clean
    right, wrong = (np.array([log_prob(text) for text in texts]) for texts in (good, bad))
    plain.close(run.logit_diff, right - wrong)
    plain.close(run.nll, -right)
    plain.close(run.accuracy, right > wrong)
