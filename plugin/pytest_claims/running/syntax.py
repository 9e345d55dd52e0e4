"""The user's source as a tree: where an instruction stands, and what would swallow its failure."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

from pytest_claims.running.files import is_installed

Function = ast.FunctionDef | ast.AsyncFunctionDef
_CATCH_ASSERTS = {"AssertionError", "Exception", "BaseException"}


@cache
def parse(file: str) -> ast.Module:
    """A file's syntax, as it was when first asked for; empty for code that has no file."""
    try:
        return ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def names(node: ast.AST) -> set[str]:
    return set(map(name, ast.walk(node)))


@cache
def functions(tree: ast.AST) -> list[Function]:
    return [node for node in ast.walk(tree) if isinstance(node, Function)]


def definition(code: CodeType) -> Function | None:
    for node in functions(parse(code.co_filename)):
        if [*node.decorator_list, node][0].lineno == code.co_firstlineno:
            return node
    return None


@dataclass(frozen=True)
class Reached:
    """A test function, or a helper of the user's that it names."""

    file: str
    function: Function
    scope: Mapping[str, object] = field(compare=False)

    def called(self, node: ast.expr) -> "list[Reached]":
        """The user's functions that a name or an attribute may stand for here."""
        if found := _source_of(_look_up(node, self.scope), {}):
            return [found]
        local = (each for each in functions(parse(self.file)) if each.name == name(node))
        elsewhere = _nested(parse(self.file)) - set(functions(self.function))
        return [Reached(self.file, each, self.scope) for each in local if each not in elsewhere]


def reached(test: Callable[..., Any], fixtures: Mapping[str, object]) -> list[Reached]:
    test = getattr(getattr(test, "hypothesis", None), "inner_test", test)
    start = _source_of(test, fixtures)
    found = [start] if start else []
    for each in found:
        for node in ast.walk(each.function):
            if isinstance(node, ast.Name | ast.Attribute):
                inside = functions(each.function)
                found += [
                    r for r in each.called(node) if r not in found and r.function not in inside
                ]
    return found


def _source_of(function: Any, fixtures: Mapping[str, object]) -> Reached | None:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return None
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None)
    if code is None or is_installed(code.co_filename) or (node := definition(code)) is None:
        return None
    return Reached(code.co_filename, node, {**function.__globals__, **fixtures})


@cache
def _nested(tree: ast.AST) -> set[Function]:
    return {inner for each in functions(tree) for inner in functions(each) if inner is not each}


def enclosing(node: ast.AST, start: tuple[int, int], end: tuple[int, int]) -> Iterator[ast.AST]:
    """The statements and expressions around a span of source, outermost first."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt | ast.expr):
            yield from enclosing(child, start, end)
        elif (child.lineno, child.col_offset) <= start and end <= (
            child.end_lineno or 0,
            child.end_col_offset or 0,
        ):
            yield child
            yield from enclosing(child, start, end)
            return


def path_to(node: ast.stmt | ast.expr, within: ast.AST) -> list[ast.AST]:
    start = node.lineno, node.col_offset
    return list(enclosing(within, start, start))


def is_guarded(path: Sequence[ast.AST], scope: Mapping[str, object]) -> bool:
    """Whether a `try` or `with` of its own function would swallow a failure at the path's end."""
    guarded = False
    for block, node in pairwise(path):
        guarded = not isinstance(block, Function) and (guarded or _swallows(block, node, scope))
    return guarded


def _swallows(block: ast.AST, node: ast.AST, scope: Mapping[str, object]) -> bool:
    if isinstance(block, ast.Try | ast.TryStar) and node in block.body:
        leaves = any(isinstance(s, ast.Return | ast.Break | ast.Continue) for s in block.finalbody)
        return leaves or any(
            (handler.type is None or bool(names(handler.type) & _CATCH_ASSERTS))
            and not _fails(handler.body[-1])
            for handler in block.handlers
        )
    if isinstance(block, ast.With | ast.AsyncWith) and node in block.body:
        named = set().union(*map(names, block.items))
        if named & {"raises", "assertRaises", "suppress"} and named & _CATCH_ASSERTS:
            return True
        return any(_own_manager_swallows(_look_up(i.context_expr, scope)) for i in block.items)
    return False


def _fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return name(function) == "fail"
    return isinstance(statement, ast.Raise)


def _look_up(node: ast.expr, scope: Mapping[str, object]) -> object:
    """The object that an expression names or calls, found without running any of its code."""
    match node:
        case ast.Name(variable):
            return scope.get(variable)
        case ast.Attribute(owner, attribute):
            return inspect.getattr_static(_look_up(owner, scope), attribute, None)
        case ast.Call(function):
            return _look_up(function, scope)
    return None


def _own_manager_swallows(manager: object) -> bool:
    """Whether the user's `__exit__` can return true, or their generator catches at its `yield`."""
    leave = inspect.getattr_static(manager, "__exit__", None)
    function = leave or manager
    if not inspect.isroutine(function):
        return False
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or is_installed(code.co_filename) or (body := definition(code)) is None:
        return False
    if leave:
        returned = (node.value for node in ast.walk(body) if isinstance(node, ast.Return))
        return any(v.value if isinstance(v, ast.Constant) else v for v in returned)
    yields = (node for node in ast.walk(body) if isinstance(node, ast.Yield))
    return any(is_guarded(path_to(node, body), {}) for node in yields)
