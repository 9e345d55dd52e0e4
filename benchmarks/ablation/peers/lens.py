"""The TransformerLens peer, which also patches paths and edges and attributes logits."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.ablation.peers.base import Edits, Peer, at_end, lend_our_kernels
from claimlab import Run
from claimlab.engines.reference.lens import Hook
from claimlab.jobs.edits import Cut
from claimlab.jobs.job import Job
from claimlab.jobs.keyed import Ints
from claimlab.jobs.sites import Point
from claimlab.models.bridge import bridge

EMBEDDING = "blocks.0.hook_in"


def heads(layer: int) -> str:
    return f"blocks.{layer}.attn.hook_z"


def mlp(layer: int) -> str:
    return f"blocks.{layer}.mlp.hook_out"


def hook_name(point: Point, layer: int) -> str:
    if point is Point.HEADS:
        return heads(layer)
    if point is Point.NEURONS:
        return f"blocks.{layer}.mlp.out.hook_in"
    return f"blocks.{layer - 1}.hook_out" if layer else EMBEDDING


def keep(into: dict[str, Tensor], names: list[str]) -> list[Hook]:
    """The reference engine's copies what it keeps, which would slow the peer down."""
    return [(name, lambda x, hook, name=name: into.__setitem__(name, x)) for name in names]


