"""A post, and the places where a claim's sentence stands in it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.posts import readers
from pytest_claims.posts.captures import composed, figures_of, flattened, reading, reading_of
from pytest_claims.posts.context import Contexts, Place
from pytest_claims.posts.document import CAPTION_BELOW, Block, Unread
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Index, Match, Value
from pytest_claims.posts.sentence import SCOPE, Sentence, parse
from pytest_claims.posts.source_code import code_blocks
from pytest_claims.posts.tokens import spelled
from pytest_claims.record.schema import Captured, Context


class Unbound(ClaimsError):
    """A sentence has no one place in the post."""


class Post:
    def __init__(self, name: str, root: Path, texts: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.document = readers.read(name, root, texts or {})
        self.root = root
        self.contexts = Contexts(self.document)
        self._seen = Index(self.document.blocks)

    @cached_property
    def tables(self) -> dict[int, list[Block]]:
        """The body rows of each table."""
        return {number: table.rows for number, table in self.document.tables.items() if table.rows}

    @cached_property
    def unread(self) -> list[tuple[Block, Unread]]:
        return [(block, unread) for block in self.document.blocks for unread in block.unread]

    def where(self, match: Match) -> str:
        return self.document.where(match.origin)

    def find(self, written: str, *, source: bool = False) -> list[Match]:
        """Every place where a sentence stands, whatever its figures."""
        sentence = parse(written)
        if source:
            matches = [self._as_seen(match) for match in self._source.find(sentence)]
        else:
            matches = list(self._seen.find(sentence))
        if sentence.scope and not source:
            tables = self._tables_near(sentence.scope)
            in_tables = [match for match in matches if match.block.table in tables]
            return in_tables or [m for m in matches if self._is_under(sentence.scope, m.block)]
        return matches[sentence.ordinal - 1 : sentence.ordinal] if sentence.ordinal else matches

    def bind(self, written: str, *, source: bool = False, also: Sequence[str] = ()) -> list[Match]:
        """The places where a claim's sentences stand. A field must say the same in them all."""
        matches = self._bind(written, source)
        said = dict.fromkeys(matches[0].values, matches[0])
        for other in also:
            found = self._bind(other, source)
            for name in found[0].values:
                first = said.setdefault(name, found[0])
                if reading_of(name, first) != reading_of(name, found[0]):
                    raise Unbound(
                        f"{self.where(found[0])}: {{{name}}} differs between two sentences:\n"
                        + "".join(f"  {self._cite(match)}\n" for match in (first, found[0]))
                        + "Make them agree. If one is rounded further, give it a name of its own."
                    )
            matches += found
        return matches

    def _bind(self, written: str, source: bool) -> list[Match]:
        matches = self.find(written, source=source)
        if not matches:
            raise self._missing(written, source, f"{self.name} does not have the sentence")
        first = reading(matches[0])
        if other := next((match for match in matches if reading(match) != first), None):
            raise Unbound(
                f'{self.where(other)}: "{written}" stands in two places that differ:\n'
                + "".join(f"  {self._cite(match)}\n" for match in (matches[0], other))
                + "Make them agree, or say which you mean: quote more of it, or put words of its "
                f'heading or its place first, as in "#2{SCOPE}...".'
            )
        self._require_values(matches[0])
        return matches

    def rows(self, written: str) -> list[tuple[Block, Match | None]]:
        """Each body row of the table that a row's sentence means, and its match if it fits."""
        fitting = self.fitting_tables(written)
        if ordinal := parse(written).ordinal:
            fitting = fitting[ordinal - 1 : ordinal]
        if len(fitting) > 1:
            mostly = [rows for rows in fitting if 2 * sum(bool(m) for _, m in rows) >= len(rows)]
            fitting = mostly or fitting
        if not fitting:
            raise self._missing(written, False, f"no table of {self.name} has a row that fits")
        if len(fitting) > 1:
            places = " and ".join(self.document.where(t[0][0].traced.origins[0]) for t in fitting)
            raise Unbound(
                f'"{written}" fits the tables at {places}. Say which by putting words of its '
                f'header or caption first, as in "words{SCOPE}{written.rpartition(SCOPE)[2]}".'
            )
        return fitting[0]

    def fitting_tables(self, written: str) -> list[list[tuple[Block, Match | None]]]:
        """The tables with a row that is the sentence or, failing that, that starts with it."""
        scope = parse(written).scope
        for variant in (written, written.rstrip("| ") + " | {...}"):
            if scope and (near := self._tables_near(scope)):
                tables = [self.tables.get(number, []) for number in sorted(near)]
            elif scope:
                tables = [[r for r in t if self._is_under(scope, r)] for t in self.tables.values()]
            else:
                anywhere = {match.block.table or 0 for match in self._seen.find(parse(variant))}
                tables = [self.tables.get(number, []) for number in sorted(anywhere)]
            fitted = [self._fit_rows(variant, rows) for rows in tables]
            if fitted := [rows for rows in fitted if any(match for _, match in rows)]:
                return fitted
        return []

    def _fit_rows(self, written: str, rows: list[Block]) -> list[tuple[Block, Match | None]]:
        fitted = ((row, self._fit(written, row)) for row in rows)
        return [(row, match) for row, match in fitted if match or not row.is_label]

    def _is_under(self, scope: Sentence, block: Block) -> bool:
        """Whether these words are in the label of the block's group, or in a heading above it."""
        context = self.contexts.of(Place(block, 0, 0))
        words = " ".join(("", *spelled(scope.written), ""))
        labels = (context.group, *context.headings)
        return any(words in " ".join(("", *spelled(label), "")) for label in labels)

    def places(self, match: Match) -> list[Place]:
        """Where a reader meets a match: for one in the source, at each of its printed figures."""
        if match.block in self._seen:
            return [Place(match.block, match.start, match.end)]
        seen = (number for number in self.numbers_under(match) if number in self._blocks)
        places = [Place(self._blocks[number], number.start, number.end) for number in seen]
        return places or [Place(match.block, match.start, match.end)]

    def contexts_of(self, matches: Sequence[Match]) -> list[Context]:
        """What the record keeps of the text around these matches."""
        return self.contexts.distinct(place for match in matches for place in self.places(match))

    @cached_property
    def _blocks(self) -> dict[Printed, Block]:
        return {number: block for block in self.document.blocks for number in block.numbers}

    def require_fit(self, written: str, row: Block, match: Match | None) -> Match:
        if match is None:
            raise Unbound(
                f'{self.document.where(row.traced.origins[0])}: the row "{row.text}" does not fit '
                f'"{written}": mend the row, or let {{...}} or {{name:text}} take the odd cell'
            )
        self._require_values(match)
        return match

    def _require_values(self, match: Match) -> None:
        for name, number in figures_of(match):
            if number.ambiguity:
                raise Unbound(
                    f"{self.document.where(number.origin)}: {{{name}}} stands for "
                    f"{number.text}, which is ambiguous: {number.ambiguity}"
                )

    def captured(self, match: Match) -> list[Captured]:
        """What the record keeps of a match."""
        line = self.document.line
        return [
            Captured(name=name, text=value.text, value=value.value, line=line(value.origin))
            if isinstance(value, Printed)
            else Captured(name=name, text=composed(value or "—"), line=line(match.origin))
            for name, value in flattened(match)
        ]

    def numbers_under(self, match: Match) -> list[Printed]:
        """The numbers that a reader sees in a match's span."""
        if match.block in self._seen:
            return match.numbers
        return [self._by_origin.get(number.origin, number) for number in match.numbers]

    def _fit(self, written: str, row: Block) -> Match | None:
        if match := self._seen.fit(parse(written), row):
            return match
        # A dash stands for a whole cell, however many fields the sentence has there.
        scope, mark, body = written.rpartition(SCOPE)
        wanted, cells = body.strip("| ").split("|"), row.text.split("|")
        skips = [at for at, cell in enumerate(wanted) if cell.strip() == "{...}"] or [len(wanted)]
        blank: dict[str, Value] = {}
        for at in [*range(skips[0]), *range(skips[-1] + 1 - len(wanted), 0)]:
            is_dash = -len(cells) <= at < len(cells) and cells[at].strip() in tuple("-–—−")
            if is_dash and "{" in wanted[at]:
                blank |= dict.fromkeys(parse(wanted[at] + " | -").names)
                wanted[at] = " - "
        match = self._seen.fit(parse(scope + mark + "|".join(wanted)), row) if blank else None
        return match and replace(match, values=match.values | blank)

    def _tables_near(self, scope: Sentence) -> set[int]:
        """The tables whose header has these words or, if none, whose neighbouring text does."""
        blocks = [match.block for match in self._seen.find(scope)]
        if headed := {block.table for block in blocks if block.kind == "header" and block.table}:
            return headed
        return {table for block in blocks for table in self._neighbours.get(block, ())}

    @cached_property
    def _neighbours(self) -> dict[Block, set[int]]:
        """The tables that text could speak of: the next, or the one that it is a caption of."""
        blocks, near = self.document.blocks, {}
        following = None
        for at, block in reversed(list(enumerate(blocks))):
            above = blocks[at - 1].table if at else None
            if block.table:
                following = block.table
            elif above and block.text.lower().startswith(("table", ":")):
                below = blocks[at + 1].table if at + 1 < len(blocks) else None
                surely = block.text.startswith((CAPTION_BELOW, ":"))
                near[block] = {above} if surely else {above, below or above}
            elif table := following or above:
                near[block] = {table}
        return near

    @cached_property
    def _source(self) -> Index:
        return Index(code_blocks(self.document))

    @cached_property
    def _by_origin(self) -> dict[int, Printed]:
        return {n.origin: n for block in self.document.blocks[::-1] for n in block.numbers}

    def _as_seen(self, match: Match) -> Match:
        """Give a match in the source the figures as printed: `&minus;<b>7</b>%` is not 7."""

        def seen(number: Printed) -> Printed:
            return self._by_origin.get(number.origin, number)

        values = match.values.copy()
        for name, value in values.items():
            if isinstance(value, Printed):
                values[name] = seen(value)
            elif isinstance(value, list):
                values[name] = [seen(member) for member in value]
        return replace(match, values=values)

    def _cite(self, match: Match) -> str:
        return f'{self.where(match)}: "{match.quote()}"'

    def _missing(self, written: str, source: bool, problem: str) -> Unbound:
        nearest = (self._source if source else self._seen).nearest(parse(written))
        hint = f"\n  The nearest text is at {self._cite(nearest)}" if nearest else ""
        return Unbound(f'{problem} "{written}"{hint}')
