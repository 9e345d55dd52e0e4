"""`pytest-claims init`: write a starter claims file for a post."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.gate.scaffold import scaffold
from pytest_claims.posts.post import Post
from pytest_claims.record.store import write_atomically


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
        print(f"{args.post} has no figures that need a check: quote its claims in {output}")
    write_atomically(output, text.encode())
    print(f"wrote {output}, with {claims} claim{'s' * (claims != 1)} to fill in")
    return 0
