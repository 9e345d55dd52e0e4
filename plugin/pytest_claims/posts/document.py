"""A post as its reader sees it: text and tables, each character traced to its file and line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pytest_claims.posts.figures import Printed
from pytest_claims.posts.source_map import Traced

Kind = Literal["heading", "text", "caption", "data", "header", "row"]
CELL_BREAK = " | "
CAPTION_BELOW = "Table #: "
"""Starts a caption that a reader knows to belong to the table above it."""

HOLE = "\ufffc"
"""Stands in a block for something unread. Matching passes over it."""

_SENTENCE_END = re.compile(
    r"[.!?。！？](?:(?<=[。！？])|(?<!\bal.)(?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!\bcf.)(?<!\bFig.)"
    r"(?<!\bEq.)(?<!\bSec.)(?<!\bapprox.)(?<!\.\..)[\"'”’)\]_*⁰¹²³⁴⁵⁶⁷⁸⁹]{0,4} )"
)


@dataclass(frozen=True)
class SourceFile:
    """One of the post's files, exactly as it is on disk."""

    name: str
    text: str
    base: int
    """The origin of its first character."""

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]


@dataclass(frozen=True, eq=False)
class Unread:
    """A macro, include, template tag or computed value whose printed text is unknown."""

    text: str
    """As the source has it."""
    origin: int
    remedy: str
    digest: str = ""
    """That of the file whose content it shows, if there is one."""
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Column:
    """Where a row's cell lies in the row's text, and the headers above it from the top."""

    start: int
    end: int
    titles: tuple[str, ...]


@dataclass(eq=False)
class Block:
    """A paragraph, a heading, a table's row or a piece of a chart's data."""

    kind: Kind
    traced: Traced
    numbers: list[Printed]
    table: int | None = None
    line_starts: list[int] | None = None
    """In source code, lines take the place of sentences."""
    unread: list[Unread] = field(default_factory=list)
    level: int = 0
    """A heading's depth. The title has 0."""
    quoted: bool = False
    struck: frozenset[int] = frozenset()
    """The origins of what is struck out."""
    panel: int = 0
    """The floating table or figure that it is in, which ties a caption to its table."""
    columns: list[Column] = field(default_factory=list)
    group: str = ""
    """The labels of the groups that a row is in."""
    is_label: bool = False
    """Whether it is a row that only names the group below it."""

    @property
    def text(self) -> str:
        return self.traced.text

    @cached_property
    def sentence_starts(self) -> list[int]:
        if self.kind not in ("text", "heading", "caption"):
            return self.line_starts or [0]
        ends = (found.end() for found in _SENTENCE_END.finditer(self.text))
        return [0, *(end for end in ends if end < len(self.text))]

    def numbers_between(self, start: int, end: int) -> list[Printed]:
        first, last = (bisect_left(self.numbers, at, key=lambda n: n.start) for at in (start, end))
        return self.numbers[first:last]

    def figures_and_unread(self) -> list[Printed | Unread]:
        both: list[Printed | Unread] = [*self.numbers, *self.unread]
        return sorted(both, key=lambda each: each.start) if self.unread else both

    def shown(self, start: int = 0, end: int | None = None) -> str:
        """A stretch of the text, with what is unread as the source has it."""
        end = len(self.text) if end is None else end
        parts = []
        for unread in self.unread:
            if start <= unread.start and unread.end <= end:
                parts += [self.text[start : unread.start], unread.text]
                start = unread.end
        return "".join([*parts, self.text[start:end]]).strip()

    def sentence_at(self, offset: int) -> tuple[int, int]:
        starts = self.sentence_starts
        after = bisect_right(starts, offset)
        return starts[after - 1], starts[after] if after < len(starts) else len(self.text)

    def by_sentence(self, numbers: Iterable[Printed]) -> dict[tuple[int, int], list[Printed]]:
        """Some of its numbers, under the span of the sentence that each is in."""
        sentences: dict[tuple[int, int], list[Printed]] = {}
        for number in numbers:
            sentences.setdefault(self.sentence_at(number.start), []).append(number)
        return sentences

    def quote(self, start: int, end: int) -> str:
        """The sentences that hold this span, cut to a length that suits a message."""
        first = max(self.sentence_at(start)[0], start - 100)
        last = min(self.sentence_at(max(start, end - 1))[1], end + 100, first + 400)
        cut_before = first not in (0, self.sentence_at(first)[0])
        cut_after = last != self.sentence_at(last - 1)[1]
        if cut_before:
            first = max(first, self.text.find(" ", first - 1, start))
        if cut_after:
            last = max(self.text.rfind(" ", min(end, last - 20), last + 1), 0) or last
        return f"{'...' if cut_before else ''}{self.shown(first, last)}{'...' if cut_after else ''}"


@dataclass
class Table:
    headers: list[Block] = field(default_factory=list)
    rows: list[Block] = field(default_factory=list)
    caption: str = ""
    """All the text that could be its caption."""


@dataclass
class Document:
    sources: list[SourceFile] = field(default_factory=list)
    """The post's own file, then those that it includes."""
    blocks: list[Block] = field(default_factory=list)
    tables: dict[int, Table] = field(default_factory=dict)
    code: list[Traced] = field(default_factory=list)
    """What `source=True` looks in."""
    comments: list[tuple[int, int]] = field(default_factory=list)
    """The first and last origin of each."""

    @property
    def name(self) -> str:
        return self.sources[0].name

    def source_at(self, origin: int) -> SourceFile:
        return self.sources[bisect_right(self.sources, origin, key=lambda s: s.base) - 1]

    def line(self, origin: int) -> int:
        source = self.source_at(origin)
        return bisect_right(source.line_starts, origin - source.base)

    def where(self, origin: int) -> str:
        return f"{self.source_at(origin).name}:{self.line(origin)}"
