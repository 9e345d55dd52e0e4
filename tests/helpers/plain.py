"""Slow, plain ways to get the same numbers: on the Hugging Face model, one prompt at a time."""

import copy
from functools import cache

import numpy as np
import pytest
import torch
import transformers

from claimlab import Model, Prompts
from claimlab.tasks import ioi
from tests.helpers.tiny import N_HEADS, N_LAYERS, tiny_model, tiny_tokenizer

CLEAN = [
    "When Mary and John met, John gave it to",
    "When Alice and Tom met, Tom gave it to",
    "When Paul and Anna met, Anna gave it to",
    "When Mary and John met at the park, Mary gave it to",
    "When Emma and Paul met at the store, Emma gave it to",
]
CORRUPT = [
    "When Kate and Mark met, Lisa gave it to",
    "When Paul and Amy met, Eric gave it to",
    "When Jane and Adam met, Tom gave it to",
    "When Lucy and Jack met at the park, Ben gave it to",
    "When Anna and Sam met at the store, Ian gave it to",
]
RIGHT = [" Mary", " Alice", " Paul", " John", " Paul"]
WRONG = [" John", " Tom", " Anna", " Mary", " Emma"]
TOKENIZER = tiny_tokenizer(
    " " + " ".join([*ioi.NAMES, *ioi.PLACES, *ioi.THINGS]) + "\n" + "\n".join(CLEAN + CORRUPT)
)
HEADS = [(layer, head) for layer in range(N_LAYERS) for head in range(N_HEADS)]
SOME = [(0, 1), (1, 2), (1, 3), (2, 0)]


def task(**options):
    given = {"wrong_answers": WRONG, "corrupt": CORRUPT, "positions": {"FIRST": 1}} | options
    return Prompts(CLEAN, RIGHT, **given)


def network(architecture="gpt2", **options):
    return tiny_model(architecture, vocab_size=len(TOKENIZER), **options)


def published(name):
    """A real model and its tokenizer. Only GPT-2 is required: a mirror may lack the others."""
    try:
        module = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype="float32", attn_implementation="eager"
        )
    except OSError:
        if name.endswith("gpt2"):
            raise
        pytest.skip(f"{name} could not be downloaded")
    return module, transformers.AutoTokenizer.from_pretrained(name)


def wrapped(module, **options):
    return Model.wrap(module, TOKENIZER, **options)


def ids(text):
    return TOKENIZER.encode(text, add_special_tokens=False)


def blocks(module):
    base = module.base_model
    return base.h if hasattr(base, "h") else getattr(base, "decoder", base).layers


def projection(block):
    """The attention output projection, whose input is z."""
    attention = next(
        getattr(block, n) for n in ("attn", "attention", "self_attn") if hasattr(block, n)
    )
    names = ("c_proj", "dense", "o_proj", "out_proj")
    return next(getattr(attention, name) for name in names if hasattr(attention, name))


def by_head(linear):
    """[head, d_head, d_model]: a view of the projection's weight."""
    weight = linear.weight.T if isinstance(linear, torch.nn.Linear) else linear.weight
    return weight.unflatten(0, (N_HEADS, -1))


@torch.no_grad()
def edited(module, heads, constants=None):
    """A copy whose `heads` are cut out of the weights. Their `constants` go into the bias."""
    module = copy.deepcopy(module)
    for layer, head in heads:
        linear = projection(blocks(module)[layer])
        if constants is not None:
            written = constants[layer][head] @ by_head(linear)[head]
            linear.bias = torch.nn.Parameter(written + (0 if linear.bias is None else linear.bias))
        by_head(linear)[head] = 0
    return module


@torch.no_grad()
def forward(module, tokens, change=lambda layer, unit, value: value):
    """The logits [pos, vocab], and each unit's activation by (layer, head or "mlp")."""
    seen, handles = {}, []

    def on_heads(layer):
        def hook(_, inputs):
            z = inputs[0][0].unflatten(-1, (N_HEADS, -1))
            for head in range(N_HEADS):
                seen[layer, head] = change(layer, head, z[:, head].clone())
            return (torch.cat([seen[layer, head] for head in range(N_HEADS)], dim=-1)[None],)

        return hook

    def on_mlp(layer):
        def hook(_, inputs, output):
            seen[layer, "mlp"] = change(layer, "mlp", output[0].clone())
            return seen[layer, "mlp"][None]

        return hook

    for layer, block in enumerate(blocks(module)):
        handles.append(projection(block).register_forward_pre_hook(on_heads(layer)))
        if hasattr(block, "mlp"):
            handles.append(block.mlp.register_forward_hook(on_mlp(layer)))
    try:
        return module(torch.tensor([tokens])).logits[0], seen
    finally:
        for handle in handles:
            handle.remove()


def difference(logits, prompt):
    return float(logits[-1, ids(RIGHT[prompt])[0]] - logits[-1, ids(WRONG[prompt])[0]])


def logit_diffs(module):
    return np.array([difference(forward(module, ids(t))[0], i) for i, t in enumerate(CLEAN)])


def patched(module, texts, donors, units, at=slice(None)):
    """Logit differences on `texts`, with `units` set to their mean over each text's `donors`."""
    found = []
    for prompt, (text, group) in enumerate(zip(texts, donors, strict=True)):
        given = [forward(module, ids(donor))[1] for donor in group]

        def change(layer, unit, value, given=given):
            if (layer, unit) in units:
                value[at] = torch.stack([seen[layer, unit] for seen in given]).mean(0)[at]
            return value

        found.append(difference(forward(module, ids(text), change)[0], prompt))
    return np.array(found)


def close(estimate, expected):
    np.testing.assert_allclose(getattr(estimate, "values", estimate), expected, atol=2e-4)


@cache
def build(architecture, engine):
    module = network(architecture)
    return module, wrapped(module, engine=engine)
