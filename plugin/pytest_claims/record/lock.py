"""One writer of reports at a time."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked() -> Iterator[None]:
    """Wait for any other writer.

    A lock's file cannot be removed safely, so a user has one for all folders.
    """
    from filelock import FileLock  # Every pytest run imports this module, and few write a report.

    user = os.getuid() if hasattr(os, "getuid") else ""  # On Windows the folder is the user's own.
    with FileLock(Path(tempfile.gettempdir(), f"pytest-claims-{user}.lock")):
        yield
