"""Gates the posts, saves the record and draws its views, so that all describe one run."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from pytest_claims.errors import ClaimsError
from pytest_claims.masking import masked, secrets
from pytest_claims.record import store, unfinished
from pytest_claims.record.lock import locked
from pytest_claims.record.provenance import provenance
from pytest_claims.record.schema import Record
from pytest_claims.regression.diff import Comparison
from pytest_claims.views import badge, html, markdown
from pytest_claims.views.view_model import PostView, ViewModel

VIEWS = {"claims.md": markdown.render, "badge.svg": badge.render, "claims.html": html.render}

_COUNTS = rb"(?:none ran|[\d,]+ (?:supported|refuted|inconclusive|error|not run))"
_SIGNATURES = {
    "claims.md": re.compile(rb"\A## Claims: " + _COUNTS),
    "badge.svg": re.compile(rb'role="img" aria-label="claims: ' + _COUNTS),
    "claims.html": re.compile(rb"<title>Claims: " + _COUNTS),
}
"""What every release has written near the start of each view."""


def write_report(
    record: Record,
    folder: Path,
    *,
    root: Path,
    comparison: Comparison | None = None,
    replacing: Callable[[Record], Record] | None = None,
) -> Record:
    """Write `claims.json`, `claims.md`, `claims.html` and `badge.svg`, and return what was saved.

    Posts are read from under `root`. If the folder has a record, `replacing` is given it, and
    returns the one to save. The record is saved before any view is drawn, and whatever becomes of
    the gate, so that neither can lose it.
    """
    try:
        with locked():
            held = require_ours(folder)
            if held and replacing:
                record = replacing(held)
            record = _masked(record)
            posts = _gated(record, root, unfinished.remaining(folder, record))
            store.sweep(folder)
            store.save(record, folder)
            unfinished.settle(folder, record)
            for name in VIEWS:
                (folder / name).unlink(missing_ok=True)
            origin = provenance(record, root, folder)
            _write_views(ViewModel(record, comparison, posts, origin), folder)
    except OSError as error:
        raise ClaimsError(f"cannot write the report in {folder}: {error}") from None
    return record


def require_ours(folder: Path) -> Record | None:
    """The folder's record, if any. Refuses to go on if a report would replace something else."""
    for name, signature in _SIGNATURES.items():
        path = folder / name
        if path.exists() and not (path.is_file() and signature.search(_start_of(path))):
            raise ClaimsError(
                f"{path} was not written by pytest-claims, and a report would replace it: "
                "move it away, or name another folder"
            )
    return store.load(folder) if (folder / store.NAME).exists() else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096).removeprefix(b"\xef\xbb\xbf")


def _masked(record: Record) -> Record:
    """A kept or merged case may come from a run that knew fewer secrets."""
    mask = cache(partial(secrets().sub, masked))
    cases = []
    for case in record.claims:
        helpers = [replace(helper, code=mask(helper.code)) for helper in case.helpers]
        code, topic, message = map(mask, (case.code, case.topic, case.message))
        cases.append(replace(case, code=code, helpers=helpers, topic=topic, message=message))
    return replace(record, claims=cases)


def _gated(record: Record, root: Path, in_doubt: list[str]) -> list[PostView]:
    if not any(case.binding for case in record.claims):
        return []
    from pytest_claims.gate.decide import Gate  # Parsers are slow to import.
    from pytest_claims.gate.project import posts_of

    gate = Gate(record, root, unfinished.NAME if in_doubt else "")
    posts = []
    for path in posts_of(record):
        try:
            posts.append(PostView(path, gate.decide(path)))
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
