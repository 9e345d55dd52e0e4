"""What every reader writes on: it gathers text into blocks and tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.masking import hints, masked, secrets
from pytest_claims.posts.document import (
    CELL_BREAK,
    HOLE,
    Block,
    Column,
    Document,
    Kind,
    SourceFile,
    Unread,
)
from pytest_claims.posts.normalise import tidy
from pytest_claims.posts.numbers import numbers_in
from pytest_claims.posts.readers.captions import gather_tables
from pytest_claims.posts.readers.files import MAX_BYTES, read_text
from pytest_claims.posts.readers.tables import MAX_SPAN, STARTS_WITH_NUMBER, Cell, Grid, Row
from pytest_claims.posts.source_map import Traced
from pytest_claims.record.inputs import digest

MAX_DEPTH = 100
UNKNOWN = "#"
"""Stands for a number that is no result and that only a renderer knows, such as a `\\ref`."""
GATE_THE_HTML = "gate the built HTML"

_WORD = re.compile(r"[A-Za-z_]{2}|=")


@dataclass
class _Flow:
    """A run of text, which a footnote or a nested table interrupts without ending."""

    kind: Kind = "text"
    level: int = 0
    parts: list[Traced] = field(default_factory=list)
    kinds: dict[int, str] = field(default_factory=dict)
    """By origin, the characters that are code or a formula. A macro's may be so only here."""
    struck: set[int] = field(default_factory=set)
    quoted: bool = False
    edges: int = 0
    table: Grid | None = None
    asides: list[Block] = field(default_factory=list)


