"""`pytest-claims diff OLD NEW`"""

import argparse

from pytest_claims.commands.output import say
from pytest_claims.record import store
from pytest_claims.regression.diff import compare
from pytest_claims.views.diff_text import lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the baseline's report folder")
    parser.add_argument("new", metavar="NEW", help="the report folder to compare with it")
    parser.add_argument(
        "--tolerance",
        metavar="T",
        type=float,
        help="how far a value may move, as a share of its measurement's scale (default: by dtype)",
    )


def run(args: argparse.Namespace) -> int:
    comparison = compare(store.load(args.old), store.load(args.new), tolerance=args.tolerance)
    say(*lines(comparison))
    return int(comparison.moved)
