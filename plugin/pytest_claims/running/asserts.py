"""What the user's code did with each verdict that it took the truth of.

A test can pass around a refuted verdict (`try`, `if`), and fail after one for another reason.
Python does not say which happened, so this reads the statement that called `bool()`.
"""

import ast
from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from pytest_claims.packages import PYTEST, package_of
from pytest_claims.running import syntax
from pytest_claims.running.files import is_installed

if TYPE_CHECKING:
    from pytest_claims.judging import Verdict

_CALLERS_OF_TESTS = {*PYTEST, "hypothesis", "pytest_claims", "unittest", "asyncio"}
_RANKERS = {"max", "min", "sorted", "sort", "nlargest", "nsmallest"}
_CONTAINERS = {"list", "tuple", "set", "dict"}
_INNER = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp, ast.Lambda, ast.IfExp)


@dataclass(frozen=True)
class Site:
    """The place of one instruction in the user's source."""

    file: str
    line: int
    statement: ast.stmt | None
    """Its statement. For `ok = ...` with `assert ok` after it, the assert."""
    test: ast.expr | None
    """What that asserts, with `ok` written out."""
    guarded: bool
    """Whether a `try` or `with` around it would swallow a failed assert."""
    ranks: bool
    """Whether it is `max`, `sorted` or the like, for which a refuted comparison is routine."""
    inner: bool
    """Whether it is in a comprehension or such, whose result the statement may use in any way."""
    counted: bool
    """Whether its result goes into a comparison, as in `sum(...) >= 3`."""

    @property
    def asserts(self) -> bool:
        return self.test is not None

    def implied(self, passed: bool) -> bool | None:
        """The truth that verdicts tested here must have had, if the assert passed or failed."""
        if self.test is None or self.ranks or self.inner:
            return None
        truths = set(_implied(self.test, passed))
        return truths.pop() if len(truths) == 1 else None


@dataclass(frozen=True)
class Truth:
    """One `bool(verdict)`."""

    verdict: "Verdict"
    stack: tuple[Site, ...]
    """From the statement that asked, out to the test function."""

    @property
    def value(self) -> bool:
        return self.verdict.status == "supported"

    @property
    def _guarded(self) -> bool:
        return any(site.guarded for site in self.stack)

    @property
    def _under_assert(self) -> bool:
        return any(site.asserts for site in self.stack)

    @property
    def wanting_truth(self) -> ast.stmt | None:
        """The assert that it was tested for, unless that denies or counts its verdicts."""
        for site in self.stack:
            source = site.test or site.statement
            nodes = ast.walk(source) if source else ()
            if site.counted or any(isinstance(node, ast.Not | ast.Invert) for node in nodes):
                break
            if site.asserts:
                return site.statement
        return None

    @property
    def _fails_its_assert(self) -> bool:
        return self.stack[0].implied(passed=True) == (not self.value)

    @property
    def asserted(self) -> bool:
        """In a test that passed: whether the pass can have rested on this verdict."""
        site = self.stack[0]
        outvoted = site.implied(passed=False) == self.value  # as in `assert refuted or True`
        return self._under_assert and not (self._guarded or site.ranks or outvoted)

    @property
    def swallowed(self) -> bool:
        """In a test that passed: whether this verdict should have stopped it."""
        site = self.stack[0]
        if self.verdict.status == "inconclusive" or self._fails_its_assert:
            return True
        if site.ranks:
            return False
        if not self._under_assert or isinstance(site.statement, ast.If):
            return not self.value
        return self._guarded and site.implied(passed=True) is None


def truth_of(verdict: "Verdict", asker: FrameType) -> Truth | None:
    """Place a `bool(verdict)`; None when pytest itself asked, to explain a failure."""
    stack = []
    frame: FrameType | None = asker
    while frame and package_of(frame) not in _CALLERS_OF_TESTS:
        stack.append(site_of(frame, frame.f_lasti))
        frame = frame.f_back
    return Truth(verdict, tuple(stack)) if stack else None


def deciding(truths: list[Truth], failed: Site) -> "Verdict | None":
    """The verdict that made an assert fail, unless something else in it may have."""
    here = [t for t in truths if t.stack[0].statement is failed.statement and not t.stack[0].ranks]
    for truth in reversed(here):
        if truth._fails_its_assert:
            return truth.verdict
    if here and here[-1].stack[0].implied(passed=False) == here[-1].value:
        return here[-1].verdict
    return None


