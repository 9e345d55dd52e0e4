"""The source of the user's fixtures, functions and constants that a test names.

It is read from the text of the modules, so that it is the same whichever cases run.
"""

import ast
import inspect
import linecache
import sys
import textwrap
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

import pytest

from pytest_claims.masking import MASK, is_secret
from pytest_claims.record.inputs import relative
from pytest_claims.record.schema import Helper
from pytest_claims.running.files import is_installed
from pytest_claims.running.inputs import ignored_by_git

MOST_HELPERS = 40
LONGEST_HELPER = 6000
LONGEST_TOPIC = 1000
"""Both in characters. What is longer is data, which the repository has."""

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class _Definition:
    file: "_File"
    statement: ast.stmt

    @property
    def line(self) -> int:
        decorators = getattr(self.statement, "decorator_list", [])
        return min(node.lineno for node in [self.statement, *decorators])

    @property
    def code(self) -> str:
        """With the comment above it, which often says why a margin is what it is."""
        lines, first = self.file.lines, self.line - 1
        while first and lines[first - 1].lstrip().startswith("#"):
            first -= 1
        code = textwrap.dedent("".join(lines[first : self.statement.end_lineno]))
        for secret in _secrets_in(self.statement):
            code = code.replace(secret, MASK)
        if len(code) > LONGEST_HELPER:
            # Whole lines only, since half a secret would no longer be known for one.
            code = code[:LONGEST_HELPER].rpartition("\n")[0] + "\n# ... cut short here\n"
        return code


class _File:
    """What one module defines and imports at its top level."""

    def __init__(self, module: ModuleType, path: Path) -> None:
        self.module, self.path = module, path
        linecache.checkcache(str(path))
        self.lines = linecache.getlines(str(path))
        self.defined: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imported: dict[str, tuple[str, str]] = {}
        """By its name here: the module that it is from, and its name there."""
        self.starred: list[str] = []
        try:
            self.body = ast.parse("".join(self.lines)).body
        except (SyntaxError, ValueError, RecursionError):  # Edited since it was imported.
            self.body = []
        for statement in self.body:
            self._read(statement)

    def _read(self, statement: ast.stmt) -> None:
        for node in _in_own_scope(statement):
            match node:
                case ast.ImportFrom(module, names, level):
                    self._read_import("." * level + (module or ""), names)
                case (
                    ast.FunctionDef(name)
                    | ast.AsyncFunctionDef(name)
                    | ast.ClassDef(name)
                    | ast.Name(name, ast.Store())
                    | ast.Subscript(ast.Name(name), _, ast.Store())
                ):
                    self.defined[name].append(statement)

    def _read_import(self, source: str, names: list[ast.alias]) -> None:
        if source.startswith(".") and self.module.__package__:
            try:
                source = resolve_name(source, self.module.__package__)
            except ImportError:
                return
        for alias in names:
            if alias.name == "*":
                self.starred.append(source)
            else:
                self.imported[alias.asname or alias.name] = source, alias.name

    def class_body(self, owner: type | None) -> list[ast.stmt]:
        """What a test class and its bases in this file define."""
        names = [base.__name__ for base in owner.__mro__] if owner else []
        classes = (each for name in names for each in self.defined.get(name, []))
        return [inner for each in classes if isinstance(each, ast.ClassDef) for inner in each.body]


