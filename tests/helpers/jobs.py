"""Random jobs for the tiny models, drawn so that rows, donors and jobs have much in common.

What a planner may get wrong is to share a value that should differ, so few tokens are used, rows
copy each other's starts, donors nearly equal their rows, and each edit is a step from the last.
"""

from dataclasses import replace

import numpy as np
import torch

from claimlab.jobs import reads
from claimlab.jobs.edits import Change, Cut, Donors
from claimlab.jobs.job import Job
from claimlab.jobs.keyed import digest
from claimlab.jobs.rows import Region, Rows, Spots
from claimlab.jobs.sites import Point, Site
from claimlab.jobs.sources import Lookup, Noise, Vectors
from claimlab.jobs.wiring import HEAD_INPUTS, Wiring
from claimlab.models.facts import shape_of
from tests.helpers.tiny import N_HEADS, N_LAYERS

VOCAB = 64
EDGES = Wiring(N_LAYERS, N_HEADS).shape
OUTSIDE_HEADS = (Point.STREAM, Point.HEADS, Point.NEURONS, Point.MLP)
POINTS = (*OUTSIDE_HEADS, *HEAD_INPUTS)
EDITS = ("ablations", "chains", "edges")
STAND_INS = ("zeros", "twins", "next", "one mean", "many means")
READS = (
    *("logits", "all logits", "softmax", "entropy", "divergence"),
    *("activation", "sums", "attention", "write", "attribution"),
)


def layouts(shape, points=POINTS):
    """Each point's [unit, width], for a model's `Shape`."""
    by_head, stream = (N_HEADS, shape.d_head), (1, shape.d_model)
    others = {Point.STREAM: stream, Point.NEURONS: (shape.d_mlp[0], 1), Point.MLP: stream}
    return dict.fromkeys(points, by_head) | others


def rows(rng, n=None):
    lengths = rng.choice([1, 3, 5, 6, 7, 8, 10], size=rng.integers(1, 3))
    alphabet = rng.choice(VOCAB, size=rng.choice([2, 4, VOCAB]), replace=False)
    sequences = [rng.choice(alphabet, rng.choice(lengths)) for _ in range(n or rng.integers(1, 8))]
    for sequence in sequences:
        other = sequences[rng.integers(len(sequences))]
        shared = rng.integers(min(len(sequence), len(other)) + 1)
        sequence[:shared] = other[:shared]
    return Rows.of(sequences)


def twins(rng, of):
    real = np.arange(of.tokens.shape[1]) < of.lengths[:, None]
    changed = real & (rng.random(real.shape) < 0.3)
    return Rows(np.where(changed, rng.integers(VOCAB, size=real.shape), of.tokens), of.lengths)


def stand_in(rng, kind, of, layout):
    if kind == "zeros":
        return None
    if kind == "twins":
        return Donors(twins(rng, of))
    if kind == "next":
        order = np.arange(len(of))
        for length in set(of.lengths):
            order[of.lengths == length] = np.roll(order[of.lengths == length], 1)
        return Donors(Rows(of.tokens[order], of.lengths))
    entries = 1 if kind == "one mean" else 3
    tables = {
        (point, layer): rng.standard_normal((entries, *layout[point]), dtype=np.float32)
        for point in layout
        for layer in range(N_LAYERS + 1)
    }
    index = rng.integers(entries, size=of.tokens.shape)
    return Lookup(digest(index, tuple(tables.values())), index, tables)


def members(rng, shape):
    """From none to all, often with whole layers, receivers or senders in or out."""
    chosen = rng.random(shape) < rng.choice([0, 0.01, 0.1, 0.3, 0.8])
    for axis, size in enumerate(shape):
        if rng.random() < 0.4:
            chosen &= np.expand_dims(rng.random(size) < 0.5, 1 - axis)
    if rng.random() < 0.3:
        chosen[:, rng.random(shape[1]) < 0.4] = True
    return chosen


def region(rng, of):
    if rng.integers(2):
        return Region(np.arange(of.width) == rng.integers(of.lengths)[:, None])
    return Region(rng.random(of.tokens.shape) < 0.6)


def ablations(rng, of, source):
    """Heads and, less often, MLPs, at every position and in up to three regions."""
    changes, with_mlps = [], rng.random() < 0.4
    for at in [None, *(region(rng, of) for _ in range(rng.integers(4)))]:
        for layer, units in enumerate(members(rng, (N_LAYERS, N_HEADS + 1))):
            if units[:-1].any():
                changes.append(
                    Change(Site(Point.HEADS, layer, np.flatnonzero(units[:-1]), at), source)
                )
            if units[-1] and with_mlps:
                changes.append(Change(Site(Point.MLP, layer, at=at), source))
    return tuple(changes)


def site(rng, of, layout):
    point = list(layout)[rng.integers(len(layout))]
    layer, count = int(rng.integers(N_LAYERS + (point is Point.STREAM))), layout[point][0]
    units = np.unique(rng.integers(count, size=3)) if count > 1 and rng.random() < 0.7 else None
    return Site(point, layer, units, region(rng, of) if rng.random() < 0.6 else None)


