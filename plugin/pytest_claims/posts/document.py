"""A post as its reader sees it: text and tables, each character traced to its file and line."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pytest_claims.posts.figures import Printed
from pytest_claims.posts.source_map import Traced

Kind = Literal["heading", "text", "data", "header", "row"]
CELL_BREAK = " | "
CAPTION_BELOW = "Table #: "
"""Starts a caption that a reader knows to belong to the table above it."""

_SENTENCE_END = re.compile(
    r"(?<!\bal)(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bFig)(?<!\bEq)(?<!\bSec)(?<!\bapprox)"
    r"(?<!\.\.)[.!?][\"'”’)\]_*⁰¹²³⁴⁵⁶⁷⁸⁹]{0,4} |[。！？]"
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


@dataclass(eq=False)
class Block:
    """A paragraph, a heading, a table's row or a piece of a chart's data."""

    kind: Kind
    traced: Traced
    numbers: list[Printed]
    table: int | None = None
    line_starts: list[int] | None = None
    """In source code, lines take the place of sentences."""

    @property
    def text(self) -> str:
        return self.traced.text

    @cached_property
    def sentence_starts(self) -> list[int]:
        if self.kind not in ("text", "heading"):
            return self.line_starts or [0]
        ends = (found.end() for found in _SENTENCE_END.finditer(self.text))
        return [0, *(end for end in ends if end < len(self.text))]

    def sentence_at(self, offset: int) -> tuple[int, int]:
        starts = self.sentence_starts
        after = bisect_right(starts, offset)
        return starts[after - 1], starts[after] if after < len(starts) else len(self.text)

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
        return "..." * cut_before + self.text[first:last].strip() + "..." * cut_after


@dataclass
class Document:
    sources: list[SourceFile] = field(default_factory=list)
    """The post's own file, then those that it includes."""
    blocks: list[Block] = field(default_factory=list)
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
