"""May this post go out?"""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pytest_claims.gate.cases import RUN_AGAIN, Cases, described
from pytest_claims.gate.decision import Decision, Marked, Refusal
from pytest_claims.gate.marks import Marks
from pytest_claims.gate.project import posts_of
from pytest_claims.gate.rebind import place
from pytest_claims.gate.uncollected import Sources
from pytest_claims.gate.waivers import Scope
from pytest_claims.posts.context import Place
from pytest_claims.posts.document import Block, Unread
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.post import Post
from pytest_claims.record.inputs import Inputs, State
from pytest_claims.record.schema import Case, Record


def marks_without_a_record(post: Post) -> list[Marked]:
    return list(Marks(post.document).in_order().values())


class Gate:
    """Judges posts by one record, running and importing nothing."""

    def __init__(self, record: Record, root: Path, unfinished: str = "") -> None:
        """`unfinished` names the note that a later run left, if there is one."""
        self._record, self._root, self._unfinished = record, root, unfinished
        self._inputs = Inputs(record, root)
        self._sources = Sources(record, root)

    def decide(self, name: str, allow_unchecked: bool = False) -> Decision:
        """Judge the post at this path from the root."""
        post = Post(name, self._root)
        placed, new_rows = place(post, self._record)
        cases = tuple(entry.case for entry in placed)
        waivers = tuple(waiver for waiver in self._record.waivers if waiver.post == name)
        scopes = [Scope(waiver, post, placed) for waiver in waivers]
        states = self._inputs.of([*cases, *waivers])
        refusals = list(self._of_the_run(name, states, rests_on_it=bool(cases or waivers)))

        marks = Marks(post.document)
        judge = Cases(post, marks, self._inputs, {e for scope in scopes for e in scope.cases})
        for entry in sorted(placed, key=lambda e: e.matches[0].origin if e.matches else -1):
            refusals += judge.judge(entry)
        refusals += [_of_new_row(post, case, row) for case, row in new_rows]
        idle, outgrown = _waive(scopes, post, marks)
        refusals += outgrown

        left = [r for block in post.document.blocks for r in _of_the_rest(post, block, marks)]
        if left and not cases:
            refusals.insert(0, self._of_no_claim(name))
        if left and (cases or waivers) and not allow_unchecked:
            refusals += left
        return Decision(
            post.document,
            _each_edit_once(refusals),
            waivers,
            tuple(scope.waiver for scope in idle),
            marks.in_order(),
            cases,
            tuple(file for file, state in states.items() if state == "unreached"),
        )

    def _of_no_claim(self, name: str) -> Refusal:
        known = ", ".join(posts_of(self._record)[:5])
        return Refusal(
            name,
            "the record has no claim about this post",
            f"write claims for it (`pytest-claims init {shlex.quote(name)}` makes a start) "
            "and run them",
            details=(f"it has claims about {known}",) if known else (),
        )

    def _of_the_run(
        self, name: str, states: dict[str, State], *, rests_on_it: bool
    ) -> Iterator[Refusal]:
        if self._unfinished and rests_on_it:
            yield Refusal(
                self._unfinished,
                "a later run did not finish, so the record may be out of date",
                "run the claims that this file lists, to the end",
            )
        for file, state in states.items():
            if state in ("changed", "missing"):
                problem = "is missing" if state == "missing" else "has changed"
                yield Refusal(file, f"this input of the run {problem} since the run", RUN_AGAIN)
        for file in self._sources.uncollected(name):
            broken = file in self._record.uncollected
            yield Refusal(
                file,
                f"this file names {name}, and the run did not collect all of it",
                f"mend its import, then {RUN_AGAIN}" if broken else f"{RUN_AGAIN}, with this file",
            )


def _each_edit_once(refusals: list[Refusal]) -> tuple[Refusal, ...]:
    """One edited heading or header is one reason, however many claims stand under it."""
    same: dict[object, list[Refusal]] = {}
    for refusal in dict.fromkeys(refusals):
        same.setdefault(refusal.details if refusal.reread else refusal, []).append(refusal)
    joined = []
    for first, *others in same.values():
        rest = [at for at in dict.fromkeys(other.reread for other in others) if at != first.reread]
        also = (f"it bears on these too: {', '.join(rest)}",) if rest else ()
        joined.append(replace(first, details=first.details + also))
    return tuple(joined)


def _waive(scopes: list[Scope], post: Post, marks: Marks) -> tuple[list[Scope], list[Refusal]]:
    """Mark what the waivers excuse. Gives those that excuse nothing, and the text they outgrew."""
    idle = []
    doubted: dict[Printed | Unread, Refusal] = {}
    for scope in scopes:
        useful = bool(scope.cases)
        covered: Iterable[tuple[Printed | Unread, Place | None]]
        covered = [*((n, at) for n, at in scope.numbers() if not n.excused_as), *scope.unread()]
        for what, at in covered:
            if what in marks.given:
                continue
            useful = True
            refusal = _of_waiver(scope, post, at) if at else None
            if refusal:
                doubted.setdefault(what, refusal)
            else:
                marks.mark(what, "waived", scope.waiver.reason)
        if not useful:
            idle.append(scope)
    doubted = {what: refusal for what, refusal in doubted.items() if what not in marks.given}
    for what in doubted:
        marks.mark(
            what, "unread" if isinstance(what, Unread) else "unchecked", "changed since the run"
        )
    return idle, list(doubted.values())


def _of_waiver(scope: Scope, post: Post, at: Place) -> Refusal | None:
    waiver = scope.waiver
    if waiver.contexts is None or not (changes := post.contexts.changes(at, waiver.contexts)):
        return None
    return Refusal(
        post.document.where(at.block.traced.origins[at.start]),
        "a waiver now matches text that the run did not see",
        f"read the waiver at {waiver.where} again, and if its reason still holds, {RUN_AGAIN}",
        at.block.quote(at.start, at.end),
        described(changes),
        reread=waiver.where,
    )


def _of_new_row(post: Post, case: Case, row: Block) -> Refusal:
    where = post.document.where(row.traced.origins[0])
    problem = "the run has no case for this row of the table"
    return Refusal(where, problem, RUN_AGAIN, row.shown(), case=case.function)


def _of_the_rest(post: Post, block: Block, marks: Marks) -> Iterator[Refusal]:
    """A refusal for each sentence of the block with a figure that nothing checks or waives."""
    unchecked = (n for n in block.numbers if n.must_be_checked and n not in marks.given)
    for numbers in block.by_sentence(unchecked).values():
        listed = [number.text for number in numbers[:12]]
        if len(numbers) > 12:
            listed.append("...")
        yield Refusal(
            post.document.where(numbers[0].origin),
            f"unchecked {'figures' if len(numbers) > 1 else 'figure'} {', '.join(listed)}",
            "capture each as a {name} in a claim, or waive the sentence",
            block.quote(numbers[0].start, numbers[-1].end),
            tuple(f"{n.text} is ambiguous: {n.ambiguity}" for n in numbers[:12] if n.ambiguity),
        )
    for unread in block.unread:
        if unread not in marks.given:
            yield Refusal(
                post.document.where(unread.origin),
                f"unread: what {unread.text} prints is unknown",
                f"{unread.remedy}, or waive it by quoting it or its sentence",
                block.quote(unread.start, unread.end),
            )
