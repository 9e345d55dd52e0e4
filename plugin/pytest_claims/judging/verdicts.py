"""A verdict, and what Python may do with one."""

import ast
import sys
from collections.abc import Hashable, Sequence
from functools import cached_property

from pytest_claims import ledger
from pytest_claims.judging import display, picking, source
from pytest_claims.judging.advice import advice
from pytest_claims.judging.growth import LATER_SHARE, Draw, Look, Looks
from pytest_claims.judging.intervals import Level
from pytest_claims.judging.leaves import Measured
from pytest_claims.judging.questions import Question
from pytest_claims.judging.samples import CONTROLS, PROMPTS
from pytest_claims.record.schema import LAST_LOOK, Check, Status

Wants = dict[Hashable, dict[Draw, float]]
"""For each comparison that is not settled, the draws to grow and the least factor for each."""

_PICKERS = ("any", "max", "min", "sorted", "sort")
_PICKING_HINT = (
    "any, or, max, min and sorted stop at the first comparison that the data cannot decide, and "
    "picking the best of many finds effects in noise. Use at_least(1, verdicts), "
    "largest(estimates) or smallest(estimates), which correct for that."
)


def current_tail() -> float:
    """The chance of error allowed on each side: 2.5% at the 95% level."""
    return round((1 - ledger.current().level) / 2, 15)


class Verdict:
    """The answer to one comparison: `status` is supported, refuted or inconclusive.

    It is true when supported and false when refuted. When inconclusive, asking raises
    `Inconclusive`, so that neither `assert a > b` nor `assert not a > b` passes on noise.
    """

    def __init__(self, question: Question, parts: Sequence["Verdict"] = ()) -> None:
        self.question, self.parts = question, parts
        self.where = users_line()
        self.tail = current_tail()
        self.used = self.nested = False
        self.earlier: list[Check] = []
        """What the same comparison came to at earlier looks, once the test has ended."""
        looks: Looks | None = ledger.current().looks
        self.look, self.chances = Look(), 1
        if not parts:
            self.look = looks.look_at(question, self.where) if looks else Look()
            self.chances = picking.chances(question.measured)
        self.status = self.decide(Level(self.tail))
        for part in parts:
            part.used = part.nested = True
        ledger.current().verdicts.append(self)

    def own(self, level: Level) -> Level:
        """What the claim's level comes to for this verdict, at its look and after any picking."""
        remarks = []
        if self.chances > 1:
            remarks.append(f"corrected for {self.chances:,} ways to pick it by value")
        if self.look.shown:
            remarks.append(f"look {self.look.number} of {LAST_LOOK}")
        tail = level.tail * self.look.share / self.chances
        guard = level.guard if self.parts else level.guard & self.look.guard
        return Level(tail, guard, ", ".join(remarks), self.look.unchanged)

    def decide(self, level: Level) -> Status:
        """The status at another level, as combiners need to correct for many tests."""
        return self.question.decide(self.own(level))

    @cached_property
    def check(self) -> Check:
        """The verdict's numbers and words. `evidence` adds its place, parts and measurements."""
        return self.judged_at(Level(self.tail))

    def judged_at(self, level: Level) -> Check:
        own, status = self.own(level), self.decide(level)
        check = self.question.describe(status, own)
        if status == "inconclusive" and (doubt := self.question.doubt(own)):
            check.advice = advice(doubt, self.look)
        checks = [part.check for part in self.parts]
        check.look = max((each.look for each in checks), default=self.look.shown)
        check.level = max((each.level or 0 for each in checks), default=round(1 - 2 * own.tail, 15))
        return check

    @property
    def measured(self) -> list[Measured]:
        """What it rests on, with what its parts do."""
        return self.question.measured + [leaf for part in self.parts for leaf in part.measured]

    @property
    def _guarded(self) -> Level:
        return Level(self.tail, frozenset([PROMPTS, CONTROLS]))

    def wants(self, level: Level | None = None) -> Wants:
        """What must grow before it can stand. A decided verdict too must first pass the guard."""
        level = level or self._guarded
        room = {kind: draws for kind, draws in self.look.room.items() if draws}
        if not room:
            return {}
        if all(self.decide(each) != "inconclusive" for each in (Level(level.tail), level)):
            return {}
        later_tail = level.tail * LATER_SHARE / self.chances
        needs = self.question.needs(self.own(level), later_tail, room.keys())
        draws = {draw: factor for kind, factor in needs.items() for draw in room.get(kind, ())}
        return {self.look.identity: draws} if draws else {}

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        for_now = ledger.current().on_truth(self, sys._getframe(1))
        self.used = True
        if self.status != "inconclusive":
            return self.status == "supported"
        if for_now is not None:
            return for_now
        raise Inconclusive(self, _PICKING_HINT if _picks_one(*users_line()) else "")

    def _repr_html_(self) -> str:
        return display.of_verdict(self)

    def __repr__(self) -> str:
        return f"<{self.status}: {self.check.text}>"

    def __str__(self) -> str:
        return "\n".join(filter(None, [f"{self.status}: {self.check.text}", self.check.advice]))


class Inconclusive(Exception):
    """The data neither support nor refute a comparison that was asked to be true or false."""

    def __init__(self, verdict: Verdict, hint: str = "") -> None:
        super().__init__(f"{verdict}\n{hint}".rstrip())
        self.verdict, self.hint = verdict, hint


def users_line() -> tuple[str, int]:
    frame = source.users_frame()
    return frame.f_code.co_filename, frame.f_lineno


def _picks_one(file: str, line: int) -> bool:
    """Whether this line is inside an `or`, or a call that picks among many."""
    for node in ast.walk(source.tree_of(file)):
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