class Helpers:
    """The report is published, so a file outside the root, or that git ignores, is not read."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self._files: dict[Path, _File | None] = {}
        self._found: dict[object, list[Helper]] = {}
        modules = (p for p in config.pluginmanager.get_plugins() if isinstance(p, ModuleType))
        plugins = filter(None, map(self._file_of, modules))
        self._plugins = sorted(plugins, key=lambda file: (-len(file.path.parts), file.path))

    def of(self, item: pytest.Function) -> list[Helper]:
        """Those that the test names come first, then those that they name."""
        key = (item.path, item.cls, item.originalname)
        if key not in self._found:
            self._found[key] = [
                Helper(where=f"{relative(each.file.path, self._root)}:{each.line}", code=each.code)
                for each in self._search(item)
            ]
        return self._found[key]

    def _search(self, item: pytest.Function) -> list[_Definition]:
        if (home := self._file_of(item.module)) is None:
            return []
        members = home.class_body(item.cls)
        test = [s for s in members if _is_function(s, item.originalname)]
        test = test or home.defined.get(item.originalname, [])
        fixtures = (self._fixture(name, item, home) for name in item.fixturenames)
        waiting = deque(found for each in test for found in self._named_in(_Definition(home, each)))
        waiting.extendleft(reversed([found for found in fixtures if found]))
        for each in test:
            waiting.extend(_Definition(home, method) for method in _methods_used(each, members))
        seen: dict[_Definition, None] = {}
        while waiting and len(seen) < MOST_HELPERS:
            definition = waiting.popleft()
            if definition not in seen and definition.statement not in test:
                seen[definition] = None
                waiting.extend(self._named_in(definition))
        return list(seen)

    def _fixture(self, name: str, item: pytest.Function, home: _File) -> _Definition | None:
        """As pytest looks for one: in the class, the module, then the nearest conftest."""
        for statement in home.class_body(item.cls):
            if _fixture_name(statement) == name:
                return _Definition(home, statement)
        for file in [home, *self._plugins]:
            if file.path.name == "conftest.py" and not item.path.is_relative_to(file.path.parent):
                continue
            own = [_Definition(file, statement) for statement in file.body]
            for found in [*own, *self._definitions(file, name, set())]:
                if _fixture_name(found.statement) == name:
                    return found
        return None

    def _named_in(self, definition: _Definition) -> Iterator[_Definition]:
        file, nodes = definition.file, list(ast.walk(definition.statement))
        local = set()
        if isinstance(definition.statement, Function):
            local = {node.arg for node in nodes if isinstance(node, ast.arg)}
            local |= {
                n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
        for node in nodes:
            if isinstance(node, ast.Name) and node.id not in local:
                yield from self._definitions(file, node.id, set())
            elif isinstance(node, ast.Attribute):
                if other := self._file_of(_module_named(node.value, file.module)):
                    yield from self._definitions(other, node.attr, set())
            elif isinstance(node, ast.ImportFrom) and not node.level:
                other = self._file_of(sys.modules.get(node.module or ""))
                for alias in node.names:
                    yield from self._definitions(other, alias.name, set()) if other else ()

    def _definitions(self, file: _File, name: str, passed: set[_File]) -> list[_Definition]:
        if name in file.defined:
            return [_Definition(file, statement) for statement in file.defined[name]]
        sources = [file.imported[name]] if name in file.imported else []
        for module, there in sources or [(starred, name) for starred in file.starred]:
            other = self._file_of(sys.modules.get(module))
            if other is None or other in passed:
                continue
            if found := self._definitions(other, there, passed | {file}):
                return found
        return []

    def _file_of(self, module: ModuleType | None) -> _File | None:
        name = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if module is None or not isinstance(name, str):
            return None
        path = Path(name)
        if path not in self._files:
            self._files[path] = _File(module, path) if self._is_published(path) else None
        return self._files[path]

    def _is_published(self, path: Path) -> bool:
        if path.suffix != ".py" or not path.is_relative_to(self._root) or is_installed(path):
            return False
        return not ignored_by_git([relative(path, self._root)], self._root)


def topic(item: pytest.Function) -> str:
    """The docstring of the test's file, in whole lines."""
    text = inspect.cleandoc(item.module.__doc__ or "")
    return text if len(text) <= LONGEST_TOPIC else text[:LONGEST_TOPIC].rpartition("\n")[0]


def _in_own_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Function | ast.ClassDef | ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _in_own_scope(child)


def _is_function(statement: ast.stmt, name: str) -> bool:
    return isinstance(statement, Function) and statement.name == name


def _methods_used(test: ast.stmt, members: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in ast.walk(test):
        match node:
            case ast.Attribute(ast.Name("self"), name):
                yield from (member for member in members if _is_function(member, name))


def _fixture_name(statement: ast.stmt) -> str | None:
    if isinstance(statement, Function):
        for decorator in statement.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            if ast.unparse(called).endswith("fixture"):
                for keyword in getattr(decorator, "keywords", []):
                    if keyword.arg == "name" and isinstance(keyword.value, ast.Constant):
                        return str(keyword.value.value)
                return statement.name
    return None


def _module_named(node: ast.expr, home: ModuleType) -> ModuleType | None:
    """What `helpers` or `lab.helpers` stands for, if that is a module. No user's code is run."""
    found = None
    if isinstance(node, ast.Name):
        found = vars(home).get(node.id)
    elif isinstance(node, ast.Attribute) and (parent := _module_named(node.value, home)):
        found = vars(parent).get(node.attr)
    return found if isinstance(found, ModuleType) else None


def _secrets_in(statement: ast.stmt) -> Iterator[str]:
    """Text that is assigned to a name such as `PASSWORD`, whatever form it has."""
    for node in ast.walk(statement):
        match node:
            case (
                ast.Assign([ast.Name(name)], ast.Constant(str(text)))
                | ast.AnnAssign(ast.Name(name), _, ast.Constant(str(text)))
                | ast.keyword(str(name), ast.Constant(str(text)))
            ) if is_secret(name, text) and not text.startswith("<"):
                yield text