class Builder:
    def __init__(self, root: Path, texts: Mapping[str, str]) -> None:
        """`texts` are read in place of the files of those names."""
        self.root = root
        self.document = Document()
        self.within: Counter[str] = Counter()
        """How many elements that are `struck` or `quoted` lie around the text being added."""
        self.templates: re.Pattern[str] | None = None
        """What, in this format's text, a site generator would replace, but for `harmless`."""
        self._texts = texts
        self._flows = [_Flow()]
        self._unread: dict[int, Unread] = {}
        self._secrets, self._hints = secrets(), hints()
        self._sections: set[str] = set()
        self._panels: list[int] = []
        self._count = 0
        self._length = 0

    def open(self, name: str, limit: int, *, strict: bool = True) -> Traced:
        """Add a file to the post's sources, and return its text."""
        text = self._texts.get(name) or read_text(self.root, name, limit, strict=strict)
        sources = self.document.sources
        base = sources[-1].base + len(sources[-1].text) + 1 if sources else 0
        sources.append(SourceFile(name, text, base))
        return Traced.of(text, base).removeprefix("\ufeff")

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
        if flow.edges and flow.parts and STARTS_WITH_NUMBER.match(text.text):
            last = flow.parts[-1].text[-1]
            if last.isalpha() or (flow.edges > 1 and (last.isdigit() or last == "%")):
                flow.parts.append(text.shown_as(" "))
        flow.edges = 0
        flow.parts.append(text)
        flow.quoted |= self.within["quoted"] > 0
        if self.within["struck"] > 0:
            flow.struck.update(text.origins)
        if code and _WORD.search(text.text):
            flow.kinds.update(dict.fromkeys(text.origins, "code"))

    def formula(self, origins: Iterable[int]) -> None:
        """Say that these characters of the block being written are part of a formula."""
        self._flows[-1].kinds.update(dict.fromkeys(origins, "formula"))

    def unread(self, source: Traced, remedy: str, shows: str | None = None) -> Traced:
        """What to add in place of something whose text is unknown. It `shows` that file."""
        text = self._secrets.sub(masked, " ".join(source.text.split()))
        text = text if len(text) <= 200 else text[:197] + "..."
        sha = digest(self.root / shows) if shows else ""
        self._unread[source.origins[0]] = Unread(text, source.origins[0], remedy, sha)
        return source[:1].shown_as(HOLE)

    def space(self) -> None:
        if parts := self._flows[-1].parts:
            parts.append(parts[-1][-1:].shown_as(" "))

    def edge(self) -> None:
        """Note that an inline element starts or ends here."""
        self._flows[-1].edges += 1

    def comment(self, text: Traced) -> None:
        if text:
            self.document.comments.append((text.origins[0], text.origins[-1]))

    def block(self, kind: Kind = "text", level: int = 0) -> None:
        """End the block being written, and start one of this kind. A cell is never split."""
        flow = self._flows[-1]
        if flow.table and flow.table.open_cell:
            self.space()
            return
        text = self._take()
        if HOLE in text.text or any(map(str.isalnum, text.text)):
            self._keep(self._block(flow.kind, text))
        if not flow.table:
            flow.kinds, flow.struck, flow.quoted = {}, set(), False
        self._keep(*flow.asides)
        flow.asides, flow.kind, flow.level = [], kind, level

    @contextmanager
    def aside(self, kind: Kind = "text", level: int = 0) -> Iterator[None]:
        """Write a footnote, a caption or the like, which follows the block that it interrupts."""
        depth = len(self._flows)
        self._push(_Flow(kind, level))
        yield
        while len(self._flows) > depth:
            self._pop()

    def note(self, text: Traced, kind: Kind = "text", level: int = 0) -> None:
        with self.aside(kind, level):
            self.add(text)

    def open_panel(self) -> None:
        """Start a floating table or figure."""
        self.block()
        self._count += 1
        self._panels.append(self._count)

    def close_panel(self) -> None:
        self.block()
        del self._panels[-1:]

    def open_table(self, *, omits_spanned: bool = False) -> None:
        self.block()
        self._count += 1
        self._panels.append(self._panels[-1] if self._panels else self._count)
        self._push(_Flow(table=Grid(self._count, omits_spanned)))

    def close_table(self) -> None:
        if self._flows[-1].table:
            self._pop()
            self.close_panel()

    def cell(self) -> None:
        if table := self._flows[-1].table:
            self._end_cell(table)
            table.open_cell = Cell(Traced.of(""))
        else:
            self.block()

    def span(self, *, width: int | None = None, height: int | None = None) -> None:
        """Say how many columns or rows the cell being written covers."""
        if (table := self._flows[-1].table) and (cell := table.open_cell):
            cell.width = max(1, min(width or cell.width, MAX_SPAN))
            cell.height = max(-MAX_SPAN, min(height or cell.height, MAX_SPAN))

    def end_row(self, *, header: bool = False) -> None:
        if not (table := self._flows[-1].table):
            self.block()
            return
        self._end_cell(table)
        if any(cell.text.text.strip(UNKNOWN) for cell in table.cells):
            if header and table.header_rows == len(table.rows):
                table.header_rows += 1
            table.rows.append(Row(table.cells))
        table.cells = []

    def rule(self, *, under_header: bool) -> None:
        if table := self._flows[-1].table:
            table.rule(under_header=under_header)

    def finish(self) -> Document:
        while len(self._flows) > 1:
            self._pop()
        self.block()
        gather_tables(self.document)
        return self.document

    def _push(self, flow: _Flow) -> None:
        if len(self._flows) > MAX_DEPTH:
            raise RecursionError
        self._flows.append(flow)

    def _pop(self) -> None:
        if table := self._flows[-1].table:
            self.end_row()
            header, body = table.lay_out()
            self._keep(*(self._row("header", row, table.number) for row in header))
            self._keep(*(self._row("row", row, table.number) for row in body))
        self.block()
        self._flows.pop()

    def _keep(self, *blocks: Block) -> None:
        (self._flows[-2].asides if len(self._flows) > 1 else self.document.blocks).extend(blocks)

    def _take(self) -> Traced:
        flow = self._flows[-1]
        parts, flow.parts = flow.parts, []
        text = tidy(Traced.join(parts)) if parts else Traced.of("")
        return text.sub(self._secrets, masked) if self._hints.search(text.text) else text

    def _end_cell(self, table: Grid) -> None:
        if cell := table.open_cell:
            text = self._take()
            cell.text = text.shown_as(text.text.replace("|", "∣"))
            table.cells.append(cell)
            table.open_cell = None
        else:
            self.block()

    def _block(self, kind: Kind, text: Traced, table: int | None = None) -> Block:
        flow = self._flows[-1]
        block = Block(kind, text, numbers_in(text, flow.kinds), table, level=flow.level)
        block.quoted, block.panel = flow.quoted, self._panels[-1] if self._panels else 0
        if flow.struck:
            block.struck = frozenset(flow.struck.intersection(text.origins))
        for number in block.numbers:
            if number.excused_as == "section number" and not self._is_section(kind, number.text):
                number.excused_as = ""
        # Under a section 4, a heading that starts with 4.1 is numbered, whatever follows.
        first = block.numbers[0] if kind == "heading" and block.numbers else None
        if first and not first.start and not first.unit and first.decimals == 1:
            under_section = first.text.partition(".")[0] in self._sections
            first.excused_as = first.excused_as or ("section number" if under_section else "")
        block.unread = sorted(self._unread_in(block, flow), key=lambda unread: unread.start)
        return block

    def _unread_in(self, block: Block, flow: _Flow) -> Iterator[Unread]:
        origins = block.traced.origins
        for hole in re.finditer(HOLE, block.text):
            unread = self._unread.get(origins[hole.start()])
            if unread and flow.kinds.get(unread.origin) != "code":
                yield replace(unread, start=hole.start(), end=hole.end())
        if self.templates is None:
            return
        for tag in self.templates.finditer(block.text):
            origin = origins[tag.start()]
            if tag.lastgroup != "harmless" and flow.kinds.get(origin) != "code":
                for number in block.numbers_between(*tag.span()):
                    number.excused_as = "unread"
                yield Unread(tag[0], origin, GATE_THE_HTML, start=tag.start(), end=tag.end())

    def _is_section(self, kind: Kind, number: str) -> bool:
        """Outside a heading, `3.5 Logits` is a result unless a section 3.4 has gone before."""
        stem, _, last = number.rpartition(".")
        follows = last == "1" or f"{stem}.{int(last) - 1}" in self._sections
        if kind == "heading" or follows or "." not in number or "." in stem:
            self._sections.add(number)
        return number in self._sections

    def _row(self, kind: Kind, row: Row, table: int) -> Block:
        anchor = next(cell.text for cell in row.cells if cell.text)[:1]
        texts = [cell.text or anchor.shown_as(" ") for cell in row.cells]
        block = self._block(kind, Traced.join(texts, CELL_BREAK), table)
        block.group, block.is_label = row.group, row.is_label
        start = 0
        for cell, text, titles in zip(row.cells, texts, row.titles, strict=False):
            block.columns.append(Column(start, start + len(text), titles))
            if cell.repeated:
                for number in block.numbers_between(start, start + len(text)):
                    number.excused_as = "repeated"
            start += len(text) + len(CELL_BREAK)
        return block
