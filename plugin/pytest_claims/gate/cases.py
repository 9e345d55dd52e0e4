"""What one case of the record does for its figures, and why it keeps the gate closed."""

import shlex
from collections.abc import Iterator

from pytest_claims.gate.decision import Refusal
from pytest_claims.gate.marks import Marks
from pytest_claims.gate.rebind import Placed
from pytest_claims.posts.captures import joined
from pytest_claims.posts.context import Change
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.post import Post
from pytest_claims.posts.uses import uses
from pytest_claims.record.inputs import Inputs
from pytest_claims.record.schema import Case, Check
from pytest_claims.record.units import Unit

RUN_AGAIN = "run the claims again"


def described(changes: list[Change]) -> tuple[str, ...]:
    lines = []
    for change in changes:
        was = f'"{change.old}"' if change.old else "not there"
        now = f'"{change.new}"' if change.new else "not there"
        lines += [f"{change.part} was {was}", f"{'and is'.rjust(len(change.part))} now {now}"]
    return tuple(lines)


class Cases:
    def __init__(self, post: Post, marks: Marks, inputs: Inputs, excused: set[Placed]) -> None:
        self.post, self.marks, self.inputs, self.excused = post, marks, inputs, excused

    def judge(self, entry: Placed) -> list[Refusal]:
        """Mark the case's figures, and say what is wrong with it."""
        reworded = [] if entry.edited else list(self._of_context(entry))
        outdated = bool(entry.edited or reworded or self.inputs.stale([entry.case]))
        self._mark(entry, outdated)
        return [*reworded, *self._of_case(entry, outdated)]

    def _of_context(self, entry: Placed) -> Iterator[Refusal]:
        case = entry.case
        for place, changes in entry.changes(self.post):
            yield Refusal(
                self.post.document.where(place.block.traced.origins[place.start]),
                "the text around a claim has changed since the run",
                f"read the test at {case.where} again, and if it still checks what the text "
                f"says, {RUN_AGAIN}",
                place.block.quote(place.start, place.end),
                described(changes),
                case.id,
                reread=case.where,
            )

    def _mark(self, entry: Placed, outdated: bool) -> None:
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
            if outdated:
                self.marks.mark(number, "unchecked", "changed since the run", case.id)
            elif against and (case.verdict != "supported" or not held):
                self.marks.mark(number, "wrong", _measured(against[0], number), case.id)
            elif held:
                self.marks.mark(number, "checked", _measured(checks[0][0], number), case.id)
            else:
                note = f"its claim is {case.verdict}" if case.verdict != "supported" else ""
                self.marks.mark(number, "unchecked", note, case.id)

    def _of_case(self, entry: Placed, outdated: bool) -> Iterator[Refusal]:
        case = entry.case
        if not entry.matches:
            problem, *details = (case.message if _never_bound(case) else entry.problem).splitlines()
            lines = [found.line for found in case.binding.captured] if case.binding else []
            where = f"{self.post.name}:{lines[0]}" if lines else case.where or self.post.name
            remedy = f"restore the post's text, or mend the claim at {case.where} and {RUN_AGAIN}"
            details = [detail.strip() for detail in details] + _as_recorded(case)
            yield Refusal(where, problem, remedy, "", tuple(details), case.id)
            return
        match = entry.matches[0]
        details = self._comparisons(entry)
        if entry.edited:
            now = {found.name: found.text for found in self.post.captured(joined(entry.matches))}
            details = [
                f"{{{name}}} is now {now.get(name, 'gone')}, and was "
                f"{case.figures.get(name, 'not there')} in the run"
                for name in entry.edited
            ] + details
            reworded = entry.changes(self.post, figures_too=False)
            details += [line for _, changes in reworded[:1] for line in described(changes)]
            problem, remedy = (
                "the post has changed since the run",
                f"{RUN_AGAIN}, or undo the edit",
            )
        elif case.verdict == "not run":
            if entry in self.excused:
                return
            problem = "the claim was not run"
            remedy = "run it together with the other claims, merge in its record, or waive it"
            details = case.message.splitlines()[:1]
            if case.command:
                details.append(f"on its own: {case.command}")
        elif case.verdict != "supported":
            problem, remedy = self._of_verdict(case)
            failed = [check for check in case.checks if check.verdict != "supported"]
            details = details or [line for check in failed for line in check.text.splitlines()]
            details = details or case.message.splitlines()[:3]
            if case.kept:
                details.append(f"kept from an earlier run of: {case.command}")
        elif outdated or all(self._holds(number, case) for _, number in entry.figures()):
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
            return "the claim ended in an error", f"mend it at {case.where}, and {RUN_AGAIN}"
        problem = f"the claim is {case.verdict}{', as known' if case.as_known else ''}"
        failed = [use for found in uses(case.checks).values() for use in found]
        if any(role == "equal" and check.verdict != "supported" for check, role in failed):
            fix = f"correct the figure (`pytest-claims update {shlex.quote(self.post.name)}`)"
        elif case.verdict == "inconclusive":
            fix = "measure on more prompts, or claim less"
        else:
            fix = "correct or remove the sentence and its claim"
        return problem, f"{fix}, then {RUN_AGAIN}"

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


def _never_bound(case: Case) -> bool:
    """Whether the run could not find the sentence either, and has said why."""
    return case.verdict == "error" and not case.figures and not case.checks and bool(case.message)


def _as_recorded(case: Case) -> list[str]:
    fields = ", ".join(f"{name} = {text}" for name, text in case.figures.items())
    contexts = case.binding.contexts if case.binding else []
    lines = [f'in the run it read "{context.text}"' for context in contexts[:3]]
    return [*lines, f"in the run it had {fields}"] if fields else lines


def _measured(check: Check, number: Printed) -> str:
    """The measured value and its interval, in the figure's own unit."""
    if check.value is None:
        return " ".join(check.text.split())
    measured = f"measured {Unit.of(number.text, number.value or 0.0).point(check)}"
    return f"{measured} ({check.name})" if check.name else measured
