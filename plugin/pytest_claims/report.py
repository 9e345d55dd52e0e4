"""Gates the posts, saves the record and draws its views, so that all describe one run."""

import hashlib
import os
import tempfile
from pathlib import Path

from filelock import FileLock

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.schema import Record
from pytest_claims.regression.diff import Comparison
from pytest_claims.views import badge, html, markdown
from pytest_claims.views.view_model import PostView, ViewModel

VIEWS = {"claims.md": markdown.render, "badge.svg": badge.render, "claims.html": html.render}


def write_report(
    record: Record, folder: Path, *, root: Path, comparison: Comparison | None = None
) -> None:
    """Write `claims.json`, `claims.md`, `claims.html` and `badge.svg` into `folder`.

    Posts are read from under `root`. The record is saved before any view is drawn, and whatever
    becomes of the gate, so that neither can lose it.
    """
    view_model = ViewModel(record, comparison, _gated(record, root))
    try:
        with _lock(folder):
            store.sweep(folder)
            store.save(record, folder)
            for name in VIEWS:
                (folder / name).unlink(missing_ok=True)
            _write_views(view_model, folder)
    except OSError as error:
        raise ClaimsError(f"cannot write the report in {folder}: {error}") from None


def _gated(record: Record, root: Path) -> list[PostView]:
    if not any(case.binding for case in record.claims):
        return []
    from pytest_claims.gate.decide import decide, posts_of  # Parsers are slow to import.

    posts = []
    for path in posts_of(record):
        try:
            posts.append(PostView(path, decide(path, record, root)))
        except Exception as error:
            # People publish the report, so it must not name their folders.
            posts.append(PostView(path, None, str(error).replace(str(root), ".")))
    return posts


def _write_views(view_model: ViewModel, folder: Path) -> None:
    for name, render in VIEWS.items():
        try:
            store.write_atomically(folder / name, render(view_model).encode(errors="replace"))
        except Exception as error:
            raise ClaimsError(f"wrote {folder / store.NAME} but not {name}: {error}") from error


def _lock(folder: Path) -> FileLock:
    """One for each user and folder, kept outside the folder because people commit that."""
    key = os.fsencode(f"{os.environ.get('HOME')} {folder.resolve()}")
    name = f"pytest-claims-{hashlib.sha256(key).hexdigest()[:16]}.lock"
    return FileLock(Path(tempfile.gettempdir(), name))