class TransformerLens(Peer):
    title, package = "TransformerLens", "transformer_lens"

    def __init__(self, module: Any, batch_tokens: int, *, our_kernels: bool) -> None:
        super().__init__(module, batch_tokens, our_kernels=False)
        self.lens = bridge(module)
        # Edges into one query head's key need a key for each query head.
        grouped = (self.lens.cfg.n_key_value_heads or self.n_heads) < self.n_heads
        self.edge_lens = bridge(module, ungrouped=True) if grouped else self.lens
        if our_kernels:  # Only now, as a bridge makes some modules of its own.
            for model in (module, self.lens.blocks, self.edge_lens.blocks):
                lend_our_kernels(model)

    def _stream(self, lens: Any, tokens: Tensor, hooks: list[Hook], **inputs: Any) -> Tensor:
        """What enters the final norm. Stopping there saves the logits of unscored positions."""
        stream: Tensor = lens.run_with_hooks(
            tokens, fwd_hooks=hooks, stop_at_layer=self.n_layers, use_cache=bool(inputs), **inputs
        )
        return stream

    def forward(self, tokens: Tensor, edits: Edits, **inputs: Any) -> Tensor:
        hooks = [
            (hook_name(*place), lambda x, hook, edit=edit: edit(x.flatten(2)).view(x.shape))
            for place, edit in edits.items()
        ]
        final: Tensor = self.lens.ln_final(self._stream(self.lens, tokens, hooks, **inputs))
        return final

    def attribute(self, run: Run) -> np.ndarray:
        """[head, prompt]: its direct effect on the logit difference."""
        lens, encoding = self.lens, run.experiment.setup.encoding
        values, rows = np.empty((self.n_layers, self.n_heads, encoding.n)), encoding.clean
        for batch in self.batches(rows):
            examples, cache = [encoding.examples[row] for row in batch], dict[str, Tensor]()
            hooks = keep(cache, [heads(layer) for layer in range(self.n_layers)])
            stream = at_end(self._stream(lens, self.tokens(rows, batch), hooks), rows, batch)
            right, wrong = lens.W_U.T[self.answers(examples).T]
            direction = (right - wrong) * lens.ln_final.original_component.weight
            if lens.cfg.normalization_type.startswith("LN"):
                stream, direction = (x - x.mean(-1, keepdim=True) for x in (stream, direction))
            direction /= (stream.square().mean(-1, keepdim=True) + lens.cfg.eps).sqrt()
            for layer, block in enumerate(lens.blocks):
                towards = torch.einsum("hdm,bm->bhd", block.attn.W_O, direction)
                effects = (at_end(cache[heads(layer)], rows, batch) * towards).sum(-1)
                values[layer][:, batch] = effects.T.cpu()
        return values.reshape(-1, encoding.n)

    def passes(self, jobs: list[Job]) -> Iterator[tuple[Ints, Iterator[Tensor]]]:
        if not (jobs[0].edits and isinstance(edit := jobs[0].edits[0], Cut)):
            yield from super().passes(jobs)
            return
        units = [name(layer) for layer in range(self.n_layers) for name in (heads, mlp)]
        for batch in self.batches(jobs[0].rows):
            donated: dict[str, Tensor] = {}
            donors = self.tokens(edit.source.rows, batch)
            self._stream(self.lens, donors, keep(donated, [EMBEDDING, *units]))
            tokens = self.tokens(jobs[0].rows, batch)
            yield batch, (self._patch_edges(job.edits[0], tokens, donated) for job in jobs)

    def _patch_edges(self, edit: Any, tokens: Tensor, donated: dict[str, Tensor]) -> Tensor:
        """Hook only the senders and receivers of ablated edges, which are at every position."""
        lens, n_heads = self.edge_lens, self.n_heads
        (ablated,) = edit.edges  # [receiver, sender]
        used = np.flatnonzero(ablated.any(axis=0))
        weights = self.tensor(ablated[:, used]).float()
        changes = weights.new_empty(len(used), *tokens.shape, lens.cfg.d_model)
        inputs: dict[str, Tensor] = {}

        def extra(receivers: Any, earlier: int) -> Tensor:
            count = int(np.searchsorted(used, earlier))
            return torch.tensordot(weights[receivers, :count], changes[:count], dims=1)

        def send(name: str, first: int, w_o: Tensor | None, live: Tensor, hook: Any) -> None:
            change = donated[name] - live
            start, stop = np.searchsorted(used, [first, first + (1 if w_o is None else n_heads)])
            if w_o is not None:
                some = used[start:stop] - first
                change = torch.einsum("bphd,hdm->hbpm", change[:, :, some], w_o[some])
            changes[start:stop] = change

        def receive(
            layer: int, kind: str, some: Ints, first: int, live: Tensor, hook: Any
        ) -> Tensor:
            block = lens.blocks[layer]
            own = inputs[f"blocks.{layer}.hook_in"] + extra(first + some, 1 + layer * (n_heads + 1))
            weight, bias = (getattr(block.attn, f"{part}_{kind.upper()}") for part in "Wb")
            projected = torch.einsum(
                "hbpm,hmd->bphd", block.ln1.original_component(own), weight[some]
            )
            live[:, :, some] = projected if bias is None else projected + bias[some]
            return live

        def add(receiver: int, earlier: int, live: Tensor, hook: Any) -> Tensor:
            return live + extra(receiver, earlier)

        hooks: list[tuple[str, Callable[..., Any]]] = []
        if ablated[:, 0].any():
            hooks.append((EMBEDDING, partial(send, EMBEDDING, 0, None)))
        for layer, block in enumerate(lens.blocks):
            sender, receiver = 1 + layer * (n_heads + 1), layer * (3 * n_heads + 1)
            hooks += keep(inputs, [f"blocks.{layer}.hook_in"])
            for kind in "qkv":
                if len(some := np.flatnonzero(ablated[receiver : receiver + n_heads].any(axis=1))):
                    patch = partial(receive, layer, kind, some, receiver)
                    hooks.append((f"blocks.{layer}.attn.hook_{kind}", patch))
                receiver += n_heads
            if ablated[:, sender : sender + n_heads].any():
                hooks.append((heads(layer), partial(send, heads(layer), sender, block.attn.W_O)))
            if ablated[receiver].any():
                hooks.append(
                    (f"blocks.{layer}.ln2.hook_in", partial(add, receiver, sender + n_heads))
                )
            if ablated[:, sender + n_heads].any():
                hooks.append((mlp(layer), partial(send, mlp(layer), sender + n_heads, None)))
        stream = self._stream(lens, tokens, hooks)
        final: Tensor = lens.ln_final(stream + extra(-1, ablated.shape[1]))
        return final
