"""The project around a post: its record and its root."""

import os
from argparse import ArgumentParser
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.inputs import ELSEWHERE, relative
from pytest_claims.record.schema import Record

LATEST, BASELINE = "reports/latest", "reports/baseline"


def posts_of(record: Record) -> list[str]:
    """The posts that the record's claims stand in."""
    return sorted({case.binding.post for case in record.claims if case.binding})


def add_report_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--report", type=Path, metavar="DIR", help=f"the record's folder (default: {LATEST})"
    )


def find_report(post: Path, name: str = LATEST) -> Path | None:
    """The report folder of this name nearest above the post, or else above the current folder."""
    folders = (folder / name for start in (post, Path("_")) for folder in _absolute(start).parents)
    return next((folder for folder in folders if (folder / store.NAME).exists()), None)


def open_record(post: Path, report: Path | None) -> tuple[Record, str, Path]:
    """The record to judge a post by, the post's name in it, and the project's root."""
    if not post.is_file():
        raise ClaimsError(f"there is no post {post}")
    if not (report := report or find_report(post)):
        remedy = "run the claims with pytest first, or name a record with --report"
        if baseline := find_report(post, BASELINE):
            remedy = f"to use the committed one, add --report {os.path.relpath(baseline)}"
        raise ClaimsError(f"no record in {LATEST}: {remedy}")
    record = store.load(report)
    root = _root(record, _absolute(post), _absolute(report))
    return record, relative(_absolute(post), root), root


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _root(record: Record, post: Path, report: Path) -> Path:
    """The folder that the record's paths start from: the one that has the run's own files.

    The post's name alone cannot tell, or `drafts/post.md` would pass for `post.md`.
    """
    files = [name for name in {*record.inputs, *record.collected} if not name.startswith("../")]
    posts = posts_of(record)

    def fit(folder: Path) -> tuple[bool, bool, int]:
        present = sum((folder / name).exists() for name in files)
        return present > 0, relative(post, folder) in posts, present

    folders = [*post.parents, *report.parents, Path.cwd(), *Path.cwd().parents]
    return max((f for f in folders if not relative(post, f).startswith(ELSEWHERE)), key=fit)
