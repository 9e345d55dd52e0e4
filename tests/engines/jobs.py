"""Random jobs for the tiny models, drawn so that rows, donors and jobs have much in common.

What a planner may get wrong is to share a value that should differ, so few tokens are used, rows
copy each other's starts, donors nearly equal their rows, and each edit is a step from the last.
"""

import numpy as np
import torch

from claimlab.jobs import job
from tests.lab.tiny import N_HEADS, N_LAYERS

VOCAB = 64
UNITS = (N_LAYERS, N_HEADS + 1)
EDGES = (N_LAYERS * (3 * N_HEADS + 1) + 1, 1 + N_LAYERS * (N_HEADS + 1))
STAND_INS = ("zeros", "pooled", "twins", "next", "groups")
READS = ("logits", "all logits", "softmax", "divergence", "attention", "write", "attribution")


def rows(rng, n=None):
    lengths = rng.choice([1, 3, 5, 6, 7, 8, 10], size=rng.integers(1, 3))
    alphabet = rng.choice(VOCAB, size=rng.choice([2, 4, VOCAB]), replace=False)
    sequences = [rng.choice(alphabet, rng.choice(lengths)) for _ in range(n or rng.integers(1, 8))]
    for sequence in sequences:
        other = sequences[rng.integers(len(sequences))]
        shared = rng.integers(min(len(sequence), len(other)) + 1)
        sequence[:shared] = other[:shared]
    return job.Rows.of(sequences)


def twins(rng, of):
    real = np.arange(of.tokens.shape[1]) < of.lengths[:, None]
    changed = real & (rng.random(real.shape) < 0.3)
    return job.Rows(np.where(changed, rng.integers(VOCAB, size=real.shape), of.tokens), of.lengths)


def stand_in(rng, kind, of):
    if kind == "zeros":
        return job.Zeros()
    if kind == "pooled":
        donors = rows(rng)
        return job.Pooled(donors, start=int(rng.integers(min(2, donors.lengths.min()))))
    if kind == "twins":
        return job.Aligned(twins(rng, of))
    if kind == "next":
        order = np.arange(len(of))
        for length in set(of.lengths):
            order[of.lengths == length] = np.roll(order[of.lengths == length], 1)
        return job.Aligned(job.Rows(of.tokens[order], of.lengths))
    labels = 2 * of.lengths + rng.integers(2, size=len(of))
    return job.Aligned(twins(rng, of), np.unique(labels, return_inverse=True)[1])


def members(rng, shape):
    """From none to all, often with whole layers, receivers or senders in or out."""
    chosen = rng.random(shape) < rng.choice([0, 0.01, 0.1, 0.3, 0.8])
    for axis, size in enumerate(shape):
        if rng.random() < 0.4:
            chosen &= np.expand_dims(rng.random(size) < 0.5, 1 - axis)
    if rng.random() < 0.3:
        chosen[:, rng.random(shape[1]) < 0.4] = True
    return chosen


def sites(rng, shape, of):
    n_names = rng.integers(4)
    at = np.array([members(rng, shape) for _ in range(n_names)], dtype=bool).reshape(-1, *shape)
    everywhere, inverted = members(rng, shape), bool(rng.integers(2))
    if shape == UNITS and rng.random() < 0.6:
        everywhere[:, -1], at[:, :, -1] = inverted, False  # MLPs intact, as in most claims.
    positions = rng.integers(of.lengths, size=(n_names, len(of)))
    return job.Sites(everywhere, at, positions, inverted)


def nudged(rng, old):
    """The same sites but for one member, or for where the names fall."""
    everywhere, at, positions = old.everywhere.copy(), old.at.copy(), old.positions
    changed = at if len(at) and rng.integers(2) else everywhere
    if len(at) and rng.random() < 0.3:
        positions = np.maximum(positions - 1, 0)
    else:
        changed.flat[rng.integers(changed.size)] ^= True
    return job.Sites(everywhere, at, positions, old.inverted)


def spots(rng, of):
    if rng.integers(2):
        return job.Spots(np.arange(len(of)), of.lengths - 1)
    chosen = rng.integers(len(of), size=rng.integers(1, 3 * len(of) + 1))
    return job.Spots(chosen, rng.integers(of.lengths[chosen]))


def read(rng, kind, of):
    at = spots(rng, of)
    shape = len(at.rows), rng.integers(1, 4)
    tokens = rng.integers(VOCAB, size=shape)
    layers = tuple(rng.permutation(N_LAYERS)[: rng.integers(1, N_LAYERS + 1)].tolist())
    keys = rng.integers(-1, of.lengths[at.rows, None], size=shape)
    return {
        "logits": job.Logits(at, tokens),
        "all logits": job.AllLogits(at),
        "softmax": job.Softmax(at),
        "divergence": job.Divergence(at, twins(rng, of) if rng.integers(2) else of),
        "attention": job.Attention(at, keys, layers),
        "write": job.Write(at, layers[0], int(rng.integers(N_HEADS + 1))),
        "attribution": job.Attribution(at, tokens, rng.normal(size=shape).astype(np.float32)),
    }[kind]


def series(seed, edit, stand_in_kind, read_kinds, n_rows=None):
    """Related jobs on the same rows: an edit, a near copy of it, another edit and none."""
    rng = np.random.default_rng(seed)
    of, shape = rows(rng, n_rows), UNITS if edit is job.Nodes else EDGES
    first, replacement = sites(rng, shape, of), stand_in(rng, stand_in_kind, of)
    edits = [
        edit(first, replacement),
        edit(nudged(rng, first), replacement),
        edit(first if rng.integers(2) else sites(rng, shape, of), stand_in(rng, stand_in_kind, of)),
        None,
    ]
    return [
        job.Job(of, edits[index], tuple(read(rng, kind, of) for kind in read_kinds))
        for index in rng.permutation(len(edits))
    ]


def assert_same(jobs, found, expected, tolerance=1e-4):
    for one, ours, theirs in zip(jobs, found, expected, strict=True):
        for wanted in one.reads:
            assert ours[wanted].dtype == np.float32
            np.testing.assert_allclose(
                ours[wanted], theirs[wanted], rtol=tolerance, atol=tolerance, strict=True
            )


@torch.no_grad()
def own_logits(model, of, at):
    """[spot, vocab], from the Hugging Face model's own forward pass."""
    return model(torch.as_tensor(of.tokens, device=model.device)).logits[at.rows, at.pos].cpu()
