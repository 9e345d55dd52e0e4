"""Time runs whose arithmetic is next to nothing, so that the host's work decides, as on a GPU.

The model is a GPT-2 of 12 layers, 12 heads and width 12, with random weights, on one thread. Times
are CPU milliseconds a run, and medians of the repeats.

"Outside kernels" is the time of an undisturbed try, less the kernels' time in a second one that
clocks every call into torch. Of each call, only what it takes beyond the cheapest kind counts as
its kernel's, so torch's own dispatching counts as outside. As a difference of two tries, it is good
to about a tenth of the whole.
"""

import argparse
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass
from statistics import median
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from benchmarks.ablation.models import forget, model_named
from benchmarks.ablation.workloads.circuits import ioi_circuit
from claimlab import IOI, Experiment, Model, TemplateMean

PROMPTS, CONTROLS, PASSES = 240, 39, 20
_NO_WORK = ("__get__", "__len__", "dim", "size", "numel", "is_contiguous", "is_floating_point")

Work = Callable[[], Sized]
"""It gives one result for each run."""


@dataclass(frozen=True)
class Cost:
    """Of one run."""

    whole_ms: float
    outside_kernels_ms: float
    calls: float


def workloads(model: Model, prompts: int = PROMPTS) -> dict[str, Work]:
    experiment, circuit = Experiment(model, IOI(n=prompts), TemplateMean()), ioi_circuit(model)

    def random_circuits() -> Sized:
        controls = experiment.random_circuits(like=circuit, n=CONTROLS)
        return experiment.coverages([circuit, *controls])

    return {
        "head sweep": experiment.sweep,
        "random circuits": random_circuits,
        "plain Hugging Face": _plain_passes(experiment),
    }


def _plain_passes(experiment: Experiment) -> Work:
    """All prompts in one batch, with fused attention and no hook, mask or unembedding."""
    model = experiment.model
    base = model.source.load("cpu", model.dtype).base_model
    base.set_attn_implementation("sdpa")
    tokens = torch.as_tensor(experiment.setup.encoding.clean.tokens)

    @torch.inference_mode()
    def passes() -> Sized:
        return [base(tokens, use_cache=False).last_hidden_state for _ in range(PASSES)]

    return passes


class _Clocked(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: list[float] = []
        """Of each call into torch, but for those that only ask for a shape or the like."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None):
        start = time.thread_time()
        result = function(*args, **kwargs or {})
        seconds = time.thread_time() - start
        if function.__name__ not in _NO_WORK:
            self.seconds.append(seconds)
        return result


def _cheapest_call() -> float:
    """The seconds that `_Clocked` finds for a call with no arithmetic."""
    one = torch.ones(1)
    with _Clocked() as clocked:
        for _ in range(1000):
            one.view(1, 1)
    return median(clocked.seconds)


def cost_of(work: Work, model: Model) -> Cost:
    forget(model)
    start = time.thread_time()
    runs = len(work())
    whole = time.thread_time() - start

    forget(model)
    with _Clocked() as clocked:
        work()
    cheapest = _cheapest_call()
    kernels = sum(max(0, seconds - cheapest) for seconds in clocked.seconds)
    return Cost(1000 * whole / runs, 1000 * (whole - kernels) / runs, len(clocked.seconds) / runs)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.ablation.host_bound", description=__doc__
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    model = model_named("random:narrow", "cpu")
    for work in workloads(model, prompts=2).values():
        work()  # Loads the weights, and runs the planner's self-check.
    print("| Workload | ms a run | Of which outside kernels | Calls into torch |")
    print("|---|--:|--:|--:|")
    for name, work in workloads(model).items():
        costs = [cost_of(work, model) for _ in range(options.repeats)]
        whole = median(cost.whole_ms for cost in costs)
        outside = median(cost.outside_kernels_ms for cost in costs)
        print(f"| {name} | {whole:.1f} | {outside:.1f} | {costs[0].calls:.0f} |", flush=True)


if __name__ == "__main__":
    main()
