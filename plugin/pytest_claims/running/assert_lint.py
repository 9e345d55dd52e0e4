"""Asserts that could not have failed. They may make no verdict, so only the source shows them."""

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pytest_claims.running import syntax

_LAZY = {"map", "filter", "zip"}
DEEPEST = 8
"""How many assignments and calls a generator is followed through."""


def first_futile(
    test: Callable[..., Any], fixtures: Mapping[str, object]
) -> tuple[str, int, str] | None:
    """The file, the line and the fault of such an assert, in a test or a helper of the user's."""
    for reached in syntax.reached(test, fixtures):
        for node in ast.walk(reached.function):
            if isinstance(node, ast.Assert) and (fault := _fault(node, reached)):
                return reached.file, node.lineno, fault
    return None


def _fault(node: ast.Assert, reached: syntax.Reached) -> str:
    if syntax.is_guarded(syntax.path_to(node, reached.function), reached.scope):
        return "a try or with around this assert would swallow its failure"
    if isinstance(node.msg, ast.Compare):
        return "the comparison after this assert's comma is only its message"
    for part in _conditions(node.test):
        if _always_true(part) or _is_a_generator(part, reached):
            return f"`{ast.unparse(part):.80}` is true whatever the results are"
    return ""


def has_assert(test: Callable[..., Any]) -> bool:
    """Whether a test, or a helper of the user's, asserts anything."""
    return any(
        isinstance(node, ast.Assert | ast.Raise) or syntax.name(node).startswith("assert")
        for reached in syntax.reached(test, {})
        for node in ast.walk(reached.function)
    )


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


def _is_a_generator(part: ast.expr, reached: syntax.Reached, depth: int = 0) -> bool:
    """Whether it is one, or a variable or a call of the user's that can give nothing else."""
    if _is_lazy(part):
        return True
    if depth > DEEPEST:
        return False
    sources: list[tuple[ast.expr, syntax.Reached]] = []
    match part:
        case ast.Name(variable):
            for node in ast.walk(reached.function):
                if isinstance(node, ast.Assign) and variable in _assigned(node):
                    if isinstance(node.targets[0], ast.Tuple | ast.List):
                        return False
                    sources.append((node.value, reached))
            if not sources:  # A fixture or a global.
                return isinstance(reached.scope.get(variable), Iterator)
        case ast.Call(function):
            for helper in reached.called(function):
                own = list(_own_nodes(helper.function))
                if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own):
                    return not helper.function.decorator_list
                sources += [(n.value, helper) for n in own if isinstance(n, ast.Return) and n.value]
    return bool(sources) and all(_is_a_generator(*source, depth + 1) for source in sources)


def _assigned(node: ast.Assign) -> set[str]:
    return set().union(*map(syntax.names, node.targets))


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function, without those of the functions in it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, syntax.Function | ast.Lambda):
            yield child
            yield from _own_nodes(child)
