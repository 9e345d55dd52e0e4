"""Is the circuit for indirect object identification enough on its own?

The circuit-reconstruction page of github.com/jascal/lm-sae says no. Wang et al. 2022
(arXiv 2211.00593) say yes. Both are right, under their own ablations.
"""

import pytest
from hypothesis import given, settings

from claimlab import IOI, Circuit, Experiment, Mean, Resample, TemplateMean, Zero, strategies
from claims.circuits import IOI_PAGE, NAME_MOVERS, NEGATIVE_MOVERS, S_INHIBITION, WANG
from pytest_claims import about, average, claim, largest

pytestmark = pytest.mark.models("gpt2")

# Published figures come from other prompts. Between sets of prompts the logit difference moves by
# about 0.2, so 0.3 lets an honest figure through. As a share of the whole effect that is a tenth.
LOGITS, SHARE = 0.3, 0.1


@claim("The IOI-only logit difference is negative")
def test_ioi_only(model, corpus):
    assert Experiment(model, IOI(), Mean(corpus)).only(IOI_PAGE).logit_diff < 0


@claim("Under a corpus mean, the 26 heads are no better than 26 random ones")
def test_no_better_than_random(model, corpus):
    ioi = Experiment(model, IOI(), Mean(corpus))
    controls = ioi.coverages(ioi.random_circuits(like=IOI_PAGE))
    assert ioi.coverage(IOI_PAGE) < average(controls) + SHARE


@claim("Under the paper's own ablation, the sign reverses")
def test_sign_reverses(model):
    assert Experiment(model, IOI(), TemplateMean()).only(IOI_PAGE).logit_diff > 0


@claim("The IOI-only logit difference is negative under the paper's ablation too", known="refuted")
def test_ioi_only_under_template_mean(model):
    assert Experiment(model, IOI(), TemplateMean()).only(IOI_PAGE).logit_diff < 0


@claim("With every head ablated, the logit difference is -0.01")
def test_published_floor(model, corpus):
    nothing = Experiment(model, IOI(), Mean(corpus)).only("")
    assert nothing.logit_diff == about(-0.01, within=LOGITS)


@claim("With only the page's 26 heads, the logit difference is -0.70")
def test_published_ioi_only(model, corpus):
    only = Experiment(model, IOI(), Mean(corpus)).only(IOI_PAGE)
    assert only.logit_diff == about(-0.70, within=LOGITS)


@claim("GPT-2's logit difference is 3.56", known="inconclusive")
def test_wang_logit_difference(model):
    assert Experiment(model, IOI(), TemplateMean()).clean.logit_diff == about(3.56, within=LOGITS)


@claim("GPT-2 prefers the indirect object 99.3% of the time")
def test_wang_accuracy(model):
    # Two points would let the error rate be nearly four times the paper's, but not more.
    assert Experiment(model, IOI(), TemplateMean()).clean.accuracy == about(0.993, within=0.02)


@claim("Wang's circuit keeps 87% of the logit difference")
def test_wang_faithfulness(model):
    ioi = Experiment(model, IOI(), TemplateMean())
    kept = ioi.only(WANG).logit_diff / ioi.clean.logit_diff
    assert kept == about(0.87, within=SHARE)


@claim("The S-inhibition heads act on the name movers through their queries")
@pytest.mark.parametrize("other", ["key", "value"])
def test_s_inhibition_acts_through_queries(model, other):
    ioi = Experiment(model, IOI(), Resample("corrupt"))

    def harm(into):
        patched = ioi.path_patch(S_INHIBITION, NAME_MOVERS, into=into)
        return (ioi.clean.logit_diff - patched.logit_diff).named(f"harm through the {into}")

    assert harm("query") > abs(harm(other)) + LOGITS


@claim("The negative name movers write against the answer")
@pytest.mark.parametrize("head", NEGATIVE_MOVERS, ids=str)
def test_negative_movers(model, head):
    assert Experiment(model, IOI(), Zero()).clean.direct_effect(head) < 0


@claim("Some head of the last three layers gets in the way: corrupting it helps the model")
def test_some_late_head_hinders(model):
    late = Circuit([(layer, head) for layer in (9, 10, 11) for head in range(12)], at="END")
    changes = Experiment(model, IOI(), Zero()).sweep(late, intervention="corrupt")
    assert largest(changes.values()) > LOGITS


@claim("GPT-2 prefers the indirect object for any two names in any template", known="refuted")
@settings(max_examples=500)
@given(task=strategies.ioi())
def test_any_two_names(model, task):
    assert Experiment(model, task, Zero()).clean.logit_diff.value > 0


@claim("The name movers write toward the indirect object for any two names", known="refuted")
@given(task=strategies.ioi())
def test_name_movers_for_any_two_names(model, task):
    assert Experiment(model, task, Zero()).clean.direct_effect(NAME_MOVERS).value > 0


@claim("For any two names in any template, mentioning a name makes it a likelier answer")
@given(task=strategies.ioi())
def test_mention_for_any_two_names(model, task):
    ioi = Experiment(model, task, Zero())
    assert ioi.clean.nll.value < ioi.corrupted.nll.value
