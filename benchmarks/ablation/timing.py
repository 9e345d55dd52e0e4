"""Time one engine on one model, in a process of its own so that its memory is its own."""

import threading
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import psutil
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.ablation.lens import TransformerLens
from benchmarks.ablation.models import forget, model_named
from benchmarks.ablation.peers import HuggingFace, NNsight
from benchmarks.ablation.workloads import WORKLOADS, Workload, knockouts
from claimlab.engines.planner import kernels

PEERS = {"lens": TransformerLens, "hf": HuggingFace, "nnsight": NNsight}
_ONEDNN_FLOPS = (
    {torch.ops.mkldnn._linear_pointwise: lambda x, weight, *_, **__: 2 * x[0] * weight.numel()}
    if kernels.ONEDNN
    else {}
)


@dataclass
class Timing:
    seconds: float
    peak_bytes: int
    values: np.ndarray
    share: float | None = None
    """Of the device's rate on large matrix products."""


def time_engine(
    engine: str, name: str, workloads: list[str], options: Namespace
) -> dict[str, Timing]:
    model = model_named(name, options.device)
    if engine == "ours":
        measure = Workload.measure
    else:
        module = model.source.load(options.device, model.dtype)
        if options.our_kernels and engine != "lens":
            module = kernels.quickened(module)
        measure = PEERS[engine](module, options.peer_batch).measure
    measure(knockouts(model, 0.04))  # Loads the weights, and runs the planner's self-check.
    if engine == "ours":
        measure(WORKLOADS["paths"](model, 0.04))  # Edges have a self-check of their own.
    timings = {}
    for workload in workloads:
        run = partial(measure, WORKLOADS[workload](model, options.scale))
        tries = []
        for _ in range(options.repeats):
            forget(model)
            tries.append(_time(run, options))
        timings[workload] = timing = min(tries, key=lambda timing: timing.seconds)
        if engine == "ours" and options.share:
            forget(model)
            with FlopCounterMode(display=False, custom_mapping=_ONEDNN_FLOPS) as counter:
                run()
            timing.share = counter.get_total_flops() / timing.seconds / _peak_rate(options)
        print(f"{name}, {workload}, {engine}: {timing.seconds:.2f} s", flush=True)
    return timings


def _time(run: Callable[[], np.ndarray], options: Namespace) -> Timing:
    clock = time.process_time if options.cpu_time else time.perf_counter
    process, done, peak = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.05):
            peak[0] = max(peak[0], process.memory_info().rss)

    if on_gpu := options.device.startswith("cuda"):
        torch.cuda.reset_peak_memory_stats(options.device)
    threading.Thread(target=watch, daemon=True).start()
    start = clock()
    values = run()  # These are on the CPU, so a GPU has finished.
    seconds = clock() - start
    done.set()
    in_memory = max(peak[0], process.memory_info().rss)
    return Timing(
        seconds, torch.cuda.max_memory_allocated(options.device) if on_gpu else in_memory, values
    )


def _peak_rate(options: Namespace) -> float:
    """Operations a second, in the best of five products of two square matrices."""
    size = 8192 if options.device.startswith("cuda") else 1536
    x = torch.ones(size, size, device=options.device)
    best = min(
        _time(lambda: kernels.linear(x, x)[0].cpu().numpy(), options).seconds for _ in range(5)
    )
    return 2 * size**3 / best
