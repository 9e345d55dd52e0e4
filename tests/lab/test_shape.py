"""What is known of a model before its weights load."""

import pytest
import torch
import transformers

from claimlab import Experiment, Zero
from claimlab.models.bridge import bridge
from claimlab.models.facts import shape_of
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.tiny import tiny_model

WIDE = {"intermediate_size": 40}
GROUPED = WIDE | {"num_key_value_heads": 2}
LATENT = WIDE | {"num_key_value_heads": 4, "q_lora_rank": 12, "kv_lora_rank": 20, "v_head_dim": 6}
LATENT |= {"qk_rope_head_dim": 4, "qk_nope_head_dim": 4, "n_routed_experts": 4}


def empty(architecture, **options):
    shape = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 32, "vocab_size": 50}
    config = transformers.AutoConfig.for_model(architecture, **shape | options, pad_token_id=0)
    with torch.device("meta"):
        return transformers.AutoModelForCausalLM.from_config(config)


@pytest.mark.parametrize(
    ("architecture", "options", "d_head", "d_mlp"),
    [
        ("gpt2", {}, 8, (128, 128)),
        ("gpt2", {"n_inner": 32}, 8, (32, 32)),
        ("gpt_bigcode", {"n_inner": 40}, 8, (40, 40)),
        ("opt", {"ffn_dim": 40, "word_embed_proj_dim": 16}, 8, (40, 40)),
        ("bloom", {}, 8, (128, 128)),
        ("mpt", {}, 8, (128, 128)),
        ("falcon", {"ffn_hidden_size": 40}, 8, (40, 40)),
        ("gptj", {"n_inner": 40, "rotary_dim": 4}, 8, (40, 40)),
        ("gpt_neo", WIDE | {"attention_types": [[["global", "local"], 1]]}, 8, (40, 40)),
        ("gpt_neox", WIDE, 8, (40, 40)),
        ("phi3", GROUPED, 8, (40, 40)),
        ("phi3", GROUPED | {"intermediate_size": 16}, 8, (16, 16)),  # Gate and up: d_model wide.
        ("qwen3", GROUPED | {"head_dim": 16}, 16, (40, 40)),  # The keys are d_model wide.
        ("gemma2", GROUPED | {"head_dim": 12}, 12, (40, 40)),
        ("mixtral", GROUPED, 8, (0, 0)),
        ("qwen2_moe", GROUPED | {"mlp_only_layers": [1]}, 8, (0, 40)),
        ("deepseek_v3", LATENT | {"first_k_dense_replace": 1}, 6, (40, 0)),
    ],
)
def test_widths_come_from_the_structure(architecture, options, d_head, d_mlp):
    shape = shape_of("it", empty(architecture, **options))
    assert (shape.d_model, shape.d_head, shape.d_mlp) == (32, d_head, d_mlp)


def test_an_adapter_is_not_taken_for_the_projection():
    class Adapted(torch.nn.Module):
        def __init__(self, base):
            super().__init__()
            self.base = base
            self.down = torch.nn.Linear(base.in_features, 4)
            self.up = torch.nn.Linear(4, base.out_features)

    module = empty("qwen3", **GROUPED, head_dim=16)
    for part in list(module.model.layers.modules()):
        for name, child in list(part.named_children()):
            if isinstance(child, torch.nn.Linear):
                setattr(part, name, Adapted(child))
    shape = shape_of("it", module)
    assert (shape.d_head, shape.d_mlp) == (16, (40, 40))


@pytest.mark.parametrize("architecture", ["gpt2", "gpt_neox", "gemma2", "opt"])
def test_a_bridge_has_the_widths_of_its_model(architecture):
    module = plain.network(architecture)
    own, bridged = plain.wrapped(module).shape, plain.wrapped(bridge(module)).shape
    assert (bridged.d_model, bridged.d_head, bridged.d_mlp) == (own.d_model, own.d_head, own.d_mlp)


def test_a_bridge_is_built_for_a_toy_with_three_positions_and_two_tokens():
    module, tokens = tiny_model(vocab_size=2, max_position_embeddings=3), torch.tensor([[1, 0, 1]])
    torch.testing.assert_close(bridge(module)(tokens), module(tokens).logits)


def native(**options):
    from transformer_lens.model_bridge import TransformerBridge

    config = {"d_model": 32, "d_head": 6, "n_heads": 4, "n_layers": 2, "n_ctx": 32, "d_mlp": 40}
    config |= {"d_vocab": len(plain.TOKENIZER), "act_fn": "gelu", "seed": 0}
    return TransformerBridge.boot_native(config | options)


@pytest.mark.parametrize(("options", "d_mlp"), [({}, (40, 40)), ({"attn_only": True}, (0, 0))])
def test_a_natively_booted_bridge_has_a_shape(options, d_mlp):
    shape = plain.wrapped(native(**options)).shape
    assert (shape.n_layers, shape.d_head, shape.d_mlp, shape.context) == (2, 6, d_mlp, 32)


def test_a_natively_booted_bridge_needs_causal_attention():
    with pytest.raises(ClaimsError, match="not causal"):
        plain.wrapped(native(attention_dir="bidirectional"))


def test_a_natively_booted_bridge_is_measured():
    lens = native()
    logits = [lens(torch.tensor([plain.ids(text)]))[0].detach() for text in plain.CLEAN]
    expected = [plain.difference(found, prompt) for prompt, found in enumerate(logits)]
    plain.close(Experiment(plain.wrapped(lens), plain.task(), Zero()).clean.logit_diff, expected)
