"""Finds a loop of asserts that ran no times, and so checked nothing.

A passing assert on plain values leaves no trace, so Python is asked which lines ran. Only a test
that has such a loop is traced, and only until each of its loops has been seen to run.
"""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

from pytest_claims.running import syntax


@dataclass(frozen=True)
class Loop:
    file: str
    line: int
    body: range
    """The lines of its body. Empty for `assert all(... for ...)`, and for a loop on one line."""
    is_generator: bool = False


class LoopTracer:
    def __init__(self, test: Callable[..., Any]) -> None:
        self._loops = {loop for reached in syntax.reached(test, {}) for loop in _loops(reached)}
        self._files = {loop.file for loop in self._loops}
        self._starts: Counter[Loop] = Counter()

    @property
    def idle(self) -> Loop | None:
        """The first loop that was come to and never entered."""
        started = (loop for loop in self._loops if self._starts[loop])
        return min(started, key=lambda loop: (loop.file, loop.line), default=None)

    @contextmanager
    def tracing(self) -> Iterator[None]:
        # A debugger or a coverage tool has the one tracer that Python allows.
        if not self._loops or sys.gettrace() is not None:
            yield
            return
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            if sys.gettrace() == self._on_call:
                sys.settrace(None)
            else:
                self._loops.clear()

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files:
            return None
        if code.co_name != "<genexpr>":
            return self._line_tracer(code.co_filename)
        for loop in [each for each in self._loops if each.is_generator]:
            if (loop.file, loop.line) == (code.co_filename, code.co_firstlineno):
                self._starts[loop] += 1
                return lambda frame, event, value: self._on_generator(loop, event, value)
        return None

    def _on_generator(self, loop: Loop, event: str, value: object) -> None:
        if event == "return" and value is not None:  # It yielded.
            self._entered(loop)

    def _line_tracer(self, file: str) -> Any:
        met: Counter[Loop] = Counter()

        def on_line(frame: FrameType, event: str, argument: object) -> Any:
            if event != "line":
                return on_line
            for loop in list(self._loops):
                if loop.file != file or loop.is_generator:
                    continue
                if frame.f_lineno == loop.line:
                    self._starts[loop] += 1
                    met[loop] += 1
                if frame.f_lineno in loop.body or (not loop.body and met[loop] > 1):
                    self._entered(loop)
            return on_line

        return on_line

    def _entered(self, loop: Loop) -> None:
        self._loops.discard(loop)
        if not self._loops:
            sys.settrace(None)


def _loops(reached: syntax.Reached) -> Iterator[Loop]:
    for node in ast.walk(reached.function):
        if isinstance(node, ast.For | ast.While) and any(map(_checks, ast.walk(node))):
            first, last = node.body[0].lineno, node.body[-1].end_lineno or 0
            on_one_line = first == node.lineno
            yield Loop(
                reached.file, node.lineno, range(0) if on_one_line else range(first, last + 1)
            )
        match node:
            case ast.Assert(ast.Call(ast.Name("all"), [ast.GeneratorExp() as generator])):
                yield Loop(reached.file, generator.lineno, range(0), is_generator=True)


def _checks(node: ast.AST) -> bool:
    """`assert False` is not one: a loop around that is meant to be empty."""
    return isinstance(node, ast.Assert) and not isinstance(node.test, ast.Constant)
