"""A table's cells laid out on a grid, so that each knows its titles and its group of rows."""

import re
from dataclasses import dataclass, field

from pytest_claims.posts.source_map import Traced

MAX_SPAN = 200
STARTS_WITH_NUMBER = re.compile(r"[-+−–~]?\.?\d")
_RESULT = re.compile(r"\W{0,3}(?:\d*\.\d|\d+ ?%)")


@dataclass
class Cell:
    text: Traced
    width: int = 1
    height: int = 1
    """Below zero, it reaches upwards."""
    column: int = 0
    repeated: bool = False
    """Whether it only repeats a cell of another row that spans this one."""


@dataclass
class Row:
    cells: list[Cell]
    titles: list[tuple[str, ...]] = field(default_factory=list)
    """For each cell, the headers above it from the top."""
    group: str = ""
    is_label: bool = False
    """Whether the row only names the group of rows below it."""


@dataclass
class Grid:
    number: int
    omits_spanned: bool
    """HTML leaves out a cell that another covers, and LaTeX writes it empty."""
    rows: list[Row] = field(default_factory=list)
    header_rows: int = 0
    cells: list[Cell] = field(default_factory=list)
    open_cell: Cell | None = None

    def rule(self, *, under_header: bool) -> None:
        """A line across the table. The first one ends the header, unless results stand above."""
        if not self.header_rows:
            above = (cell.text.text for row in self.rows[:5] for cell in row.cells)
            if under_header or (len(self.rows) < 5 and not any(map(_RESULT.match, above))):
                self.header_rows = len(self.rows)

    def lay_out(self) -> tuple[list[Row], list[Row]]:
        """The rows of the header, and those of the body."""
        rows, count = self.rows, self.header_rows
        if len(rows) > 1:
            count %= len(rows)
            if not count and not any(STARTS_WITH_NUMBER.match(c.text.text) for c in rows[0].cells):
                count = 1
        header, body = rows[:count], rows[count:]
        self._place(header, repeat=False)
        self._place(body, repeat=True)
        titles: dict[int, tuple[str, ...]] = {}
        for cell in (cell for row in header for cell in row.cells if cell.text):
            for column in range(cell.column, cell.column + cell.width):
                titles[column] = (*titles.get(column, ()), cell.text.text)
        for row in body:
            row.titles = [titles.get(cell.column, ()) for cell in row.cells]
        _find_groups(body)
        return header, body

    def _place(self, rows: list[Row], *, repeat: bool) -> None:
        covered: dict[tuple[int, int], Cell] = {}
        for at, row in enumerate(rows):
            column, placed = 0, []
            for cell in row.cells:
                while self.omits_spanned and (above := covered.get((at, column))):
                    if repeat:
                        placed.append(Cell(Traced.of(""), above.width, column=column))
                    column += above.width
                cell.column = column
                placed.append(cell)
                column += cell.width
                below = range(at + 1, at + cell.height)
                for other in below or range(at + cell.height + 1, at):
                    covered[other, cell.column] = cell
            row.cells = placed
        if not repeat:
            return
        for at, row in enumerate(rows):
            anchor = next(cell.text for cell in row.cells if cell.text).origins[0]
            for cell in row.cells:
                if not cell.text and (spanning := covered.get((at, cell.column))):
                    text = spanning.text.text
                    cell.text, cell.repeated = Traced(text, [anchor] * len(text)), True
                elif _RESULT.match(cell.text.text) and cell.height == 1:
                    break


def _find_groups(rows: list[Row]) -> None:
    """A row is in the group of the last lone label, and of the labels above its blank cells."""
    label = ""
    above: dict[int, str] = {}
    wide = any(len(row.cells) > 1 for row in rows)
    for row in rows:
        filled = [cell.text.text for cell in row.cells if cell.text]
        alone = wide and len(filled) == 1 and (row.cells[0].text or len(row.cells) <= 2)
        if alone and row is not rows[-1] and not _RESULT.match(filled[0]):
            label, above, row.is_label = filled[0], {}, True
            continue
        inherited = []
        for cell in row.cells:
            if cell.text and not cell.repeated:
                break
            inherited.append(cell.text.text or above.get(cell.column, ""))
        above |= {cell.column: cell.text.text for cell in row.cells if cell.text}
        row.group = " / ".join(filter(None, [label, *inherited]))
