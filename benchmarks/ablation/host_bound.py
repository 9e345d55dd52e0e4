"""Time runs whose arithmetic is next to nothing, so that the host's work decides, as on a GPU.

The model is a GPT-2 of 12 layers, 12 heads and width 12, with random weights, on one thread. Times
are CPU milliseconds a run, and medians of the repeats.

"Outside kernels" comes from a second, profiled try: its CPU time, times the share of its span in
which torch's profiler had no operator open. That includes some of the profiler's own work. What
torch's dispatcher spends inside an operator counts as a kernel's, so their number is given too.
"""

import argparse
import time
from collections.abc import Callable, Sized
from dataclasses import dataclass
from statistics import median

import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.ablation.models import forget, model_named
from benchmarks.ablation.workloads.circuits import ioi_circuit
from claimlab import IOI, Experiment, Model, TemplateMean

PROMPTS, CONTROLS, PASSES = 240, 39, 20

Work = Callable[[], Sized]
"""It gives one result for each run."""


@dataclass(frozen=True)
class Cost:
    """Of one run."""

    whole_ms: float
    outside_kernels_ms: float
    operators: float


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


def cost_of(work: Work, model: Model) -> Cost:
    forget(model)
    start = time.process_time()
    runs = len(work())
    whole = time.process_time() - start

    forget(model)
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        start, started_ns = time.process_time(), time.perf_counter_ns()
        work()
        profiled, span_ns = time.process_time() - start, time.perf_counter_ns() - started_ns
    operators = _outermost_ns(profiler)
    outside = profiled * (1 - sum(operators) / span_ns)
    return Cost(1000 * whole / runs, 1000 * outside / runs, len(operators) / runs)


def _outermost_ns(profiler: profile) -> list[int]:
    """How long each operator took that no other one called."""
    events = profiler.profiler.kineto_results.events()  # `profiler.events()` takes minutes.
    durations, busy_until = [], 0
    for start, end in sorted((event.start_ns(), event.end_ns()) for event in events):
        if start >= busy_until:
            durations.append(end - start)
            busy_until = end
    return durations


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
    print("| Workload | ms a run | Of which outside kernels | Operators a run |")
    print("|---|--:|--:|--:|")
    for name, work in workloads(model).items():
        costs = [cost_of(work, model) for _ in range(options.repeats)]
        whole = median(cost.whole_ms for cost in costs)
        outside = median(cost.outside_kernels_ms for cost in costs)
        print(f"| {name} | {whole:.1f} | {outside:.1f} | {costs[0].operators:.0f} |", flush=True)


if __name__ == "__main__":
    main()
