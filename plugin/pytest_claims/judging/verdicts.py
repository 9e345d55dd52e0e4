"""A verdict, and what Python may do with one."""

import ast
import linecache
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_claims import ledger
from pytest_claims.judging.expression import Formula, Mean
from pytest_claims.record.schema import Check, Status

if TYPE_CHECKING:
    from pytest_claims.judging.quantities import Quantity

_LIBRARIES = ("pytest_claims", "claimlab", "_pytest")
_PICKERS = ("any", "max", "min", "sorted", "sort")
_PICKING_HINT = (
    "any, or, max, min and sorted stop at the first comparison that the data cannot decide, and "
    "picking the best of many finds effects in noise. Use at_least(1, verdicts), "
    "largest(estimates) or smallest(estimates), which correct for that."
)


def current_tail() -> float:
    """The chance of error allowed on each side: 2.5% at the 95% level."""
    return round((1 - ledger.current().level) / 2, 15)


def status_of(*, supported: bool, refuted: bool) -> Status:
    return "supported" if supported else "refuted" if refuted else "inconclusive"


class Verdict:
    """The answer to one comparison: `status` is supported, refuted or inconclusive.

    It is true when supported and false when refuted. When inconclusive, asking raises
    `Inconclusive`, so that neither `assert a > b` nor `assert not a > b` passes on noise.
    """

    def __init__(
        self,
        decide: Callable[[float], Status],
        describe: Callable[[Status, float], Check],
        *,
        quantities: Sequence["Quantity"] = (),
        parts: Sequence["Verdict"] = (),
    ) -> None:
        self.decide = decide
        """The status at another tail probability, for combiners that correct for many tests."""
        self.tail = current_tail()
        self.status = decide(self.tail)
        self.quantities, self.parts = quantities, parts
        self.used = self.nested = False
        self.where = _users_line()
        self._describe = describe
        for part in parts:
            part.used = part.nested = True
        ledger.current().verdicts.append(self)

    @cached_property
    def check(self) -> Check:
        """The verdict's numbers and words. `evidence` adds its place, parts and measurements."""
        return self._describe(self.status, self.tail)

    @property
    def means(self) -> list[Mean]:
        """The means that it rests on, those of its parts included."""
        own = [mean for each in self.quantities for mean in Formula(each.node).means]
        return own + [mean for part in self.parts for mean in part.means]

    def judged_at(self, tail: float) -> Check:
        return self._describe(self.decide(tail), tail)

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        ledger.current().on_truth(self, sys._getframe(1))
        self.used = True
        if self.status == "inconclusive":
            raise Inconclusive(self, _PICKING_HINT if _picks_one(*_users_line()) else "")
        return self.status == "supported"

    def __repr__(self) -> str:
        return f"<{self.status}: {self.check.text}>"

    def __str__(self) -> str:
        return "\n".join(filter(None, [f"{self.status}: {self.check.text}", self.check.advice]))


class Inconclusive(Exception):
    """The data neither support nor refute a comparison that was asked to be true or false."""

    def __init__(self, verdict: Verdict, hint: str = "") -> None:
        super().__init__(f"{verdict}\n{hint}".rstrip())
        self.verdict, self.hint = verdict, hint


def _users_line() -> tuple[str, int]:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def _picks_one(file: str, line: int) -> bool:
    """Whether this line is inside an `or`, or a call that picks among many."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # A notebook cell with magics.
        return False
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _PICKERS:
                pass
            case ast.BoolOp(ast.Or()):
                pass
            case _:
                continue
        if node.lineno <= line <= (node.end_lineno or line):
            return True
    return False
