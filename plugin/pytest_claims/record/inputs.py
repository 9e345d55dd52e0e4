"""The files that a run's results rest on, and whether they are still the same."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pytest_claims.record.schema import Case, Record, Waiver

EDITED = "edited during the run"
"""In place of a digest, when nobody can say which content was run. It matches no file."""

ELSEWHERE = "(elsewhere)/"
"""Starts the name of a file that only an absolute path would find."""

PLACES = ".pytest-claims"
"""The folder under the root, ignored by git, that says where those files are on this machine."""

_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]|\r(?!\n)")
_CHUNK = 1 << 20

State = Literal["same", "changed", "missing", "unreached"]


def digest(path: Path, *, as_text: bool = False) -> str:
    """The SHA-256 of a file, or of a folder's visible files.

    Git may check text out with CRLF, so there it counts as LF. Any other file counts byte for
    byte, unless `as_text`, which is how a record with no inputs on its cases hashed every file.
    """
    sha = hashlib.sha256()
    if path.is_dir():
        for name in sorted(child.name for child in path.iterdir()):
            if not name.startswith(".") and name != "__pycache__":
                inner = digest(path / name, as_text=as_text)
                sha.update(os.fsencode(name) + b"\0" + inner.encode())
        return sha.hexdigest()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            while chunk.endswith(b"\r") and (following := file.read(1)):
                chunk += following
            if not as_text and _BINARY.search(chunk):
                file.seek(0)
                return "bytes:" + hashlib.file_digest(file, "sha256").hexdigest()
            sha.update(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return sha.hexdigest()


def relative(path: str | Path, root: Path) -> str:
    """A file's name in the record: its POSIX path from the root, which is never absolute."""
    path = Path(os.path.normpath(root / path))
    if not path.is_relative_to(root):
        path, root = path.resolve(), root.resolve()
    # From the top of the file system, a relative path would spell out the absolute one.
    if path.parts[:2] != root.parts[:2] and not path.is_relative_to(root):
        return ELSEWHERE + path.name
    return Path(os.path.relpath(path, root)).as_posix()


def is_outside(name: str) -> bool:
    """Whether a file with this name in the record lies outside the root."""
    return name.startswith(("../", ELSEWHERE))


def note_of_place(name: str, recorded: str, root: Path) -> Path:
    """The file that holds the absolute path of an input that is elsewhere."""
    return root / PLACES / hashlib.sha256(os.fsencode(f"{name} {recorded}")).hexdigest()[:32]


class Inputs:
    """A record's inputs as they are now, under this root. Each is read at most once."""

    def __init__(self, record: "Record", root: Path) -> None:
        self._record = record
        self._root = root
        self._states: dict[tuple[str, bool], State] = {}

    def of(self, parts: "Iterable[Case | Waiver]") -> dict[str, State]:
        """The state of each input that these cases and waivers rest on."""
        states: dict[str, State] = {}
        for part in parts:
            for name in part.inputs or self._record.inputs:
                if (key := (name, not part.inputs)) not in self._states:
                    self._states[key] = self._state(*key)
                if states.get(name, "same") == "same":
                    states[name] = self._states[key]
        return dict(sorted(states.items()))

    def stale(self, parts: "Iterable[Case | Waiver]") -> list[str]:
        """Those that have been edited or removed since the run."""
        return [name for name, state in self.of(parts).items() if state in ("changed", "missing")]

    def path(self, name: str) -> Path:
        note = note_of_place(name, self._record.inputs.get(name, ""), self._root)
        if name.startswith(ELSEWHERE) and note.is_file():
            return Path(os.fsdecode(note.read_bytes()))
        return self._root / name

    def _state(self, name: str, may_be_text: bool) -> State:
        recorded, path = self._record.inputs.get(name, EDITED), self.path(name)
        if recorded == EDITED:
            return "changed"
        try:
            if path.is_file() or path.is_dir():
                same = digest(path) == recorded
                same = same or (may_be_text and digest(path, as_text=True) == recorded)
                return "same" if same else "changed"
        except OSError:
            pass
        # A clone has no copy of what lies outside the root, or of what git ignores.
        if is_outside(name) or name in self._record.ignored:
            return "unreached"
        return "missing"
