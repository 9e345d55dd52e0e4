"""What every reader writes on: it gathers text into blocks and tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.posts import nonfigures
from pytest_claims.posts.document import CELL_BREAK, Block, Document, Kind, SourceFile
from pytest_claims.posts.figures import numbers_in
from pytest_claims.posts.normalise import tidy
from pytest_claims.posts.source_map import Traced

MAX_BYTES = 4_000_000
MAX_DEPTH = 100
UNKNOWN = "#"
"""Stands for what only a renderer could fill in, such as a `\\ref`. Matching passes over it."""

_NEWLINE = re.compile(r"\r\n?")
_STARTS_WITH_NUMBER = re.compile(r"[-+−–~]?\.?\d")
_RESULT = re.compile(r"\W{0,3}(?:\d*\.\d|\d+ ?%)")
_WORD = re.compile(r"[A-Za-z_]{2}|=")
_PERCENT_TITLE = re.compile(r"(?i)(?<!\d)(?<!\d )(?:%|\b(?:pct|per ?cent(?:age)?)\b)")
_PERCENT_DATA = re.compile(
    r"(?i)(?:pct|percent(?!ile))\w{0,60}: (?:\[[^\]]*\]|[-+]?\d+)"  # kept_pct: [100, 66]
)
_OWN_UNITS = re.compile(r"[%×(/]|\d ?[^\W\d]")
"""A cell whose numbers may not all be in its column's unit, such as `12 (40)` under `n (%)`."""


def with_newlines(text: Traced) -> Traced:
    return text.sub(_NEWLINE, "\n")


@dataclass
class _Table:
    number: int
    rows: list[list[Traced]] = field(default_factory=list)
    header_rows: int = 0
    cells: list[Traced] = field(default_factory=list)
    in_cell: bool = False


@dataclass
class _Flow:
    """A run of text, which a footnote or a nested table interrupts without ending."""

    kind: Kind = "text"
    parts: list[Traced] = field(default_factory=list)
    edges: int = 0
    table: _Table | None = None
    asides: list[Block] = field(default_factory=list)


