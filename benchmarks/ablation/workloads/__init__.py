"""What is timed. Our side of each workload is written as a user would write it."""

from collections.abc import Callable

from benchmarks.ablation.workloads import circuits, representations
from benchmarks.ablation.workloads.base import Workload
from claimlab import Model

WORKLOADS: dict[str, Callable[[Model, float], Workload]] = {
    build.__name__: build
    for build in (
        circuits.induction,
        circuits.ioi,
        circuits.knockouts,
        circuits.sweep,
        circuits.positions,
        circuits.long,
        circuits.restore,
        circuits.corrupt,
        circuits.paths,
        circuits.attribution,
        circuits.edges,
        circuits.stream_map,
        circuits.neurons,
        representations.steer_end,
        representations.steer_all,
        representations.features,
        representations.probes,
        representations.generation,
    )
}
"""Each is built for a model, and for so many times its usual number of prompts."""

LENS_ONLY = ("paths", "attribution", "edges")
"""These need the inputs and writes of single heads, which we take from TransformerLens alone."""
