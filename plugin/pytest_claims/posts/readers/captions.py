"""Once a post is read: each table with its header and its caption, and what these say of it."""

import re
from collections import defaultdict

from pytest_claims.posts import columns
from pytest_claims.posts.document import Block, Document, Table

_CAPTION = re.compile(r"(?i)(?:table|tab\.) ?(?:[A-Z]?[\d#][\d.]*|[IVX]+)? ?[:.|—–-]|: ")


def gather_tables(document: Document) -> None:
    blocks = document.blocks
    captions = defaultdict(list)
    spans: dict[int, tuple[int, int]] = {}
    for at, block in enumerate(blocks):
        if block.table:
            table = document.tables.setdefault(block.table, Table())
            (table.headers if block.kind == "header" else table.rows).append(block)
            spans[block.table] = spans.get(block.table, (at, at))[0], at
        elif block.kind == "caption":
            captions[block.panel].append(block.shown())
        elif block.kind == "data":
            columns.read_data(block)
    ends = {last for _, last in spans.values()}
    for number, (first, last) in spans.items():
        table = document.tables[number]
        own = captions[blocks[first].panel] if blocks[first].panel else []
        above = _above(blocks[first - 1]) if first and not own else ""
        below = _below(blocks[last + 1]) if last + 1 < len(blocks) and not own else ""
        table.caption = " ".join(filter(None, [*own, above, below]))
        # Between two tables, a caption is the lower one's only if captions stand above here.
        if above and below:
            sure = below if first - 2 in ends and _captions_below(blocks, spans) else above
        else:
            sure = table.caption if len(own) < 2 else ""
            followed = last + 2 < len(blocks) and blocks[last + 2].table
            if (below and followed) or (above and first - 2 in ends):
                sure = sure if bool(below) == _captions_below(blocks, spans) else ""
        for header in table.headers:
            columns.read_header(header)
        for row in table.rows:
            columns.read_row(row, sure)


def _captions_below(blocks: list[Block], spans: dict[int, tuple[int, int]]) -> bool:
    """Whether the post's first table has its caption under it and none above."""
    first, last = next(iter(spans.values()))
    below = last + 1 < len(blocks) and _below(blocks[last + 1])
    return bool(below) and not (first and _below(blocks[first - 1]))


def _below(block: Block) -> str:
    return block.shown() if not block.table and _CAPTION.match(block.text) else ""


def _above(block: Block) -> str:
    """A caption, or a sentence that leads into the table and so has no full stop."""
    if block.kind != "text" or _CAPTION.match(block.text):
        return _below(block)
    last = block.shown(block.sentence_starts[-1])
    return "" if last.rstrip("\"'”’)*_").endswith((".", "!", "?", "。")) else last
