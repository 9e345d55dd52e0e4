"""What every peer does with its library's hooks: ablating, reading, scoring and generating."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from claimlab import Run
from claimlab.engines.planner import kernels
from claimlab.experiments.encoding import Encoding
from claimlab.jobs.edits import Donors, Source
from claimlab.jobs.job import Job
from claimlab.jobs.keyed import Ints
from claimlab.jobs.rows import Rows
from claimlab.jobs.sites import Place, Point
from claimlab.jobs.sources import Grouped, Pooled
from claimlab.tasks.task import Example

Edits = dict[Place, Callable[[Tensor], Tensor]]
"""From an activation [batch, pos, width] to what replaces it. Heads lie side by side."""
Activations = dict[Place, Tensor]

_WITH_KERNELS = ("Linear", "Conv1D", "NewGELUActivation", "GELUTanh")


class Enough(Exception):
    """Ends a pass once all that was wanted of it has been read."""


class Peer(ABC):
    title: ClassVar[str]
    package: ClassVar[str]

    def __init__(self, module: Any, batch_tokens: int, *, our_kernels: bool) -> None:
        self.module, self.batch_tokens = module, batch_tokens
        self.device, self.n_heads = module.device, module.config.num_attention_heads
        self.n_layers = module.config.num_hidden_layers
        if our_kernels:
            lend_our_kernels(module)

    @abstractmethod
    def forward(self, tokens: Tensor, edits: Edits, **inputs: Any) -> Tensor:
        """[batch, pos, d_model]: the output of the final norm. The model gets `inputs` too."""

    def measure(self, runs: list[Run]) -> np.ndarray:
        """[run, prompt]. The runs must only replace activations, all from one source."""
        setup = runs[0].experiment.setup
        jobs = [run.intervention.job(setup, setup.encoding, ()) for run in runs]
        values = np.empty((len(jobs), setup.encoding.n))
        for batch, finals in self.passes(jobs):
            for index, final in enumerate(finals):
                values[index, batch] = self.score(final, setup.encoding, batch)
        return values

    def passes(self, jobs: list[Job]) -> Iterator[tuple[Ints, Iterator[Tensor]]]:
        edits: list[Any] = [edit for job in jobs for edit in job.edits]
        stand_ins = self.stand_ins(edits[0].source, in_order({edit.site.place for edit in edits}))
        for batch in self.batches(jobs[0].rows):
            tokens, ready = self.tokens(jobs[0].rows, batch), stand_ins(batch)
            changes = [self.replacements(job, batch, tokens.shape[1], ready) for job in jobs]
            yield batch, (self.forward(tokens, change) for change in changes)

    def batches(self, rows: Rows) -> list[Ints]:
        count = min(len(rows), -(-rows.lengths.sum() // self.batch_tokens))
        return np.array_split(np.argsort(rows.lengths, kind="stable"), count)

    def tokens(self, rows: Rows, batch: Ints) -> Tensor:
        """Padded on the right, which a causal model needs no mask for."""
        return self.tensor(rows.tokens[batch, : rows.lengths[batch].max()])

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def replacements(self, job: Job, batch: Ints, width: int, stand_ins: Activations) -> Edits:
        def replace(place: Place, x: Tensor) -> Tensor:
            n_units = {Point.STREAM: 1, Point.HEADS: self.n_heads}.get(place[0], x.shape[-1])
            mask = np.zeros((len(batch), width, n_units), bool)
            for site in (edit.site for edit in job.edits if edit.site.place == place):
                tokens = True if site.at is None else site.at.inside[batch, :width, None]
                mask[..., slice(None) if site.units is None else site.units] |= tokens
            old, new = (
                each.unflatten(-1, (n_units, -1)) for each in (x, stand_ins[place].expand_as(x))
            )
            return torch.where(self.tensor(mask[..., None]), new, old).flatten(-2)

        return {edit.site.place: partial(replace, edit.site.place) for edit in job.edits}

    def activations(self, rows: Rows, batch: Ints, places: list[Place]) -> Activations:
        seen: Activations = {}

        def note(place: Place, x: Tensor) -> Tensor:
            seen[place] = x
            if len(seen) == len(places):
                raise Enough
            return x

        with suppress(Enough):
            self.forward(self.tokens(rows, batch), {at: partial(note, at) for at in places})
        return seen

    def activations_at_end(self, rows: Rows, places: list[Place]) -> np.ndarray:
        """[place, prompt, d_model], for places in the stream."""
        found = np.empty((len(places), len(rows), self.module.config.hidden_size), np.float32)
        for batch in self.batches(rows):
            seen = self.activations(rows, batch, places)
            for values, place in zip(found, places, strict=True):
                values[batch] = at_end(seen[place], rows, batch).cpu()
        return found

    def stand_ins(self, kind: Source | None, places: list[Place]) -> Callable[[Ints], Activations]:
        if isinstance(kind, Donors):
            return lambda batch: self.activations(kind.rows, batch, places)
        if not isinstance(kind, Pooled | Grouped):
            return lambda batch: dict.fromkeys(places, self.tensor(0.0))
        listed = [kind.donors] if isinstance(kind, Pooled) else kind.groups
        donors = Rows.of([tokens for group in listed for tokens in group.sequences()])
        groups = np.repeat(np.arange(len(listed)), [len(group) for group in listed])
        shares = self.tensor((np.eye(groups.max() + 1) / np.bincount(groups))[groups]).float()
        means: Activations = {}  # [group, pos, width]
        for batch in self.batches(donors):
            for place, x in self.activations(donors, batch, places).items():
                if place not in means:
                    means[place] = x.new_zeros(len(listed), donors.lengths.max(), x.shape[-1])
                means[place][:, : x.shape[1]] += torch.tensordot(shares[batch].T, x, dims=1)
        if isinstance(kind, Pooled):
            pooled = {place: mean[0, kind.start :].mean(dim=0) for place, mean in means.items()}
            return lambda batch: pooled
        widths = np.array([group.width for group in listed])[kind.of_row]
        return lambda batch: {
            place: mean[kind.of_row[batch], : widths[batch].max()] for place, mean in means.items()
        }

    def score(self, final: Tensor, encoding: Encoding, batch: Ints) -> np.ndarray:
        """[batch]: the loss on running text, or else the logit difference."""
        examples = [encoding.examples[row] for row in batch]
        unembed, first = self.module.get_output_embeddings(), examples[0].scored_from
        if first is not None:
            logits = unembed(final[:, first:-1])
            targets = self.tokens(encoding.clean, batch)[:, first + 1 :]
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            return loss.view(targets.shape).mean(dim=1).cpu().numpy()
        right, wrong = unembed.weight[self.answers(examples).T]
        return (at_end(final, encoding.clean, batch) * (right - wrong)).sum(dim=-1).cpu().numpy()

    def answers(self, examples: list[Example]) -> Tensor:
        """[batch, 2]: the right token and the wrong one."""
        return self.tensor([[e.answers[0][0], e.wrong_answers[0][0]] for e in examples])

    def generate(self, rows: Rows, edits: Edits, steps: int) -> list[list[int]]:
        """Greedily, with all prompts in one batch, padded on the left."""
        width, unembed = rows.lengths.max(), self.module.get_output_embeddings()
        tokens = self.tensor([[0] * (width - len(row)) + row for row in rows.sequences()])
        mask = self.tensor(np.arange(width + steps) >= width - rows.lengths[:, None]).long()
        positions = (mask.cumsum(dim=1) - 1).clamp(min=0)
        keys, written = DynamicCache(), []
        for length in range(width, width + steps):
            final = self.forward(
                tokens,
                edits,
                attention_mask=mask[:, :length],
                position_ids=positions[:, length - tokens.shape[1] : length],
                past_key_values=keys,
            )
            tokens = unembed(final[:, -1]).argmax(dim=-1, keepdim=True)
            written.append(tokens)
        return torch.cat(written, dim=1).tolist()


def lend_our_kernels(model: Any) -> None:
    for part in model.modules():
        if type(part).__name__ in _WITH_KERNELS:
            part.forward = kernels.quickened(part).forward


def at_end(values: Tensor, rows: Rows, batch: Ints) -> Tensor:
    return values[np.arange(len(batch)), rows.lengths[batch] - 1]


def in_order(places: Any) -> list[Place]:
    """As a pass comes to them."""
    return sorted(places, key=lambda place: (place[1], list(Point).index(place[0])))
