"""Text as a row of words, numbers and marks: the level at which two sentences are the same."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from pytest_claims.posts.figures import Printed
from pytest_claims.posts.normalise import LETTER, SUPERSCRIPTS, tidy
from pytest_claims.posts.numbers import as_written
from pytest_claims.posts.source_map import Traced

NUMBER = "\x01"
"""The key of every number, and of a cell that holds only a dash."""

# Spaces, leftover markup, footnote marks and signs for "roughly" belong to no token.
_TOKEN = re.compile(
    r"(?P<empty>(?:^|(?<=\| ))[-–—−](?=$| \|))"
    rf"|{LETTER}+"
    rf"|[^\s*_`$\\^#~≈\ufffc{SUPERSCRIPTS}][\u1161-\u11ff\u3099\u309a]*"
)
_MARKS = str.maketrans('–—−―‘’‚‛“”„‟"«»‹›′″∣', "----" + "'" * 15 + "¦")


@lru_cache(maxsize=1 << 16)
def _key(token: str) -> str:
    return unicodedata.normalize("NFKC", token.translate(_MARKS)).casefold()


def tokens(text: str, numbers: list[Printed]) -> Iterator[tuple[str, int, int, Printed | None]]:
    """The key, start and end of each token of a tidied text, and the number if it is one."""
    done = 0
    for number in [*numbers, None]:
        for found in _TOKEN.finditer(text, done, number.start if number else len(text)):
            start, end = found.span()
            empty = found["empty"] and not (number and end == number.start)
            yield NUMBER if empty else _key(found[0]), start, end, None
        if number:
            yield NUMBER, number.start, number.end, number
            done = number.end


def spelled(text: str) -> tuple[str, ...]:
    """What a text says, with the typography taken out."""
    traced = tidy(Traced.of(text))
    return tuple(n.key if n else key for key, _, _, n in tokens(traced.text, as_written(traced)))
