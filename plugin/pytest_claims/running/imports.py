"""Which of the user's loaded modules a source file can reach, going by the names in its text.

Python runs a module once, so it never says that a second claims file imported it too.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from pytest_claims.running.files import is_installed

_IMPORT = re.compile(
    rb"\b(?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^)]*\)|(?:\\\r?\n|[^\n#])*)"
    rb"""|["'][\w.:]+["']"""  # import_module("name"), pytest_plugins
)
_ATTRIBUTE = re.compile(rb"\.([^\W\d]\w*)")
_WORD = re.compile(rb"[\w\x80-\xff]+")


@dataclass(frozen=True)
class _Names:
    imported: frozenset[bytes]
    attributes: frozenset[bytes]


class Imports:
    def __init__(self, root: Path) -> None:
        self.modules: dict[Path, ModuleType] = {}
        self._root = root
        self._seen: set[str] = set()
        self._by_name: dict[bytes, list[Path]] = defaultdict(list)
        self._names: dict[Path, _Names] = {}
        self._reached: dict[frozenset[Path], set[Path]] = {}

    def refresh(self) -> None:
        """Take in the modules that have been loaded since the last call."""
        environment = Path(sys.prefix)
        for module in list(sys.modules.values()):
            # Through __dict__, because getattr makes a lazy module import things.
            file = getattr(module, "__dict__", {}).get("__file__")
            if not isinstance(file, str) or file in self._seen:
                continue
            self._seen.add(file)
            path = Path(file)
            if "site-packages" in file or is_installed(path) or not path.is_absolute():
                continue
            if path.is_relative_to(environment) and not self._root.is_relative_to(environment):
                continue
            if path.is_file():
                self.modules[path] = module
                name = path.parent.name if path.stem == "__init__" else path.name.partition(".")[0]
                self._by_name[name.encode(errors="replace")].append(path)
                self._reached.clear()

    def reached_from(self, files: Iterable[Path]) -> set[Path]:
        """These files, and every module that they name, directly or through another."""
        start = frozenset(files)
        if start not in self._reached:
            self._reached[start] = self._search(start)
        return self._reached[start]

    def _search(self, start: frozenset[Path]) -> set[Path]:
        reached, new = set(start), set(start)
        imported: set[bytes] = set()
        attributes: set[bytes] = set()
        while new:
            for names in (self._names_in(path) for path in new if path.suffix == ".py"):
                imported |= names.imported
                attributes |= names.attributes
            found = {path.with_name("__init__.py") for path in new} & self.modules.keys()
            for name in (imported | attributes) & self._by_name.keys():
                for path in self._by_name[name]:
                    package, dot, _ = self.modules[path].__name__.partition(".")
                    in_named_package = dot and package.encode(errors="replace") in imported
                    near = not dot or path.is_relative_to(self._root)
                    if in_named_package or (name in imported and (near or _within(path, reached))):
                        found.add(path)
            new = found - reached
            reached |= new
        return reached

    def _names_in(self, path: Path) -> _Names:
        if path not in self._names:
            try:
                source = path.read_bytes()
            except OSError:
                source = b""
            imported = _WORD.findall(b" ".join(_IMPORT.findall(source)))
            self._names[path] = _Names(frozenset(imported), frozenset(_ATTRIBUTE.findall(source)))
        return self._names[path]


def _within(path: Path, reached: set[Path]) -> bool:
    """Whether a relative import in a file that has been reached could mean this one."""
    return any(folder / "__init__.py" in reached for folder in path.parents)
