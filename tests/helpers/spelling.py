"""Small tokenizers of the kinds that real models have."""

import json
from functools import cache

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

from claimlab.corpus import DEFAULT_TEXT
from claimlab.models.facts import Shape
from claimlab.models.tokenizer import Tokenizer
from claimlab.models.turns import Turns
from claimlab.tasks import greater_than, ioi

KINDS = ("bytes", "sentencepiece", "digits")
SPLIT_NAMES = ("Vanessa", "Caroline")
"""Left out of training, so that they take several tokens."""
WHOLE_YEAR = 1250
"""One token, like GPT-2's round years."""

_WORDS = [
    *(name for name in ioi.NAMES if name not in SPLIT_NAMES),
    *ioi.PLACES,
    *ioi.THINGS,
    *greater_than.NOUNS,
    *ioi.TEMPLATES,
    "The lasted from year New York Paris unhappy",
]


@cache
def tokenizer(kind="bytes"):
    """`bytes` is like GPT-2's, `sentencepiece` prefixes a space, and `digits` splits numbers."""
    backend = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    if kind == "sentencepiece":
        space, alphabet = "▁", [chr(code) for code in range(33, 127)] + ["\n"]
        steps = [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
        backend.decoder = decoders.Metaspace()
    else:
        space = "Ġ"
        steps = [pre_tokenizers.Digits(individual_digits=True)] if kind == "digits" else []
        steps.append(pre_tokenizers.ByteLevel(add_prefix_space=False))
        backend.decoder = decoders.ByteLevel()
    backend.pre_tokenizer = pre_tokenizers.Sequence(steps)
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<unk>"], initial_alphabet=alphabet, show_progress=False
    )
    prose = "".join(c for c in DEFAULT_TEXT.read_text(encoding="utf-8") if not c.isdigit())
    backend.train_from_iterator([prose, " " + " ".join(_WORDS)], trainer)
    return Tokenizer(_with_years(backend.to_str(), space), bos=0, model=kind)


def chatting(template, kind="bytes"):
    """That tokenizer, with a chat template."""
    turns = Turns((), template, (("bos_token", "<s>"),))
    return Tokenizer(tokenizer(kind)._backend.to_str(), bos=0, model=kind, turns=lambda: turns)


def _with_years(definition, space):
    """Add merges that write " 1732" as " 17" and "32", unless digits were split beforehand."""
    parsed = json.loads(definition)
    centuries = [(f"{space}1", str(century % 10)) for century in greater_than.CENTURIES]
    endings = [tuple(f"{yy:02}") for yy in range(100)]
    whole = (f"{space}{WHOLE_YEAR // 100}", str(WHOLE_YEAR % 100))
    for pair in [(space, "1"), *centuries, *endings, whole]:
        parsed["model"]["merges"].append(list(pair))
        parsed["model"]["vocab"].setdefault("".join(pair), len(parsed["model"]["vocab"]))
    return json.dumps(parsed)


def words(tokenizer, *tokens):
    """Each token's text, without its leading space."""
    return [tokenizer.decode([token]).strip() for token in tokens]


SHAPE = Shape(1, 1, 10**6, None, 0, 1, 1, (0,), 10**6)


"""A model with room for any token and any prompt."""