def chain(rng, of, source, layout):
    """Up to five changes of any kind, which often meet at one place."""
    changes = []
    for _ in range(rng.integers(1, 6)):
        where = site(rng, of, layout)
        if changes and rng.random() < 0.4:
            where = replace(changes[-1].site, at=where.at)
        shape = rng.choice([1, len(of)]), layout[where.point][1]
        vectors = rng.standard_normal(shape, dtype=np.float32)
        options = [
            Change(where, source),
            Change(where, Donors(of)),
            Change(where, Donors(twins(rng, of), tuple(changes))),
            Change(where, Vectors(vectors), keep=1, gain=float(rng.choice([-1, 0.5]))),
            Change(where, Noise(rng.integers(2, size=len(of)) * 1000), keep=1, gain=0.5),
            Change(where, along=Vectors(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))),
            Change(where, keep=float(rng.choice([0, 0.5, -1]))),
        ]
        changes.append(options[rng.integers(len(options))])
    return tuple(changes)


def cut(rng, of, source):
    edges = np.array([members(rng, EDGES) for _ in range(rng.integers(1, 4))]) ^ bool(
        rng.integers(2)
    )
    return (Cut(edges, rng.integers(len(edges), size=of.tokens.shape), source),)


def nudged(rng, of, edits):
    """The same edits but for one edge, one region or one number."""
    if not edits:
        return edits
    index = rng.integers(len(edits))
    if isinstance(old := edits[index], Cut):
        edges = old.edges.copy()
        edges.flat[rng.integers(edges.size)] ^= True
        new = replace(old, edges=edges)
    else:
        new = [
            replace(old, site=replace(old.site, at=region(rng, of))),
            replace(old, site=replace(old.site, units=np.array([0]))),
            replace(old, keep=old.keep + 0.5),
            replace(old, gain=old.gain + 0.5),
        ][rng.integers(4)]
    return (*edits[:index], new, *edits[index + 1 :])


def spots(rng, of):
    if rng.integers(2):
        return Spots(np.arange(len(of)), of.lengths - 1)
    chosen = rng.integers(len(of), size=rng.integers(1, 3 * len(of) + 1))
    return Spots(chosen, rng.integers(of.lengths[chosen]))


def read(rng, kind, of, layout):
    where = site(rng, of, layout)
    at = spots(rng, of)
    shape = len(at.rows), rng.integers(1, 4)
    tokens = rng.integers(VOCAB, size=shape)
    layers = tuple(rng.permutation(N_LAYERS)[: rng.integers(1, N_LAYERS + 1)].tolist())
    keys = rng.integers(-1, of.lengths[at.rows, None], size=shape)
    return {
        "logits": reads.Logits(at, tokens),
        "all logits": reads.AllLogits(at),
        "softmax": reads.Softmax(at),
        "ranks": reads.Ranks(at, tokens),
        "entropy": reads.Entropy(at),
        "activation": reads.Activation(at, *where.place, where.units),
        "sums": reads.Activation(at, *where.place, where.units, entries=tokens[:, 0] % 3),
        "divergence": reads.Divergence(at, twins(rng, of) if rng.integers(2) else of),
        "attention": reads.Attention(at, keys, layers),
        "write": reads.Write(at, layers[0], int(rng.integers(N_HEADS + 1))),
        "attribution": reads.Attribution(at, tokens, rng.normal(size=shape).astype(np.float32)),
    }[kind]


def series(model, seed, edit, stand_in_kind, read_kinds, n_rows=None, points=POINTS, room=0):
    """Related jobs on the same rows: some edits, a near copy of them, others and none."""
    rng, layout = np.random.default_rng(seed), layouts(shape_of("tiny", model), points)
    of = Rows.of(rows(rng, n_rows).sequences(), room)

    def draw(source):
        if edit == "edges":
            return cut(rng, of, source)
        some = ablations(rng, of, source) if edit == "ablations" or rng.random() < 0.3 else ()
        return some if edit == "ablations" else some + chain(rng, of, source, layout)

    first = draw(stand_in(rng, stand_in_kind, of, layout))
    edits = [first, nudged(rng, of, first), draw(stand_in(rng, stand_in_kind, of, layout)), ()]
    lens = "attribution" not in read_kinds and rng.random() < 0.3
    return [
        Job(
            of,
            edits[index],
            tuple(read(rng, kind, of, layout) for kind in read_kinds),
            int(rng.integers(N_LAYERS)) if lens else None,
        )
        for index in rng.permutation(len(edits))
    ]


def assert_same(jobs, found, expected, tolerance=1e-4):
    for one, ours, theirs in zip(jobs, found, expected, strict=True):
        for wanted in one.reads:
            assert ours[wanted].dtype == np.float32
            if isinstance(wanted, reads.Softmax):  # Rounding picks among equal logits.
                flat = np.isclose(theirs[wanted][:, 0], np.log(VOCAB), atol=1e-4)
                ours[wanted][flat, 1] = theirs[wanted][flat, 1]
            np.testing.assert_allclose(
                ours[wanted], theirs[wanted], rtol=tolerance, atol=tolerance, strict=True
            )


@torch.no_grad()
def own_logits(model, of, at):
    """[spot, vocab], from the Hugging Face model's own forward pass."""
    return model(torch.as_tensor(of.tokens, device=model.device)).logits[at.rows, at.pos].cpu()
