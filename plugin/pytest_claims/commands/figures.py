"""`pytest-claims figures`: list a post's figures, and whether a claim checks each."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from pytest_claims.commands.output import say
from pytest_claims.gate.decide import Gate, marks_without_a_record
from pytest_claims.gate.project import add_report_option, find_report, open_project
from pytest_claims.posts.post import Post


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("post", type=Path, metavar="POST")
    add_report_option(parser)
    parser.add_argument("--json", action="store_true", help="print a list of JSON objects")


def run(args: Namespace) -> int:
    if report := args.report or find_report(args.post):
        project = open_project(args.post, report)
        figures = list(Gate(project.record, project.root).decide(project.post).figures)
    else:
        figures = marks_without_a_record(Post(args.post.as_posix(), Path()))
    if args.json:
        print(json.dumps([asdict(figure) for figure in figures], indent=1))
        return 0
    rows = [(f"{f.file}:{f.line}", f.text, f.status, f.note) for f in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    if not rows:
        say(f"{args.post} has no figures")
    return 0
