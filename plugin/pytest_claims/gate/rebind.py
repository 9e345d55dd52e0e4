"""Where the cases of a record stand in the post as it is now."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.captures import Reading, figures_of, joined, reading, recorded_reading
from pytest_claims.posts.context import Change, Place
from pytest_claims.posts.document import Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.post import Post
from pytest_claims.record.schema import Case, Record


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
        now = reading(joined(self.matches)) if self.matches else self.then
        return [name for name in self.then | now if self.then.get(name) != now.get(name)]

    def changes(self, post: Post, *, figures_too: bool = True) -> list[tuple[Place, list[Change]]]:
        """Each place where the text around the case is not what the run saw."""
        recorded = self.case.binding.contexts if self.case.binding else []
        places = [place for match in self.matches for place in post.places(match)]
        found = (
            (place, post.contexts.changes(place, recorded, figures_too=figures_too))
            for place in (places if recorded else ())
        )
        return [(place, changes) for place, changes in found if changes]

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
            entry.matches = post.bind(
                case.sentence, source=case.binding.source, also=case.binding.also
            )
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
    for part, by_group in product((_everything, _labels), (True, False)):
        candidates = defaultdict(list)
        for at in sorted(free.keys() - taken):
            candidates[part(free[at][1]), by_group and rows[at][0].group].append(at)
        for number, entries in sorted(recorded.items()):
            same = candidates.get((part(entries[0].then), by_group and _group(entries[0].case)))
            if same and not entries[0].matches:
                at = same.pop(same.index(number) if number in same else 0)
                taken.add(at)
                for entry in entries:
                    entry.matches, entry.problem = [free[at][0]], ""
    return [row for at, (row, _) in enumerate(rows) if at not in taken]


def _group(case: Case) -> str:
    return case.binding.contexts[0].group if case.binding and case.binding.contexts else ""


def _everything(said: Reading) -> object:
    return frozenset(said.items())


def _labels(said: Reading) -> object:
    return frozenset(item for item in said.items() if item[1][1] is None)
