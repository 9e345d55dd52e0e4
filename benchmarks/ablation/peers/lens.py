"""The TransformerLens peer, which also patches paths and edges and attributes logits."""

from collections.abc import Iterator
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
from claimlab.jobs.keyed import Bools, Ints
from claimlab.jobs.sites import Place, Point
from claimlab.jobs.wiring import HEAD_INPUTS, Wiring
from claimlab.models.bridge import bridge

EMBEDDING = "blocks.0.hook_in"


def hook_name(point: Point, layer: int) -> str:
    if point is Point.HEADS:
        return f"blocks.{layer}.attn.hook_z"
    if point is Point.MLP:
        return f"blocks.{layer}.mlp.hook_out"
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
        heads = [hook_name(Point.HEADS, layer) for layer in range(self.n_layers)]
        for batch in self.batches(rows):
            examples, cache = [encoding.examples[row] for row in batch], dict[str, Tensor]()
            hooks = keep(cache, heads)
            stream = at_end(self._stream(lens, self.tokens(rows, batch), hooks), rows, batch)
            right, wrong = lens.W_U.T[self.answers(examples).T]
            direction = (right - wrong) * lens.ln_final.original_component.weight
            if lens.cfg.normalization_type.startswith("LN"):
                stream, direction = (x - x.mean(-1, keepdim=True) for x in (stream, direction))
            direction /= (stream.square().mean(-1, keepdim=True) + lens.cfg.eps).sqrt()
            for layer, block in enumerate(lens.blocks):
                towards = torch.einsum("hdm,bm->bhd", block.attn.W_O, direction)
                effects = (at_end(cache[heads[layer]], rows, batch) * towards).sum(-1)
                values[layer][:, batch] = effects.T.cpu()
        return values.reshape(-1, encoding.n)

    def passes(self, jobs: list[Job]) -> Iterator[tuple[Ints, Iterator[Tensor]]]:
        if not (jobs[0].edits and isinstance(edit := jobs[0].edits[0], Cut)):
            yield from super().passes(jobs)
            return
        senders = [hook_name(*place) for place in Wiring(self.n_layers, self.n_heads).senders]
        for batch in self.batches(jobs[0].rows):
            donated: dict[str, Tensor] = {}
            donors = self.tokens(edit.source.rows, batch)
            self._stream(self.lens, donors, keep(donated, senders))
            tokens = self.tokens(jobs[0].rows, batch)
            yield batch, (self._patch_edges(job.edits[0], tokens, donated) for job in jobs)

    def _patch_edges(self, edit: Any, tokens: Tensor, donated: dict[str, Tensor]) -> Tensor:
        (ablated,) = edit.edges  # They are at every position.
        patch = EdgePatch(self.edge_lens, ablated, donated)
        stream = self._stream(self.edge_lens, tokens, patch.hooks())
        final: Tensor = self.edge_lens.ln_final(patch.added(patch.wiring.logits, stream))
        return final


class EdgePatch:
    """One pass, with hooks only on the senders and receivers of ablated edges."""

    def __init__(self, lens: Any, ablated: Bools, donated: dict[str, Tensor]) -> None:
        """`ablated` is [receiver, sender]."""
        self.lens, self.ablated, self.donated = lens, ablated, donated
        self.wiring = Wiring(lens.cfg.n_layers, lens.cfg.n_heads)
        self.senders = np.flatnonzero(ablated.any(axis=0))
        stream = donated[EMBEDDING]
        self.weights = torch.as_tensor(ablated[:, self.senders]).to(stream)
        self.changes = stream.new_empty(len(self.senders), *stream.shape)
        """[sender, batch, pos, d_model]: the donor's write less this pass's."""
        self.streams: dict[str, Tensor] = {}

    def hooks(self) -> list[Hook]:
        wiring, blocks = self.wiring, range(self.wiring.n_layers)
        hooks = keep(self.streams, [f"blocks.{layer}.hook_in" for layer in blocks])
        for place, numbers in wiring.senders.items():
            if self.ablated[:, numbers].any():
                hooks.append((hook_name(*place), partial(self._send, place)))
        for (point, layer), numbers in wiring.receivers.items():
            if not self.ablated[numbers].any():
                continue
            if point is Point.MLP:
                hooks.append((f"blocks.{layer}.ln2.hook_in", partial(self.added, (point, layer))))
            elif point in HEAD_INPUTS:
                name = f"blocks.{layer}.attn.hook_{point}"
                hooks.append((name, partial(self._receive, point, layer)))
        return hooks

    def added(self, receiver: Place, live: Tensor, hook: Any = None) -> Tensor:
        """What an MLP or the logits read."""
        return live + self._extra(receiver, 0)

    def _extra(self, place: Place, units: Ints | int) -> Tensor:
        heard = int(np.searchsorted(self.senders, self.wiring.heard_by(*place, parallel=False)))
        weights = self.weights[self.wiring.receivers[place].start + units, :heard]
        return torch.tensordot(weights, self.changes[:heard], dims=1)

    def _send(self, place: Place, live: Tensor, hook: Any) -> None:
        (point, layer), numbers = place, self.wiring.senders[place]
        change = self.donated[hook_name(*place)] - live
        start, stop = np.searchsorted(self.senders, [numbers.start, numbers.stop])
        if point is Point.HEADS:
            some, w_o = self.senders[start:stop] - numbers.start, self.lens.blocks[layer].attn.W_O
            change = torch.einsum("bphd,hdm->hbpm", change[:, :, some], w_o[some])
        self.changes[start:stop] = change

    def _receive(self, point: Point, layer: int, live: Tensor, hook: Any) -> Tensor:
        block = self.lens.blocks[layer]
        some = np.flatnonzero(self.ablated[self.wiring.receivers[point, layer]].any(axis=1))
        own = self.streams[f"blocks.{layer}.hook_in"] + self._extra((point, layer), some)
        weight, bias = (getattr(block.attn, f"{part}_{point.upper()}") for part in "Wb")
        projected = torch.einsum("hbpm,hmd->bphd", block.ln1.original_component(own), weight[some])
        live[:, :, some] = projected if bias is None else projected + bias[some]
        return live
