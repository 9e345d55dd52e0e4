"""Random-weight models of each supported architecture, small enough to run by the hundred."""

import copy

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

ARCHITECTURES = ("gpt2", "gpt_neox", "llama", "qwen2", "gemma2")
LATER_ARCHITECTURES = ("mistral", "qwen3", "gemma3_text", "gemma3", "olmo2", "phi3")
N_LAYERS, N_HEADS, CONTEXT = 3, 4, 96

_SHAPE = {
    "num_hidden_layers": N_LAYERS,
    "num_attention_heads": N_HEADS,
    "hidden_size": 32,
    "max_position_embeddings": CONTEXT,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
_GROUPED = {"num_key_value_heads": 2, "intermediate_size": 48, "pad_token_id": None}
_OPTIONS = {
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 48},
    "llama": _GROUPED,
    "qwen2": _GROUPED,
    "gemma2": _GROUPED
    | {
        "head_dim": 12,
        "query_pre_attn_scalar": 9,
        "sliding_window": 4,
        "attn_logit_softcapping": 2.0,
        "final_logit_softcapping": 5.0,
    },
    "mistral": _GROUPED | {"sliding_window": 4, "head_dim": 6},
    "qwen3": _GROUPED
    | {"head_dim": 12, "use_sliding_window": True, "sliding_window": 3, "max_window_layers": 2},
    "gemma3_text": _GROUPED
    | {
        "head_dim": 12,
        "query_pre_attn_scalar": 9,
        "sliding_window": 4,
        "layer_types": ["sliding_attention", "full_attention", "sliding_attention"],
        "rope_parameters": {
            "sliding_attention": {"rope_type": "default", "rope_theta": 10.0},
            "full_attention": {"rope_type": "linear", "factor": 2.0, "rope_theta": 1000.0},
        },
    },
    "olmo2": _GROUPED,
    "phi3": _GROUPED | {"sliding_window": 5, "partial_rotary_factor": 0.5},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32},
}


def _config(architecture, **options):
    if architecture == "gemma3":  # The checkpoints that also see images.
        vision = {"num_hidden_layers": 1, "num_attention_heads": 1, "hidden_size": 8}
        return transformers.Gemma3Config(
            text_config=_config("gemma3_text", **options),
            vision_config=vision | {"intermediate_size": 8, "image_size": 8, "patch_size": 4},
            mm_tokens_per_image=1,
        )
    settings = copy.deepcopy(_SHAPE | _OPTIONS.get(architecture, {}) | options)
    return transformers.AutoConfig.for_model(architecture, **settings)


def long_rope(limit):
    """Options for a Phi-3 that turns by other angles on rows of more than `limit` tokens."""
    factors = {"short_factor": [1.0, 2.0], "long_factor": [4.0, 9.0]}
    return {
        "original_max_position_embeddings": limit,
        "rope_parameters": {"rope_type": "longrope", "rope_theta": 10.0, **factors},
    }


def tiny_model(architecture="gpt2", *, vocab_size=64, seed=0, **options):
    """Every weight is far from its usual start, so that each head, bias and norm gain matters."""
    config = _config(architecture, vocab_size=vocab_size, **options)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in model.parameters():
            start = 1.0 if weight.ndim == 1 and bool((weight == 1).all()) else 0.0
            weight.copy_(start + 0.2 * torch.randn(weight.shape, generator=generator))
    return model.eval()


def tiny_tokenizer(text, *, vocab_size=4000):
    """A byte-level BPE in which the words of `text` are single tokens. Token 0 is BOS."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=["<s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([text], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="<s>"
    )
