"""Print the error rates of docs/measurements.md: `python -m benchmarks.calibration`."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.calibration import controls, growing, one_look, real, statistics
from benchmarks.calibration.simulate import Rates, simulate

# Shares of --runs. Power is read to a point or two, and a statistic costs a thousand calls.
FOR_POWER, FOR_STATISTICS = 0.05, 0.2
# SciPy's time grows with n, so its share falls past this n.
FOR_SCIPY, SCIPY_FULL_SIZE = 0.1, 300

Rows = Iterator[list[str]]
"""The header, then each row."""


@dataclass(frozen=True)
class Options:
    runs: int
    only: str

    def share(self, share: float) -> int:
        return max(round(self.runs * share), 1)


def _both(errors: growing.Errors) -> str:
    return f"{errors.too_high:.1%} / {errors.too_low:.1%}"


def _growing(options: Options) -> Rows:
    sizes = growing.FIRST_SIZES
    yield ["Data", *(f"From {n}" for n in sizes), "Found above", "Found below"]
    for each in (*real.SIMULATED, *real.real()):
        if options.only in each.name:
            errors = [_both(growing.errors(each, n, options.runs)) for n in sizes]
            powers = zip(
                *(growing.power(each, n, options.share(FOR_POWER)) for n in sizes), strict=True
            )
            yield [each.name, *errors, *(f"{min(side):.0%} to {max(side):.0%}" for side in powers)]


def _fixed(options: Options) -> Rows:
    yield ["Metric", "28 prompts", "Without its bounds"]
    for each in real.real():
        if options.only in each.name:
            both = (each, real.without_bounds(each))
            yield [
                each.name,
                *(_both(growing.errors(p, 28, options.runs, grow=False)) for p in both),
            ]


def _beats(options: Options) -> Rows:
    yield ["Subject", "Controls", "Grows", "Supported", "Refuted", "Runs"]
    for each in controls.CONTESTS:
        if options.only in each.name:
            runs = options.share(each.share_of_runs)
            found = controls.statuses(each, runs)
            rates = (f"{found[status] / runs:.1%}" for status in ("supported", "refuted"))
            yield [each.name, str(each.controls), each.grows, *rates, f"{runs:,}"]


def _statistics(options: Options) -> Rows:
    yield ["Statistic", *(f"{n} rows" for n in statistics.SIZES)]
    for each in statistics.STATISTICS:
        if options.only in each.name:
            runs = options.share(FOR_STATISTICS)
            yield [each.name, *(_both(statistics.errors(each, n, runs)) for n in statistics.SIZES)]


def _percentages(rates: Rates) -> str:
    return f"{rates.false_support:.1%} / {rates.false_refutation:.1%} / {rates.power:.0%}"


def _one_look(options: Options) -> Rows:
    yield ["Data or claim", "n", "Ours", "t-test's power", "SciPy", "SciPy's runs"]
    for each in one_look.SIMULATED:
        if options.only not in each.name:
            continue
        for n in each.sizes:
            cell = simulate(
                each, n, options.runs, options.share(FOR_SCIPY * min(1, SCIPY_FULL_SIZE / n))
            )
            t_test = "" if cell.t_test_power is None else f"{cell.t_test_power:.0%}"
            scipy = [_percentages(cell.scipy), f"{cell.scipy.runs:,}"] if cell.scipy else ["", ""]
            yield [each.name, str(n), _percentages(cell.ours), t_test, *scipy]


TABLES: dict[str, Callable[[Options], Rows]] = {
    "growing": _growing,
    "fixed": _fixed,
    "beats": _beats,
    "statistics": _statistics,
    "one-look": _one_look,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="simulations a cell")
    parser.add_argument("--table", choices=TABLES, action="append", help="default: all of them")
    parser.add_argument("--only", default="", help="only rows whose name contains this text")
    arguments = parser.parse_args()
    if arguments.runs < 10:
        parser.error("--runs must be at least 10")

    printed = 0
    for name in arguments.table or TABLES:
        rows = TABLES[name](Options(arguments.runs, arguments.only))
        header = next(rows)
        for number, row in enumerate(rows):
            if not number:
                print(f"\n## {name}\n\n|", " | ".join(header), "|")
                print("|---" + "|--:" * (len(header) - 1) + "|")
            print("|", " | ".join(row), "|", flush=True)
            printed += 1
    if not printed:
        parser.error(f"no row's name contains {arguments.only!r}")


if __name__ == "__main__":
    main()
