"""Time claimlab and its peers side by side, with the cache off. Exits 1 if their values differ."""

import argparse
import multiprocessing
import os
import platform
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import torch

from benchmarks.ablation import results, table
from benchmarks.ablation.models import RANDOM
from benchmarks.ablation.peers import PEERS
from benchmarks.ablation.results import OURS, WITH_OUR_KERNELS, Row, Timing
from benchmarks.ablation.timing import Settings, time_workload
from benchmarks.ablation.workloads import LENS_ONLY, WORKLOADS
from pytest_claims.errors import ClaimsError

MODELS = ["gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
STARTED = datetime.now(UTC).isoformat(timespec="seconds")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.ablation", description=__doc__)
    installed = [name for name, peer in PEERS.items() if find_spec(peer.package)]
    add = parser.add_argument
    add("--models", nargs="*", default=MODELS, help=f"hub ids, or {', '.join(RANDOM)}")
    add("--workloads", nargs="+", default=list(WORKLOADS), choices=WORKLOADS)
    add("--peers", nargs="*", default=installed, choices=installed, help="none times only ours")
    add("--scale", type=float, default=1.0, help="times the usual number of prompts")
    add("--repeats", type=int, default=3, help="take each engine's median of so many")
    add("--threads", type=int, default=torch.get_num_threads())
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    add("--peer-batch", type=int, help="tokens in a peer's batch (384 on a CPU, 16384 on a GPU)")
    add("--our-kernels", action="store_true", help="lend the peers our products and GELU")
    add("--cpu-time", action="store_true", help="time by CPU use, on a machine that is busy")
    add("--results", type=Path, help="a JSON file to add to; the tables then show all its rows")
    options = parser.parse_args()
    if min(options.repeats, options.threads) < 1 or options.scale <= 0:
        parser.error("--repeats, --threads and --scale must be above 0")
    options.peer_batch = options.peer_batch or (384 if options.device == "cpu" else 16384)
    return options


def _conditions(options: argparse.Namespace) -> str:
    device = f"{platform.machine()} CPU with {torch.backends.cpu.get_cpu_capability()}"
    if options.device.startswith("cuda"):
        device = torch.cuda.get_device_name(options.device)
    clock = "CPU time" if options.cpu_time else "wall time"
    libraries = f"torch {version('torch')}, transformers {version('transformers')}"
    return f"{device}, threads: {options.threads}, {clock}, float32, {libraries}"


def _version(engine: str) -> str:
    if engine != OURS:
        return version(PEERS[engine].package)
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _time_engine(engine: str, model: str, options: argparse.Namespace, path: Path) -> None:
    settings = Settings(
        device=options.device,
        scale=options.scale,
        repeats=options.repeats,
        peer_batch=options.peer_batch,
        our_kernels=options.our_kernels,
        cpu_time=options.cpu_time,
    )
    label = engine + WITH_OUR_KERNELS if options.our_kernels and engine != OURS else engine
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        for workload in options.workloads:
            if workload in LENS_ONLY and engine not in (OURS, "lens"):
                continue
            timed = process.submit(time_workload, engine, model, workload, settings).result()
            print(f"{model}, {workload}, {label}: {timed.seconds:.2f} s", flush=True)
            row = Row(_conditions(options), model, options.scale, workload)
            timing = Timing(timed.seconds, timed.tries, timed.peak_bytes, _version(engine), STARTED)
            results.add(path, row, label, timing, timed.values)


def main() -> int:
    options = _options()
    # The engines' processes start with this environment.
    os.environ.pop("CLAIMLAB_CACHE", None)
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    multiprocessing.set_forkserver_preload(["benchmarks.ablation.timing"])
    with tempfile.TemporaryDirectory() as folder:
        path = options.results or Path(folder, "speed.json")
        for model in options.models:
            for engine in (OURS, *options.peers):
                _time_engine(engine, model, options, path)
        found = results.load(path)
    print(f"\n{table.markdown(found)}")
    wrong = [row for row in found.rows if row.disagreeing()]
    for row in wrong:
        engines = ", ".join(row.disagreeing())
        print(f"{row.model}, {row.workload}: {engines} got other values", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ClaimsError as error:
        sys.exit(str(error))
