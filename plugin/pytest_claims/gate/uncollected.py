"""The claims files that name a post and that a run left out. They are parsed, never imported."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from pytest_claims.record.schema import Record

_NOT_SEARCHED = {"build", "dist", "node_modules", "venv", "site-packages", "__pycache__"}


class Sources:
    """The project's Python files. Few are parsed: their text rules the others out."""

    def __init__(self, record: Record, root: Path) -> None:
        self._record, self._root = record, root

    @cached_property
    def _files(self) -> list[str]:
        return list(_python_files(self._root))

    def uncollected(self, post: str) -> list[str]:
        """The files that may hold a claim about the post which the record does not have."""
        record, path = self._record, Path(os.path.normpath(self._root.absolute() / post))
        missed = {case.file for case in record.claims if case.binding and case.binding.post == post}
        name, stem, suffix = (os.fsencode(part) for part in (path.name, path.stem, path.suffix))
        spelt = re.compile(rb"%s[\"']|%s[\"']" % (re.escape(name), re.escape(suffix)))
        modules = [
            _Module(Path(file), self._root, source)
            for file, source in _read(self._files)
            if b"claim" in source or (stem in source and spelt.search(source))
        ]
        naming = [
            module for module in modules if spelt.search(module.source) and module.names(path)
        ]
        wrappers = [helper for helper in naming if helper.uses_claim and not helper.is_test]
        if wrappers:  # A test that takes its decorator from one need not say "claim" itself.
            tests = [file for file in self._files if _is_test(os.path.basename(file))]  # noqa: PTH119
            modules += [_Module(Path(f), self._root, source) for f, source in _read(tests)]
        for module in modules:
            settled = module.name in record.inputs and not module.is_test
            if module.name in record.collected or settled:
                continue
            helpers = [helper for helper in naming if module.borrows_from(helper)]
            wrapped = module.is_test and any(helper in wrappers for helper in helpers)
            if wrapped or ((helpers or module in naming) and module.has_claims):
                missed.add(module.name)
        return sorted(missed.difference(record.collected))


def _read(files: list[str]) -> Iterator[tuple[str, bytes]]:
    for file in files:
        with suppress(OSError), open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            yield file, stream.read()


def _is_test(name: str) -> bool:
    return name.startswith("test_") or name.endswith("_test.py")


def _python_files(root: Path) -> Iterator[str]:
    """The files that pytest could collect: it too passes over environments and build folders."""
    for folder, children, files in os.walk(root):
        if folder != str(root) and ("pyvenv.cfg" in files or "conda-meta" in children):
            children.clear()
            continue
        children[:] = [name for name in children if name[0] != "." and name not in _NOT_SEARCHED]
        # Plain strings, because thousands of `Path` objects take longer than reading the files.
        named = (f"{folder}{os.sep}{name}" for name in files if name.endswith(".py"))
        yield from filter(os.path.isfile, named)


class _Module:
    def __init__(self, path: Path, root: Path, source: bytes) -> None:
        self.path = path.absolute()
        self.name = path.relative_to(root).as_posix()
        self.is_test = _is_test(path.name)
        self.source = source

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
        quoted = re.search(rb"[\"']%s[\"']" % re.escape(os.fsencode(post.stem)), self.source)
        if os.fsencode(post.name) not in self.source and not quoted:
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
        if (
            helper.path == self.path
            or os.fsencode(name) not in self.source
            or self.writes_posts_out
        ):
            return False
        imported = [node.name for node in self.nodes if isinstance(node, ast.alias)]
        imported += [node.module or "" for node in self.nodes if isinstance(node, ast.ImportFrom)]
        return any(dotted.rpartition(".")[2] == name for dotted in imported)
