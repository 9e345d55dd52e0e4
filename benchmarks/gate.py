"""Time `pytest-claims gate` on generated posts of 100 KB with 200 claims, and ten times that.

Run as `python benchmarks/gate.py`. It prints the CPU time of the whole command, and then that of
a small post beside 4,000 unrelated Python files.
"""

import os
import random
import subprocess
import sysconfig
import tempfile
from itertools import cycle, islice
from pathlib import Path

from pytest_claims.posts.post import Post
from pytest_claims.record import store
from pytest_claims.record.schema import Binding, Case, Check, Environment, FigureUse, Record

WORDS = "the model head circuit we ablate prompts mean of a and in to GPT-2 layer attention shows"
PARAGRAPHS = {
    ".md": "{filler}. In run {run} the **circuit** recovers 17% and\nfalls to $-0.70$.\n\n",
    ".tex": "{filler}. In run {run} the {{\\em circuit}} recovers 17\\% and\nfalls to $-0.70$\n\n",
    ".html": "<p>{filler}. In run {run} the <b>circuit</b> recovers 17% and falls to −0.70.</p>\n",
    ".jsx": "<P>{filler}. In run {run} the <b>circuit</b> recovers 17% and falls to −0.70.</P>;\n",
}


def write_project(folder: Path, suffix: str, claims: int) -> Path:
    rng, path = random.Random(0), folder / f"post{suffix}"
    runs = ["".join(rng.choices("abcdefghij", k=9)) for _ in range(claims)]
    fillers = (" ".join(rng.choices(WORDS.split(), k=82)) for _ in runs)
    paragraphs = (PARAGRAPHS[suffix].format(filler=next(fillers), run=run) for run in runs)
    path.write_text("".join(paragraphs), encoding="utf-8")
    post, cases = Post(path.name, folder), []
    for run in runs:
        sentence = f"In run {run} the circuit recovers {{a}} and falls to {{b}}"
        matches = post.bind(sentence)
        captured = post.captured(matches[0])
        checks = [
            Check(
                verdict="supported",
                value=figure.value,
                low=figure.value,
                high=figure.value,
                figures=[FigureUse(name=figure.name, role="equal")],
            )
            for figure in captured
        ]
        cases.append(
            Case(
                id=f"test_post.py::test_{run}",
                sentence=sentence,
                verdict="supported",
                known=None,
                checks=checks,
                binding=Binding(
                    post=path.name, captured=captured, contexts=post.contexts_of(matches)
                ),
            )
        )
    record = Record(
        format=1, environment=Environment(packages={}), claims=cases, collected=["test_post.py"]
    )
    store.save(record, folder / "reports/latest")
    return path


def vendor(folder: Path, count: int) -> int:
    """Copy this many files of Python's own library, and return their size in bytes."""
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted(file for file in library.rglob("*.py") if "site-packages" not in file.parts)
    size = 0
    for number, file in enumerate(islice(cycle(files), count)):
        copy = folder / f"vendor/part{number // 20}/{number}_{file.name}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        size += copy.write_bytes(file.read_bytes())
    return size


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def seconds_to_gate(post: Path) -> float:
    """The least CPU time of three."""
    times = []
    for _ in range(3):
        before = _seconds_of_children()
        subprocess.run(["pytest-claims", "gate", post], check=True, capture_output=True)
        times.append(_seconds_of_children() - before)
    return min(times)


if __name__ == "__main__":
    for suffix in PARAGRAPHS:
        for claims in (200, 2000):
            with tempfile.TemporaryDirectory() as folder:
                post = write_project(Path(folder), suffix, claims)
                size = post.stat().st_size // 1000
                print(f"{suffix:6}{size:5} KB {claims:5} claims {seconds_to_gate(post):6.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        post = write_project(Path(folder), ".md", 20)
        size = vendor(Path(folder), 4000) // 10**6
        print(f"20 claims beside 4,000 Python files of {size} MB {seconds_to_gate(post):6.2f} s")
