"""The note that a run started after a folder's record was written, and left no record itself.

A run writes it before its first claim, so that even a kill leaves it. It lists what the run set
out to measure, and goes once finished runs have measured all of that.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pytest_claims.record import store
from pytest_claims.record.schema import Record

NAME = "claims.unfinished"
_HEADING = "# A run of these began after claims.json was written, and did not finish.\n"


def _places(folder: Path) -> tuple[Path, Path]:
    """The second, for this user and folder, serves when the folder cannot be written."""
    key = os.fsencode(f"{os.environ.get('HOME')} {folder.resolve()}")
    name = f"pytest-claims-{hashlib.sha256(key).hexdigest()[:16]}.unfinished"
    return folder / NAME, Path(tempfile.gettempdir(), name)


def begin(folder: Path, begun: Iterable[str]) -> None:
    """Put the folder's record in doubt. `begun` are ids of cases, or paths of files and folders."""
    lines = "".join(f"{name}\n" for name in begun)
    if not lines or not (folder / store.NAME).exists():
        return
    for note in _places(folder):
        with suppress(OSError):
            # Appended, as xdist's workers and other runs may be writing too.
            with note.open("a", encoding="utf-8", errors="replace") as file:
                file.write(lines if file.tell() else _HEADING + lines)
            return


def find(report: Path) -> Path | None:
    """The note, if there is one. `report` is the folder or its `claims.json`."""
    folder = report.parent if report.is_file() else report
    return next((note for note in _places(folder) if note.exists()), None)


def remaining(folder: Path, record: Record) -> list[str]:
    """The ids of the cases that stay in doubt once `record` is saved: those that it only kept."""
    doubted: set[str] = set()
    for note in filter(Path.exists, _places(folder)):
        # A full disk leaves the note empty, and then it may have meant anything.
        doubted.update(note.read_text(encoding="utf-8", errors="replace").splitlines() or ["."])
    kept = (case for case in record.claims if case.kept)
    return sorted(case.id for case in kept if case.id in doubted or case.is_within(doubted))


def settle(folder: Path, record: Record) -> None:
    """Bring the note up to date with a record that has just been saved."""
    inside, outside = _places(folder)
    if left := remaining(folder, record):
        text = _HEADING + "".join(f"{name}\n" for name in left)
        store.write_atomically(inside, text.encode(errors="replace"))
    else:
        inside.unlink(missing_ok=True)
    outside.unlink(missing_ok=True)
