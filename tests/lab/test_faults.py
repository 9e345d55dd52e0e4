"""Faults that users of other tools have met, each shown not to happen here."""

import numpy as np
import pytest
import torch
from tokenizers.processors import TemplateProcessing

from claimlab import Corpus, Experiment, Induction, Model, Prompts, Resample, TemplateMean, Zero
from claimlab.engines import planner
from claimlab.models.bridge import bridge
from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.plain import CLEAN, RIGHT, build, close
from tests.helpers.tiny import tiny_tokenizer


@pytest.fixture(params=["auto", "reference"])
def engine(request):
    return request.param


def zero(model, task=None):
    return Experiment(model, task or plain.task(), Zero())


def test_a_prompts_number_is_the_same_alone_and_among_other_lengths(engine):
    model = build("llama", engine)[1]
    together = zero(model, Prompts(CLEAN, RIGHT)).without("0.1@END").nll
    alone = [
        zero(model, Prompts([c], [r])).without("0.1@END").nll
        for c, r in zip(CLEAN, RIGHT, strict=True)
    ]
    close(together, [one.value for one in alone])


def test_a_users_hook_gives_an_estimate_like_any_other(engine):
    def silence(z, hook):
        z[hook.ctx["rows"] != 3, :, 1] = 0

    experiment = zero(build("gpt2", engine)[1])
    hooked = experiment.with_hooks([("blocks.0.attn.hook_z", silence)]).logit_diff
    without, clean = experiment.without("0.1").logit_diff, experiment.clean.logit_diff
    close(hooked, np.where(np.arange(5) != 3, without.values, clean.values))
    assert (hooked - clean).values[3] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("blocks.9.attn.hook_z", "no hook point"),
        ("blocks.0.attn.hook_result", "never fired|use_attn_result"),
        (lambda name: False, "never fired"),
    ],
    ids=["unknown", "switched off", "filter"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_hook_that_never_fires_is_an_error(name, said):
    with pytest.raises(ClaimsError, match=said):
        _ = zero(build("gpt2", "auto")[1]).with_hooks([(name, lambda x, hook: x * 0)]).nll


def test_a_hook_left_on_the_lens_is_not_silently_ignored():
    model = plain.wrapped(plain.network())
    clean = zero(model).clean.nll
    assert model.lens.cfg.n_heads == model.n_heads
    close(zero(model).clean.nll, clean.values)
    model.lens.add_hook("blocks.0.attn.hook_z", lambda z, hook: z * 0)
    with pytest.raises(ClaimsError, match="with_hooks"):
        _ = zero(model).clean.nll


@pytest.mark.parametrize("bos", [False, True])
def test_the_task_alone_decides_on_bos(engine, bos):
    eager = tiny_tokenizer("\n".join(CLEAN + RIGHT))
    eager.backend_tokenizer.post_processor = TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", 0)]
    )
    module = plain.network()
    ids = [eager.encode(text)[0 if bos else 1 :] for text in CLEAN]
    assert [row.count(0) for row in ids] == [bos] * 5
    answers = [eager.encode(word)[1] for word in RIGHT]
    expected = [
        -plain.forward(module, row)[0][-1].log_softmax(-1)[a]
        for row, a in zip(ids, answers, strict=True)
    ]
    close(
        zero(Model.wrap(module, eager, engine=engine), Prompts(CLEAN, RIGHT, bos=bos)).clean.nll,
        expected,
    )


def test_answers_of_several_tokens_and_sets_of_answers_are_scored_whole(engine):
    module, model = build("gpt2", engine)
    right, wrong = [" Mary and John", " Tom"], " Alice met"

    def probability(text, answer):
        tokens, start = plain.ids(text + answer), len(plain.ids(text))
        steps = plain.forward(plain.edited(module, [(0, 1)]), tokens)[0].log_softmax(-1)
        return np.exp(sum(float(steps[at - 1, tokens[at]]) for at in range(start, len(tokens))))

    task = Prompts(CLEAN, [right] * 5, wrong_answers=[wrong] * 5, corrupt=plain.CORRUPT)
    good = np.array([sum(probability(text, answer) for answer in right) for text in CLEAN])
    bad = np.array([probability(text, wrong) for text in CLEAN])
    close(zero(model, task).without("0.1").nll, -np.log(good))
    close(zero(model, task).without("0.1").logit_diff, np.log(good / bad))
    patching = Experiment(model, task, Resample("corrupt"))
    close(patching.restore("").nll, patching.corrupted.nll.values)
    with pytest.raises(ClaimsError, match=r"prompt 0 .* several tokens"):
        _ = Experiment(model, task, TemplateMean()).only("").nll


def test_induction_is_scored_on_the_second_copy(engine):
    module, model = build("gpt2", engine)
    task = Induction(Corpus(chunks=2, width=32), n=3, length=6)
    run, losses, scores = zero(model, task).clean, [], []
    for tokens in (torch.tensor(example.clean) for example in task.examples(model.tokenizer)):
        with torch.no_grad():
            found = module(tokens[None], output_attentions=True)
        losses.append(torch.nn.functional.cross_entropy(found.logits[0, 6:11], tokens[7:]))
        follows = (tokens[:, None] == tokens[None, :]).tril(-1).roll(1, dims=1)
        scores.append((found.attentions[1][0, 2] * follows).sum() / follows.any(1).sum())
    close(run.nll, losses)
    close(run.induction_scores()["1.2"], scores)


