"""Workloads that ablate, patch and attribute, with GPT-2's circuits.

On another model, a head keeps its share of the way up the layers.
"""

from itertools import accumulate
from operator import or_

import numpy as np

from benchmarks.ablation.peers import Peer
from benchmarks.ablation.workloads.base import Workload, count, layer_like
from claimlab import (
    IOI,
    Circuit,
    Corpus,
    Experiment,
    Induction,
    Mean,
    Model,
    Resample,
    Run,
    TemplateMean,
    Zero,
)

INDUCTION_HEADS, PREVIOUS_TOKEN_HEADS = "5.1 5.5 6.9 7.10", "4.11 2.2 3.2 3.7"
NAME_MOVERS, S_INHIBITION = "9.9 9.6 10.0", "7.3 7.9 8.6 8.10"
# Wang et al. 2022 (arXiv 2211.00593).
IOI_CIRCUIT = {
    "END": f"{NAME_MOVERS} {S_INHIBITION} 9.0 9.7 10.1 10.2 10.6 10.10 11.2 11.9 10.7 11.10",
    "S2": "5.5 5.8 5.9 6.9 0.1 0.10 3.0",
    "S1+1": "2.2 4.11",
}
SPREAD = "0.1 3.0 5.5 7.9 8.6 9.9"


def _measured(runs: list[Run]) -> Workload:
    return Workload(lambda: runs[0].experiment.measure(runs), lambda peer: peer.measure(runs))


def _changes(peer: Peer, runs: list[Run]) -> np.ndarray:
    """What a sweep gives: each later run's values, less the first's."""
    values = peer.measure(runs)
    return values[1:] - values[0]


def _heads(model: Model, in_gpt2: str, at: str | None = None) -> Circuit:
    pairs = (map(int, head.split(".")) for head in in_gpt2.split())
    return Circuit(
        [(layer_like(layer, model), head % model.n_heads) for layer, head in pairs], at=at
    )


def ioi_circuit(model: Model) -> Circuit:
    return Circuit([_heads(model, heads, at) for at, heads in IOI_CIRCUIT.items()])


def _with_controls(experiment: Experiment, circuit: Circuit, n: int) -> Workload:
    circuits = ["", circuit, *experiment.random_circuits(like=circuit, n=n)]
    return _measured([experiment.clean, *map(experiment.only, circuits)])


def induction(model: Model, scale: float) -> Workload:
    experiment = Experiment(model, Induction(Corpus(), n=count(28, scale)), Mean(Corpus()))
    return _with_controls(experiment, _heads(model, f"{INDUCTION_HEADS} {PREVIOUS_TOKEN_HEADS}"), 4)


def ioi(model: Model, scale: float) -> Workload:
    experiment = Experiment(model, IOI(n=count(50, scale)), TemplateMean())
    return _with_controls(experiment, ioi_circuit(model), 6)


def knockouts(model: Model, scale: float) -> Workload:
    experiment = Experiment(model, IOI(n=count(50, scale)), Zero())
    steps = [NAME_MOVERS, "10.7 10.10", "10.2 11.2 10.6 11.9", "10.1 11.10"]
    sets = [*(_heads(model, step) for step in steps), ioi_circuit(model).everywhere]
    return _measured([experiment.clean, *map(experiment.without, accumulate(sets, or_))])


def sweep(model: Model, scale: float) -> Workload:
    experiment = Experiment(model, IOI(n=count(50, scale)), Zero())
    heads = _heads(model, " ".join(f"{layer}.{head}" for layer in range(12) for head in (0, 7)))
    return _measured([experiment.clean, *map(experiment.without, heads)])


def positions(model: Model, scale: float) -> Workload:
    experiment = Experiment(model, IOI(n=count(50, scale)), Resample("corrupt"))
    heads, names = _heads(model, "1.1 4.11 7.9 10.0"), ("IO", "S1+1", "S2", "END")
    cells = [Circuit(head, at=name) for head in heads for name in names]
    return _measured([experiment.clean, *map(experiment.without, cells)])


def long(model: Model, scale: float) -> Workload:
    task = Induction(Corpus(), n=count(4, scale), length=128)
    experiment = Experiment(model, task, Zero())
    return _measured([experiment.clean, *map(experiment.without, _heads(model, INDUCTION_HEADS))])


def _patching(model: Model, scale: float) -> Experiment:
    return Experiment(model, IOI(n=count(50, scale)), Resample("corrupt"))


def restore(model: Model, scale: float) -> Workload:
    return _measured(list(map(_patching(model, scale).restore, _heads(model, SPREAD))))


def corrupt(model: Model, scale: float) -> Workload:
    return _measured(list(map(_patching(model, scale).corrupt, _heads(model, SPREAD))))


def paths(model: Model, scale: float) -> Workload:
    experiment, movers = _patching(model, scale), _heads(model, NAME_MOVERS)
    senders = _heads(model, "7.3 7.9")
    return _measured([experiment.path_patch(senders, movers, into=kind) for kind in "qkv"])


def attribution(model: Model, scale: float) -> Workload:
    clean = _patching(model, scale).clean
    return Workload(lambda: clean.direct_effects().values(), lambda peer: peer.attribute(clean))


def edges(model: Model, scale: float) -> Workload:
    """On 100 prompts, a random third of the edges among the IOI heads and all MLPs."""
    nodes = ioi_circuit(model).everywhere | [f"m{layer}" for layer in range(model.n_layers)]
    inner = [*Circuit.paths(nodes, nodes), *Circuit.paths(nodes, "logits")]
    kept = np.random.default_rng(0).random(len(inner)) < 1 / 3
    circuit = Circuit([edge for edge, keep in zip(inner, kept, strict=True) if keep]) | "input->m0"
    return _measured([_patching(model, 2 * scale).only(circuit)])


def stream_map(model: Model, scale: float) -> Workload:
    ioi, names = Experiment(model, IOI(n=count(24, scale))), ("IO", "S1", "S2", "END")
    cells = [f"resid{layer}@{name}" for layer in range(model.n_layers + 1) for name in names]
    return Workload(
        lambda: ioi.sweep("resid*", positions=names, intervention="restore").values(),
        lambda peer: _changes(peer, [ioi.corrupted, *map(ioi.restore, cells)]),
    )


def neurons(model: Model, scale: float) -> Workload:
    """16 neurons in each of four layers, zeroed one at a time."""
    ioi = Experiment(model, IOI(n=count(24, scale)), Zero())
    layers = [layer_like(layer, model) for layer in (1, 4, 7, 10)]
    swept = Circuit([f"m{layer}.{3 * neuron}" for layer in layers for neuron in range(16)])
    return Workload(
        lambda: ioi.sweep(swept).values(),
        lambda peer: _changes(peer, [ioi.clean, *map(ioi.without, swept)]),
    )
