"""`pytest-claims update`: rewrite a post's out-of-date figures from the record."""

from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from pathlib import Path

from pytest_claims.commands.output import say
from pytest_claims.gate.project import add_report_option, open_project, posts_of
from pytest_claims.gate.update import rewrite
from pytest_claims.posts.post import Post
from pytest_claims.record.inputs import Inputs
from pytest_claims.record.store import write_atomically
from pytest_claims.views.formatting import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("post", type=Path, metavar="POST")
    add_report_option(parser)
    parser.add_argument("--dry-run", action="store_true", help="show the diff and write nothing")


def run(args: Namespace) -> int:
    project = open_project(args.post, args.report)
    record, name, root = project.record, project.post, project.root
    if name not in posts_of(record):
        say(f"{name}: the record has no claim about this post: run its claims first")
        return 1
    if project.unfinished:
        say(f"a later run did not finish ({project.unfinished}): run the claims again, then update")
        return 1
    cases = [case for case in record.claims if case.binding and case.binding.post == name]
    if stale := Inputs(record, root).stale(cases):
        say(f"{', '.join(stale)} changed since the run: run the claims again, then update")
        return 1
    result = rewrite(Post(name, root), record)
    for source, text in result.texts.items():
        old, new = source.text.splitlines(), text.splitlines()
        say(*unified_diff(old, new, source.name, source.name, n=0, lineterm=""))
        if not args.dry_run:
            write_atomically(root / source.name, text.encode(errors="surrogateescape"))
    for line in result.left:
        say(line)
    if result.figures:
        did = "would rewrite" if args.dry_run else "rewrote"
        say(
            f"{name}: {did} {counted(result.figures, 'figure')}. Check that the "
            "words still fit, then run the claims again."
        )
    elif not result.left:
        say(f"{name}: no figure that the run measured is out of date")
    return int(bool(result.left))
