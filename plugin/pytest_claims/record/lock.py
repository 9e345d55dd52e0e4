"""One writer at a time for a report folder."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def beside(folder: Path, suffix: str) -> Path:
    """A file for this user and report folder. It is outside the folder, as people commit that."""
    key = os.fsencode(f"{os.environ.get('HOME')} {folder.resolve()}")
    name = f"pytest-claims-{hashlib.sha256(key).hexdigest()[:16]}{suffix}"
    return Path(tempfile.gettempdir(), name)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other writer, and leave no file behind."""
    from filelock import FileLock  # Every pytest run imports this module, and few write a report.

    path = beside(folder, ".lock")
    with FileLock(path):
        try:
            yield
        finally:
            # It is removed while it is held. A waiter that had already opened it sees that it has
            # no name left, and starts again. Windows refuses, and there filelock removes it.
            with suppress(OSError):
                path.unlink()
