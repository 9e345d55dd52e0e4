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
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="pytest-claims")
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        commands.add_parser(name, help=job, description=job.capitalize() + ".")
    # Only the chosen command is imported, as some take a second to.
    name = parser.parse_args(words[:1]).name
    command, options = import_module(f"pytest_claims.commands.{name}"), commands.choices[name]
    command.add_arguments(options)
    args = options.parse_intermixed_args(words[1:])  # pre-commit puts files after the options.
    try:
        return int(command.run(args))
    except (ClaimsError, OSError) as error:
        say(*f"pytest-claims: {error}".split("\n"), file=sys.stderr)
        return 2
