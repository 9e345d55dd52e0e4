"""The words that give a figure its meaning, and how they differ from what a run saw."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_claims.posts.document import Block, Document
from pytest_claims.posts.tokens import spelled
from pytest_claims.record.schema import Context

REACH = 2000
"""How many characters of a sentence count on either side of a match, if it has more."""

_PARTS = {
    "text": "the sentence",
    "headings": "the heading",
    "caption": "the caption",
    "headers": "the header",
    "group": "the group",
    "setting": "the setting",
}
_DIGITS = re.compile(r"\d+(?:[., ]\d+)*")


@dataclass(frozen=True)
class Place:
    """A stretch of one block."""

    block: Block
    start: int
    end: int


@dataclass(frozen=True)
class Change:
    part: str
    old: str
    new: str


class Contexts:
    def __init__(self, document: Document) -> None:
        self._document = document

    def of(self, place: Place) -> Context:
        block = place.block
        first = block.sentence_at(place.start)[0]
        last = block.sentence_at(max(place.start, place.end - 1))[1]
        start, end = max(first, place.start - REACH), min(last, place.end + REACH)
        if block.line_starts is not None and end - start > 200:  # Source code on one long line.
            start, end = place.start, place.end
        table = self._document.tables.get(block.table or 0)
        has_lead = first > 0 and block.line_starts is None
        return Context(
            text=block.shown(start, end),
            headings=self._headings.get(block, []),
            caption=table.caption if table else "",
            headers=[header.shown() for header in table.headers] if table else [],
            group=block.group,
            setting=_setting(block, start, end),
            lead=_lead(block, block.sentence_at(first - 1)) if has_lead else "",
        )

    def distinct(self, places: Iterable[Place]) -> list[Context]:
        """The context of each place, without repeats."""
        return list({repr(context): context for context in map(self.of, places)}.values())

    def changes(
        self, place: Place, recorded: Sequence[Context], *, figures_too: bool = True
    ) -> list[Change]:
        """How a place differs from the nearest of the recorded ones; nothing if it is one."""
        now = self.of(place)
        if now in recorded:
            return []
        if not recorded:
            return [Change("the sentence", "", now.text)]
        found = [
            [*_changes(old, now, figures_too), *self._moved(old, now, place)] for old in recorded
        ]
        return min(found, key=_distance)

    def _moved(self, old: Context, now: Context, place: Place) -> Iterator[Change]:
        """A lead that was reworded is gone, which is allowed. One that stands elsewhere is not."""
        if not old.lead or old.lead == now.lead or spelled(old.text) != spelled(now.text):
            return
        stands = self._sentences.get(spelled(old.lead))
        at = self._positions.get(place.block)
        if not stands or at is None:
            return
        if not any((at - 1, 0) <= where < (at, place.start) for where in stands):
            yield Change("the sentence before it", old.lead, now.lead)

    @cached_property
    def _positions(self) -> dict[Block, int]:
        return {block: at for at, block in enumerate(self._document.blocks)}

    @cached_property
    def _sentences(self) -> dict[tuple[str, ...], list[tuple[int, int]]]:
        places = defaultdict(list)
        for at, block in enumerate(self._document.blocks):
            if block.table:
                continue
            for start in block.sentence_starts:
                places[spelled(_lead(block, block.sentence_at(start)))].append((at, start))
        return places

    @cached_property
    def _headings(self) -> dict[Block, list[str]]:
        """Those above each block, from the title down."""
        above: list[Block] = []
        texts: list[str] = []
        found = {}
        for block in self._document.blocks:
            if block.kind == "heading":
                above = [heading for heading in above if heading.level < block.level]
                found[block] = [heading.shown() for heading in above]
                above.append(block)
                texts = [*found[block], block.shown()]
            else:
                found[block] = texts
        return found


def _distance(changes: list[Change]) -> int:
    """Another sentence is further off than the same one under other headings and captions."""
    return sum(10 if change.part == _PARTS["text"] else 1 for change in changes)


def _lead(block: Block, span: tuple[int, int]) -> str:
    return block.shown(max(span[0], span[1] - 200), span[1])


def _setting(block: Block, start: int, end: int) -> str:
    parts = ["in a block quote"] if block.quoted else []
    if block.struck:
        span = block.traced[start:end]
        marks = zip(span.text, span.origins, strict=True)
        if struck := "".join(c for c, origin in marks if origin in block.struck).strip():
            parts.append(f"struck out: {struck}")
    for unread in block.unread:
        if start <= unread.start < end and unread.digest:
            parts.append(f"showing a file with the digest {unread.digest[-12:]}")
    return "; ".join(parts)


def _changes(old: Context, new: Context, figures_too: bool) -> Iterator[Change]:
    for field, part in _PARTS.items():
        before, after = (_joined(getattr(context, field)) for context in (old, new))
        compared = [before, after]
        if not figures_too and field in ("text", "caption", "headings"):
            compared = [_without_figures(text) for text in compared]
        if compared[0] != compared[1] and spelled(compared[0]) != spelled(compared[1]):
            yield Change("the row" if field == "text" and new.headers else part, before, after)


def _without_figures(text: str) -> str:
    """The digits of a name, such as GPT-2, stay."""
    return _DIGITS.sub(
        lambda found: found[0] if re.search(r"[^\W\d]-?\Z", text[: found.start()][-2:]) else "0",
        text,
    )


def _joined(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " > ".join(value)
