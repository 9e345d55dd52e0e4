"""What each waiver excuses in the post as it is now."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pytest_claims.errors import ClaimsError
from pytest_claims.gate.rebind import Placed
from pytest_claims.posts.context import Place
from pytest_claims.posts.document import Block, Unread
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.normalise import tidy
from pytest_claims.posts.post import Post
from pytest_claims.posts.source_map import Traced
from pytest_claims.posts.tokens import spelled
from pytest_claims.record.schema import Context, Waiver

_NO_WORDS = re.compile(r"[^\w.!?|]{0,8}")


def contexts_for(waiver: Waiver, post: Post) -> list[Context]:
    """What the record keeps of the text that a waiver matches."""
    places = [place for match in _find(waiver, post) for place in post.places(match)]
    places += [place for _, place in Scope(waiver, post, []).unread()]
    return post.contexts.distinct(places)


def _find(waiver: Waiver, post: Post) -> list[Match]:
    try:
        found = post.find(waiver.sentence, source=waiver.source)
        if "|" in waiver.sentence and not waiver.source:
            found += [m for rows in post.fitting_tables(waiver.sentence) for _, m in rows if m]
    except ClaimsError:
        return []
    return found


class Scope:
    """What one waiver reaches."""

    def __init__(self, waiver: Waiver, post: Post, placed: list[Placed]) -> None:
        self.waiver = waiver
        self._post = post
        self._models = {_model_name(name) for name in waiver.models}
        self._matches = found = _find(waiver, post)
        if waiver.rows:
            rows = set(self._named_rows())
            self._matches = [match for match in found if match.block in rows]
        self._origins = {origin for match in self._matches for origin in match.origins}
        self.cases = [entry for entry in placed if not entry.case.ran and self._reaches(entry)]

    def numbers(self) -> Iterator[tuple[Printed, Place | None]]:
        """Each with the place that the waiver vouches for; a case's own have their case's."""
        for entry in self.cases:
            yield from ((number, None) for _, number in entry.figures())
        own = {match.block for entry in self.cases for match in entry.matches}
        for match in self._matches:
            if not self._models or match.block in own or self._names_a_model(match):
                places = self._post.places(match)
                for number in self._post.numbers_under(match):
                    holding = (p for p in places if p.start == number.start)
                    yield number, next(holding, places[0])

    def unread(self) -> Iterator[tuple[Unread, Place]]:
        """What the waiver quotes from the source, and what lies in or next to a match of it."""
        quoted = self.waiver.sentence.replace("{{", "{").replace("}}", "}")
        spellings = {_bare(self.waiver.sentence), _bare(quoted)}
        for block, unread in self._post.unread:
            named = _bare(unread.text) in spellings or unread.origin in self._origins
            if named or any(_touches(match, block, unread) for match in self._matches):
                yield unread, Place(block, unread.start, unread.end)

    def _reaches(self, entry: Placed) -> bool:
        names = map(_model_name, [*entry.case.models, *entry.case.aliases])
        of_model = self._models.intersection(names) or any(map(self._names_a_model, entry.matches))
        if self._models and not of_model:
            return False
        # A waiver of one quoted figure must not excuse the claim around it, so it has to span
        # the claim's sentence, unless it names the rows or models that it means.
        narrowed = self._models or self.waiver.rows
        every = all if entry.case.binding and entry.case.binding.also else any
        return every(
            not self._origins.isdisjoint(match.origins) if narrowed else self._spans(match)
            for match in entry.matches
        )

    def _spans(self, match: Match) -> bool:
        span = match.block.traced[match.start : match.end]
        marks = zip(span.text, span.origins, strict=True)
        return all(origin in self._origins for character, origin in marks if character.isalnum())

    def _named_rows(self) -> Iterator[Block]:
        """A number means a row's label if the table has that label, and else its position."""
        names = {spelled(name): name for name in self.waiver.rows}
        for table in {match.block.table for match in self._matches}:
            rows = self._post.tables.get(table or 0, [])
            labels = [spelled(_first_cell(row)) for row in rows]
            positions = {name for key, name in names.items() if key not in labels}
            for at, (row, label) in enumerate(zip(rows, labels, strict=True)):
                if label in names or str(at) in positions:
                    yield row

    def _names_a_model(self, match: Match) -> bool:
        labels = [value for value in match.values.values() if isinstance(value, str)]
        if match.block.kind == "row":
            labels.append(_first_cell(match.block))
        return not self._models.isdisjoint(map(_model_name, labels))


@lru_cache(maxsize=4096)
def _bare(text: str) -> str:
    return "".join(tidy(Traced.of(text)).text.split()).strip("`")


def _touches(match: Match, block: Block, unread: Unread) -> bool:
    if match.block is not block:
        return False
    between = block.text[min(match.end, unread.end) : max(match.start, unread.start)]
    return bool(_NO_WORDS.fullmatch(between))


def _first_cell(row: Block) -> str:
    return row.text.partition("|")[0]


def _model_name(name: str) -> tuple[str, ...]:
    return spelled(name.rpartition("/")[2])