def unanswered(truths: list[Truth]) -> Iterator[Truth]:
    """In a test that passed: each refuted verdict that was the last that its assert tested.

    `a or b`, `any(...)` and a helper's `all(...)` are then false, so the pass came from elsewhere.
    """
    last = {truth.wanting_truth: truth for truth in truths if not truth.stack[0].ranks}
    return (truth for statement, truth in last.items() if statement and not truth.value)


def site_of(frame: FrameType, instruction: int) -> Site:
    code = frame.f_code
    line, end_line, column, end_column = next(islice(code.co_positions(), instruction // 2, None))
    start = (line or 0, 1 << 20 if column is None else column)
    path = _path(code.co_filename, start, (end_line or 0, end_column or 0))
    statement = next((node for node in reversed(path) if isinstance(node, ast.stmt)), None)
    test = statement.test if isinstance(statement, ast.Assert) else None
    if isinstance(statement, ast.Assign) and (later := _asserted_later(path)):
        statement, test = later
    scope = ChainMap(frame.f_locals, frame.f_globals)
    last = path[-1] if path else None
    return Site(
        code.co_filename,
        start[0],
        statement,
        test,
        guarded=syntax.is_guarded(path, scope) and not is_installed(code.co_filename),
        ranks=isinstance(last, ast.Call) and syntax.name(last.func) in _RANKERS,
        inner=any(isinstance(node, _INNER) for node in path),
        counted=any(isinstance(node, ast.Compare) for node in path[:-1]),
    )


def _asserted_later(path: tuple[ast.AST, ...]) -> tuple[ast.Assert, ast.expr] | None:
    """The assert that is next to use what this path assigns, and its test with that written out."""
    place = max(index for index, node in enumerate(path) if isinstance(node, ast.stmt))
    match path[place]:
        case ast.Assign([ast.Name(variable)], ast.Call() | ast.BoolOp() | ast.UnaryOp() as value):
            if syntax.name(getattr(value, "func", value)) in _CONTAINERS:
                return None
        case _:
            return None
    blocks = [getattr(path[place - 1], part, []) for part in ("body", "orelse")] if place else []
    block = next((each for each in blocks if path[place] in each), [path[place]])
    for later in block[block.index(path[place]) + 1 :]:
        if isinstance(later, ast.Assert):
            if (test := _written_out(later.test, variable, value)) is not None:
                return later, test
        elif any(_leaves_or_sets(node, variable) for node in ast.walk(later)):
            break
    return None


def _leaves_or_sets(node: ast.AST, variable: str) -> bool:
    if isinstance(node, ast.Name):
        return node.id == variable and not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Return | ast.Break | ast.Continue)


def _written_out(test: ast.expr, variable: str, value: ast.expr) -> ast.expr | None:
    """`test` with `value` for the variable, if its truth is taken there."""
    match test:
        case ast.Name(name) if name == variable:
            return value
        case ast.UnaryOp(ast.Not(), operand) if inner := _written_out(operand, variable, value):
            return ast.UnaryOp(ast.Not(), inner)
        case ast.BoolOp(ast.And(), operands):
            found = [_written_out(operand, variable, value) for operand in operands]
            if any(found):
                return ast.BoolOp(ast.And(), [f or o for f, o in zip(found, operands, strict=True)])
    return None


def parse_afresh(files: Iterable[Path]) -> None:
    """Start a run, reading its test files while they are still what Python imported."""
    syntax.parse.cache_clear()
    _path.cache_clear()
    for file in files:
        syntax.parse(str(file))


@cache
def _path(file: str, start: tuple[int, int], end: tuple[int, int]) -> tuple[ast.AST, ...]:
    return tuple(syntax.enclosing(syntax.parse(file), start, end))


def _implied(test: ast.expr, truth: bool) -> Iterator[bool | None]:
    """What `test` having this truth says of each operand; None where it could be either."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from _implied(operand, not truth)
        case ast.BoolOp(op, operands) if isinstance(op, ast.And) == truth:
            for operand in operands:
                yield from _implied(operand, truth)
        case ast.Call(ast.Name("all" | "any" as name)):
            yield truth if (name == "all") == truth else None
        case ast.Call(ast.Name("bool")):
            yield truth
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) | ast.BoolOp():
            yield None
        case ast.Compare(ops=[_, _, *_]) if not truth:
            yield None
        case _:
            yield None if syntax.names(test) & {"bool", "all", "any"} else truth
