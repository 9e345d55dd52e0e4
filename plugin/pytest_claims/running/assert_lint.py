"""Asserts that could not have failed. They may make no verdict, so only the source shows them."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pytest_claims.running import syntax

_LAZY = {"map", "filter", "zip"}


def first_futile(
    test: Callable[..., Any], fixtures: Mapping[str, object]
) -> tuple[int, str] | None:
    """The line and the fault of such an assert, in a test or a helper of its file."""
    test = getattr(getattr(test, "hypothesis", None), "inner_test", test)
    scope = {**getattr(inspect.unwrap(test), "__globals__", {}), **fixtures}
    for function in _reached(test):
        for node in ast.walk(function):
            if not isinstance(node, ast.Assert):
                continue
            if syntax.is_guarded(syntax.path_to(node, function), scope):
                return node.lineno, "a try or with around this assert would swallow its failure"
            if isinstance(node.msg, ast.Compare):
                return node.lineno, "the comparison after this assert's comma is only its message"
            for part in _conditions(node.test):
                if _always_true(part) or _holds_a_generator(part, function):
                    shown = ast.unparse(part)
                    return node.lineno, f"`{shown:.80}` is true whatever the results are"
    return None


def has_assert(test: Callable[..., Any]) -> bool:
    """Whether a test, or a helper of its file, asserts anything."""
    return any(
        isinstance(node, ast.Assert | ast.Raise) or syntax.name(node).startswith("assert")
        for function in _reached(test)
        for node in ast.walk(function)
    )


def _reached(test: Callable[..., Any]) -> list[syntax.Function]:
    code = getattr(inspect.unwrap(test), "__code__", None)
    if code is None or (start := syntax.definition(code)) is None:
        return []
    reached, every = [start], syntax.functions(syntax.parse(code.co_filename))
    nested = {inner for each in every for inner in syntax.functions(each) if inner is not each}
    defined = [each for each in every if each not in nested]
    for function in reached:
        named = syntax.names(function)
        reached += [each for each in defined if each.name in named and each not in reached]
    return reached


def _conditions(test: ast.expr) -> Iterator[ast.expr]:
    """The parts of a condition whose own truth Python takes."""
    yield test
    match test:
        case ast.BoolOp(_, operands):
            for operand in operands:
                yield from _conditions(operand)
        case ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(member) | ast.ListComp(member)]):
            yield from _conditions(member)


def _always_true(part: ast.expr) -> bool:
    match part:
        case ast.Tuple([_, *_]) | ast.List([_, *_]):
            return True
        case ast.ListComp(_, loops) | ast.SetComp(_, loops) | ast.DictComp(_, _, loops):
            return not any(loop.ifs for loop in loops)
        case ast.BoolOp(ast.Or(), [*_, ast.Constant(value)]):
            return bool(value)
        case ast.BoolOp(ast.Or(), [*_, ast.JoinedStr()]):
            return True
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy"), "all" | "any"), [argument]):
            return _is_lazy(argument)
    return _is_lazy(part)


def _is_lazy(part: ast.expr) -> bool:
    match part:
        case ast.Call(ast.Name(name)):
            return name in _LAZY
    return isinstance(part, ast.GeneratorExp)


def _holds_a_generator(part: ast.expr, function: syntax.Function) -> bool:
    """Whether `part` is a variable to which `function` assigns nothing else."""
    if not isinstance(part, ast.Name):
        return False
    values = [
        node.value
        for node in ast.walk(function)
        if isinstance(node, ast.Assign) and part.id in set().union(*map(syntax.names, node.targets))
        if not (isinstance(node.targets[0], ast.Tuple | ast.List) and _is_lazy(node.value))
    ]
    return bool(values) and all(map(_is_lazy, values))
