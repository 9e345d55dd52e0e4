"""May this post go out?"""

from collections.abc import Iterator
from pathlib import Path

from pytest_claims.gate.decision import Decision, Marked, Refusal, Standing
from pytest_claims.gate.project import posts_of
from pytest_claims.gate.rebind import Placed, Scope, place
from pytest_claims.gate.uncollected import uncollected
from pytest_claims.posts.document import Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.post import Post
from pytest_claims.posts.uses import uses
from pytest_claims.record.inputs import changed
from pytest_claims.record.schema import Case, Check, Record

__all__ = ["decide", "marks_without_a_record", "posts_of"]

_WORST_FIRST: tuple[Standing, ...] = ("wrong", "unchecked", "checked", "waived", "plain")
_RUN_AGAIN = "run the claims again"


def decide(post: str, record: Record, root: Path, allow_unchecked: bool = False) -> Decision:
    """Judge the post at this path from the root by a record, running and importing nothing."""
    return _Gate(Post(post, root), record, root).decide(allow_unchecked)


def marks_without_a_record(post: Post) -> list[Marked]:
    return list(_Marks(post).in_order().values())


class _Marks:
    """The standing of each figure. Of several, the worst holds."""

    def __init__(self, post: Post) -> None:
        self.document = post.document
        self.given: dict[Printed, Marked] = {}

    def mark(self, number: Printed, status: Standing, note: str = "", case: str = "") -> None:
        old = self.given.get(number)
        if not old or _WORST_FIRST.index(status) < _WORST_FIRST.index(old.status):
            self.given[number] = self._marked(number, status, note, case)

    def in_order(self) -> dict[Printed, Marked]:
        marks = {}
        for block in self.document.blocks:
            for number in block.numbers:
                if number in self.given:
                    marks[number] = self.given[number]
                elif not number.excused_as:
                    status: Standing = "unchecked" if number.result_like else "plain"
                    marks[number] = self._marked(number, status, number.ambiguity, "")
        return marks | self.given

    def _marked(self, number: Printed, status: Standing, note: str, case: str) -> Marked:
        file, line = self.document.source_at(number.origin).name, self.document.line(number.origin)
        return Marked(number.text, number.value, file, line, status, note, case)


