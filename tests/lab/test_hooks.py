"""`with_hooks` does what it seems to, or is refused."""

from collections import Counter

import numpy as np
import pytest
import torch

from claimlab import Experiment, Resample
from pytest_claims.errors import ClaimsError
from tests.helpers import architectures, plain
from tests.helpers.edits import task
from tests.helpers.plain import build, close

PUSH = torch.linspace(-1, 1, 32)
STREAM, Z = "blocks.1.hook_resid_pre", "blocks.1.attn.hook_z"


def experiment(prompts=None, module=None):
    model = plain.wrapped(module) if module else build("gpt2", "auto")[1]
    return Experiment(model, prompts or plain.task(), Resample("corrupt"))


def test_hooks_chain_onto_any_run_in_the_order_written():
    corrupted = experiment().corrupted.without("0.1")
    for point in (STREAM, "blocks.0.hook_resid_post"):
        push = [(point, lambda x, hook: x + PUSH)]
        close(
            corrupted.scale("resid1", 2).with_hooks(push).nll,
            corrupted.scale("resid1", 2).add("resid1", PUSH).nll.values,
        )
        close(
            corrupted.with_hooks(push).scale("resid1", 2).nll,
            corrupted.add("resid1", PUSH).scale("resid1", 2).nll.values,
        )
    between = corrupted.with_hooks([(Z, lambda z, hook: None)]).scale("resid1", 2).with_hooks(push)
    close(between.nll, corrupted.scale("resid1", 2).add("resid1", PUSH).nll.values)
    assert (
        corrupted.with_hooks(push, name="steered").nll.name
        == "nll, corrupted, without 0.1, steered"
    )


@pytest.mark.parametrize("bos", [False, True])
def test_hooks_see_prompts_and_their_positions_when_answers_have_several_tokens(bos):
    each = torch.stack([PUSH, -PUSH])

    def push(x, hook):
        for name in ("WHO", "END"):
            x[range(len(x)), hook.ctx["positions"][name]] += each[hook.ctx["rows"]]

    long = experiment(task(bos))
    close(
        long.with_hooks([(STREAM, push)]).logit_diff,
        long.add("resid1@WHO resid1@END", each).logit_diff.values,
    )
    close(
        long.with_hooks([(Z, lambda z, hook: z / 2)]).nll,
        long.scale("1.0 1.1 1.2 1.3", 0.5).nll.values,
    )


def test_a_hook_on_the_last_token_is_refused_when_that_is_in_the_answer():
    def double(z, hook):
        z[:, -1, 2] *= 2

    close(experiment().with_hooks([(Z, double)]).nll, experiment().scale("1.2@END", 2).nll.values)
    with pytest.raises(ClaimsError, match=r"Position -1 is then in the answer"):
        _ = experiment(task()).with_hooks([(Z, double)]).nll


