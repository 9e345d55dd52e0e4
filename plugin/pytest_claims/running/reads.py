"""Notes, through Python's audit events, each file that a run opens and whose code opened it."""

import os
import stat
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from pytest_claims import ledger
from pytest_claims.record.inputs import EDITED, digest
from pytest_claims.running.callers import Callers
from pytest_claims.running.files import is_installed

Stamp = tuple[int, int, int]
"""Size, modification time and change time. The last moves with any write."""

_EVENTS = {"open", "sqlite3.connect", "os.rename", ledger.READ}
_IMPORTERS = {"get_data", "_read_pyc"}
_NEVER_INPUTS = {".git", ".hypothesis", ".pytest_cache", "__pycache__"}
_DEVICES = ("/proc", "/sys", "/dev/fd")
_SYSTEM = ("/etc", "/run", "/usr/lib", "/usr/share", "/System", "/Library", "/private/etc")
_CACHES = ("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "TORCH_HOME", "XDG_CACHE_HOME")

_runs: list["Reads"] = []
"""One process can hold several runs, and the innermost is the one that is reading."""

_imported: dict[Path, Stamp] = {}
"""Each source file as it was when Python last loaded it, which an earlier run may have done."""


@cache
def _listen() -> None:
    """Python has no way to remove an audit hook, so one serves every run."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and _runs and _runs[-1].listening:
            _runs[-1].hear(event, arguments, sys._getframe().f_back)

    sys.addaudithook(hook)


def _stamp(path: Path) -> Stamp | None:
    with suppress(OSError, ValueError):
        found = path.stat()
        if stat.S_ISREG(found.st_mode):
            return found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


class Reads:
    def __init__(self, config: pytest.Config) -> None:
        self.listening = True
        self.of_case: set[Path] | None = None
        """What the case now running has opened."""
        self.of_module: dict[Path, set[Path]] = defaultdict(set)
        """What each source file has opened and may have kept for other cases."""
        self.of_all: set[Path] = set()
        self.of_objects: set[Path] = set()
        """What the case now running has opened through a library's object."""
        self.in_shared_fixture = False
        self.loaded: set[Path] = set()
        """The user's source files that this run imported."""
        self._started = time.time()
        self._root = config.rootpath
        self._stamps: dict[Path, Stamp] = {}
        self._digests: dict[Path, tuple[Stamp, str]] = {}
        self._written: dict[Path, set[Path]] = {}
        """The files that the run made, each with what its maker had read."""
        self._folders: dict[Path, str] = {}
        self._hashing = threading.local()
        self._scratch = [Path(tempfile.gettempdir())]
        if base := getattr(config.known_args_namespace, "basetemp", None):
            self._scratch.append(Path(base).absolute())
        _listen()
        _runs.append(self)
        config.add_cleanup(lambda: _runs.remove(self))

    def digest(self, path: Path) -> str:
        """That of a file's content when the run first used it."""
        now = _stamp(path)
        first = self._stamps.get(path) or _imported.get(path)
        if path not in self._digests:
            # With no stamp, it was read some time after the start. A later date is a wrong clock.
            late = now and self._started < now[1] / 1e9 <= time.time()
            if now is None or (now != first if first else late):
                return EDITED
            self._digests[path] = now, self.hash(path)
        return self._digests[path][1]

    def hash(self, path: Path) -> str:
        self._hashing.now = True
        try:
            return digest(path)
        except OSError:
            return EDITED
        finally:
            self._hashing.now = False

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType | None) -> None:
        named = arguments[1] if event == "os.rename" else arguments[0]
        if not isinstance(named, str | bytes | os.PathLike) or getattr(self._hashing, "now", False):
            return
        try:
            name = os.path.abspath(os.fsdecode(named))  # noqa: PTH100 (links stay as they are)
        except OSError:
            return
        if "site-packages" in name:  # By far the commonest case.
            return
        path = Path(name)
        if frame and frame.f_code.co_name in _IMPORTERS and path.suffix == ".pyc":
            self._import(path, frame)
        elif event == "os.rename" or (event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL)):
            self._write(path)
        elif event != "open" or not arguments[2] & os.O_WRONLY:
            self._read(path, frame, declared=event == ledger.READ)

    def _import(self, bytecode: Path, frame: FrameType) -> None:
        folder = bytecode.parent.parent
        if sys.pycache_prefix and bytecode.is_relative_to(sys.pycache_prefix):
            folder = bytecode.anchor / bytecode.parent.relative_to(sys.pycache_prefix)
        source = folder / f"{bytecode.name.partition('.')[0]}.py"
        if is_installed(source) or not (stamp := _stamp(source)):
            return
        _imported[source] = stamp
        self.loaded.add(source)
        callers = Callers(frame)
        if callers.own:
            self._attribute({source}, callers)
        # Python trusts bytecode whose source has the same size and the same second. When told
        # that it cannot be opened, it compiles the source and writes the bytecode afresh.
        if (compiled := _stamp(bytecode)) and compiled[1] <= stamp[2]:
            raise OSError(f"{bytecode} is older than its source")

    def _write(self, path: Path) -> None:
        if path in self._stamps:
            self.digest(path)
        elif not self._is_scratch(path) or self.of_case:
            self._written[path] = set(self.of_case or ())

    def _read(self, path: Path, frame: FrameType | None, *, declared: bool) -> None:
        place = self._place(path.parent)
        ruled_out = is_installed(path) if declared else place == "never"
        if ruled_out or not (stamp := _stamp(path)):
            return
        callers = Callers(frame)
        if not declared:
            if callers.is_tooling or not (callers.own or self.of_case is not None):
                return
            hidden = path.name.startswith(".") and not path.is_relative_to(self._root)
            if (hidden or place == "machine") and not callers.opened_it_itself:
                return
        if path in self._written:
            self._attribute(self._written[path], callers)
        elif not self._is_scratch(path) or stamp[2] / 1e9 < self._started:
            self._stamps.setdefault(path, stamp)
            if self.of_case is not None:
                self._note_content(path, stamp)
            self._attribute({path}, callers)

    def _note_content(self, path: Path, stamp: Stamp) -> None:
        first = self.digest(path)
        if first != EDITED and self._digests[path][0] != stamp:
            self._digests[path] = stamp, first if self.hash(path) == first else EDITED

    def _attribute(self, paths: set[Path], callers: Callers) -> None:
        keepers = callers.keepers()
        for keeper in keepers:
            self.of_module[keeper] |= paths
        if self.of_case is not None:
            self.of_case |= paths
            if callers.through_an_object:
                self.of_objects |= paths
        apart = self.in_shared_fixture or threading.current_thread() is not threading.main_thread()
        if not callers.own and (apart or self.of_case is None):
            self.of_all |= paths

    def _is_scratch(self, path: Path) -> bool:
        """Whether it is where tests put the files that they make for themselves."""
        temporary, *base = (path.is_relative_to(folder) for folder in self._scratch)
        return any(base) or (temporary and not path.is_relative_to(self._root))

    def _place(self, folder: Path) -> str:
        """`never` holds no input, and `machine` only what the user's code opens by name."""
        if folder not in self._folders:
            self._folders[folder] = self._place_of(folder)
        return self._folders[folder]

    def _place_of(self, folder: Path) -> str:
        if is_installed(folder / "file") or any(map(folder.is_relative_to, _DEVICES)):
            return "never"
        if any(map(folder.is_relative_to, self._settings_and_caches())):
            return "machine"
        for above in (folder, *folder.parents):
            if self._root.is_relative_to(above):
                break
            if above.name in _NEVER_INPUTS or above.suffix in (".dist-info", ".egg-info"):
                return "never"
            if os.path.exists(above / "CACHEDIR.TAG"):  # noqa: PTH110 (it never raises)
                return "never"
            if above.name.startswith((".", "models--")) and not above.is_relative_to(self._root):
                return "machine"
        return "project"

    def _settings_and_caches(self) -> Iterator[Path]:
        for name in (*_SYSTEM, sys.prefix, sys.base_prefix, *map(os.environ.get, _CACHES)):
            if name and not self._root.is_relative_to(name):
                yield Path(name)
