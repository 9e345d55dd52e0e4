"""Finds the inputs of a run, and hashes each as it was when the run used it."""

import re
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType

from pytest_claims import ledger
from pytest_claims.record.inputs import EDITED, digest, relative

_OURS = ("pytest_claims", "claimlab")
_PYTHON = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "scripts"))


def is_ours(file: str | Path) -> bool:
    folders = (top for name in _OURS for top in getattr(sys.modules.get(name), "__path__", ()))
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


def join(inputs: dict[str, str], more: Iterable[tuple[str, str]]) -> None:
    """Add digests by name. A file that was seen with two contents was edited on the way."""
    for name, sha in more:
        inputs[name] = sha if inputs.get(name, sha) == sha else EDITED


class Inputs:
    def __init__(self, root: Path, started: float) -> None:
        self._root = root
        self._started = started
        self._modules: set[str] = set()
        self._reads: set[tuple[Path, str]] = set()

    def at_collection(self, needed: set[Path], others: set[Path]) -> dict[str, str]:
        """The digests of `needed` files, and of what has been imported and read so far.

        `others` are test files and conftests that serve no claim. Each counts only if an input
        names it, as it would to import it.
        """
        code = needed | (self._new_modules() - others)
        others = others - code
        unread = code
        while unread and others:
            words = {word for path in unread for word in re.findall(rb"\w+", path.read_bytes())}
            unread = {path for path in others if path.stem.encode() in words}
            code, others = code | unread, others - unread
        return self._digests(code)

    def since(self) -> dict[str, str]:
        """The digests of what has been imported and read since the last call."""
        return self._digests(self._new_modules())

    def _digests(self, code: set[Path]) -> dict[str, str]:
        found = {relative(path, self._root): self._as_imported(path) for path in code}
        reads = ledger.files_read - self._reads
        self._reads |= reads
        join(found, ((relative(p, self._root), sha) for p, sha in reads if not is_installed(p)))
        return found

    def _as_imported(self, path: Path) -> str:
        # Python read it some time after the start. A later date than now is a wrong clock.
        try:
            sha = digest(path)
            return EDITED if self._started < path.stat().st_mtime <= time.time() else sha
        except OSError:
            return EDITED

    def _new_modules(self) -> set[Path]:
        # Through __dict__, because getattr makes a lazy module import things.
        files = (getattr(m, "__dict__", {}).get("__file__") for m in list(sys.modules.values()))
        new = {file for file in files if isinstance(file, str)} - self._modules
        self._modules |= new
        roots = (str(self._root), str(self._root.resolve()))
        environment = Path(sys.prefix)
        paths = (Path(file) for file in new if file.startswith(roots))
        return {
            path
            for path in paths
            if any(map(path.is_relative_to, roots)) and not is_installed(path) and path.is_file()
            if not path.is_relative_to(environment) or self._root.is_relative_to(environment)
        }
