"""Writing a report folder, so that its views never describe another record than its own."""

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
from pytest_claims.views.view_model import Outline

VIEWS = {"claims.md": markdown.render, "badge.svg": badge.render, "claims.html": html.render}


def write_report(
    record: Record, folder: Path, *, root: Path, comparison: Comparison | None = None
) -> None:
    """Write `claims.json`, `claims.md`, `claims.html` and `badge.svg` into `folder`.

    Posts are read from under `root`. The record comes first, so no failing view can lose it.
    """
    try:
        with _lock(folder):
            store.sweep(folder)
            store.save(record, folder)
            for name in VIEWS:
                (folder / name).unlink(missing_ok=True)
            _write_views(Outline(record, root, comparison), folder)
    except OSError as error:
        raise ClaimsError(f"cannot write the report in {folder}: {error}") from None


def _write_views(outline: Outline, folder: Path) -> None:
    for name, render in VIEWS.items():
        try:
            store.write_atomically(folder / name, render(outline).encode(errors="replace"))
        except Exception as error:
            raise ClaimsError(f"wrote {folder / store.NAME} but not {name}: {error}") from error


def _lock(folder: Path) -> FileLock:
    """One for each user and folder, kept outside the folder because people commit that."""
    key = os.fsencode(f"{os.environ.get('HOME')} {folder.resolve()}")
    name = f"pytest-claims-{hashlib.sha256(key).hexdigest()[:16]}.lock"
    return FileLock(Path(tempfile.gettempdir(), name))