class _Gate:
    def __init__(self, post: Post, record: Record, root: Path) -> None:
        self.post, self.record, self.root = post, record, root
        self.placed, self.new_rows = place(post, record)
        waivers = [waiver for waiver in record.waivers if waiver.post == post.name]
        self.scopes = [Scope(waiver, post, self.placed) for waiver in waivers]
        self.excused = {entry for scope in self.scopes for entry in scope.cases}
        self.marks = _Marks(post)
        self.stale = changed(record, root)

    def decide(self, allow_unchecked: bool) -> Decision:
        refusals = list(self._of_the_run())
        for entry in sorted(self.placed, key=lambda e: e.matches[0].origin if e.matches else -1):
            self._mark(entry)
            refusals += self._of_case(entry)
        refusals += [self._of_new_row(case, row) for case, row in self.new_rows]
        idle = [scope.waiver for scope in self.scopes if not self._waive(scope)]
        if not allow_unchecked and self.placed:
            for block in self.post.document.blocks:
                refusals += self._of_unchecked(block)
        return Decision(
            self.post.document,
            tuple(dict.fromkeys(refusals)),
            tuple(scope.waiver for scope in self.scopes),
            tuple(idle),
            self.marks.in_order(),
        )

    def _of_the_run(self) -> Iterator[Refusal]:
        name = self.post.name
        if not self.placed:
            known = ", ".join(posts_of(self.record)[:5])
            yield Refusal(
                name,
                "the record has no claim about this post",
                f"write claims for it (`pytest-claims init {name}` makes a start) and run them",
                details=(f"it has claims about {known}",) * bool(known),
            )
        for file in self.stale:
            gone = not (self.root / file).exists()
            problem = "is missing" if gone else "has changed"
            yield Refusal(file, f"this input of the run {problem} since the run", _RUN_AGAIN)
        for file in uncollected(name, self.record, self.root):
            broken = file in self.record.uncollected
            yield Refusal(
                file,
                f"this file names {name}, and the run did not collect all of it",
                f"mend its import, then {_RUN_AGAIN}"
                if broken
                else f"{_RUN_AGAIN}, with this file",
            )

    def _mark(self, entry: Placed) -> None:
        case, used = entry.case, uses(entry.case.checks)
        if entry in self.excused and not entry.edited:
            return
        for name, number in entry.figures():
            checks = used.get(name, [])
            # `assert not x > said.limit` is a fair use of a bound, but a figure that is said to
            # be the result has to be it, whatever the test went on to make of the verdict.
            held = any(
                check.verdict == "supported" or (role == "bound" and case.verdict == "supported")
                for check, role in checks
            )
            against = [check for check, _ in checks if check.verdict == "refuted"]
            if entry.edited or self.stale:
                self.marks.mark(number, "unchecked", "changed since the run", case.id)
            elif against and (case.verdict != "supported" or not held):
                self.marks.mark(number, "wrong", _measured(against[0], number), case.id)
            elif held:
                self.marks.mark(number, "checked", _measured(checks[0][0], number), case.id)
            else:
                note = f"its claim is {case.verdict}" if case.verdict != "supported" else ""
                self.marks.mark(number, "unchecked", note, case.id)

    def _waive(self, scope: Scope) -> bool:
        """Mark what a waiver excuses, and say whether that is anything."""
        useful = bool(scope.cases)
        for number in scope.numbers():
            if not number.excused_as and number not in self.marks.given:
                self.marks.mark(number, "waived", scope.waiver.reason)
                useful = True
        return useful

    def _of_case(self, entry: Placed) -> Iterator[Refusal]:
        case = entry.case
        if not entry.matches:
            problem, *details = (case.message if _never_bound(case) else entry.problem).splitlines()
            lines = [found.line for found in case.binding.captured] if case.binding else []
            where = f"{self.post.name}:{lines[0]}" if lines else case.where or self.post.name
            remedy = f"restore the post's text, or mend the claim at {case.where} and {_RUN_AGAIN}"
            details = [detail.strip() for detail in details] + _as_recorded(case)
            yield Refusal(where, problem, remedy, "", tuple(details), case.id)
            return
        match = entry.matches[0]
        details = self._comparisons(entry)
        if entry.edited:
            now = {found.name: found.text for found in self.post.captured(match)}
            details = [
                f"{{{name}}} is now {now.get(name, 'gone')}, and was "
                f"{case.figures.get(name, 'not there')} in the run"
                for name in entry.edited
            ] + details
            problem, remedy = (
                "the post has changed since the run",
                f"{_RUN_AGAIN}, or undo the edit",
            )
        elif case.verdict == "not run":
            if entry in self.excused:
                return
            problem = "the claim was not run"
            remedy = "run it together with the other claims, merge in its record, or waive it"
            details = case.message.splitlines()[:1]
            details += [f"on its own: {case.command}"] * bool(case.command)
        elif case.verdict != "supported":
            problem, remedy = self._of_verdict(case)
            details = details or [
                c.text for c in case.checks if c.verdict != "supported" and c.text
            ]
            details = details or case.message.splitlines()[:3]
        elif self.stale or all(self._holds(number, case) for _, number in entry.figures()):
            return
        else:
            problem = "the claim passed, but no check supports one of its figures"
            remedy = f"correct the figure, or assert it on its own at {case.where}"
        where = self._where(entry)
        yield Refusal(where, problem, remedy, match.quote(), tuple(details), case.id)

    def _holds(self, number: Printed, case: Case) -> bool:
        mark = self.marks.given[number]
        return mark.status == "checked" or mark.case != case.id

    def _where(self, entry: Placed) -> str:
        """The line of the figure at fault, which in a wrapped sentence may not be the first."""
        for name, number in entry.figures():
            mark = self.marks.given.get(number)
            if name in entry.edited or (mark and mark.status == "wrong"):
                return self.post.document.where(number.origin)
        return self.post.where(entry.matches[0])

    def _of_verdict(self, case: Case) -> tuple[str, str]:
        if case.verdict == "error":
            return "the claim ended in an error", f"mend it at {case.where}, and {_RUN_AGAIN}"
        problem = f"the claim is {case.verdict}" + ", as known" * case.as_known
        failed = [use for found in uses(case.checks).values() for use in found]
        if any(role == "equal" and check.verdict != "supported" for check, role in failed):
            fix = f"correct the figure (`pytest-claims update {self.post.name}`)"
        elif case.verdict == "inconclusive":
            fix = "measure on more prompts, or claim less"
        else:
            fix = "correct or remove the sentence and its claim"
        return problem, f"{fix}, then {_RUN_AGAIN}"

    def _comparisons(self, entry: Placed) -> list[str]:
        """The printed and the measured value of each figure that is in question."""
        used = uses(entry.case.checks)
        return list(
            dict.fromkeys(
                f"printed {number.text}, {_measured(check, number)}"
                for name, number in entry.figures()
                for check, _ in used.get(name, [])
                if check.verdict != "supported" or name in entry.edited
            )
        )

    def _of_new_row(self, case: Case, row: Block) -> Refusal:
        where = self.post.document.where(row.traced.origins[0])
        problem = "the run has no case for this row of the table"
        return Refusal(where, problem, _RUN_AGAIN, row.text, case=case.function)

    def _of_unchecked(self, block: Block) -> Iterator[Refusal]:
        sentences: dict[tuple[int, int], list[Printed]] = {}
        for number in block.numbers:
            if number.must_be_checked and number not in self.marks.given:
                sentences.setdefault(block.sentence_at(number.start), []).append(number)
        for numbers in sentences.values():
            listed = ", ".join(number.text for number in numbers[:12]) + ", ..." * (
                len(numbers) > 12
            )
            yield Refusal(
                self.post.document.where(numbers[0].origin),
                f"unchecked figure{'s' * (len(numbers) > 1)} {listed}",
                "capture each as a {name} in a claim, or waive the sentence",
                block.quote(numbers[0].start, numbers[-1].end),
                tuple(f"{n.text} is ambiguous: {n.ambiguity}" for n in numbers[:12] if n.ambiguity),
            )


def _never_bound(case: Case) -> bool:
    """Whether the run could not find the sentence either, and has said why."""
    return case.verdict == "error" and not case.figures and not case.checks and bool(case.message)


def _as_recorded(case: Case) -> list[str]:
    fields = ", ".join(f"{name} = {text}" for name, text in case.figures.items())
    return [f"in the run it had {fields}"] * bool(fields)


def _measured(check: Check, number: Printed) -> str:
    """The measured value and its interval in the figure's own unit, to one more digit."""
    if check.value is None:
        return check.text

    def shown(value: float | None) -> str:
        if value is None:
            return "unbounded"
        if number.percent:
            return f"{value:.{number.decimals + 1}%}"
        if number.power:
            return f"{value:.{number.decimals + 1}e}"
        return f"{value:.{number.decimals + (value != round(value) or number.decimals > 0)}f}"

    exact = check.low == check.high
    return f"measured {shown(check.value)}" + f" [{shown(check.low)}, {shown(check.high)}]" * (
        not exact
    )
