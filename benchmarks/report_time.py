"""How long a report takes to write.

    python -m benchmarks.report_time reports/baseline [--cases 1000]

`--cases` repeats the cases that ran, each copy as a claim of its own.
"""

import argparse
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from msgspec.structs import replace

from pytest_claims.record import store
from pytest_claims.report import write_report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--cases", type=int)
    args = parser.parse_args()
    record = store.load(args.folder)
    if args.cases:
        ran = islice(cycle([case for case in record.claims if case.ran]), args.cases)
        record.claims = [
            replace(case, id=case.id.replace("::", f"::copy_{i}_", 1)) for i, case in enumerate(ran)
        ]
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu = time.perf_counter(), time.process_time()
        write_report(record, Path(folder), root=Path.cwd())
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{len(record.claims)} cases: {wall:.2f} s, of which {cpu:.2f} s on the CPU")
        for file in sorted(Path(folder).iterdir()):
            print(f"{file.name}: {file.stat().st_size / 1000:,.0f} kB")


if __name__ == "__main__":
    main()
