"""Print the calibration table of docs/verdicts.md: `python -m benchmarks.calibration`."""

import argparse
import sys
from pathlib import Path

from benchmarks.calibration.one_look import SIMULATED, measured
from benchmarks.calibration.simulate import Cell, Rates, simulate
from pytest_claims.errors import ClaimsError
from pytest_claims.record.store import load

COLUMNS = (
    "Data or claim",
    "n",
    "False support",
    "False refutation",
    "Power",
    "t-test power",
    "SciPy: support / refutation / power",
    "SciPy runs",
)
# SciPy's time grows with n, so it gets a share of the runs: a tenth, and less past this n.
SCIPY_SHARE, SCIPY_FULL_SIZE = 0.1, 300


def _percentages(rates: Rates) -> list[str]:
    return [f"{rates.false_support:.1%}", f"{rates.false_refutation:.1%}", f"{rates.power:.0%}"]


def _cells(cell: Cell) -> list[str]:
    t_test = "" if cell.t_test_power is None else f"{cell.t_test_power:.0%}"
    scipy = [" / ".join(_percentages(cell.scipy)), f"{cell.scipy.runs:,}"] if cell.scipy else []
    return [*_percentages(cell.ours), t_test, *(scipy or ["", ""])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="simulations a cell")
    parser.add_argument("--only", default="", help="only rows whose name contains this text")
    parser.add_argument(
        "--record",
        type=Path,
        default=Path("reports/baseline"),
        help="the report folder that holds real GPT-2 values (default: %(default)s)",
    )
    options = parser.parse_args()
    if options.runs < 10:
        parser.error("--runs must be at least 10")
    try:
        real = list(measured(load(options.record)))
    except ClaimsError as error:
        real = []
        print(f"No rows of real GPT-2 values: {error}", file=sys.stderr)
    scenarios = [each for each in (*SIMULATED, *real) if options.only in each.name]
    if not scenarios:
        parser.error(f"no row's name contains {options.only!r}")

    print("|", " | ".join(COLUMNS), "|")
    print("|---" + "|--:" * (len(COLUMNS) - 1) + "|")
    for scenario in scenarios:
        for n in scenario.sizes:
            scipy_runs = round(options.runs * SCIPY_SHARE * min(1, SCIPY_FULL_SIZE / n))
            cell = simulate(scenario, n, options.runs, scipy_runs)
            print(f"| {scenario.name} | {n} |", " | ".join(_cells(cell)), "|", flush=True)


if __name__ == "__main__":
    main()
