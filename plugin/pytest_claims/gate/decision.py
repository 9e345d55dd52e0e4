"""What the gate decided about a post, and about each figure in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pytest_claims.posts.document import CELL_BREAK, Block, Document, Kind, Unread
from pytest_claims.posts.figures import Printed
from pytest_claims.record.schema import Case, Waiver

Standing = Literal["checked", "wrong", "waived", "unchecked", "unread", "plain"]
"""`plain` is a bare count that nothing checks, which the gate lets through. `unread` has
no value: it is a macro, include, template tag or computed value whose text is unknown."""


@dataclass(frozen=True)
class Refusal:
    where: str
    """`file:line`, or a file alone."""
    problem: str
    remedy: str
    sentence: str = ""
    details: tuple[str, ...] = ()
    case: str = ""
    reread: str = ""
    """The `file:line` of the test or waiver whose text has changed around it."""


@dataclass(frozen=True)
class Marked:
    text: str
    value: float | None
    file: str
    line: int
    status: Standing
    note: str = ""
    """The measured value, the waiver's reason, or why the figure has no value."""
    case: str = ""


@dataclass(frozen=True)
class Piece:
    text: str
    figure: Marked | None = None


@dataclass(frozen=True)
class Passage:
    kind: Kind
    table: int | None
    cells: list[list[Piece]]


@dataclass(frozen=True)
class Decision:
    document: Document
    refusals: tuple[Refusal, ...]
    waivers: tuple[Waiver, ...]
    idle_waivers: tuple[Waiver, ...]
    """Those of the waivers that excuse nothing."""
    marks: Mapping[Printed | Unread, Marked]
    cases: tuple[Case, ...] = ()
    """Those that stand in the post."""
    unreached: tuple[str, ...] = ()
    """Their inputs that are not here, and so may or may not have changed."""

    @property
    def post(self) -> str:
        return self.document.name

    @property
    def open(self) -> bool:
        return not self.refusals

    @property
    def figures(self) -> tuple[Marked, ...]:
        return tuple(self.marks.values())

    def passages(self) -> list[Passage]:
        """The post's text, cut at each figure."""
        return [
            Passage(block.kind, block.table, list(self._cells(block)))
            for block in self.document.blocks
        ]

    def _cells(self, block: Block) -> Iterator[list[Piece]]:
        cell: list[Piece] = []
        for piece in self._pieces(block):
            if piece.figure:
                cell.append(piece)
                continue
            texts = piece.text.split(CELL_BREAK) if block.table else [piece.text]
            for index, text in enumerate(texts):
                if index > 0:
                    yield cell
                    cell = []
                if text:
                    cell.append(Piece(text))
        yield cell

    def _pieces(self, block: Block) -> Iterator[Piece]:
        """The block's marked figures, and the text around them."""
        done = 0
        for number in block.figures_and_unread():
            if number in self.marks:
                yield Piece(block.text[done : number.start])
                yield Piece(number.text, self.marks[number])
                done = number.end
        yield Piece(block.text[done:])
