"""The standing of each figure of a post."""

from pytest_claims.gate.decision import Marked, Standing
from pytest_claims.posts.document import Document, Unread
from pytest_claims.posts.figures import Printed

_WORST_FIRST: tuple[Standing, ...] = ("wrong", "unchecked", "unread", "checked", "waived", "plain")
_DOUBTFUL = {"formula": "taken for part of a formula", "setting": "taken for a setting"}
"""A decimal that is excused as one of these is still listed, so that its author can see that."""


class Marks:
    """Of several standings, the worst holds."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.given: dict[Printed | Unread, Marked] = {}

    def mark(
        self, what: Printed | Unread, status: Standing, note: str = "", case: str = ""
    ) -> None:
        old = self.given.get(what)
        if not old or _WORST_FIRST.index(status) < _WORST_FIRST.index(old.status):
            self.given[what] = self._marked(what, status, note, case)

    def in_order(self) -> dict[Printed | Unread, Marked]:
        marks = {}
        for block in self.document.blocks:
            for what in block.figures_and_unread():
                if mark := self.given.get(what) or self._by_default(what):
                    marks[what] = mark
        return marks | self.given

    def _by_default(self, what: Printed | Unread) -> Marked | None:
        if isinstance(what, Unread):
            return self._marked(what, "unread", what.remedy, "")
        if not what.excused_as:
            status: Standing = "unchecked" if what.result_like else "plain"
            return self._marked(what, status, what.ambiguity, "")
        if what.excused_as in _DOUBTFUL and what.decimals:
            return self._marked(what, "plain", _DOUBTFUL[what.excused_as], "")
        return None

    def _marked(self, what: Printed | Unread, status: Standing, note: str, case: str) -> Marked:
        file, line = self.document.source_at(what.origin).name, self.document.line(what.origin)
        value = what.value if isinstance(what, Printed) else None
        return Marked(what.text, value, file, line, status, note, case)
