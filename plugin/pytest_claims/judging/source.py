"""The expressions in the user's code that an operator or a call of ours was just given."""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from numbers import Real
from types import CodeType, FrameType

from pytest_claims.judging import picking

MIRRORED = str.maketrans("<>", "><")

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_UNKNOWN = object()

Span = tuple[int | None, int | None, int | None, int | None]


@dataclass(frozen=True)
class Written:
    node: ast.expr
    loop_values: dict[str, object]
    """What each variable of the loops around it now holds."""


def users_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and picking.is_ours(frame):
        frame = frame.f_back
    return frame


def path_here() -> tuple[ast.AST, ...]:
    """The syntax around the user's running instruction, outermost first; nothing without source."""
    frame = users_frame()
    return _path(frame.f_code.co_filename, frame.f_code, frame.f_lasti)


def operands(one: object, relation: str, other: object) -> tuple[Written | None, Written | None]:
    """How the two sides of `one <relation> other` are written.

    Python may have swapped them, and `0 < a < 1` is one instruction span for two comparisons. So
    each adjacent pair is tried both ways round, against what its variables hold.
    """
    path, frame = path_here(), users_frame()
    if not path or not isinstance(path[-1], ast.Compare):
        return None, None
    pairs = list(_pairs(path[-1]))
    as_written = [(left, right) for left, sign, right in pairs if sign == relation]
    mirrored = relation.translate(MIRRORED)
    swapped = [(right, left) for left, sign, right in pairs if sign == mirrored]
    for candidates in (as_written, swapped):
        fitting = [
            (first, second)
            for first, second in candidates
            if _may_be(first, one, frame) and _may_be(second, other, frame)
        ]
        if len(fitting) > 1:  # What is measured usually stands between its bounds.
            fitting = [pair for pair in fitting if pair[0] in path[-1].comparators[:-1]]
        if len(fitting) == 1:
            loop_values = _loop_values(path, frame)
            return Written(fitting[0][0], loop_values), Written(fitting[0][1], loop_values)
    return None, None


def argument(function: str, index: int = 0) -> Written | None:
    """How this positional argument is written, if the user's code is calling `function`."""
    path = path_here()
    match path[-1:]:
        case [ast.Call(ast.Name(name) | ast.Attribute(attr=name), given)] if name == function:
            if index < len(given) and not any(isinstance(each, ast.Starred) for each in given):
                return Written(given[index], _loop_values(path, users_frame()))
    return None


def _pairs(comparison: ast.Compare) -> Iterator[tuple[ast.expr, str, ast.expr]]:
    sides = pairwise([comparison.left, *comparison.comparators])
    for operator, (left, right) in zip(comparison.ops, sides, strict=True):
        sign = _RELATIONS.get(type(operator), "")
        if isinstance(left, ast.List | ast.Tuple) and isinstance(right, ast.List | ast.Tuple):
            yield from ((a, sign, b) for a, b in zip(left.elts, right.elts, strict=False))
        else:
            yield left, sign, right


def _may_be(node: ast.expr, thing: object, frame: FrameType) -> bool:
    match node:
        case ast.Call(ast.Name("about") | ast.Attribute(attr="about")):
            return type(thing).__name__ == "About"
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return isinstance(thing, Real)
        case ast.List() | ast.Tuple() | ast.ListComp():
            return False
    held = _held(node, frame)
    if isinstance(held, Real):  # NumPy unwraps its scalars before it hands a comparison over.
        return isinstance(thing, Real) and held == thing
    return held is _UNKNOWN or held is thing


def _held(node: ast.expr, frame: FrameType) -> object:
    """The value of a variable or of its attribute or member, found without running any code."""
    match node:
        case ast.Name(name):
            return frame.f_locals.get(name, frame.f_globals.get(name, _UNKNOWN))
        case ast.Attribute(owner, name):
            found = inspect.getattr_static(_held(owner, frame), name, _UNKNOWN)
            return _UNKNOWN if hasattr(type(found), "__get__") else found
        case ast.Subscript(container, ast.Name() | ast.Constant() as index):
            members = _held(container, frame)
            key = index.value if isinstance(index, ast.Constant) else _held(index, frame)
            if type(members) is list and type(key) is int and key in range(len(members)):
                return members[key]
            if type(members) is dict and type(key) in (str, int):
                return members.get(key, _UNKNOWN)
    return _UNKNOWN


def _loop_values(path: tuple[ast.AST, ...], frame: FrameType) -> dict[str, object]:
    targets = [node.target for node in path if isinstance(node, ast.For)]
    for node in path:
        if isinstance(node, _COMPREHENSIONS):
            targets += [generator.target for generator in node.generators]
    variables = (node for each in targets for node in ast.walk(each) if isinstance(node, ast.Name))
    return {variable.id: _held(variable, frame) for variable in variables}


@lru_cache(maxsize=4096)
def _path(file: str, code: CodeType, instruction: int) -> tuple[ast.AST, ...]:
    span = next(islice(code.co_positions(), instruction // 2, None))
    return tuple(_down_to(span, tree_of(file)))


def tree_of(file: str) -> ast.Module:
    """The syntax of a file or a notebook's cell."""
    linecache.checkcache(file)
    return _parsed("".join(linecache.getlines(file)))


@lru_cache(maxsize=32)
def _parsed(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):  # A notebook cell with magics, or a file being edited.
        return ast.Module([], [])


def _down_to(span: Span, node: ast.AST) -> list[ast.AST]:
    """From this node to the comparison or the call that has exactly this span."""
    if isinstance(node, ast.stmt | ast.expr):
        own = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
        if isinstance(node, ast.Compare | ast.Call) and own == span:
            return [node]
        first = [*getattr(node, "decorator_list", []), node][0].lineno
        if not first <= (span[0] or 0) <= (node.end_lineno or 0):
            return []
    for child in ast.iter_child_nodes(node):
        if below := _down_to(span, child):
            return [node, *below]
    return []
