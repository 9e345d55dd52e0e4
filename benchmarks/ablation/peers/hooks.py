"""The peers that hook a Hugging Face model's own modules, and keep its fused attention."""

from typing import Any

from torch import Tensor

from benchmarks.ablation.peers.base import Edits, Peer, in_order
from claimlab.jobs.sites import Place, Point


def _reader(base: Any, place: Place) -> Any:
    """The module of a GPT-2 or a Llama whose first input is this activation."""
    point, layer = place
    is_gpt2 = hasattr(base, "h")
    blocks = base.h if is_gpt2 else base.layers
    if layer == len(blocks):
        return base.ln_f if is_gpt2 else base.norm
    block = blocks[layer]
    if point is Point.HEADS:
        return block.attn.c_proj if is_gpt2 else block.self_attn.o_proj
    if point is Point.NEURONS:
        return block.mlp.c_proj if is_gpt2 else block.mlp.down_proj
    return block


class HuggingFace(Peer):
    title, package = "Hugging Face", "transformers"

    def __init__(self, module: Any, batch_tokens: int, *, our_kernels: bool) -> None:
        super().__init__(module, batch_tokens, our_kernels=our_kernels)
        module.set_attn_implementation("sdpa")

    def _pass(self, tokens: Tensor, inputs: dict[str, Any]) -> Tensor:
        return self.module.base_model(tokens, use_cache=bool(inputs), **inputs).last_hidden_state

    def forward(self, tokens: Tensor, edits: Edits, **inputs: Any) -> Tensor:
        handles = [
            _reader(self.module.base_model, place).register_forward_pre_hook(
                lambda _, given, edit=edit: (edit(given[0]), *given[1:])
            )
            for place, edit in edits.items()
        ]
        try:
            return self._pass(tokens, inputs)
        finally:
            for handle in handles:
                handle.remove()


class NNsight(HuggingFace):
    title, package = "nnsight", "nnsight"

    def __init__(self, module: Any, batch_tokens: int, *, our_kernels: bool) -> None:
        import nnsight

        super().__init__(module, batch_tokens, our_kernels=our_kernels)
        self.traced = nnsight.NNsight(module.base_model)

    def forward(self, tokens: Tensor, edits: Edits, **inputs: Any) -> Tensor:
        with self.traced.trace(tokens, use_cache=bool(inputs), **inputs):
            for place in in_order(edits):
                reader = _reader(self.traced, place)
                reader.input = edits[place](reader.input)
            final: Tensor = self.traced.output.last_hidden_state.save()
        return final


class InterpEngine(HuggingFace):
    """Its eager backend, through its points and its `HookManager`.

    Its own loop for generation takes one prompt at a time, so it gets the batched one here.
    """

    title, package = "interp-engine", "interp_engine"

    def __init__(self, module: Any, batch_tokens: int, *, our_kernels: bool) -> None:
        import interp_engine

        super().__init__(module, batch_tokens, our_kernels=our_kernels)
        self.manager = interp_engine.HookManager
        # It is given only ids, so anything will do for a tokenizer.
        self.engine = interp_engine.EagerModel("timed", hf_model=module, tokenizer=object())

    def _resolved(self, point: Point, layer: int) -> tuple[Any, str]:
        if layer == self.n_layers:
            return self.engine.resolve_point("resid_post", layer - 1)
        names = {Point.STREAM: "resid_pre", Point.HEADS: "z", Point.NEURONS: "mlp_act"}
        return self.engine.resolve_point(names[point], layer)

    def forward(self, tokens: Tensor, edits: Edits, **inputs: Any) -> Tensor:
        with self.manager() as hooks:
            for place, edit in edits.items():
                module, side = self._resolved(*place)
                hooks.write(module, edit, point=side)
            return self._pass(tokens, inputs)
