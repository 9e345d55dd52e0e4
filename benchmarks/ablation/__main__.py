"""Time ablations side by side, with the cache off. Exits 1 if a peer gets other values."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from benchmarks.ablation import table
from benchmarks.ablation.models import RANDOM
from benchmarks.ablation.timing import PEERS, Timing, time_engine
from benchmarks.ablation.workloads import ABLATIONS, WORKLOADS
from pytest_claims.errors import ClaimsError

MODELS = ["gpt2", "gpt2-large", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PACKAGES = {"lens": "transformer_lens", "hf": "transformers", "nnsight": "nnsight"}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.ablation", description=__doc__)
    installed = [peer for peer, package in PACKAGES.items() if find_spec(package)]
    add = parser.add_argument
    add("--models", nargs="*", default=MODELS, help=f"hub ids, or {', '.join(RANDOM)}")
    add("--workloads", nargs="+", default=list(WORKLOADS), choices=WORKLOADS)
    add("--peers", nargs="*", default=installed, choices=installed)
    add("--scale", type=float, default=1, help="times the usual number of prompts")
    add("--repeats", type=int, default=1, help="take each engine's best of so many")
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    add("--peer-batch", type=int, help="tokens in a peer's batch (384 on a CPU, 16384 on a GPU)")
    add("--our-kernels", action="store_true", help="lend hf and nnsight our products and GELU")
    add("--share", action=argparse.BooleanOptionalAction, default=True,
        help="count our matrix products, in a second, untimed run")  # fmt: skip
    add("--cpu-time", action="store_true", help="time by CPU use, on a machine that is busy")
    add("--results", type=Path, help="a JSON file to add to; the table then shows all its rows")
    options = parser.parse_args()
    options.peer_batch = options.peer_batch or (384 if options.device == "cpu" else 16384)
    return options


def _setting(options: argparse.Namespace) -> str:
    threads = f"{torch.backends.cpu.get_cpu_capability()} CPU, threads: {torch.get_num_threads()}"
    device = threads if options.device == "cpu" else torch.cuda.get_device_name(options.device)
    notes = [", CPU time"] * options.cpu_time + [", peers with our kernels"] * options.our_kernels
    return f"{device}, torch {torch.__version__}, float32{''.join(notes)}"


def _rows(model: str, options: argparse.Namespace) -> list[table.Row]:
    timings: dict[str, dict[str, Timing]] = {workload: {} for workload in options.workloads}
    processes = multiprocessing.get_context("forkserver")
    for engine in ("ours", *(peer for peer in PEERS if peer in options.peers)):
        names = [name for name in timings if name in ABLATIONS or engine in ("ours", "lens")]
        if names:
            with ProcessPoolExecutor(1, processes) as pool:
                found = pool.submit(time_engine, engine, model, names, options).result()
            for name, timing in found.items():
                timings[name][engine] = timing
    rows = []
    for name, by_engine in timings.items():
        ours, *peers = by_engine.values()
        gaps = [np.nan_to_num(abs(peer.values - ours.values), nan=np.inf).max() for peer in peers]
        rows.append(
            table.Row(
                setting=_setting(options),
                model=model,
                workload=name,
                scale=options.scale,
                seconds={engine: timing.seconds for engine, timing in by_engine.items()},
                peak_bytes={engine: timing.peak_bytes for engine, timing in by_engine.items()},
                difference=float(max(gaps)) if gaps else None,
                share=ours.share,
            )
        )
    return rows


def main() -> int:
    options = _options()
    os.environ.pop("CLAIMLAB_CACHE", None)
    multiprocessing.set_forkserver_preload(["benchmarks.ablation.timing"])
    rows = table.add(options.results, []) if options.results else []
    for model in options.models:
        new = _rows(model, options)
        rows = table.add(options.results, new) if options.results else rows + new
    print(f"\n{table.markdown(rows)}")
    wrong = [row for row in rows if (row.difference or 0) > table.TOLERANCE]
    for row in wrong:
        print(f"{row.model}, {row.workload}: the engines disagree", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ClaimsError as error:
        sys.exit(str(error))
