"""The claims files that name a post and that a run left out. They are parsed, never imported."""

import ast
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from pytest_claims.record.schema import Record

_NOT_SEARCHED = {"build", "dist", "node_modules", "venv", "site-packages", "__pycache__"}


def uncollected(post: str, record: Record, root: Path) -> list[str]:
    """The files that may hold a claim about the post which the record does not have."""
    path = Path(os.path.normpath(root.absolute() / post))
    modules = [_Module(file, root) for file in _python_files(root)]
    naming = [module for module in modules if module.names(path)]
    missed = {case.file for case in record.claims if case.binding and case.binding.post == post}
    for module in modules:
        if module.name in record.collected or (module.name in record.inputs and not module.is_test):
            continue
        helpers = [helper for helper in naming if module.borrows_from(helper)]
        wrapped = module.is_test and any(h.uses_claim and not h.is_test for h in helpers)
        if wrapped or ((helpers or module in naming) and module.has_claims):
            missed.add(module.name)
    return sorted(missed.difference(record.collected))


def _python_files(root: Path) -> Iterator[Path]:
    """The files that pytest could collect: it too passes over environments and build folders."""
    for folder, children, files in os.walk(root):
        children[:] = [
            name
            for name in children
            if name[0] != "."
            and name not in _NOT_SEARCHED
            and not Path(folder, name, "pyvenv.cfg").exists()
            and not Path(folder, name, "conda-meta").exists()
        ]
        yield from filter(Path.is_file, (Path(folder, n) for n in files if n.endswith(".py")))


class _Module:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path.absolute()
        self.name = path.relative_to(root).as_posix()
        self.is_test = path.name.startswith("test_") or path.name.endswith("_test.py")
        self.source = path.read_bytes()

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Nothing, for a file that does not parse."""
        try:
            return list(ast.walk(ast.parse(self.source)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []

    @cached_property
    def uses_claim(self) -> bool:
        return any(
            (isinstance(node, ast.alias) and node.name == "claim")
            or (isinstance(node, ast.Attribute) and node.attr == "claim")
            or (isinstance(node, ast.Name) and node.id == "claim")
            for node in self.nodes
        )

    @property
    def has_claims(self) -> bool:
        """A file without a test file's name counts too, since `python_files` can be anything."""
        if not self.nodes:
            return self.is_test and b"claim" in self.source
        marks = [m for n in self.nodes if isinstance(n, ast.FunctionDef) for m in n.decorator_list]
        calls = [mark for mark in marks if isinstance(mark, ast.Call)]
        given_a_post = any(word.arg == "post" for call in calls for word in call.keywords)
        return given_a_post or (self.uses_claim and (self.is_test or bool(calls)))

    @cached_property
    def writes_posts_out(self) -> bool:
        """Whether each `post=` is a plain string, and so no path is put together or imported."""
        given = [n.value for n in self.nodes if isinstance(n, ast.keyword) and n.arg == "post"]
        return bool(given) and all(isinstance(value, ast.Constant) for value in given)

    def names(self, post: Path) -> bool:
        if os.fsencode(post.stem) not in self.source:
            return False
        if not self.nodes:
            return os.fsencode(post.name) in self.source
        constants = (node.value for node in self.nodes if isinstance(node, ast.Constant))
        strings = [value for value in constants if isinstance(value, str) and len(value) < 250]
        in_parts = post.stem in strings and any(part.endswith(post.suffix) for part in strings)
        return (in_parts and not self.writes_posts_out) or any(
            self._could_be(post, string) for string in strings
        )

    def _could_be(self, post: Path, string: str) -> bool:
        """Whether the string ends in the post's file name, and is not the path of another file."""
        if PurePosixPath(string.replace("\\", "/")).name != post.name:
            return False
        meant = Path(os.path.normpath(self.path.parent / string))
        return meant == post or not meant.is_file() or meant.samefile(post)

    def borrows_from(self, helper: "_Module") -> bool:
        name = helper.path.parent.name if helper.path.stem == "__init__" else helper.path.stem
        if helper is self or os.fsencode(name) not in self.source or self.writes_posts_out:
            return False
        imported = [node.name for node in self.nodes if isinstance(node, ast.alias)]
        imported += [node.module or "" for node in self.nodes if isinstance(node, ast.ImportFrom)]
        return any(dotted.rpartition(".")[2] == name for dotted in imported)
