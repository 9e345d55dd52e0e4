"""Tiny configurations of many architectures, each with what makes it unusual switched on."""

from tests.helpers import plain
from tests.helpers.tiny import CONTEXT

_GROUPED = {"num_key_value_heads": 2, "intermediate_size": 48, "pad_token_id": None}
_SIZED = _GROUPED | {"head_dim": 8}
_EXPERTS = _SIZED | {"num_local_experts": 4, "num_experts_per_tok": 2}
_SCALED = {"residual_multiplier": 0.5, "logits_scaling": 4.0, "embedding_multiplier": 2.0}

VARIANTS = {
    **{name: (name, {}) for name in ("gpt2", "gpt_neox", "llama", "qwen2", "gemma2", "opt")},
    "opt, post-norm": ("opt", {"do_layer_norm_before": False}),
    "apertus": ("apertus", _GROUPED),
    "bloom": ("bloom", {}),
    "codegen": ("codegen", {"rotary_dim": 4}),
    "cohere": ("cohere", _GROUPED),
    "exaone4": ("exaone4", _GROUPED),
    "falcon": ("falcon", {}),
    "gemma": ("gemma", _SIZED),
    "gemma3_text": ("gemma3_text", _SIZED | {"sliding_window": 4}),
    "glm4": ("glm4", _SIZED),
    "gpt_bigcode": ("gpt_bigcode", {}),
    "gpt_neo": (
        "gpt_neo",
        {"attention_types": [[["global", "local", "global"], 1]], "window_size": 4},
    ),
    "gpt_oss": ("gpt_oss", _EXPERTS),
    "gptj": ("gptj", {"rotary_dim": 4}),
    "granite": ("granite", _GROUPED | _SCALED),
    "mistral": ("mistral", _SIZED | {"sliding_window": 4}),
    "mixtral": ("mixtral", _EXPERTS),
    "mpt": ("mpt", {"max_seq_len": CONTEXT}),
    "nemotron": ("nemotron", _SIZED),
    "olmo": ("olmo", _GROUPED),
    "olmo2": ("olmo2", _GROUPED),
    "openai-gpt": ("openai-gpt", {}),
    "phi": ("phi", {"intermediate_size": 48}),
    "phi3": ("phi3", _GROUPED),
    "qwen3": ("qwen3", _SIZED),
    "smollm3": ("smollm3", _GROUPED),
    "stablelm": ("stablelm", _GROUPED),
    "starcoder2": ("starcoder2", _GROUPED),
    "xglm": ("xglm", {"ffn_dim": 48}),
}


def network(name):
    architecture, options = VARIANTS[name]
    return plain.network(architecture, **options)
