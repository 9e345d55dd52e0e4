"""`pytest-claims merge DIR... --into DIR`"""

import argparse
from functools import partial
from pathlib import Path

from pytest_claims.commands.output import say
from pytest_claims.errors import ClaimsError
from pytest_claims.record import store, unfinished
from pytest_claims.regression.merge import merge, without_loss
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
    for folder in map(Path, args.folders):
        if note := unfinished.find(folder):
            raise ClaimsError(
                f"a later run into {folder} did not finish, so its record may be out of date: "
                f"run the claims that {note} lists"
            )
    record = merge({folder: store.load(folder) for folder in args.folders})
    replacing = partial(without_loss, record, folder=args.into)
    write_report(record, args.into, root=Path.cwd(), replacing=replacing)
    not_run = sum(not case.ran for case in record.claims)
    say(f"Wrote {counted(len(record.claims), 'case')} to {args.into}, {not_run} of them not run.")
    return 0
