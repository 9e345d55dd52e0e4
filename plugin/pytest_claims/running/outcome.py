"""One run of a claim's function, and which of the five outcomes it comes to."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import FrameType
from typing import Any

from pytest_claims import ledger
from pytest_claims.errors import ClaimsError, Unavailable, Untested
from pytest_claims.judging import Inconclusive, Verdict, picking
from pytest_claims.judging.growth import Looks
from pytest_claims.judging.verdicts import Wants
from pytest_claims.record.inputs import relative
from pytest_claims.record.schema import Measurement, Outcome, Search
from pytest_claims.running import asserts
from pytest_claims.running.earlier_looks import EarlierLooks
from pytest_claims.running.files import is_installed, is_ours, last_own_line, steps


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    message: str = ""
    where: str = ""
    by_finding: bool = False
    """Whether a verdict or a counterexample ended the test, so that `known` can match."""
    is_bug: bool = False
    """Whether it takes a traceback to understand."""


class Attempt:
    def __init__(self, level: float, root: Path) -> None:
        self.root = root
        self.ledger = ledger.Ledger(level=level, on_truth=self._note)
        self.truths: list[asserts.Truth] = []
        self.search: Search | None = None
        self.fault: Ending | None = None
        """What a search or a tracer found wrong with the test, apart from any counterexample."""
        self.searched: list[tuple[Measurement, list[str]]] = []
        """What a search measured, each with the inputs that it was measured on."""
        self._provisional = False

    @contextmanager
    def opened(self) -> Iterator["Attempt"]:
        with ledger.opened(self.ledger):
            yield self

    def _note(self, verdict: Verdict, frame: FrameType) -> bool | None:
        if (truth := asserts.truth_of(verdict, frame)) is None:
            return None
        self.truths.append(truth)
        # An assert that will be judged again on more data lets this run go on, so that all of the
        # test's comparisons and figures have their first look at the first size.
        passing = truth.stack[0].implied(passed=True)
        if verdict.status != "inconclusive" or passing is None or not self._may_grow(verdict):
            return None
        self._provisional = True
        return passing

    def _may_grow(self, verdict: Verdict) -> bool:
        return self.ledger.looks is not None and bool(verdict.wants())

    @contextmanager
    def looking(self, looks: Looks) -> Iterator[Callable[[BaseException | None], bool]]:
        """Hold the runs of the test function. What it yields takes what one raised, and says
        whether another is to follow. Only the last leaves anything behind."""
        book = self.ledger
        lists: list[list[Any]] = [self.truths, book.verdicts, book.notes, book.maps, book.scans]
        from_fixtures = [len(each) for each in lists]
        earlier = EarlierLooks()

        def start_over() -> None:
            picking.close_scans()
            for each, length in zip(lists, from_fixtures, strict=True):
                del each[length:]
            self.fault, self._provisional = None, False

        def goes_on(error: BaseException | None) -> bool:
            judged = error is None or isinstance(error, AssertionError | Inconclusive)
            # After a provisional pass, an error may only show that the assert was needed.
            if looks.run > 1 and not (judged or self._provisional) and _may_be_the_size(error):
                cause = mishap(error, self.root).message.partition("\n")[0] if error else ""
                looks.give_up(f"on more data the test fails ({cause:.200})")
                start_over()
                book.notes.append(f"The claim was judged at one size only: {looks.hindrance}.")
                return True
            wants: Wants = {}
            for verdict in book.verdicts if judged or self._provisional else ():
                if verdict.used and not verdict.nested:
                    wants |= verdict.wants()
            if not wants:
                return False
            earlier.note(book.verdicts)
            looks.advance(wants)
            start_over()
            return True

        book.looks = looks
        picking.close_scans()
        try:
            yield goes_on
        finally:
            book.looks = None
            earlier.hand_to(book.verdicts)

    @property
    def verdicts(self) -> list[Verdict]:
        """Those made here, then those that a shared fixture made earlier and this test used."""
        every = [*self.ledger.verdicts, *(truth.verdict for truth in self.truths)]
        return list({id(verdict): verdict for verdict in every}.values())

    def ending(self, error: BaseException | None) -> Ending:
        """The outcome, given what the test function raised."""
        if error is None:
            return self.fault or self.misuse() or self._unasserted() or Ending("supported")
        if isinstance(error, Inconclusive):
            where = self._place(*error.verdict.where)
            message = str(error).removeprefix("inconclusive: ")
            return Ending("inconclusive", message, where, by_finding=True)
        if isinstance(error, AssertionError) and (site := _failed_assert(error)):
            return self._refutation(error, site)
        return mishap(error, self.root)

    def misuse(self) -> Ending | None:
        """A verdict that a passing test made and then paid no heed to."""
        swallowed = (truth for truth in self.truths if truth.swallowed)
        for truth in chain(swallowed, asserts.unanswered(self.truths)):
            site = truth.stack[0]
            return Ending(
                "error",
                f"the test would pass whatever this {truth.verdict.status} verdict said: "
                f"{truth.verdict.check.text}\n"
                "Assert it, outside any if, try or with that catches. To claim the opposite, "
                "write `assert not (...)`; to record a finding, use claim(known=).",
                self._place(site.file, site.line),
            )
        for verdict in self.verdicts:
            if not verdict.used:
                return Ending(
                    "error",
                    f"a verdict was made but never used: {verdict.check.text}\n"
                    "Put `assert` before it. A list of verdicts is always true: "
                    "write `assert all(...)`, or use at_least().",
                    self._place(*verdict.where),
                )
        return None

    def _unasserted(self) -> Ending | None:
        if self.search or any(truth.asserted for truth in self.truths):
            return None
        return Ending(
            "error",
            "the test asserted no verdict, so nothing supports the claim.\n"
            "Assert a comparison of an estimate, such as `assert estimate(values) > 0`. "
            "Plain numbers, a generator, and a verdict whose failure is caught do not count.",
        )

    def _refutation(self, error: AssertionError, site: asserts.Site) -> Ending:
        where = self._place(site.file, site.line)
        verdict = asserts.deciding(self.truths, site)
        if verdict is None:
            source = ast.unparse(site.statement) if site.statement else "an assert failed"
            return Ending("refuted", str(error) or source, where, by_finding=bool(self.search))
        message = verdict.check.text
        if verdict.status == "supported":
            message = f"the claim denies what is supported: {message}"
        if isinstance(site.statement, ast.Assert) and site.statement.msg:
            message += "\n" + str(error).partition("\nassert ")[0]
        return Ending("refuted", message, where, by_finding=True)

    def _place(self, file: str | Path, line: int) -> str:
        return f"{relative(file, self.root)}:{line}"


def _may_be_the_size(error: BaseException | None) -> bool:
    """Whether a test may have raised it for holding an array as long as the first look's sample."""
    return isinstance(error, Exception) and not isinstance(error, Unavailable | Untested)


def mishap(error: BaseException, root: Path) -> Ending:
    """The outcome of an exception that says nothing about the claim."""
    where = last_own_line(error, root)
    if isinstance(error, ClaimsError):
        return Ending("error", str(error), where)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    return Ending("error", message, where, is_bug=not _is_our_refusal(error))


def _is_our_refusal(error: BaseException) -> bool:
    """Whether we raised it on purpose, as with the TypeError for `assert estimate`."""
    return any(
        is_ours(last.tb_frame.f_code.co_filename)
        and isinstance(asserts.site_of(last.tb_frame, last.tb_lasti).statement, ast.Raise)
        for last in steps(error)[-1:]
    )


def _failed_assert(error: AssertionError) -> asserts.Site | None:
    """Where the user's code asserted; None when a library broke its own invariant."""
    for step in reversed(steps(error)):
        frame = step.tb_frame
        if not is_installed(frame.f_code.co_filename):
            return asserts.site_of(frame, step.tb_lasti)
        # Helpers such as numpy.testing and unittest assert on their caller's behalf.
        if "__tracebackhide__" not in frame.f_locals and "__unittest" not in frame.f_globals:
            return None
    return None
