"""Every ablation, on both engines, against edited weights or a plain forward pass."""

import numpy as np
import pytest
import torch

from claimlab import Circuit, Corpus, Experiment, Mean, Resample, Zero
from tests.helpers import plain
from tests.helpers.plain import CLEAN, CORRUPT, HEADS, SOME, build, close
from tests.helpers.tiny import ARCHITECTURES, N_HEADS, N_LAYERS

REST = [head for head in HEADS if head not in SOME]
TWINS = [[text] for text in CORRUPT]


@pytest.fixture(
    params=[(a, engine) for a in ARCHITECTURES for engine in ("auto", "reference")], ids="-".join
)
def pair(request):
    return build(*request.param)


def experiment(model, ablation, **options):
    return Experiment(model, plain.task(**options), ablation)


def test_zero_ablation_matches_edited_weights(pair):
    module, model = pair
    zero = experiment(model, Zero())
    close(zero.clean.logit_diff, plain.logit_diffs(module))
    close(zero.without(SOME).logit_diff, plain.logit_diffs(plain.edited(module, SOME)))
    close(zero.only(SOME).logit_diff, plain.logit_diffs(plain.edited(module, REST)))
    off_by_one = plain.logit_diffs(plain.edited(module, [(0, 2), *SOME[1:]]))
    assert np.abs(zero.without(SOME).logit_diff.values - off_by_one).max() > 0.01
    engine = zero.clean.logit_diff.origins[0].protocol["engine"]
    assert engine == {"auto": "planner"}.get(model.engine, model.engine)


def test_mean_ablation_matches_edited_weights(pair):
    module, model = pair
    corpus = Corpus(chunks=3, width=10)
    passes = [plain.forward(module, list(row))[1] for row in corpus.rows(model.tokenizer)]
    means = [
        [torch.cat([seen[layer, head] for seen in passes]).mean(0) for head in range(N_HEADS)]
        for layer in range(N_LAYERS)
    ]
    expected = plain.logit_diffs(plain.edited(module, REST, means))
    close(experiment(model, Mean(corpus)).only(SOME).logit_diff, expected)


def test_resampling_from_the_corrupt_twin(pair):
    module, model = pair
    run = experiment(model, Resample("corrupt")).without(SOME)
    close(run.logit_diff, plain.patched(module, CLEAN, TWINS, SOME))


def test_activation_patching_goes_both_ways(pair):
    module, model = pair
    units, circuit = [(0, 1), (1, "mlp")], Circuit("0.1 m1", at="FIRST")
    patching, sources = experiment(model, Zero()), [[text] for text in CLEAN]
    close(patching.corrupt(circuit).logit_diff, plain.patched(module, CLEAN, TWINS, units, 1))
    close(patching.restore(circuit).logit_diff, plain.patched(module, CORRUPT, sources, units, 1))
    close(patching.corrupted.logit_diff, plain.patched(module, CORRUPT, sources, []))


def test_only_keeps_a_head_just_at_its_position(pair):
    module, model = pair

    def change(layer, unit, value):
        if unit != "mlp":
            value[: -1 if (layer, unit) in SOME else None] = 0
        return value

    passes = [plain.forward(module, plain.ids(text), change)[0] for text in CLEAN]
    expected = [plain.difference(logits, prompt) for prompt, logits in enumerate(passes)]
    close(experiment(model, Zero()).only(Circuit(SOME, at="END")).logit_diff, expected)


def test_naming_an_mlp_ablates_the_others(pair):
    module, model = pair
    resample, kept = experiment(model, Resample("corrupt")), Circuit(SOME) | "m0 m2"
    close(resample.only(kept).logit_diff, plain.patched(module, CLEAN, TWINS, [*REST, (1, "mlp")]))
    close(resample.only(kept, mlps=False).logit_diff, plain.patched(module, CLEAN, TWINS, REST))


def test_metrics(pair):
    module, model = pair
    run, cut = experiment(model, Zero()).without(SOME), plain.edited(module, SOME)
    before, after = (
        torch.stack([plain.forward(m, plain.ids(text))[0][-1] for text in CLEAN]).log_softmax(-1)
        for m in (module, cut)
    )
    right, wrong = (
        after[range(5), [plain.ids(word)[0] for word in words]]
        for words in (plain.RIGHT, plain.WRONG)
    )
    close(run.nll, -right)
    close(run.accuracy, right > wrong)
    close(run.kl, (before.exp() * (before - after)).sum(-1))
    np.testing.assert_allclose(run.prob_diff.values, right.exp() - wrong.exp(), rtol=1e-3)
    close(torch.tensor(run.logits()).log_softmax(-1).numpy(), after)


def test_attention_and_output(pair):
    module, model = pair
    run, cut = experiment(model, Zero()).without("0.1"), plain.edited(module, [(0, 1)])
    with torch.no_grad():
        passes = [cut(torch.tensor([plain.ids(t)]), output_attentions=True) for t in CLEAN]
    paid = [found.attentions[1][0, 2, -1, 1] for found in passes]
    close(run.attention("1.2", query="END", key="FIRST"), paid)
    if module.config.model_type != "gemma2":
        weight = plain.by_head(plain.projection(plain.blocks(cut)[1]))[2].detach()
        written = [plain.forward(cut, plain.ids(text))[1][1, 2][1] @ weight for text in CLEAN]
        close(run.output("1.2", at="FIRST"), torch.stack(written))


def test_coverage_is_a_ratio_of_means_and_is_not_clamped():
    module, model = build("gpt2", "auto")
    clean, floor = (plain.logit_diffs(plain.edited(module, cut)).mean() for cut in ([], HEADS))
    found = []
    for kept in HEADS:
        alone = plain.logit_diffs(plain.edited(module, set(HEADS) - {kept})).mean()
        found.append(experiment(model, Zero()).coverage([kept]).value)
        assert found[-1] == pytest.approx((alone - floor) / (clean - floor), abs=1e-3)
    assert min(found) < 0 or max(found) > 1


def test_an_architecture_that_the_planner_lacks_runs_on_the_reference():
    module, model = build("opt", "auto")
    measured = experiment(model, Zero()).without(SOME).logit_diff
    close(measured, plain.logit_diffs(plain.edited(module, SOME)))
    assert measured.origins[0].protocol["engine"] == "reference"
