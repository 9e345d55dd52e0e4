"""The README's headline figures are those that the benchmarks wrote into benchmarks/results."""

import json
import re
from pathlib import Path
from statistics import geometric_mean

from pytest_claims import all_of, claim, exact, share

README = "../../README.md"
RESULTS = Path(__file__).parent.parent / "results"


def result(name):
    return (RESULTS / name).read_text(encoding="utf-8")


def worst_rate(table, *columns):
    """The highest error rate in these columns of one of the calibration's tables."""
    section = result("calibration.md").partition(f"## {table}\n")[2].partition("##")[0]
    header, _, *rows = (line.strip("| ").split(" | ") for line in section.strip().splitlines())
    cells = " ".join(row[header.index(column)] for row in rows for column in columns)
    return exact(max(map(float, re.findall(r"([\d.]+)%", cells))) / 100)


def speed_ratios(instructions):
    """Of each workload on gpt2, on a CPU with these instructions."""
    rows = [
        row
        for row in json.loads(result("speed.json"))["rows"]
        if (row["model"], row["scale"]) == ("gpt2", 1)
        and f"CPU with {instructions}, threads: 1," in row["conditions"]
    ]
    assert len({row["workload"] for row in rows}) == len(rows)
    differences = [timing["difference"] for row in rows for timing in row["timings"].values()]
    assert exact(max(differences)) < 0.001
    return [row["ratio"] for row in rows]


@claim(
    "On gpt2 and one CPU core, experiments give the same numbers as ordinary hooks, {wide} as fast "
    "with AVX-512 and {narrow} as fast without. Each is the geometric mean of {count} workloads.",
    post=README,
)
def test_speed(said):
    wide, narrow = speed_ratios("AVX512"), speed_ratios("AVX2")
    assert all_of(
        [
            exact(geometric_mean(wide)) == said.wide,
            exact(geometric_mean(narrow)) == said.narrow,
            exact(len(wide)) == said.count,
            exact(len(narrow)) == said.count,
        ]
    )


@claim("passes at most {rate} of the time if it can ask for more prompts", post=README)
def test_claims_that_grow(said):
    assert worst_rate("growing", "From 12", "From 28", "From 60", "From 240") == said.rate


@claim(
    "Held to 28 prompts, it passes up to {bounded} of the time on gpt2's own metrics, and up to "
    "{unbounded} on skewed values that you give no bounds.",
    post=README,
)
def test_claims_that_cannot_grow(said):
    assert all_of(
        [
            worst_rate("fixed", "28 prompts") == said.bounded,
            worst_rate("fixed", "Without its bounds") == said.unbounded,
        ]
    )


@claim(
    "In a paper that it was not tuned on, it asked for a check of {recall} of the results, and "
    "{precision} of what it asked about were results.",
    post=README,
)
def test_the_gate(said):
    (paper,) = [post for post in json.loads(result("demands.json")) if post["held_out"]]
    assert all_of(
        [
            share(paper["both"], paper["results"]) == said.recall,
            share(paper["both"], paper["demanded"]) == said.precision,
        ]
    )
