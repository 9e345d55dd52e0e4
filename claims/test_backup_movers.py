"""Backup name movers: when the primary name movers are knocked out, others take over.

The claims of CircuitScope's post on GPT-2's backup name mover heads. Its figures are checked where
`posts/backup-movers.jsx` repeats them, so that the gate can block that draft.
"""

import numpy as np
import pytest

from claimlab import IOI, Circuit, Experiment, Zero
from claims.circuits import WANG
from pytest_claims import about, claim

pytestmark = pytest.mark.models("gpt2")

DRAFT = "posts/backup-movers.jsx"

# The post's own groups: it counts 10.7 as primary and 10.1 as negative, unlike Wang et al.
PRIMARY = Circuit("9.9 9.6 10.0 10.7 10.10")
BACKUP = Circuit("10.2 11.2 10.6 11.9")
NEGATIVE = Circuit("10.1 11.10")
KNOCKOUT = {
    "nothing": Circuit(""),
    "primary": PRIMARY,
    "backup": PRIMARY | BACKUP,
    "negative": PRIMARY | BACKUP | NEGATIVE,
    "circuit": WANG.everywhere,
}

# The post's prompts are not ours. Between sets of prompts a logit difference moves by about 0.2,
# so 0.3 lets an honest figure through; as a share of the whole effect that is a tenth. Attention
# gets five points, a tenth of the rises that the post reports.
LOGITS, SHARE, ATTENTION = 0.3, 0.1, 0.05


@pytest.fixture
def after(model):
    """The run after a step of the knockout."""
    ioi = Experiment(model, IOI(), Zero())
    return lambda step: ioi.without(KNOCKOUT[step])


def to_io(run, head):
    return run.attention(head, query="END", key="IO")


def kept(after, step):
    return (after(step).logit_diff / after("nothing").logit_diff).named(f"share kept, {step}")


@claim("Each step of the knockout lowers the logit difference")
@pytest.mark.parametrize(("before", "step"), list(zip(KNOCKOUT, list(KNOCKOUT)[1:], strict=False)))
def test_each_step_lowers(after, before, step):
    later = after(step).logit_diff.named(f"logit_diff after the {step} step")
    assert later < after(before).logit_diff.named("logit_diff a step earlier")


@claim("Without the primary name movers, much more survives than without the whole circuit")
def test_something_compensates(after):
    without_primary, without_circuit = after("primary"), after("circuit")
    assert without_primary.logit_diff > without_circuit.logit_diff + 1


@claim("Without the primary name movers, each backup head attends more to the indirect object")
@pytest.mark.parametrize("head", BACKUP, ids=str)
def test_attention_rises(after, head):
    awake = to_io(after("primary"), head).named("attention once awake")
    assert awake > to_io(after("nothing"), head).named("attention at rest")


@claim("Without the primary name movers, each backup head's output turns toward the IO name")
@pytest.mark.parametrize("head", BACKUP, ids=str)
def test_output_turns(after, head):
    def cosine(run):
        written, name = run.output(head, at="END"), run.experiment.answer_directions
        lengths = np.linalg.norm(written, axis=1) * np.linalg.norm(name, axis=1)
        return run.estimate((written * name).sum(axis=1) / lengths, f"cosine of {head} with IO")

    assert cosine(after("primary")) > cosine(after("nothing"))


@claim("The intact model has a logit difference of {ld}", post=DRAFT, known="inconclusive")
def test_published_clean(after, said):
    logit_diff = after("nothing").logit_diff
    assert logit_diff == about(said.ld, within=LOGITS)


@claim("Through the {step:text} heads | {ld}", post=DRAFT, each_row=True, known="refuted")
def test_published_knockout(after, said):
    logit_diff = after(said.step).logit_diff
    assert logit_diff == about(said.ld, within=LOGITS)


@claim("With the primary movers gone, performance drops to {share}", post=DRAFT, known="refuted")
def test_published_drop(after, said):
    assert kept(after, "primary") == about(said.share, within=SHARE)


@claim("Knocking out the whole circuit leaves {share}", post=DRAFT, known="refuted")
def test_published_floor(after, said):
    assert kept(after, "circuit") == about(said.share, within=SHARE)


@claim("The backups are worth {gap} logits, or {share} of the intact model's", post=DRAFT)
def test_published_contribution(after, said):
    gap = after("primary").logit_diff - after("backup").logit_diff
    assert gap == about(said.gap, within=LOGITS)
    assert gap / after("nothing").logit_diff == about(said.share, within=SHARE)


@claim(
    "{head:text} at rest | {attention}",
    post=DRAFT,
    each_row=True,
    known={"L10H2 at rest": "refuted", "L10H6 at rest": "refuted", "L11H9 at rest": "refuted"},
)
def test_published_attention_at_rest(after, said):
    attention = to_io(after("nothing"), said.head)
    assert attention == about(said.attention, within=ATTENTION)


@claim(
    "{head:text} once awake | {attention}",
    post=DRAFT,
    each_row=True,
    known={
        "L10H2 once awake": "refuted",
        "L11H2 once awake": "refuted",
        "L10H6 once awake": "inconclusive",
        "L11H9 once awake": "refuted",
    },
)
def test_published_attention_once_awake(after, said):
    attention = to_io(after("primary"), said.head)
    assert attention == about(said.attention, within=ATTENTION)


@claim("L10H2 looks at the indirect object {times} as hard", post=DRAFT, known="refuted")
def test_published_rise(after, said):
    rise = to_io(after("primary"), "10.2") / to_io(after("nothing"), "10.2")
    assert rise.named("rise in attention") == about(said.times, within=1)
