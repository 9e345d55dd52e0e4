"""The peers: whole forward passes, as quick as each library makes them.

All of them batch prompts by length, compute stand-ins once, hook only the layers that change, keep
no key-value cache and unembed only the positions that are scored.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.ablation.workloads import Workload
from claimlab.jobs.edits import Donors, Source
from claimlab.jobs.job import Job
from claimlab.jobs.keyed import Ints
from claimlab.jobs.rows import Rows
from claimlab.jobs.sources import Grouped, Pooled
from claimlab.tasks.task import Example

Edit = Callable[[Tensor], Tensor]
"""From a layer's `z` [batch, pos, head, d_head] to what replaces it."""
ByLayer = dict[int, Tensor]


class Peer(ABC):
    def __init__(self, module: Any, batch_tokens: int) -> None:
        self.module, self.batch_tokens = module, batch_tokens
        self.device, self.n_heads = module.device, module.config.num_attention_heads

    @abstractmethod
    def forward(self, tokens: Tensor, edits: dict[int, Edit]) -> Tensor:
        """[batch, pos, d_model]: the output of the final norm."""

    @torch.inference_mode()
    def measure(self, workload: Workload) -> np.ndarray:
        setup = workload.runs[0].experiment.setup
        jobs = [run.intervention.job(setup, setup.encoding, ()) for run in workload.runs]
        rows = jobs[0].rows
        values = np.empty((len(jobs), len(rows)))
        for batch, finals in self.passes(jobs):
            examples = [setup.encoding.examples[row] for row in batch]
            for index, final in enumerate(finals):
                values[index, batch] = self.score(final, self.tokens(rows, batch), examples).cpu()
        return values

    def passes(self, jobs: list[Job]) -> Iterator[tuple[Ints, Iterator[Tensor]]]:
        """The jobs must only replace heads, all from one source."""
        edits: list[Any] = [edit for job in jobs for edit in job.edits]
        stand_ins = self.stand_ins(edits[0].source, sorted({edit.site.layer for edit in edits}))
        for batch in self.batches(jobs[0].rows):
            tokens, ready = self.tokens(jobs[0].rows, batch), stand_ins(batch)
            changes = [self.edits(job, batch, tokens.shape[1], ready) for job in jobs]
            yield batch, (self.forward(tokens, change) for change in changes)

    def batches(self, rows: Rows) -> list[Ints]:
        count = min(len(rows), -(-rows.lengths.sum() // self.batch_tokens))
        return np.array_split(np.argsort(rows.lengths, kind="stable"), count)

    def tokens(self, rows: Rows, batch: Ints) -> Tensor:
        """Padded on the right, which a causal model needs no mask for."""
        return self.tensor(rows.tokens[batch, : rows.lengths[batch].max()])

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def edits(self, job: Job, batch: Ints, width: int, stand_ins: ByLayer) -> dict[int, Edit]:
        masks: dict[int, np.ndarray] = {}
        for site in (edit.site for edit in job.edits):
            mask = masks.setdefault(site.layer, np.zeros((len(batch), width, self.n_heads), bool))
            tokens = True if site.at is None else site.at.inside[batch, :width, None]
            mask[..., slice(None) if site.units is None else site.units] |= tokens

        def replace(layer: int) -> Edit:
            return lambda z: torch.where(self.tensor(masks[layer][..., None]), stand_ins[layer], z)

        return {layer: replace(layer) for layer in sorted(masks)}

    def activations(self, rows: Rows, batch: Ints, layers: list[int]) -> ByLayer:
        seen: ByLayer = {}
        notes = {layer: lambda z, layer=layer: seen.setdefault(layer, z) for layer in layers}
        self.forward(self.tokens(rows, batch), notes)
        return seen

    def stand_ins(self, kind: Source | None, layers: list[int]) -> Callable[[Ints], ByLayer]:
        if isinstance(kind, Donors):
            return lambda batch: self.activations(kind.rows, batch, layers)
        if not isinstance(kind, Pooled | Grouped):
            return lambda batch: dict.fromkeys(layers, self.tensor(0.0))
        listed = [kind.donors] if isinstance(kind, Pooled) else kind.groups
        donors = Rows.of([tokens for group in listed for tokens in group.sequences()])
        groups = np.repeat(np.arange(len(listed)), [len(group) for group in listed])
        shares = self.tensor((np.eye(groups.max() + 1) / np.bincount(groups))[groups]).float()
        means: ByLayer = {}  # [group, pos, head, d_head]
        for batch in self.batches(donors):
            for layer, z in self.activations(donors, batch, layers).items():
                if layer not in means:
                    means[layer] = z.new_zeros(shares.shape[1], donors.lengths.max(), *z.shape[2:])
                means[layer][:, : z.shape[1]] += torch.tensordot(shares[batch].T, z, dims=1)
        if isinstance(kind, Pooled):
            pooled = {layer: mean[0, kind.start :].mean(dim=0) for layer, mean in means.items()}
            return lambda batch: pooled
        widths = np.array([group.width for group in listed])[kind.of_row]
        return lambda batch: {
            layer: mean[kind.of_row[batch], : widths[batch].max()] for layer, mean in means.items()
        }

    def score(self, final: Tensor, tokens: Tensor, examples: list[Example]) -> Tensor:
        unembed, first = self.module.get_output_embeddings(), examples[0].scored_from
        if first is not None:
            logits, targets = unembed(final[:, first:-1]), tokens[:, first + 1 :]
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            return loss.view(targets.shape).mean(dim=1)
        right, wrong = unembed(at_end(final, examples)).gather(1, self.answers(examples)).T
        return right - wrong

    def answers(self, examples: list[Example]) -> Tensor:
        """[batch, 2]: the right token and the wrong one."""
        return self.tensor([[e.answers[0][0], e.wrong_answers[0][0]] for e in examples])


def at_end(values: Tensor, examples: list[Example]) -> Tensor:
    return values[range(len(examples)), [len(example.clean) - 1 for example in examples]]


def _output_projection(base: Any, layer: int) -> Any:
    return base.h[layer].attn.c_proj if hasattr(base, "h") else base.layers[layer].self_attn.o_proj


class HuggingFace(Peer):
    def __init__(self, module: Any, batch_tokens: int) -> None:
        super().__init__(module, batch_tokens)
        module.set_attn_implementation("sdpa")

    def _flat(self, edit: Edit, z: Tensor) -> Tensor:
        return edit(z.unflatten(-1, (self.n_heads, -1))).flatten(-2)

    def forward(self, tokens: Tensor, edits: dict[int, Edit]) -> Tensor:
        base = self.module.base_model
        handles = [
            _output_projection(base, layer).register_forward_pre_hook(
                lambda _, inputs, edit=edit: self._flat(edit, inputs[0])
            )
            for layer, edit in edits.items()
        ]
        try:
            final: Tensor = base(tokens, use_cache=False).last_hidden_state
        finally:
            for handle in handles:
                handle.remove()
        return final


class NNsight(HuggingFace):
    def __init__(self, module: Any, batch_tokens: int) -> None:
        import nnsight

        super().__init__(module, batch_tokens)
        self.traced = nnsight.NNsight(module.base_model)

    def forward(self, tokens: Tensor, edits: dict[int, Edit]) -> Tensor:
        with self.traced.trace(tokens, use_cache=False):
            for layer, edit in edits.items():
                projection = _output_projection(self.traced, layer)
                projection.input = self._flat(edit, projection.input)
            final: Tensor = self.traced.output.last_hidden_state.save()
        return final
