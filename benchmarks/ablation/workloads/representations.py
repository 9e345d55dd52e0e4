"""Workloads of directions, SAE features, probes and generated text."""

import math
import zlib
from functools import partial
from itertools import takewhile

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from benchmarks.ablation.peers.base import Peer
from benchmarks.ablation.workloads.base import Workload, count, layer_like
from benchmarks.ablation.workloads.reviews import train_and_test
from claimlab import IOI, Direction, Experiment, Features, Model, Zero
from claimlab.jobs.sites import Point
from pytest_claims.judging import Estimate

CONTROLS, ABLATED_FEATURES, NEW_TOKENS = 39, 16, 24


def _reviews(model: Model, n: int) -> list[Experiment]:
    return [Experiment(model, part) for part in train_and_test(n)]


def _direction(peer: Peer, train: Experiment, layer: int) -> np.ndarray:
    rows, labels = train.setup.encoding.clean, train.setup.encoding.labels
    (streams,) = peer.activations_at_end(rows, [(Point.STREAM, layer)])
    return streams[labels == 1].mean(axis=0) - streams[labels == 0].mean(axis=0)


def _steering(model: Model, scale: float, *, at_end: bool) -> Workload:
    """Find a direction half way up, and add it there, and then each of its controls."""
    (train, test), layer = _reviews(model, count(24, scale)), layer_like(6, model)
    site = f"resid{layer}@END" if at_end else f"resid{layer}"

    def gain(direction: Direction) -> Estimate:
        return test.add(site, direction).logit_diff - test.clean.logit_diff

    def ours() -> list[Estimate]:
        sentiment = train.clean.direction(f"resid{layer}@END")
        return [gain(sentiment), *map(gain, sentiment.random(n=CONTROLS))]

    def theirs(peer: Peer) -> np.ndarray:
        sentiment, encoding = Direction(_direction(peer, train, layer), ""), test.setup.encoding
        vectors = [peer.tensor(each.vector) for each in [sentiment, *sentiment.random(n=CONTROLS)]]
        gains = np.empty((len(vectors), encoding.n))
        for batch in peer.batches(encoding.clean):
            tokens = peer.tokens(encoding.clean, batch)
            is_end = np.arange(tokens.shape[1]) == encoding.clean.lengths[batch, None] - 1
            where = peer.tensor(is_end[..., None]) if at_end else 1
            clean = peer.score(peer.forward(tokens, {}), encoding, batch)
            for row, vector in zip(gains, vectors, strict=True):
                edits = {(Point.STREAM, layer): partial(torch.add, where * vector)}
                row[batch] = peer.score(peer.forward(tokens, edits), encoding, batch) - clean
        return gains

    return Workload(ours, theirs)


def steer_end(model: Model, scale: float) -> Workload:
    return _steering(model, scale, at_end=True)


def steer_all(model: Model, scale: float) -> Workload:
    return _steering(model, scale, at_end=False)


class RandomSAE(nn.Module):
    """32 features for each coordinate, as GPT-2's public SAEs have, but with random weights.

    The threshold follows the input's size, so that about 0.2% are active on any model.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        self.encoder = nn.Parameter(torch.randn(width, 32 * width, generator=generator))
        self.decoder = nn.Parameter(torch.randn(32 * width, width, generator=generator))

    def encode(self, x: Tensor) -> Tensor:
        threshold = 2.9 * x.norm(dim=-1, keepdim=True)
        return (x @ self.encoder - threshold).relu_() / math.sqrt(x.shape[-1])

    def decode(self, features: Tensor) -> Tensor:
        return features @ self.decoder


def features(model: Model, scale: float) -> Workload:
    """Find the features that are most active at END, and zero each in turn at every position."""
    ioi, layer = Experiment(model, IOI(n=count(24, scale)), Zero()), layer_like(8, model)
    sae, place = RandomSAE(model.shape.d_model).to(model.device), (Point.STREAM, layer)

    def strongest(activations: np.ndarray) -> list[int]:
        return sorted(np.argsort(-activations.mean(axis=0), kind="stable")[:ABLATED_FEATURES])

    def ours() -> list[Estimate]:
        every = Features(sae, f"resid{layer}")
        return list(ioi.sweep(every[strongest(ioi.clean.activations(every))]).values())

    def theirs(peer: Peer) -> np.ndarray:
        """Each token is encoded once, and a feature is taken out along its row of the decoder."""
        encoding = ioi.setup.encoding
        (streams,) = peer.activations_at_end(encoding.clean, [place])
        chosen = strongest(sae.encode(peer.tensor(streams)).cpu().numpy())
        changes, active = np.empty((len(chosen), encoding.n)), {}

        def note(x: Tensor) -> Tensor:
            active.update(zip(chosen, sae.encode(x)[..., chosen].split(1, dim=-1), strict=True))
            return x

        def without(feature: int, x: Tensor) -> Tensor:
            return x - active[feature] * sae.decoder[feature]

        for batch in peer.batches(encoding.clean):
            tokens = peer.tokens(encoding.clean, batch)
            clean = peer.score(peer.forward(tokens, {place: note}), encoding, batch)
            for row, feature in zip(changes, chosen, strict=True):
                final = peer.forward(tokens, {place: partial(without, feature)})
                row[batch] = peer.score(final, encoding, batch) - clean
        return changes

    return Workload(ours, theirs)


def probes(model: Model, scale: float) -> Workload:
    """Fit a probe to the stream after each layer, and score it on other prompts."""
    (train, test), layers = _reviews(model, count(100, scale)), range(1, model.n_layers + 1)

    def ours() -> list[Estimate]:
        return [train.clean.probe(f"resid{layer}@END").accuracy(test.clean) for layer in layers]

    def theirs(peer: Peer) -> np.ndarray:
        seen, unseen = train.setup.encoding, test.setup.encoding
        places, right = [(Point.STREAM, layer) for layer in layers], []
        streams = (peer.activations_at_end(part.clean, places) for part in (seen, unseen))
        for to_fit, to_score in zip(*streams, strict=True):
            probe = make_pipeline(
                StandardScaler(), LogisticRegression(solver="newton-cg", tol=1e-8)
            )
            probe.fit(to_fit.astype(float), seen.labels)
            right.append(probe.predict(to_score.astype(float)) == unseen.labels)
        return np.array(right, dtype=float)

    return Workload(ours, theirs)


def generation(model: Model, scale: float) -> Workload:
    """Find a direction, and add it at every token while the model continues each prompt."""
    (train, test), layer = _reviews(model, count(24, scale)), layer_like(6, model)

    def checksum(text: str) -> int:
        return zlib.crc32(text.encode())

    def ours() -> list[Estimate]:
        sentiment = train.clean.direction(f"resid{layer}@END")
        return [test.add(f"resid{layer}", sentiment).generate(NEW_TOKENS).score(checksum)]

    def theirs(peer: Peer) -> np.ndarray:
        rows, tokenizer = test.setup.encoding.clean, model.tokenizer
        add = partial(torch.add, peer.tensor(_direction(peer, train, layer)))
        written = peer.generate(rows, {(Point.STREAM, layer): add}, NEW_TOKENS)
        ends, checksums = tokenizer.ends, []
        for prompt, tokens in zip(rows.sequences(), written, strict=True):
            to_the_end = takewhile(lambda token: token not in ends, tokens)
            checksums.append(checksum(tokenizer.decode(to_the_end, after=prompt)))
        return np.array([checksums], dtype=float)

    return Workload(ours, theirs)
