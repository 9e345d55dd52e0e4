"""Time one verdict, from raw values to its message: `python -m benchmarks.verdict_time`."""

import resource
import time
import timeit

import numpy as np
from scipy.stats import bootstrap

from pytest_claims import estimate, statistic

CLAIMS = {
    "a mean": (1, False, lambda a: a),
    "a coverage": (3, False, lambda kept, none, clean: (kept - none) / (clean - none)),
    "a paired 0/1 difference": (2, True, lambda a, b: a - b),
}
SIZES = (1000, 100_000)


def _rows(count, outcomes, n):
    rows = np.random.default_rng(n).normal(np.c_[[2, 1, 5][:count]], size=(count, n))
    return (rows > 1).astype(float) if outcomes else rows


def _best(run):
    return min(timeit.repeat(run, timer=time.process_time, number=1, repeat=5)) * 1000


def _ours(rows, formula):
    return _best(lambda: str(formula(*(estimate(row, "prompts") for row in rows)) > 0))


def _scipy(rows, formula):
    def of_means(*rows, axis):
        return formula(*(row.mean(axis) for row in rows))

    return _best(lambda: bootstrap(tuple(rows), of_means, paired=True))


def main():
    ours = {
        name: [_ours(_rows(count, outcomes, n), formula) for n in SIZES]
        for name, (count, outcomes, formula) in CLAIMS.items()
    }
    (values,) = _rows(1, False, SIZES[0])
    median = _best(lambda: str(statistic(np.median, values) > 0))
    # Read before SciPy adds its own. Linux gives it in KiB.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print("| A verdict on | 1,000 prompts | 100,000 prompts | SciPy's bootstrap, 1,000 prompts |")
    print("|---|--:|--:|--:|")
    for name, (count, outcomes, formula) in CLAIMS.items():
        times = [*ours[name], _scipy(_rows(count, outcomes, SIZES[0]), formula)]
        print(f"| {name} |", " | ".join(f"{each:.1f} ms" for each in times), "|")
    print(f"| a median, by `statistic` | {median:.0f} ms | | |")
    print(f"\nOur process peaked at {peak:.2f} GB.")


if __name__ == "__main__":
    main()
