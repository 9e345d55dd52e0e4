"""`pytest-claims init`: write a starter claims file for a post."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_claims.commands.output import say
from pytest_claims.errors import ClaimsError
from pytest_claims.gate.scaffold import scaffold
from pytest_claims.posts.post import Post
from pytest_claims.record.store import write_atomically
from pytest_claims.views.formatting import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("post", type=Path, metavar="POST")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="where to write (default: claims/test_POST.py)"
    )


def run(args: Namespace) -> int:
    post = Post(args.post.as_posix(), Path())
    stem = re.sub(r"\W+", "_", args.post.stem).strip("_").lower() or "post"
    folder = Path() if Path.cwd().name == "claims" else Path("claims")
    output: Path = args.output or folder / f"test_{stem}.py"
    if output.exists():
        raise ClaimsError(f"{output} already exists: name a new file with --output")
    text, claims = scaffold(post, Path(os.path.relpath(args.post, output.parent)).as_posix())
    if not claims:
        say(f"{args.post} has no figures that need a check: quote its claims in {output}")
    for block in post.document.blocks:
        for number in block.numbers:
            if number.must_be_checked and number.ambiguity:
                where = post.document.where(number.origin)
                say(f"{where}: {number.text} has no claim, as it is ambiguous: {number.ambiguity}")
        for unread in block.unread:
            say(f"{post.document.where(unread.origin)}: {unread.text} is unread: {unread.remedy}")
    write_atomically(output, text.encode())
    say(f"wrote {output}, with {counted(claims, 'claim')} to fill in")
    return 0