class Steer(torch.nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale

    def forward(self, x, hook):
        return x + self.scale * PUSH


@pytest.mark.parametrize("kind", ["modules", "late closures"])
def test_hooks_that_look_alike_keep_their_own_values(kind):
    ioi, runs = experiment(), []
    for k in (-1, 1, 2):
        late = lambda x, hook: x + k * PUSH  # noqa: B023, E731
        runs.append(ioi.with_hooks([(STREAM, Steer(k) if kind == "modules" else late)]))
    for k, found in zip((-1, 1, 2), ioi.measure(runs), strict=True):
        close(found, ioi.add("resid1", PUSH, k).logit_diff.values)


def test_a_hook_whose_tensor_has_changed_is_refused():
    vector = PUSH.clone()
    run = experiment().with_hooks([(STREAM, lambda x, hook: x + vector)])
    vector *= 2
    with pytest.raises(ClaimsError, match="vector"):
        _ = run.nll


def test_a_random_hook_gives_one_result_a_run():
    noisy = [
        (STREAM, lambda x, hook: x + torch.randn_like(x) + torch.tensor(np.random.rand(32)).float())
    ]
    run, other = (experiment().with_hooks(noisy) for _ in range(2))
    first = run.logit_diff.values
    assert run.logit_diff.values.tolist() == first.tolist()
    close(first, [plain.difference(logits[None], i) for i, logits in enumerate(run.logits())])
    assert np.abs(other.logit_diff.values - first).max() > 0.01


@pytest.mark.parametrize("library", ["torch", "numpy"])
def test_a_hook_with_a_generator_of_its_own_gives_one_result_a_run(library):
    of_torch, of_numpy = torch.Generator().manual_seed(0), np.random.default_rng(0)
    hook = {
        "torch": lambda x, hook: x + torch.randn(x.shape, generator=of_torch),
        "numpy": lambda x, hook: x + torch.tensor(of_numpy.normal(size=x.shape)),
    }[library]
    run, other = (experiment().with_hooks([(STREAM, hook)]) for _ in range(2))
    first = run.logit_diff.values
    assert np.abs(other.logit_diff.values - first).max() > 0.01
    close(first, [plain.difference(logits[None], i) for i, logits in enumerate(run.logits())])


def test_a_hook_whose_draws_cannot_be_repeated_is_refused():
    def noisy(x, hook):
        return x + torch.tensor(np.random.default_rng().normal(size=x.shape))

    with pytest.raises(ClaimsError, match="something else when it is called again"):
        _ = experiment().with_hooks([(STREAM, noisy)]).nll


@pytest.mark.parametrize(
    "point", ["blocks.1.hook_resid_mid", lambda name: name.endswith("1.hook_resid_mid")]
)
def test_a_change_between_attention_and_the_mlp_reaches_the_stream(point):
    module = plain.network()
    found = experiment(module=module).with_hooks([(point, lambda x, hook: x + PUSH)]).logit_diff
    module.transformer.h[1].attn.c_proj.bias.data += PUSH
    close(found, plain.logit_diffs(module))


@pytest.mark.parametrize(
    ("architecture", "point", "said"),
    [
        ("openai-gpt", "blocks.1.hook_resid_mid", "does not reach the residual stream"),
        ("opt", "blocks.1.attn.hook_pattern", "can only be read"),
    ],
)
def test_a_change_that_the_model_would_not_pass_on_is_refused(architecture, point, said):
    ioi, seen = experiment(module=architectures.network(architecture)), []
    close(ioi.with_hooks([(point, lambda x, hook: seen.append(x))]).nll, ioi.clean.nll.values)
    assert seen
    with pytest.raises(ClaimsError, match=said):
        _ = ioi.with_hooks([(point, lambda x, hook: x / 2)]).nll


@pytest.mark.parametrize(
    ("hook", "said"), [(lambda x, hook: x[:, -1], r"\[3, 32\]"), (lambda x, hook: 0, "int")]
)
def test_a_hook_that_returns_the_wrong_thing_is_named(hook, said):
    with pytest.raises(ClaimsError, match=rf"blocks.1.hook_in got a tensor .* returned {said}"):
        _ = experiment().with_hooks([(STREAM, hook)]).nll


def test_a_hook_on_the_last_token_is_refused_in_half_precision_too():
    long = Experiment(plain.wrapped(plain.network(), dtype="bfloat16"), task())
    assert long.with_hooks([(Z, lambda z, hook: z * 1.5)]).nll.n == 2
    with pytest.raises(ClaimsError, match="Position -1"):
        _ = long.with_hooks([(Z, lambda z, hook: z[:, -1, 2].mul_(1.5).sum().item() and None)]).nll


MIXING = {
    "mean": lambda x: x - x.mean(0, keepdim=True),
    "noisy mean": lambda x: x.mean(0, keepdim=True) + torch.randn_like(x),
    "shift that spares the first row": lambda x: torch.cat([x[:1], x[:-1]]),
    "running sum": lambda x: x.cumsum(0),
}


@pytest.mark.parametrize("keeps_notes", [False, True])
@pytest.mark.parametrize("mixing", MIXING)
def test_a_hook_that_mixes_prompts_is_refused(mixing, keeps_notes):
    seen = []

    def mix(x, hook):
        if keeps_notes:
            seen.append(1)
        return MIXING[mixing](x)

    with pytest.raises(ClaimsError, match="mixes the prompts of a batch"):
        _ = experiment().with_hooks([(STREAM, mix)]).nll


def test_hooks_that_mix_prompts_through_their_notes_are_refused():
    notes = {}

    def hooks(summary):
        return [
            (STREAM, lambda x, hook: notes.update(stream=summary(x))),
            ("blocks.2.hook_resid_pre", lambda x, hook: notes["stream"].expand_as(x)),
        ]

    skipped = experiment().with_hooks(hooks(lambda x: x)).nll
    close(skipped, experiment().with_hooks(hooks(torch.clone)).nll.values)
    assert abs(skipped.value - experiment().clean.nll.value) > 1e-3
    with pytest.raises(ClaimsError, match=r"blocks.2.hook_in mixes the prompts"):
        _ = experiment().with_hooks(hooks(lambda x: x.mean(0))).nll


def test_a_hook_that_counts_prompts_to_look_them_up_is_refused():
    vectors, done = torch.randn(1000, 1, 32), 0

    def push(x, hook):
        nonlocal done
        done += len(x)
        return x + vectors[done - len(x) : done]

    with pytest.raises(ClaimsError, match=r'look prompts up by hook.ctx\["rows"\]'):
        _ = experiment().with_hooks([(STREAM, push)]).nll


def test_checking_a_hook_leaves_no_trace_in_its_notes():
    def notes_of(scale):
        class Notes:
            calls = 0

        rows, count, by_point, own = [], 0, {}, Notes()
        total, array, counter = torch.zeros(32), np.zeros(1), Counter()

        def push(x, hook):
            nonlocal count
            count += len(x)
            rows.extend(hook.ctx["rows"].tolist())
            by_point.setdefault(hook.name, []).append(float(x.sum()))
            total.add_(x.sum((0, 1)))
            array[0] += 1
            counter[len(x)] += 1
            Notes.calls += 1
            own.last = float(x.sum())
            return x * scale

        _ = experiment().with_hooks([(STREAM, push)]).nll
        return rows, count, by_point, total.tolist(), array[0], counter, Notes.calls, own.last

    checked, only_watching = notes_of(2), notes_of(1)
    assert checked == only_watching
    assert sorted(checked[0]) == list(range(checked[1]))


@pytest.mark.parametrize(
    ("architecture", "point", "then", "said"),
    [
        (
            "llama",
            "blocks.1.attn.hook_v",
            lambda run: run.scale("2.0<v>", 1).nll,
            "cannot be chained",
        ),
        (
            "gpt2",
            "blocks.1.ln1.hook_normalized",
            lambda run: run.restore("0.1->logits").nll,
            "cannot be chained",
        ),
        (
            "gpt2",
            "blocks.2.hook_resid_pre",
            lambda run: run.without("0.1->logits").nll,
            "cannot follow",
        ),
        ("gpt2", "blocks.2.hook_attn_out", lambda run: run.direct_effect("2.1"), "cannot follow"),
    ],
)
def test_a_hook_that_another_edit_or_a_read_would_go_round_is_refused(
    architecture, point, then, said
):
    ioi = experiment(module=plain.network(architecture))
    with pytest.raises(ClaimsError, match=said):
        then(ioi.with_hooks([(point, lambda x, hook: x * 0)]))
    heads = "1.0 1.1 1.2 1.3"
    close(then(ioi.with_hooks([(Z, lambda z, hook: z * 2)])), then(ioi.scale(heads, 2)).values)
