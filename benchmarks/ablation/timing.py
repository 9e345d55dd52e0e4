"""Time one engine on one model. Each gets a process of its own, so that its memory is its own."""

import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from statistics import median

import numpy as np
import psutil
import torch

from benchmarks.ablation.models import forget, model_named
from benchmarks.ablation.peers import PEERS, Peer
from benchmarks.ablation.results import OURS
from benchmarks.ablation.workloads import WORKLOADS
from benchmarks.ablation.workloads.base import Workload
from claimlab import Model


@dataclass(frozen=True)
class Settings:
    device: str
    scale: float
    repeats: int
    peer_batch: int
    our_kernels: bool
    cpu_time: bool


@dataclass(frozen=True)
class Timed:
    tries: list[float]
    """In seconds."""
    peak_bytes: int
    values: np.ndarray

    @property
    def seconds(self) -> float:
        return median(self.tries)


def time_workload(engine: str, model_name: str, name: str, settings: Settings) -> Timed:
    model, peer = _loaded(engine, model_name, settings)
    build = WORKLOADS[name]
    if peer is None:  # The planner's self-checks, which a user pays for once and keeps on disk.
        _values(build(model, 0.02), None)
    tries, peak = [], 0
    for _ in range(settings.repeats):
        workload = build(model, settings.scale)
        forget(model)
        seconds, peak_bytes, values = _time(workload, peer, settings)
        tries.append(round(seconds, 4))
        peak = max(peak, peak_bytes)
    return Timed(tries, peak, values)


@lru_cache(maxsize=1)
def _loaded(engine: str, name: str, settings: Settings) -> tuple[Model, Peer | None]:
    model, peer = model_named(name, settings.device), None
    if engine != OURS:
        module = model.source.load(settings.device, model.dtype)
        peer = PEERS[engine](module, settings.peer_batch, our_kernels=settings.our_kernels)
    _values(WORKLOADS["restore"](model, 0.04), peer)  # This brings the weights into memory.
    return model, peer


def _values(workload: Workload, peer: Peer | None) -> np.ndarray:
    if peer is None:
        return np.array([estimate.values for estimate in workload.ours()])
    with torch.inference_mode():
        return workload.theirs(peer)


def _time(
    workload: Workload, peer: Peer | None, settings: Settings
) -> tuple[float, int, np.ndarray]:
    clock = time.process_time if settings.cpu_time else time.perf_counter
    process, done, resident = psutil.Process(), threading.Event(), []

    def watch() -> None:
        while not done.wait(0.05):
            resident.append(process.memory_info().rss)

    if on_gpu := settings.device.startswith("cuda"):
        torch.cuda.reset_peak_memory_stats(settings.device)
    threading.Thread(target=watch, daemon=True).start()
    start = clock()
    try:
        values = _values(workload, peer)  # These are on the CPU, so a GPU has finished.
        seconds = clock() - start
    finally:
        done.set()
    if on_gpu:
        return seconds, torch.cuda.max_memory_allocated(settings.device), values
    return seconds, max([*resident, process.memory_info().rss]), values
