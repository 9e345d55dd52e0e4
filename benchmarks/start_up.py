"""Time the wait for a verdict after a circuit is edited: `python -m benchmarks.start_up`.

The README's claim is run once to fill the cache. Then, in turn, one of its heads is changed and
pytest is run again, and a bare Python imports torch and GPT-2's class. Each is a new process, timed
from its start to its end.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

IMPORTS = "import torch; from transformers import GPT2LMHeadModel"
CLAIM = """
from claimlab import IOI, Experiment, TemplateMean
from pytest_claims import claim


@claim("Without its S-inhibition heads, GPT-2 loses over half of its logit difference")
def test_s_inhibition(model):
    ioi = Experiment(model, IOI(n=60), TemplateMean())
    kept = ioi.without("7.3 7.9 8.6 8.10 {extra}").logit_diff / ioi.clean.logit_diff
    assert kept < 0.5
"""


class Seconds(NamedTuple):
    wall: float
    cpu: float


def timed(arguments: list[str], folder: Path) -> Seconds:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = Seconds(time.perf_counter(), cpu())
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return Seconds(time.perf_counter() - start.wall, cpu() - start.cpu)


def verdict(folder: Path, extra_head: str) -> Seconds:
    (folder / "test_claim.py").write_text(CLAIM.format(extra=extra_head))
    return timed(["-m", "pytest", f"--model-cache={folder / 'cache'}"], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, choices=range(1, 13), metavar="1..12")
    repeats = parser.parse_args().repeats
    edited, imports = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "conftest.py").write_text('pytest_plugins = ["claimlab.fixtures"]\n')
        verdict(folder, "")
        for head in range(repeats):
            edited.append(verdict(folder, f"11.{head}"))
            imports.append(timed(["-c", IMPORTS], folder))
    print(f"| Median of {repeats} | Imports alone, s | Verdict after an edit, s | Ratio |")
    print("|---|--:|--:|--:|")
    for title, field in (("Wall clock", "wall"), ("CPU", "cpu")):
        bare, ours = (statistics.median(getattr(t, field) for t in ts) for ts in (imports, edited))
        print(f"| {title} | {bare:.2f} | {ours:.2f} | {ours / bare:.2f} |")


if __name__ == "__main__":
    main()
