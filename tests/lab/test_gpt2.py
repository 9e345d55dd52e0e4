"""A few checks on the real GPT-2."""

import numpy as np
import pytest
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from claimlab import (
    IOI,
    Circuit,
    Corpus,
    Experiment,
    Features,
    Induction,
    Mean,
    Model,
    Prompts,
    Zero,
    find_induction_circuit,
)  # fmt: skip
from tests.helpers.saes import SOME, make, with_features

pytestmark = pytest.mark.gpt2
GPT2 = Model("gpt2", device="cpu")


def test_zero_ablation_matches_edited_weights():
    module = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    module.transformer.h[0].attn.c_proj.weight.data[640:704] = 0
    task, expected = IOI(n=10), []
    for example in task.examples(GPT2.tokenizer):
        logits = module(torch.tensor([example.clean])).logits[0, -1].tolist()
        expected.append(logits[example.answers[0][0]] - logits[example.wrong_answers[0][0]])
    for engine in ("auto", "reference"):
        experiment = Experiment(Model("gpt2", device="cpu", engine=engine), task, Zero())
        assert experiment.without("0.10").logit_diff.values == pytest.approx(expected, abs=1e-3)


def test_the_search_finds_heads_that_matter_where_others_do_not():
    corpus = Corpus(chunks=4)
    found = find_induction_circuit(GPT2, Induction(corpus, n=4, seed=1))
    assert "5.5 6.9 4.11" in found
    experiment = Experiment(GPT2, Induction(corpus), Mean(corpus))
    doubled = 2 * experiment.clean.nll
    assert (experiment.without(found).nll > doubled).status == "supported"
    assert (experiment.without(Circuit("11.2 11.3")).nll > doubled).status == "refuted"


def reviews(bad, good):
    texts = [
        f"The {thing} was {word}. It was" for word in bad + good for thing in ("film", "novel")
    ]
    labels = [0] * 2 * len(bad) + [1] * 2 * len(good)
    return Prompts(texts, [" good"] * len(texts), [" bad"] * len(texts), labels=labels)


@pytest.mark.filterwarnings("ignore:\\nThis SAE has non-empty")
@torch.no_grad()
def test_a_direction_a_probe_and_features_match_a_plain_hook():
    module = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    good, bad = tokenizer.encode(" good bad")
    train = reviews(["awful", "dull", "far too long"], ["lovely", "superb", "a real joy"])
    test = reviews(["boring", "not so bad"], ["brilliant", "not so great"])

    def by_hand(prompts, change=lambda x: x):
        """The stream that enters layer 8 at the last token, and the logit difference."""
        streams, differences = [], []

        def hook(_, inputs):
            streams.append(inputs[0][0, -1].numpy())
            return (change(inputs[0][0])[None], *inputs[1:])

        with module.transformer.h[8].register_forward_pre_hook(hook):
            for text in prompts.clean:
                logits = module(torch.tensor([tokenizer.encode(text)])).logits[0, -1]
                differences.append(float(logits[good] - logits[bad]))
        return np.array(streams), differences

    (fitted_to, _), (held_out, clean) = by_hand(train), by_hand(test)
    vector = torch.tensor(fitted_to[6:].mean(0) - fitted_to[:6].mean(0))
    unit, sae = vector / vector.norm(), make("TopK", width=768)
    source, experiment = Experiment(GPT2, train).clean, Experiment(GPT2, test, Zero())
    direction = source.direction("resid8@END")
    for run, change in [
        (experiment.add("resid8", direction, scale=2), lambda x: x + 2 * vector),
        (experiment.project_out("resid8", direction), lambda x: x - torch.outer(x @ unit, unit)),
        (experiment.without(Features(sae, "resid8")[SOME]), with_features(sae, torch.zeros_like)),
    ]:
        expected = by_hand(test, change)[1]
        assert run.logit_diff.values == pytest.approx(expected, abs=1e-3)
        assert expected != pytest.approx(clean, abs=1e-2)

    fit = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    right = fit.fit(fitted_to.astype(float), train.labels).predict(held_out) == test.labels
    assert source.probe("resid8@END").accuracy(experiment.clean).values.tolist() == right.tolist()
