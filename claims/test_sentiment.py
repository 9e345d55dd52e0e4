"""One direction carries sentiment in GPT-2: Tigges et al. 2023 (arXiv 2310.15154).

The reviews are ours. Those that make the direction and those that score it share no adjective.
"""

import numpy as np
import pytest

from claimlab import Experiment, Prompts
from pytest_claims import beats, claim

pytestmark = pytest.mark.models("gpt2")

BAD = """awful dreadful boring dull tedious horrible lousy painful miserable pathetic bland clumsy
disappointing annoying forgettable lifeless pointless ugly stupid tiresome weak messy unbearable
dreary shallow sloppy irritating atrocious worthless abysmal unpleasant embarrassing""".split()  # noqa: SIM905
GOOD = """wonderful brilliant delightful superb charming excellent lovely gripping beautiful
fantastic splendid amazing marvelous enjoyable terrific thrilling clever stunning perfect inspiring
magnificent captivating joyful outstanding elegant refreshing engaging glorious impressive uplifting
fabulous exciting""".split()  # noqa: SIM905
FRAMES = ("I found the film {}. All in all, it was", "What a truly {} book! I would say that it is")
ROWS = [
    (frame.format(word), label, word)
    for label, words in enumerate([BAD, GOOD])
    for word in words
    for frame in FRAMES
]
TEXTS, LABELS, WORDS = zip(*ROWS, strict=True)
TRAIN, TEST = Prompts(
    TEXTS, [" great"] * len(ROWS), [" terrible"] * len(ROWS), labels=LABELS, clusters=WORDS
).split()
SITE = "resid6@END"


@pytest.fixture
def sentiment(model):
    return Experiment(model, TRAIN).clean.direction(SITE)


def gain(model, direction):
    reviews = Experiment(model, TEST)
    steered = reviews.add(SITE, direction, scale=2)
    return (steered.logit_diff - reviews.clean.logit_diff).named("gain in logit_diff")


@claim("Adding the direction steers toward praise, and subtracting it toward blame")
def test_steers(model, sentiment):
    assert gain(model, sentiment) > 0
    assert gain(model, -sentiment) < 0


@claim("It steers further than random directions of the same norm")
def test_beats_random_directions(model, sentiment):
    assert beats(gain(model, sentiment), [gain(model, other) for other in sentiment.random()])


@claim(
    "With it projected out of the stream, GPT-2 loses over half of its sense of a review",
    known="inconclusive",
)
def test_projecting_out_hurts(model, sentiment):
    reviews, signs = Experiment(model, TEST), 2 * np.array(TEST.labels) - 1

    def agreement(run):
        return run.estimate(signs * run.logit_diff.values, "logit_diff toward the label")

    assert agreement(reviews.project_out("resid*", sentiment)) < agreement(reviews.clean) / 2


@claim("A probe reads the sentiment off unseen reviews, and one with shuffled labels does worse")
def test_probe(model):
    probe, reviews = Experiment(model, TRAIN).clean.probe(SITE), Experiment(model, TEST).clean
    assert probe.accuracy(reviews) > 0.75
    assert probe.accuracy(reviews) > probe.control().accuracy(reviews)
