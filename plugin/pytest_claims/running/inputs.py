"""What each case rests on: its code, the modules that this reaches, and the files that it read."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Generator, Iterable
from pathlib import Path
from types import FunctionType

import pytest
from msgspec import Struct

from pytest_claims.declare import marks_of
from pytest_claims.record import store
from pytest_claims.record.inputs import (
    EDITED,
    ELSEWHERE,
    PLACES,
    is_outside,
    note_of_place,
    relative,
)
from pytest_claims.record.schema import Record
from pytest_claims.running.callers import wrapped_in
from pytest_claims.running.files import is_installed
from pytest_claims.running.imports import Imports
from pytest_claims.running.state import RunState


class Used(Struct):
    """Digests by name. A file that is elsewhere goes by its absolute path until the run ends."""

    by_file: dict[str, dict[str, str]] = {}
    """What all the cases of a claims file rest on."""
    by_case: dict[str, dict[str, str]] = {}


class InputTracker:
    """Lives where the tests run."""

    def __init__(self, state: RunState) -> None:
        self._root = state.config.rootpath
        self._reads = state.reads
        self._imports = Imports(self._root)
        plugins = state.config.pluginmanager.get_plugins()
        files = (getattr(plugin, "__file__", None) for plugin in plugins)
        self._conftests = {
            Path(f) for f in files if isinstance(f, str) and f.endswith("conftest.py")
        }
        self._tests = {node.path for node in (*state.modules, *state.uncollected)}
        self._names: dict[Path, str] = {}
        self._sent: dict[Path, dict[str, str]] = defaultdict(dict)

    def at_collection(self, files: Iterable[Path], data: dict[str, list[Path]]) -> Used:
        """The inputs of these claims files so far, and the `data=` of each case by its id."""
        self._imports.refresh()
        digests = {path: self._reads.hash(path) for path in set().union(*data.values())}
        return Used(
            {relative(file, self._root): self._news(file) for file in files},
            {case: {self._name(p): digests[p] for p in paths} for case, paths in data.items()},
        )

    def after(self, item: pytest.Item, case: str) -> Used:
        """What a case that has just run adds."""
        self._imports.refresh()
        opened = set(self._reads.of_case or ())
        self._share(opened, item.path)
        own = self._digests(self._with_all_behind(opened))
        return Used({relative(item.path, self._root): self._news(item.path)}, {case: own})

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._reads.of_case = set() if marks_of(item) else None
        self._reads.of_objects = set()
        try:
            return (yield)
        finally:
            self._reads.of_case = None

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[object]
    ) -> Generator[None, object, object]:
        outer = self._reads.in_shared_fixture
        self._reads.in_shared_fixture = fixturedef.scope != "function"
        try:
            return (yield)
        finally:
            self._reads.in_shared_fixture = outer

    def _share(self, opened: set[Path], file: Path) -> None:
        """Give a case's modules what a library may have kept for them, with no frame of theirs.

        That is all it opened, for a module with `cache(read_csv)`, and what a library's object
        opened, as any module or fixture could hold that object.
        """
        if not opened:
            return
        for path in self._imports.reached_from(self._entries(file)):
            self._reads.of_module[path] |= self._reads.of_objects
            wrapped = wrapped_in(getattr(self._imports.modules.get(path), "__dict__", {}))
            if not all(map(_is_the_users, wrapped)):
                self._reads.of_module[path] |= opened

    def _entries(self, file: Path) -> set[Path]:
        return {file, *(c for c in self._conftests if file.is_relative_to(c.parent))}

    def _news(self, file: Path) -> dict[str, str]:
        """The inputs of all a file's cases, less those that have been reported."""
        # A module that no test names was loaded as a plugin or by a computed name, for anyone.
        unnamed = self._reads.loaded & self._imports.modules.keys()
        unnamed -= self._imports.reached_from(self._tests | self._conftests)
        paths = self._with_all_behind(self._entries(file) | unnamed | self._reads.of_all)
        sent = self._sent[file]
        news = {name: sha for name, sha in self._digests(paths).items() if sent.get(name) != sha}
        sent.update(news)
        return news

    def _with_all_behind(self, paths: set[Path]) -> set[Path]:
        found: set[Path] = set()
        while paths - found:
            found |= paths | self._imports.reached_from(p for p in paths if p.suffix == ".py")
            paths = found.union(*(self._reads.of_module.get(path, ()) for path in found))
        return found

    def _digests(self, paths: set[Path]) -> dict[str, str]:
        return {self._name(path): self._reads.digest(path) for path in paths}

    def _name(self, path: Path) -> str:
        if path not in self._names:
            name = relative(path, self._root)
            self._names[path] = str(path.absolute()) if name.startswith(ELSEWHERE) else name
        return self._names[path]


def _is_the_users(function: object) -> bool:
    return isinstance(function, FunctionType) and not is_installed(function.__code__.co_filename)


def enter(record: Record, reports: Iterable[Used], root: Path) -> None:
    """Write into the record what the run's processes have reported."""
    digests: dict[str, str] = {}
    owned: dict[str, set[str]] = defaultdict(set)
    for used in reports:
        for owner, found in (*used.by_file.items(), *used.by_case.items()):
            owned[owner].update(found)
            for key, sha in found.items():
                # A file that was seen with two contents was edited on the way.
                digests[key] = sha if digests.get(key, sha) == sha else EDITED
    names = _name_all(digests, root)
    record.inputs = {names[key]: sha for key, sha in digests.items()}
    data = [name for name in sorted(record.inputs) if not name.endswith(".py")]
    record.ignored = ignored_by_git(data, root)
    for case in record.claims:
        case.inputs = sorted(names[key] for key in owned[case.file] | owned[case.id])
    for waiver in record.waivers:
        waiver.inputs = sorted(names[key] for key in owned[waiver.file])


def _name_all(digests: dict[str, str], root: Path) -> dict[str, str]:
    """Name each file that is elsewhere without its path, and note the path for this machine."""
    names = {key: key for key in digests}
    taken: set[str] = set()
    for key in sorted(key for key in digests if Path(key).is_absolute()):
        name, copies = ELSEWHERE + Path(key).name, 1
        while name in taken:
            copies += 1
            name = f"{ELSEWHERE}{copies}/{Path(key).name}"
        taken.add(name)
        names[key] = name
        store.write_atomically(root / PLACES / ".gitignore", b"*\n")
        store.write_atomically(note_of_place(name, digests[key], root), os.fsencode(key))
    return names


def ignored_by_git(names: list[str], root: Path) -> list[str]:
    inside = [name for name in names if not is_outside(name)]
    if not inside:
        return []
    try:
        # git fails on a path that passes through a link, so the link stands for all behind it.
        asked = {name: _up_to_a_link(name, root) for name in inside}
        answer = subprocess.run(
            ["git", "check-ignore", "--stdin", "-z"],
            input=b"\0".join(map(os.fsencode, asked.values())),
            cwd=root,
            capture_output=True,
            check=False,
        )
    except OSError:
        return []
    ignored = set(map(os.fsdecode, answer.stdout.split(b"\0")))
    return [name for name, path in asked.items() if path in ignored]


def _up_to_a_link(name: str, root: Path) -> str:
    links = (folder for folder in reversed(Path(name).parents[:-1]) if (root / folder).is_symlink())
    return next(links, Path(name)).as_posix()
