"""One writer of reports at a time."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def beside(folder: Path, suffix: str) -> Path:
    """A file for this user and report folder. It is outside the folder, as people commit that."""
    key = os.fsencode(f"{os.environ.get('HOME')} {folder.resolve()}")
    name = f"pytest-claims-{hashlib.sha256(key).hexdigest()[:16]}{suffix}"
    return Path(tempfile.gettempdir(), name)


@contextmanager
def locked() -> Iterator[None]:
    """Wait for any other writer.

    A lock's file cannot be removed safely, so a user has one for all folders.
    """
    from filelock import FileLock  # Every pytest run imports this module, and few write a report.

    user = os.getuid() if hasattr(os, "getuid") else ""  # On Windows the folder is the user's own.
    with FileLock(Path(tempfile.gettempdir(), f"pytest-claims-{user}.lock")):
        yield
