"""`pytest-claims merge DIR... --into DIR`"""

import argparse
from pathlib import Path

from pytest_claims.record import store
from pytest_claims.regression.merge import merge, require_no_loss
from pytest_claims.report import write_report
from pytest_claims.views.formatting import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+", help="a report folder")
    parser.add_argument(
        "--into",
        metavar="DIR",
        type=Path,
        required=True,
        help="where to write it; a report there is replaced, unless results would be lost",
    )


def run(args: argparse.Namespace) -> int:
    record = merge({folder: store.load(folder) for folder in args.folders})
    require_no_loss(record, args.into)
    write_report(record, args.into, root=Path.cwd())
    not_run = sum(not case.ran for case in record.claims)
    print(f"Wrote {counted(len(record.claims), 'case')} to {args.into}, {not_run} of them not run.")
    return 0
