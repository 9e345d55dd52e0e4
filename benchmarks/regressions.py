"""Does the baseline comparison ignore float noise and catch real faults? On real GPT-2 weights.

    python -m benchmarks.regressions FOLDER [--parts clean faults dtypes] [--old-python PATH]

Each run's report is kept in FOLDER, and a run that is already there is not repeated.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest
import torch
import transformer_lens.model_bridge  # noqa: F401  (imported once, for every forked run)

from claimlab.circuits import sites
from claimlab.engines.reference import Reference
from claimlab.experiments import setup
from claimlab.models.saved import Files
from pytest_claims.record import store
from pytest_claims.record.schema import Record
from pytest_claims.regression import tolerance
from pytest_claims.regression.diff import compare

Fault = Callable[[pytest.MonkeyPatch], None]


@dataclass(frozen=True)
class Run:
    engine: str = "auto"
    threads: int = 1
    batch_tokens: int = 4096
    dtype: str = "float32"
    fault: Fault | None = None
    python: Path | None = None
    """The interpreter of an environment with other versions of the libraries."""

    def __str__(self) -> str:
        words = f"{self.dtype}, {self.engine}, threads {self.threads}, batch {self.batch_tokens}"
        if self.python:
            words = f"old libraries, {words}"
        if self.fault:
            words = f"{self.fault.__name__}, {words}"
        return words


# Faults are planted below the claims, as a library would plant them: no claim or protocol says so.


def bos_added(patch: pytest.MonkeyPatch) -> None:
    encode = setup.encode
    patch.setattr(setup, "encode", lambda task, model: encode(replace(task, bos=True), model))


def head_off_by_one(patch: pytest.MonkeyPatch) -> None:
    units = sites.units_at

    def shifted(place: Any, heads: Any, shape: Any) -> Any:
        return units(place, [(head + 1) % shape.n_heads for head in heads], shape)

    patch.setattr(sites, "units_at", shifted)


def folded_weights(patch: pytest.MonkeyPatch) -> None:
    """Fold each attention norm and value bias away, which leaves the clean model's output alone."""

    def fold(module: Any) -> Any:
        for block in module.transformer.h:
            norm, qkv, out = block.ln_1, block.attn.c_attn, block.attn.c_proj
            qkv.bias += norm.bias @ qkv.weight
            qkv.weight *= norm.weight[:, None]
            norm.weight.fill_(1)
            norm.bias.zero_()
            value_bias = qkv.bias.chunk(3)[2]
            out.bias += value_bias @ out.weight
            value_bias.zero_()
        return module

    load = Files.load
    patch.setattr(Files, "load", lambda *arguments: fold(load(*arguments)))


def dropout_on(patch: pytest.MonkeyPatch) -> None:
    """Only once the engine is built, because claimlab's check at that point would refuse it."""
    run, dropout = Reference.run, torch.nn.functional.dropout

    def in_training(engine: Reference, jobs: Any) -> Any:
        patch.setattr(torch.nn.Dropout, "forward", lambda layer, x: dropout(x, layer.p))
        return run(engine, jobs)

    patch.setattr(Reference, "run", in_training)


BASELINE = Run()
CLEAN = [
    Run(engine, threads, batch_tokens)
    for engine, settings in {
        "auto": [(2, 4096), (1, 16), (2, 50), (3, 128), (4, 300)],
        "reference": [(1, 4096), (2, 16), (1, 50), (3, 128), (2, 300)],
    }.items()
    for threads, batch_tokens in settings
]
FAULTS = [
    Run(fault=bos_added),
    Run(dtype="float16"),
    Run(fault=folded_weights),
    Run(fault=head_off_by_one),
    Run("reference", fault=dropout_on),  # The planner has no dropout to leave on.
]


def pairs(part: str, old_python: Path | None) -> list[tuple[Run, Run]]:
    if part == "dtypes":
        # Float64 shows the whole of float32's rounding error, whatever the order of the sums.
        return [(BASELINE, Run(dtype="float64"))] + [
            (Run(dtype=dtype), replace(other, dtype=dtype))
            for dtype in ("float16", "bfloat16")
            for other in (Run(threads=2, batch_tokens=50), Run("reference"))
        ]
    if part == "upgrade":
        if old_python is None:
            return []
        return [(Run(engine, python=old_python), Run(engine)) for engine in ("auto", "reference")]
    return [(BASELINE, run) for run in (CLEAN if part == "clean" else FAULTS)]


def recorded(run: Run, folder: Path) -> Record:
    report = folder / str(run).replace(", ", "-").replace(" ", "_")
    if not report.exists():
        process = multiprocessing.get_context("fork").Process(target=_run, args=(run, report))
        process.start()
        process.join()
    return store.load(report)


def _run(run: Run, report: Path) -> None:
    os.chdir(report.parent)
    os.environ["CLAIMLAB_BATCH_TOKENS"] = str(run.batch_tokens)
    arguments = ["test_claims.py", "-p", "claimlab.fixtures", f"--claims-report={report}"]
    arguments += ["--model-cache=off", f"--model-dtype={run.dtype}", f"--model-engine={run.engine}"]
    with Path(f"{report}.log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    if run.python:
        os.environ.update(OMP_NUM_THREADS=str(run.threads))
        subprocess.run([run.python, "-m", "pytest", *arguments], check=False)
        return
    torch.set_num_threads(run.threads)
    if run.dtype.endswith("16"):
        arguments += ["-k", "not test_mean"]  # Half precision is slow on a CPU.
    if run.fault:
        run.fault(pytest.MonkeyPatch())
    pytest.main(arguments)


def largest_moves(old: Record, new: Record) -> list[str]:
    """Of any value and of any mean, as shares of their scale."""
    values, means = [0.0], [0.0]
    for case in compare(old, new, tolerance=0).movements:
        for shift in case.shifts:
            scale = shift.allowed / tolerance.LEAST_TOLERANCE
            values.append(shift.largest / scale)
            means.append(abs(shift.mean.new - shift.mean.old) / scale)
    return [f"{max(values):.2g}", f"{max(means):.2g}"]


def main() -> None:
    parts = ["clean", "faults", "dtypes", "upgrade"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--old-python", type=lambda path: Path(path).absolute(), metavar="PATH")
    args = parser.parse_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\n")
    shutil.copy(Path(__file__).with_name("regression_claims.py"), folder / "test_claims.py")
    print("| Baseline | Run | Alarm | Cases moved | Verdicts changed | Value | Mean | Cause |")
    print("|---" * 8 + "|", flush=True)
    for part in args.parts:
        for before, after in pairs(part, args.old_python):
            old, new = recorded(before, folder), recorded(after, folder)
            if errors := [c.message for c in old.claims + new.claims if c.verdict == "error"]:
                sys.exit(f"{before} against {after} measured nothing: {errors[0]}")
            found = compare(old, new)
            row = [
                before,
                after,
                "yes" if found.moved else "no",
                f"{len(found.movements)} of {found.compared}",
                sum(case.old != case.new for case in found.movements),
                *largest_moves(old, new),
                ", ".join(sorted({case.cause for case in found.movements})),
            ]
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
