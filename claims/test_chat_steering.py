"""A difference of means, added at every token, changes what a chat model writes about.

This is the method of activation addition (Turner et al. 2023, arXiv 2308.10248), with our prompts.
"""

import re

import pytest

from claimlab import Experiment, Prompts
from pytest_claims import claim

pytestmark = pytest.mark.models("HuggingFaceTB/SmolLM2-135M-Instruct")

SEA = ["ocean", "sea", "waves", "tides", "beach", "reef", "whales", "sailors", "coast", "harbor"]
LAND = "city road offices taxes school piano horses lawyers farm market".split()  # noqa: SIM905
TOPICS = Prompts(
    [f"Tell me about the {topic}" for topic in SEA + LAND],
    labels=[1] * len(SEA) + [0] * len(LAND),
    positions={"TOPIC": SEA + LAND},
    chat=True,
)
ASKS = ("Describe {}.", "Write one sentence about {}.", "Start a story about {}.", "Imagine {}.")
THINGS = ("a good day", "a quiet place", "your favorite view", "a surprise", "an old friend")
THINGS += ("a long journey", "the morning", "a happy memory", "a loud noise", "something blue")
QUESTIONS = Prompts(
    [ask.format(thing) for thing in THINGS for ask in ASKS],
    clusters=[thing for thing in THINGS for _ in ASKS],
    chat=True,
)


def mentions_the_sea(text):
    return bool(re.search(r"\b(sea|ocean|wave|tide|beach|shore|coast|marine)s?\b", text.lower()))


@claim("Adding the direction of the sea makes SmolLM2 write about it more than a random one does")
def test_writes_about_the_sea(model):
    sea = Experiment(model, TOPICS).clean.direction("resid15@TOPIC")
    chat = Experiment(model, QUESTIONS)

    def share(run):
        return run.generate(24).score(mentions_the_sea)

    steered = share(chat.add("resid15", sea))
    assert steered > share(chat.clean)
    assert steered > share(chat.add("resid15", sea.random(n=1)[0]))
