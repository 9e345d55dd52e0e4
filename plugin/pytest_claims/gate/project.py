"""The project around a post: its record and its root."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.readers import READERS
from pytest_claims.record import store, unfinished
from pytest_claims.record.inputs import ELSEWHERE, is_outside, relative
from pytest_claims.record.schema import Record

LATEST, BASELINE = "reports/latest", "reports/baseline"
_POST_SUFFIXES = {*" ".join(READERS.values()).split(), ".rst", ".typ"} - {".js", ".ts", ".mjs"}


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


@dataclass(frozen=True)
class Project:
    record: Record
    report: Path
    root: Path
    post: str
    """The post's name in the record."""
    unfinished: str
    """The note that a later run did not finish, if there is one."""


def open_project(post: Path, report: Path | None) -> Project:
    """The record to judge a post by, and the root that its paths start from."""
    if not post.is_file():
        raise ClaimsError(f"there is no post {post}")
    report = _require_report(post, report)
    record = store.load(report)
    root = _root(record, _absolute(post), _absolute(report))
    note = unfinished.find(report)
    noted = relative(note.absolute(), root) if note else ""
    if is_outside(noted):
        noted = str(note)
    return Project(record, _absolute(report), root, relative(_absolute(post), root), noted)


def posts_in(paths: list[Path], report: Path | None) -> list[Path]:
    """These posts and those in these folders or, with no path, those that the record has."""
    if not paths:
        report = _require_report(Path("_"), report)
        record = store.load(report)
        root = _root(record, _absolute(Path("_")), _absolute(report))
        if not posts_of(record):
            raise ClaimsError(f"the record in {report} has no claim about a post: name the posts")
        return [root / name for name in posts_of(record)]
    posts = []
    for path in paths:
        found = list(_posts_under(path)) if path.is_dir() else [path]
        if not found:
            raise ClaimsError(f"there is no post in the folder {path}")
        posts += found
    return list({post.resolve(): post for post in posts}.values())


def _posts_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_")) and path.name != "_posts":
            continue
        if path.is_dir() and not path.is_symlink() and not (path / store.NAME).exists():
            if path.name != "node_modules":
                yield from _posts_under(path)
        elif path.suffix.lower() in _POST_SUFFIXES:
            yield path


def _require_report(post: Path, report: Path | None) -> Path:
    if report := report or find_report(post):
        return report
    remedy = "run the claims with pytest first, or name a record with --report"
    if baseline := find_report(post, BASELINE):
        remedy = f"to use the committed one, add --report {os.path.relpath(baseline)}"
    raise ClaimsError(f"no record in {LATEST}: {remedy}")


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
