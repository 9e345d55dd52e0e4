"""Time one verdict, from raw values to its message: `python -m benchmarks.verdict_time`."""

import resource
import time
import timeit
from functools import partial

import numpy as np
from scipy.stats import bootstrap

from pytest_claims import estimate, statistic

SIZES = (1000, 100_000)


def _normal(means, n):
    """[mean, prompt]"""
    return np.random.default_rng(n).normal(np.array(means)[:, None], size=(len(means), n))


def _outcomes(means, n):
    return (_normal(means, n) > 1).astype(float)


# For each, its rows for n prompts, and its formula.
CLAIMS = {
    "a mean": (partial(_normal, [2]), lambda a: a),
    "a coverage": (
        partial(_normal, [2, 1, 5]),
        lambda kept, none, clean: (kept - none) / (clean - none),
    ),
    "a paired 0/1 difference": (partial(_outcomes, [2, 1]), lambda a, b: a - b),
}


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
        name: [_ours(rows(n), formula) for n in SIZES] for name, (rows, formula) in CLAIMS.items()
    }
    (values,) = _normal([2], SIZES[0])
    median = _best(lambda: str(statistic(np.median, values) > 0))
    # Read before SciPy adds its own. Linux gives it in KiB.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print("| A verdict on | 1,000 prompts | 100,000 prompts | SciPy's bootstrap, 1,000 prompts |")
    print("|---|--:|--:|--:|")
    for name, (rows, formula) in CLAIMS.items():
        times = [*ours[name], _scipy(rows(SIZES[0]), formula)]
        print(f"| {name} |", " | ".join(f"{each:.1f} ms" for each in times), "|")
    print(f"| a median, by `statistic` | {median:.0f} ms | | |")
    print(f"\nOur process peaked at {peak:.2f} GB.")


if __name__ == "__main__":
    main()
