"""Tells the user's own files from those that are installed."""

import re
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType

from pytest_claims.packages import OURS
from pytest_claims.record.inputs import relative

_PYTHON = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "scripts"))


def is_ours(file: str | Path) -> bool:
    folders = (top for name in OURS for top in getattr(sys.modules.get(name), "__path__", ()))
    return any(map(Path(file).is_relative_to, folders))


def is_installed(file: str | Path) -> bool:
    """Whether a file is part of Python, of a library or of this distribution."""
    path = Path(file)
    return (
        path.name.startswith("<")
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or any(map(path.is_relative_to, _PYTHON))
        or is_ours(path)
    )


def steps(error: BaseException) -> list[TracebackType]:
    """An exception's traceback, outermost first."""
    found, step = [], error.__traceback__
    while step:
        found.append(step)
        step = step.tb_next
    return found


def last_own_line(error: BaseException, root: Path) -> str:
    """The `file:line` at which an exception left the user's code, if it was ever there."""
    for step in reversed(steps(error)):
        if not is_installed(file := step.tb_frame.f_code.co_filename):
            return f"{relative(file, root)}:{step.tb_lineno}"
    return ""


def claims_files(places: Iterable[Path], root: Path) -> set[str]:
    """The files in these places that declare claims, judged by their text as none was imported."""
    files = (file for place in places for file in [place, *place.rglob("*.py")] if file.is_file())
    return {relative(file, root) for file in files if _calls_claim(file.read_bytes())}


def _calls_claim(source: bytes) -> bool:
    """Read as text, since the file may be broken by a syntax error."""
    if b"pytest_claims" in source:
        return re.search(rb"(?m)^[^#\n]*\bclaim\(", source) is not None
    return re.search(rb"(?m)^\s*@claim\(", source) is not None
