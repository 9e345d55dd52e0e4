"""Write real.json, each metric at its worst: `python -m benchmarks.calibration.measure`.

They are the most skewed of GPT-2's measurements in reports/baseline and of its scores for single
tokens of running text, which are far worse. Those come from plain hooks, and not from claimlab.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.calibration.real import BOUNDS, VALUES, metric_of, skew
from pytest_claims.judging.samples import Floats
from pytest_claims.record.store import load

MODEL = "openai-community/gpt2"
PROSE = Path("fixtures/claimlab/data/prose.txt")
ROWS, WIDTH = 16, 64
HEADS = [(0, 1), (4, 11), (5, 1), (5, 5), (6, 9), (7, 10), (9, 9), (10, 7)]
ALSO = ("kl, per token without 7.10", "kl, per token without 9.9")
"""Less skewed than the worst, and harder in other ways."""


def _without(model: Any, tokens: torch.Tensor, layer: int, head: int) -> torch.Tensor:
    """Log-probabilities [row, pos, vocab] with one head zeroed."""

    def zero(module: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        z = inputs[0].unflatten(-1, (model.config.n_head, -1)).clone()
        z[:, :, head] = 0
        return z.flatten(-2)

    with model.transformer.h[layer].attn.c_proj.register_forward_pre_hook(zero):
        logits: torch.Tensor = model(tokens).logits
    return logits.log_softmax(-1)


@torch.no_grad()
def _per_token() -> dict[str, Floats]:
    model: Any = AutoModelForCausalLM.from_pretrained(MODEL)
    tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
    text = torch.tensor(tokenizer(PROSE.read_text())["input_ids"][: ROWS * WIDTH + 1])
    tokens, following = text[:-1].view(ROWS, WIDTH), text[1:].view(ROWS, WIDTH, 1)
    clean = model(tokens).logits.log_softmax(-1)
    right = clean.gather(-1, following)
    found = {
        "nll, per token": -right,
        "prob, per token": right.exp(),
        "rank, per token": (clean > right).sum(-1) + 1,
        "entropy, per token": -(clean.exp() * clean).sum(-1),
    }
    for layer, head in HEADS:
        gaps = clean - _without(model, tokens, layer, head)
        found[f"kl, per token without {layer}.{head}"] = (clean.exp() * gaps).sum(-1)
    return {name: values.flatten().double().numpy() for name, values in found.items()}


def main() -> None:
    found = list(_per_token().items())
    for case in load("reports/baseline").claims:
        own = (m for m in case.measurements if m.protocol.get("model") in ("gpt2", MODEL))
        found += [(m.name, np.array(m.values)) for m in own if not case.search and np.ptp(m.values)]
    found.sort(key=lambda each: -skew(each[1]))
    lines = []
    for metric in BOUNDS:
        worst, *others = (each for each in found if metric_of(each[0]) == metric)
        for name, values in [worst, *(each for each in others if each[0] in ALSO)]:
            lines.append(f"{json.dumps(name)}: [{','.join(f'{x:.4g}' for x in values)}]")
    VALUES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
