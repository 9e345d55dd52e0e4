"""A post's files as they are written, less their comments: what `source=True` looks in."""

from bisect import bisect_left
from collections.abc import Iterator

from pytest_claims.masking import masked, secrets
from pytest_claims.posts.document import Block, Document
from pytest_claims.posts.normalise import tidy_code
from pytest_claims.posts.numbers import numbers_in
from pytest_claims.posts.source_map import Traced


def code_blocks(document: Document) -> Iterator[Block]:
    """A block for each file or notebook cell."""
    for code in document.code:
        text = tidy_code(_uncommented(code, document)).sub(secrets(), masked)
        if text:
            yield Block("data", text, numbers_in(text), line_starts=_line_starts(text, document))


def _line_starts(text: Traced, document: Document) -> list[int]:
    source = document.source_at(text.origins[0])
    first, last = document.line(text.origins[0]), document.line(text.origins[-1])
    lines = source.line_starts[first - 1 : last]
    return sorted({bisect_left(text.origins, source.base + start) for start in lines})


def _uncommented(code: Traced, document: Document) -> Traced:
    parts, done = [], 0
    for first, last in sorted(document.comments):
        start, end = bisect_left(code.origins, first), bisect_left(code.origins, last + 1)
        if end > max(start, done):
            parts.append(code[done:start])
            done = end
    return Traced.join([*parts, code[done:]])
