"""A post on the page: its title, its text with each figure marked, and where each mark leads."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pytest_claims.views.page import anchors
from pytest_claims.views.view_model import PostView

if TYPE_CHECKING:
    from pytest_claims.gate.decision import Marked, Passage, Refusal

MARKS = {
    "checked": ("✓", "a claim measured it, and it holds"),
    "wrong": ("✗", "a claim measured something else"),
    "unchecked": ("?", "no claim has settled it"),
    "waived": ("~", "the author excused it, and gave a reason"),
    "unread": ("…", "the post computes or includes it, so its text is not known"),
}


@dataclass(frozen=True)
class PostPart:
    view: PostView

    @cached_property
    def anchor(self) -> str:
        return anchors.anchor(self.view.path)

    @property
    def claims_anchor(self) -> str:
        return anchors.of_claims_in(self.view.path)

    @cached_property
    def title(self) -> str:
        """Its title, or a first heading that stands over all the others, or its file's name."""
        blocks = self.view.decision.document.blocks if self.view.decision else []
        headings = [block for block in blocks if block.kind == "heading" and block.shown()]
        for block in headings:
            if block.level == 0:
                return block.shown()
        if headings:
            alone = all(other.level > headings[0].level for other in headings[1:])
            if alone and (headings[0] is blocks[0] or headings[0].level == 1):
                return headings[0].shown()
        return PurePosixPath(self.view.path).name

    @cached_property
    def figures(self) -> "dict[str, list[Marked]]":
        """By their standing."""
        found = defaultdict(list)
        for figure in self.view.decision.figures if self.view.decision else ():
            found[str(figure.status)].append(figure)
        return {status: found[status] for status in MARKS if status in found}

    @cached_property
    def stretches(self) -> "list[list[Passage]]":
        """The text, with the rows of each table together."""
        passages = self.view.decision.passages() if self.view.decision else []
        return [list(run) for _, run in groupby(passages, key=lambda passage: passage.table)]

    @cached_property
    def _places(self) -> dict[int, str]:
        cells = (cell for run in self.stretches for passage in run for cell in passage.cells)
        shown = (piece.figure for cell in cells for piece in cell if piece.figure)
        marked = (figure for figure in shown if figure.status in MARKS)
        return {id(figure): f"{self.anchor}-{number}" for number, figure in enumerate(marked)}

    @cached_property
    def _first_places(self) -> dict[str, str]:
        """By a case's id and by `file:line`, the first figure there."""
        found: dict[str, str] = {}
        for figure in self.view.decision.figures if self.view.decision else ():
            if place := self._places.get(id(figure)):
                found.setdefault(figure.case, place)
                if figure.status != "checked":
                    found.setdefault(f"{figure.file}:{figure.line}", place)
        return found

    def place(self, figure: "Marked") -> str:
        return self._places.get(id(figure), self.anchor)

    def place_of_case(self, case_id: str) -> str:
        return self._first_places.get(case_id, self.anchor)

    def list_anchor(self, status: str) -> str:
        return f"{self.anchor}-{status}"

    def entry(self, figure: "Marked") -> str:
        """Its line in the list of the figures that have its standing."""
        return f"{self.place(figure)}-why" if id(figure) in self._places else ""

    def explanation(self, figure: "Marked") -> str:
        """Where a click on the figure leads."""
        return anchors.of_case(figure.case) if figure.case else self.entry(figure)

    def cause(self, refusal: "Refusal") -> str:
        """Where a click on the reason leads, if it is about no case."""
        return self._first_places.get(refusal.where, "") if refusal.where else ""
