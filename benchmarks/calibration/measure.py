"""Write per_token.json from real GPT-2: `python -m benchmarks.calibration.measure`.

Scores of single tokens of running text are far more skewed than any in reports/baseline, so they
are the hard cases. They come from plain hooks, and so do not depend on the code that they test.
"""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.calibration.real import PER_TOKEN

MODEL = "openai-community/gpt2"
PROSE = Path("fixtures/claimlab/data/prose.txt")
ROWS, WIDTH = 16, 64
HEADS = [(0, 1), (4, 11), (5, 1), (5, 5), (6, 9), (7, 10), (9, 9), (10, 7)]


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
def main() -> None:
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
    lines = (
        f"{json.dumps(name)}: [{','.join(f'{x:.4g}' for x in values.flatten().tolist())}]"
        for name, values in found.items()
    )
    PER_TOKEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