def test_a_model_in_training_mode_is_measured_without_dropout_and_left_as_it_was(engine):
    module = plain.network(resid_pdrop=0.5, attn_pdrop=0.5)
    expected = plain.logit_diffs(module)
    close(zero(plain.wrapped(module.train(), engine=engine)).clean.logit_diff, expected)
    assert module.training
    assert type(plain.blocks(module)[0]).__name__ == "GPT2Block"
    lens = bridge(module.eval()).train()
    close(zero(plain.wrapped(lens)).clean.logit_diff, expected)
    assert lens.training


def test_folded_weights_are_refused():
    lens = bridge(plain.network())
    lens.enable_compatibility_mode(disable_warnings=True)
    with pytest.raises(ClaimsError, match="folded weights"):
        plain.wrapped(lens)


def test_half_precision_is_measured_in_float32_unless_asked(tmp_path):
    module = plain.network().half()
    module.save_pretrained(tmp_path)
    plain.TOKENIZER.save_pretrained(tmp_path)
    measured = [zero(m).clean.logit_diff for m in (Model(tmp_path), plain.wrapped(module))]
    assert module.dtype == torch.float16
    for estimate in measured:
        close(estimate, plain.logit_diffs(module.float()))
        assert estimate.origins[0].protocol["dtype"] == "float32"
    asked = zero(Model(tmp_path, dtype="float16")).clean.logit_diff
    assert asked.origins[0].protocol["dtype"] == "float16"
    assert np.abs(asked.values - measured[0].values).max() > 2e-4


def test_mps_is_never_chosen_unasked(monkeypatch):
    from claimlab.models import hardware

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert (hardware._ask_torch(None), hardware._ask_torch("mps")) == (b"cpu", b"mps")


def test_editing_a_wrapped_model_gives_new_numbers(engine):
    module = plain.network()
    experiment = zero(plain.wrapped(module, engine=engine))
    expected = experiment.without("0.1").logit_diff.values
    assert np.abs(experiment.clean.logit_diff.values - expected).max() > 0.01
    plain.projection(plain.blocks(module)[0]).weight.data[8:16] = 0
    close(experiment.clean.logit_diff, expected)


def test_a_planner_that_disagrees_is_replaced_by_the_reference(monkeypatch):
    run = planner.Planner.run

    def skewed(self, jobs):
        for found in run(self, jobs):
            yield {read: values * 1.05 for read, values in found.items()}

    monkeypatch.setattr(planner.Planner, "run", skewed)
    module = plain.network()
    with ledger.opened(ledger.Ledger()) as claim:
        measured = zero(plain.wrapped(module)).clean.logit_diff
    close(measured, plain.logit_diffs(module))
    assert measured.origins[0].protocol["engine"] == "reference"
    assert "failed its self-check" in claim.notes[0]


@pytest.mark.parametrize(
    ("kind", "error", "chosen"),
    [
        ("Attention", 0.004, "planner"),
        ("Attention", 0.02, "reference"),
        ("Logits", 0.004, "reference"),
    ],
)
def test_the_self_check_allows_for_rounding_in_attention_but_not_in_logits(
    monkeypatch, kind, error, chosen
):
    run = planner.Planner.run

    def rounded(self, jobs):
        for found in run(self, jobs):
            yield {read: v + error * (type(read).__name__ == kind) for read, v in found.items()}

    monkeypatch.setattr(planner.Planner, "run", rounded)
    assert zero(plain.wrapped(plain.network())).clean.nll.origins[0].protocol["engine"] == chosen


def test_a_bridge_that_computes_something_else_is_refused():
    with pytest.raises(ClaimsError, match="computes another function"):
        _ = zero(
            plain.wrapped(plain.network(scale_attn_weights=False), engine="reference")
        ).clean.nll


@pytest.mark.parametrize("metric", ["accuracy", "logit_diff", "nll"])
def test_a_model_that_gives_nan_is_an_error_and_not_a_wrong_answer(engine, metric):
    module = plain.network()
    module.transformer.wpe.weight.data[10] = float("nan")
    with pytest.raises(ClaimsError, match="prompt 3"):
        getattr(zero(plain.wrapped(module, engine=engine)).clean, metric)


def test_copies_of_one_prompt_are_one_piece_of_evidence():
    loss = zero(build("gpt2", "auto")[1], Prompts(CLEAN * 20, RIGHT * 20)).clean.nll
    assert (loss > 0).status == "inconclusive"


def test_resampling_from_itself_is_refused():
    with pytest.raises(ClaimsError, match="stand in for itself"):
        _ = (
            Experiment(build("gpt2", "auto")[1], Prompts(CLEAN[:4], RIGHT[:4]), Resample("next"))
            .only("")
            .nll
        )
