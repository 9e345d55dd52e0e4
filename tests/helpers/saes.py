"""Small SAELens objects with random weights, and their edits made by hand."""

import sae_lens
import torch

KINDS = {
    "standard": (sae_lens.StandardSAE, sae_lens.StandardSAEConfig, {}),
    "JumpReLU": (sae_lens.JumpReLUSAE, sae_lens.JumpReLUSAEConfig, {}),
    "TopK": (sae_lens.TopKSAE, sae_lens.TopKSAEConfig, {"k": 20}),
    "normalising": (
        sae_lens.StandardSAE,
        sae_lens.StandardSAEConfig,
        {"normalize_activations": "layer_norm"},
    ),
}
SOME = [3, 7, 11, 20]


def make(kind="standard", width=32, settings=None, **metadata):
    build_sae, configure, options = KINDS[kind]
    config = configure(d_in=width, d_sae=48, **options | (settings or {}))
    for name, value in metadata.items():
        config.metadata[name] = value
    sae, generator = build_sae(config), torch.Generator().manual_seed(0)
    for weight in sae.parameters():
        weight.data = 0.2 * torch.randn(weight.shape, generator=generator)
    return sae


def with_features(sae, edit):
    def function(x):
        before = sae.decode(sae.encode(x))
        features = sae.encode(x)
        features[:, SOME] = edit(features[:, SOME])
        return x + sae.decode(features) - before

    return function
