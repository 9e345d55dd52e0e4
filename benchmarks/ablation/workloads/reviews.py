"""Short reviews, labelled by their adjective, for directions and probes."""

from itertools import product

import numpy as np

from claimlab import Prompts

BAD = """awful dreadful boring dull tedious horrible lousy painful miserable pathetic bland clumsy
disappointing annoying forgettable lifeless pointless ugly stupid tiresome weak messy unbearable
dreary shallow sloppy irritating atrocious worthless abysmal unpleasant embarrassing""".split()  # noqa: SIM905
GOOD = """wonderful brilliant delightful superb charming excellent lovely gripping beautiful
fantastic splendid amazing marvelous enjoyable terrific thrilling clever stunning perfect inspiring
magnificent captivating joyful outstanding elegant refreshing engaging glorious impressive uplifting
fabulous exciting""".split()  # noqa: SIM905
THINGS = "film book play show album story concert game novel series".split()  # noqa: SIM905
FRAMES = (
    "I found the {thing} {word}. All in all, it was",
    "What a truly {word} {thing}! I would say that it is",
    "We saw the {thing} last night, and it was {word}. In short, it is",
    "My friend called this {thing} {word}, so it must be",
    "The new {thing} is simply {word}. Everyone agrees that it is",
    "After a week with this {word} {thing}, I think it is really",
    "Critics describe the {thing} as {word}. To put it plainly, it is",
    "It is hard to imagine a more {word} {thing}. It was very",
)
RIGHT, WRONG = " good", " bad"
WORDS = " ".join(["", *BAD, *GOOD, *THINGS, *FRAMES]) + RIGHT + WRONG


def train_and_test(n: int) -> tuple[Prompts, Prompts]:
    """Each has `n` reviews, of which half praise. They share no adjective."""
    rng, parts = np.random.default_rng(0), []
    for part in (0, 1):
        texts = []
        for words in (BAD[part::2], GOOD[part::2]):
            every = [f.format(thing=t, word=w) for f, t, w in product(FRAMES, THINGS, words)]
            texts += rng.choice(every, max(1, n // 2), replace=False).tolist()
        size, half = len(texts), len(texts) // 2
        labels = [0] * half + [1] * half
        parts.append(Prompts(texts, [RIGHT] * size, [WRONG] * size, labels=labels))
    return parts[0], parts[1]
