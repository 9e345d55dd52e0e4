"""Random-weight models of each supported architecture, small enough to run by the hundred."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

ARCHITECTURES = ("gpt2", "gpt_neox", "llama", "qwen2", "gemma2")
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
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32},
}


def tiny_model(architecture="gpt2", *, vocab_size=64, seed=0, **options):
    """Every weight is far from its usual start, so that each head, bias and norm gain matters."""
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=vocab_size, **_SHAPE | _OPTIONS.get(architecture, {}) | options
    )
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
