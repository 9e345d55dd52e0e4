"""The command `pytest-claims`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_claims.commands.output import say
from pytest_claims.errors import ClaimsError

COMMANDS = {
    "gate": "say whether posts may be published",
    "figures": "list a post's figures, and which of them a claim checks",
    "update": "rewrite a post's out-of-date figures from the record",
    "init": "write a starter claims file for a post",
    "diff": "say what moved between two reports, and why",
    "merge": "join the reports of several runs",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a module of `commands/`, each of which has `add_arguments(parser)` and `run(args)`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A post may hold what the terminal cannot show.
            stream.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="pytest-claims")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        options = commands.add_parser(name, help=job, description=job.capitalize() + ".")
        if name in argv[:1]:
            command = import_module(f"pytest_claims.commands.{name}")
            command.add_arguments(options)
            # pre-commit puts the names of files after the options.
            command_parser = options
    if argv[:1] and argv[0] in COMMANDS:
        args = command_parser.parse_intermixed_args(argv[1:])
    else:
        args = parser.parse_args(argv)
    try:
        return int(command.run(args))
    except (ClaimsError, OSError) as error:
        say(*f"pytest-claims: {error}".split("\n"), file=sys.stderr)
        return 2
