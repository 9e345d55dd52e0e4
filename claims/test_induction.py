"""Does the induction circuit reconstruct itself?

The claims of the circuit-reconstruction page of github.com/jascal/lm-sae. Its circuit is four
induction heads and four previous-token heads for each of seven models.
"""

import pytest

from claimlab import Circuit, Experiment, Induction, Mean, Resample, find_induction_circuit
from claims.circuits import GEMMA, INDUCTION, LLAMA, QWEN
from pytest_claims import about, at_least, average, beats, claim, decreasing, largest

# The page's coverages, in percent.
PUBLISHED = {  # under the mean, under resampling, of random heads
    "gpt2": (17, 31, 4),
    "gpt2-medium": (7, 24, 2),
    "gpt2-large": (0, 5, 1),
    "gpt2-xl": (1, 7, 1),
    GEMMA: (14, 7, 2),
    LLAMA: (10, 10, 1),
    QWEN: (-4, 0, -1),
}

# The page used another corpus, so its figures cannot come out to the digit. Five points is half
# the gap between its figures for gpt2 and gpt2-medium: any wider, and one would pass for the other.
MARGIN = 0.05
# A set of heads that recovers under half of what all the heads do is not sufficient on any reading.
HALF = 0.5
# A later look would run their 100 controls on up to 448 probes, which takes hours on a CPU.
SLOW = ("gpt2-medium", "gpt2-large")


def probes(model, corpus, **options):
    """The page draws GPT-2's probes from the corpus, and the others' from the whole vocabulary."""
    vocabulary = "uniform" if model.name in (GEMMA, LLAMA, QWEN) else "corpus"
    return Induction(corpus, vocabulary=vocabulary, **options)


def induction(model, corpus, ablation=None, **options):
    return Experiment(model, probes(model, corpus, **options), ablation or Mean(corpus))


def coverage(model, corpus, **options):
    return induction(model, corpus, **options).coverage(INDUCTION[model.name]).named("coverage")


def resampled(model, corpus):
    return coverage(model, corpus, ablation=Resample("next")).named("resampled coverage")


def random_coverages(model, corpus):
    experiment = induction(model, corpus)
    return experiment.coverages(experiment.random_circuits(like=INDUCTION[model.name]))


def top_k(model, corpus, *sizes):
    """The coverage of the k best induction heads, ranked on other probes than score them."""
    scores = induction(model, corpus, n=16, seed=1).clean.induction_scores()
    experiment = induction(model, corpus)
    return [experiment.coverage(Circuit.top(scores, k)).named(f"top {k}") for k in sizes]


@claim("The circuit beats its random control")
@pytest.mark.models(*(name for name in INDUCTION if name not in SLOW))
def test_beats_random(model, corpus):
    assert beats(coverage(model, corpus), random_coverages(model, corpus))


@claim(
    "In the larger GPT-2s too, the circuit beats its random control",
    grow=False,
    known={"gpt2-large": "inconclusive"},
)
@pytest.mark.models(*SLOW)
def test_beats_random_in_one_look(model, corpus):
    assert beats(coverage(model, corpus), random_coverages(model, corpus))


@claim("The circuit does better than the average random set in at least four of the models")
@pytest.mark.models(*INDUCTION)
def test_beats_random_in_most(models, corpus):
    assert at_least(4, [coverage(m, corpus) > average(random_coverages(m, corpus)) for m in models])


@claim("Coverage decays with GPT-2 scale")
@pytest.mark.models("gpt2", "gpt2-medium", "gpt2-large")
def test_decay(models, corpus):
    assert decreasing(coverage(model, corpus).named(model.name) for model in models)


@claim("The circuit is necessary: without it, the loss more than doubles")
@pytest.mark.models(*INDUCTION)
def test_necessary(model, corpus):
    experiment = induction(model, corpus)
    assert experiment.without(INDUCTION[model.name]).nll > 2 * experiment.clean.nll


@claim("The circuit is not sufficient")
@pytest.mark.models(*INDUCTION)
def test_not_sufficient(model, corpus):
    assert coverage(model, corpus) < HALF


@claim("Resampling recovers more than the mean does")
@pytest.mark.models(*INDUCTION)
def test_resampling_recovers_more(model, corpus):
    assert resampled(model, corpus) > coverage(model, corpus)


@claim("Even under resampling, coverage does not go past about 30%")
@pytest.mark.models(*INDUCTION)
def test_resampling_is_not_enough(model, corpus):
    assert resampled(model, corpus) < 0.30 + MARGIN


@claim("No compact set of induction heads suffices")
@pytest.mark.models(*INDUCTION)
def test_no_compact_set(model, corpus):
    best = largest(top_k(model, corpus, 4, 8, 16, 32, 64))
    assert best.named("best coverage") < HALF


@claim("gpt2 needs nearly every head: 90% coverage takes more than 96 of its 144, and 128 give it")
@pytest.mark.models("gpt2")
def test_needs_nearly_every_head(model, corpus):
    *fewer, nearly_all = top_k(model, corpus, 4, 8, 16, 32, 64, 96, 128)
    assert largest(fewer) < 0.9
    assert nearly_all > 0.9


# On the page's corpus, with the heads ranked on the probes that score them, 22% does come out.
@claim("gpt2-medium's curve levels off at about 22%, even with 256 heads", known="refuted")
@pytest.mark.models("gpt2-medium")
def test_medium_levels_off(model, corpus):
    (with_256,) = top_k(model, corpus, 256)
    assert with_256 == about(0.22, within=MARGIN)


@claim("gpt2-large's curve stays near zero throughout")
@pytest.mark.models("gpt2-large")
def test_large_stays_flat(model, corpus):
    best = largest(top_k(model, corpus, 4, 8, 16, 32, 64, 128, 256))
    assert best.named("best coverage") < MARGIN


@claim("Gemma's curve peaks and then drops")
@pytest.mark.models(GEMMA)
def test_gemma_drops(model, corpus):
    assert decreasing(top_k(model, corpus, 64, 128))


@claim("Qwen's curve goes negative: its induction heads alone do worse than no heads")
@pytest.mark.models(QWEN)
def test_qwen_goes_negative(model, corpus):
    (with_128,) = top_k(model, corpus, 128)
    assert with_128 < 0


# The corpus matters more than the margin allows: on the page's own, the start of Tiny Shakespeare,
# these figures do come out, and the `known` findings below no longer hold.
@claim("Coverage under the mean is as published", known={"gpt2": "refuted"})
@pytest.mark.models(*INDUCTION)
def test_published_under_mean(model, corpus):
    measured = coverage(model, corpus)
    assert measured == about(PUBLISHED[model.name][0] / 100, within=MARGIN)


@claim("Coverage under resampling is as published", known={"gpt2": "refuted"})
@pytest.mark.models(*INDUCTION)
def test_published_under_resampling(model, corpus):
    measured = resampled(model, corpus)
    assert measured == about(PUBLISHED[model.name][1] / 100, within=MARGIN)


@claim("The coverage of random heads is as published")
@pytest.mark.models(*INDUCTION)
def test_published_control(model, corpus):
    measured = average(random_coverages(model, corpus)).named("mean coverage")
    assert measured == about(PUBLISHED[model.name][2] / 100, within=MARGIN)


# With no `models` mark and no list of heads, this one is about whatever `--model` names.
@claim("Without the induction and previous-token heads that a search finds, the loss doubles")
def test_found_heads_are_necessary(model, corpus):
    circuit = find_induction_circuit(model, probes(model, corpus, n=16, seed=1))
    experiment = induction(model, corpus)
    assert experiment.without(circuit).nll > 2 * experiment.clean.nll
