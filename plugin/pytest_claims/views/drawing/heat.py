"""A heat map, cut into blocks of a few columns so that it wraps on a narrow screen."""

import heapq
import math
from dataclasses import dataclass

from pytest_claims.record.schema import HeatMap
from pytest_claims.views.drawing.scales import drawable, typeset

BLOCK = 35
"""The characters that fit across a phone, beside the names of the rows."""
NARROWEST_CELL = 5
MOST_CELLS = 4000
STRONGEST = 3
STRONGEST_ALONE = 20
"""How many cells are named under a map, and in the place of one that is too large to draw."""


@dataclass(frozen=True)
class Cell:
    text: str
    strength: int
    """Its distance from the centre, from −100 to 100."""


@dataclass(frozen=True)
class Block:
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


@dataclass(frozen=True)
class Heat:
    title: str
    down: str
    across: str
    centre: str
    blocks: list[Block]
    strongest: list[tuple[str, str]]
    """The place and the value of the cells furthest from the centre."""
    cells: int


def heat(heat_map: HeatMap) -> Heat:
    values = {
        (row, column): value
        for row, line in zip(heat_map.rows, heat_map.values, strict=False)
        for column, value in zip(heat_map.columns, line, strict=False)
        if drawable(value)
    }
    centre = heat_map.centre if drawable(heat_map.centre) else 0.0
    reach = max((abs(value - centre) for value in values.values()), default=0) or 1
    decimals = max(0, 2 - math.floor(math.log10(reach)))

    def cell(row: str, column: str) -> Cell:
        if (value := values.get((row, column))) is None:
            return Cell("", 0)
        text = f"{value:z.{decimals}f}" if decimals <= 5 else f"{value:z.1e}"
        return Cell(typeset(text), round(100 * (value - centre) / reach))

    def place(row: str, column: str) -> str:
        return f"{heat_map.row_axis} {row}, {heat_map.column_axis} {column}".replace("  ", " ")

    down, across = heat_map.row_axis, heat_map.column_axis
    rows, columns = heat_map.rows, heat_map.columns
    blocks, named = [], STRONGEST
    widest = max([NARROWEST_CELL, *(len(cell(*at).text) for at in values)])
    most = max(1, BLOCK // widest)
    # A map of the stream has many layers and few positions, and reads best along the layers.
    turned = len(rows) > 2 * len(columns) and len(columns) <= 4
    if len(rows) * len(columns) > MOST_CELLS:
        named = STRONGEST_ALONE
    elif turned:
        down, across = across, down
        for some in _cut(rows, most):
            blocks.append(Block(some, [(c, [cell(r, c) for r in some]) for c in columns]))
    else:
        for some in _cut(columns, most):
            blocks.append(Block(some, [(r, [cell(r, c) for c in some]) for r in rows]))
    strongest = heapq.nlargest(named, values, key=lambda at: abs(values[at] - centre))
    return Heat(
        title=heat_map.title,
        down=down,
        across=across,
        centre=typeset(f"{centre:g}"),
        blocks=blocks,
        strongest=[(place(*at), cell(*at).text) for at in strongest if values[at] != centre],
        cells=len(values),
    )


def _cut(labels: list[str], most: int) -> list[list[str]]:
    if not labels:
        return []
    size = math.ceil(len(labels) / math.ceil(len(labels) / most))
    return [labels[start : start + size] for start in range(0, len(labels), size)]