class Builder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.document = Document()
        self._flows = [_Flow()]
        self._in_code: set[int] = set()
        self._sections: set[str] = set()
        self._tables = 0
        self._length = 0

    def open(self, name: str, limit: int) -> Traced:
        """Add a file to the post's sources, and return its text."""
        try:
            with (self.root / name).open("rb") as file:
                data = file.read(limit + 1)
            if len(data) > limit:
                raise ClaimsError(f"{name} is over the limit of {limit // 10**6} MB: split it")
            text = data.decode("utf-8")
        except OSError as error:
            raise ClaimsError(f"cannot read the post {name}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            raise _not_utf8(name, data, error.start) from None
        if "\0" in text:
            raise _not_utf8(name, data, data.index(0))
        sources = self.document.sources
        base = sources[-1].base + len(sources[-1].text) + 1 if sources else 0
        sources.append(SourceFile(name, text, base))
        return Traced.of(text, base)[text.startswith("\ufeff") :]

    def refusal(self, at: Traced, problem: str) -> ClaimsError:
        return ClaimsError(f"{self.document.where(at.origins[0] if at else 0)}: {problem}")

    def add(self, text: Traced, *, code: bool = False) -> None:
        if not text:
            return
        flow = self._flows[-1]
        self._length += len(text)
        if self._length > 2 * MAX_BYTES:
            raise self.refusal(text, f"the text is over the limit of {MAX_BYTES // 10**6} MB")
        # `<span>LD</span><span>0.70</span>` is laid out apart, and must not read as one name.
        if flow.edges and flow.parts and _STARTS_WITH_NUMBER.match(text.text):
            last = flow.parts[-1].text[-1]
            if last.isalpha() or (flow.edges > 1 and (last.isdigit() or last == "%")):
                flow.parts.append(text.shown_as(" "))
        flow.edges = 0
        flow.parts.append(text)
        if code and _WORD.search(text.text):
            self._in_code.update(text.origins)

    def space(self) -> None:
        if parts := self._flows[-1].parts:
            parts.append(parts[-1][-1:].shown_as(" "))

    def edge(self) -> None:
        """Note that an inline element starts or ends here."""
        self._flows[-1].edges += 1

    def comment(self, text: Traced) -> None:
        if text:
            self.document.comments.append((text.origins[0], text.origins[-1]))

    def block(self, kind: Kind = "text") -> None:
        """End the block being written, and start one of this kind. A cell is never split."""
        flow = self._flows[-1]
        if flow.table and flow.table.in_cell:
            self.space()
            return
        text = self._take()
        if any(map(str.isalnum, text.text)):
            self._keep(self._block(flow.kind, text))
        self._keep(*flow.asides)
        flow.asides, flow.kind = [], kind

    @contextmanager
    def aside(self, kind: Kind = "text") -> Iterator[None]:
        """Write a footnote, a caption or the like, which follows the block that it interrupts."""
        depth = len(self._flows)
        self._push(_Flow(kind))
        yield
        while len(self._flows) > depth:
            self._pop()

    def note(self, text: Traced, kind: Kind = "text") -> None:
        with self.aside(kind):
            self.add(text)

    def open_table(self) -> None:
        self.block()
        self._tables += 1
        self._push(_Flow(table=_Table(self._tables)))

    def close_table(self) -> None:
        if self._flows[-1].table:
            self._pop()
            self.block()

    def cell(self) -> None:
        if table := self._flows[-1].table:
            self._end_cell(table)
            table.in_cell = True
        else:
            self.block()

    def end_row(self, *, header: bool = False) -> None:
        if not (table := self._flows[-1].table):
            self.block()
            return
        self._end_cell(table)
        if any(cell.text.strip(UNKNOWN) for cell in table.cells):
            table.header_rows += header and table.header_rows == len(table.rows)
            table.rows.append(table.cells)
        table.cells = []

    def rule(self, *, under_header: bool) -> None:
        """A line across the table. The first one ends the header, unless results stand above."""
        table = self._flows[-1].table
        if table and not table.header_rows:
            above = (cell.text for row in table.rows[:5] for cell in row)
            if under_header or (len(table.rows) < 5 and not any(map(_RESULT.match, above))):
                table.header_rows = len(table.rows)

    def finish(self) -> Document:
        while len(self._flows) > 1:
            self._pop()
        self.block()
        return self.document

    def _push(self, flow: _Flow) -> None:
        if len(self._flows) > MAX_DEPTH:
            raise RecursionError
        self._flows.append(flow)

    def _pop(self) -> None:
        if table := self._flows[-1].table:
            self.end_row()
            self._keep(*self._rows(table))
        self.block()
        self._flows.pop()

    def _keep(self, *blocks: Block) -> None:
        (self._flows[-2].asides if len(self._flows) > 1 else self.document.blocks).extend(blocks)

    def _take(self) -> Traced:
        flow = self._flows[-1]
        parts, flow.parts = flow.parts, []
        return tidy(Traced.join(parts)) if parts else Traced.of("")

    def _end_cell(self, table: _Table) -> None:
        if table.in_cell:
            cell = self._take()
            table.cells.append(cell.shown_as(cell.text.replace("|", "∣")))
            table.in_cell = False
        else:
            self.block()

    def _block(self, kind: Kind, text: Traced, table: int | None = None) -> Block:
        numbers = numbers_in(text)
        for number in numbers:
            if number.origin in self._in_code:
                number.excused_as = number.excused_as or "code"
            elif number.excused_as == "section number" and not self._is_section(kind, number.text):
                number.excused_as = ""
            elif kind == "data" and number.excused_as in ("reference", "date"):
                number.excused_as = "" if text.text.endswith("]") else number.excused_as
        if kind == "data":
            for found in _PERCENT_DATA.finditer(text.text):
                for number in numbers:
                    number.result_like |= found.start() < number.start < found.end()
        return Block(kind, text, numbers, table)

    def _is_section(self, kind: Kind, number: str) -> bool:
        """Outside a heading, `3.5 Logits` is a result unless a section 3.4 has gone before."""
        stem, _, last = number.rpartition(".")
        follows = last == "1" or f"{stem}.{int(last) - 1}" in self._sections
        if kind == "heading" or follows or "." not in number or "." in stem:
            self._sections.add(number)
        return number in self._sections

    def _rows(self, table: _Table) -> Iterator[Block]:
        headers = table.header_rows % len(table.rows) if len(table.rows) > 1 else table.header_rows
        if not headers and len(table.rows) > 1:
            headers = not any(_STARTS_WITH_NUMBER.match(cell.text) for cell in table.rows[0])
        for index, cells in enumerate(table.rows):
            anchor = next(cell for cell in cells if cell)[:1]
            text = Traced.join([cell or anchor.shown_as(" ") for cell in cells], CELL_BREAK)
            block = self._block("header" if index < headers else "row", text, table.number)
            if headers and index >= headers:
                _excuse_by_column(block, table.rows[headers - 1], cells)
                _percent_by_column(block, table.rows[headers - 1], cells)
            yield block


def _excuse_by_column(row: Block, titles: list[Traced], cells: list[Traced]) -> None:
    for title, cell in zip(titles, cells, strict=False):
        named = nonfigures.COLUMN.fullmatch(title.text)
        if named or ("head" in title.text.lower() and nonfigures.HEADS.fullmatch(cell.text)):
            word = named[1] if named else "head"
            titled = Traced.join([title.shown_as(word), cell], " ")
            kinds = {number.origin: number.excused_as for number in numbers_in(titled)}
            for number in row.numbers:
                number.excused_as = number.excused_as or kinds.get(number.origin, "")


def _percent_by_column(row: Block, titles: list[Traced], cells: list[Traced]) -> None:
    """Under `Kept (%)`, a reader takes 95 for 95%."""
    if len(titles) != len(cells):  # Some cell spans several columns or rows.
        return
    start = 0
    for title, cell in zip(titles, cells, strict=True):
        if _PERCENT_TITLE.search(title.text):
            for number in row.numbers:
                if start <= number.start < start + len(cell) and not number.excused_as:
                    number.result_like = True
                    number.percent |= not _OWN_UNITS.search(cell.text)
        start += max(len(cell), 1) + len(CELL_BREAK)


def _not_utf8(name: str, data: bytes, at: int) -> ClaimsError:
    line = data.count(b"\n", 0, at) + 1
    return ClaimsError(
        f"{name}:{line}: the file's encoding is not UTF-8 (byte 0x{data[at]:02x}): save it as UTF-8"
    )
