"""Where the cases and waivers of a record stand in the post as it is now."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.document import Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.post import Post, Reading, figures_of, reading, recorded_reading, spelled
from pytest_claims.record.schema import Case, Record, Waiver


@dataclass(eq=False)
class Placed:
    case: Case
    matches: list[Match] = field(default_factory=list)
    problem: str = ""
    """Why it has no match."""

    @cached_property
    def then(self) -> Reading:
        return recorded_reading(self.case.binding.captured if self.case.binding else [])

    @cached_property
    def edited(self) -> list[str]:
        """The fields that no longer read as they did in the run."""
        now = reading(self.matches[0]) if self.matches else self.then
        return [name for name in self.then | now if self.then.get(name) != now.get(name)]

    def figures(self) -> Iterator[tuple[str, Printed]]:
        for match in self.matches:
            yield from figures_of(match)


def place(post: Post, record: Record) -> tuple[list[Placed], list[tuple[Case, Block]]]:
    """The post's cases, and each table row that an `each_row` claim has no case for."""
    placed, new_rows = [], []
    tables: dict[tuple[str, str], list[tuple[int, Placed]]] = defaultdict(list)
    for case in record.claims:
        if not case.binding or case.binding.post != post.name:
            continue
        placed.append(entry := Placed(case))
        if case.binding.row is not None:
            tables[case.function, case.sentence].append((case.binding.row, entry))
            continue
        try:
            entry.matches = post.bind(case.sentence, source=case.binding.source)
        except ClaimsError as error:
            entry.problem = str(error)
    for (_, sentence), cases in tables.items():
        new_rows += [(cases[0][1].case, row) for row in _place_rows(post, sentence, cases)]
    return placed, new_rows


def _place_rows(post: Post, sentence: str, cases: list[tuple[int, Placed]]) -> list[Block]:
    """Pair the recorded rows with today's by what they say, and return the rows left over."""
    problem = f"{post.name} no longer has this row of the table"
    try:
        rows = post.rows(sentence)
    except ClaimsError as error:
        rows, problem = [], str(error)
    recorded: dict[int, list[Placed]] = defaultdict(list)
    for number, entry in cases:
        recorded[number].append(entry)
        entry.problem = problem
    free = {at: (match, reading(match)) for at, (_, match) in enumerate(rows) if match}
    taken: set[int] = set()
    # A row that says the same is the same row. Failing that, one with the same label is.
    for part in (_everything, _labels):
        candidates = defaultdict(list)
        for at in sorted(free.keys() - taken):
            candidates[part(free[at][1])].append(at)
        for number, entries in sorted(recorded.items()):
            same = candidates.get(part(entries[0].then))
            if same and not entries[0].matches:
                at = same.pop(same.index(number) if number in same else 0)
                taken.add(at)
                for entry in entries:
                    entry.matches, entry.problem = [free[at][0]], ""
    return [row for at, (row, _) in enumerate(rows) if at not in taken]


def _everything(said: Reading) -> object:
    return frozenset(said.items())


def _labels(said: Reading) -> object:
    return frozenset(item for item in said.items() if item[1][1] is None)


class Scope:
    """What one waiver reaches."""

    def __init__(self, waiver: Waiver, post: Post, placed: list[Placed]) -> None:
        self.waiver = waiver
        self._post = post
        self._models = {_model_name(name) for name in waiver.models}
        try:
            found = post.find(waiver.sentence, source=waiver.source)
            if "|" in waiver.sentence and not waiver.source:
                found += [m for rows in post.fitting_tables(waiver.sentence) for _, m in rows if m]
        except ClaimsError:
            found = []
        self._matches = found
        if waiver.rows:
            rows = set(self._named_rows())
            self._matches = [match for match in found if match.block in rows]
        self._origins = {origin for match in self._matches for origin in match.origins}
        self.cases = [entry for entry in placed if not entry.case.ran and self._reaches(entry)]

    def numbers(self) -> Iterator[Printed]:
        for entry in self.cases:
            yield from (number for _, number in entry.figures())
        own = {match.block for entry in self.cases for match in entry.matches}
        for match in self._matches:
            if not self._models or match.block in own or self._names_a_model(match):
                yield from self._post.numbers_under(match)

    def _reaches(self, entry: Placed) -> bool:
        names = map(_model_name, [*entry.case.models, *entry.case.aliases])
        of_model = self._models.intersection(names) or any(map(self._names_a_model, entry.matches))
        if self._models and not of_model:
            return False
        # A waiver of one quoted figure must not excuse the claim around it, so it has to span
        # the claim's sentence, unless it names the rows or models that it means.
        narrowed = self._models or self.waiver.rows
        return any(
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
        labels += [_first_cell(match.block)] * (match.block.kind == "row")
        return not self._models.isdisjoint(map(_model_name, labels))


def _first_cell(row: Block) -> str:
    return row.text.partition("|")[0]


def _model_name(name: str) -> tuple[str, ...]:
    return spelled(name.rpartition("/")[2])
