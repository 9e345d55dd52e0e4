"""Running an undecided claim again on more prompts or controls, with its error rate held.

`sample_size` is asked for each draw of prompts or controls. Each comparison is traced back to the
draws that it rests on, and only those of an undecided one grow.
"""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from numbers import Integral

from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from pytest_claims.judging.leaves import moment
from pytest_claims.judging.quantities import Quantity
from pytest_claims.judging.questions import Question
from pytest_claims.judging.samples import CONTROLS, PROMPTS, Kind, Sample
from pytest_claims.record.schema import LAST_LOOK

FACTOR = 4
MOST_GROWTH: int = FACTOR ** (LAST_LOOK - 1)
LATER_SHARE = 0.04
"""The share of the first look's error rate that each later one has: 0.1% beside 2.5%."""
# A later look is stricter, so it is worth a decided verdict's wait only with this much more data.
WORTH_WAITING = 2

Place = tuple[str, int]


def sample_size(n: int, at_most: int | None = None, *, key: Hashable = None) -> int:
    """How many prompts or controls to use: `n` at a claim's first look, then 4n, then 16n.

    Calling it in a test is what lets the claim grow. Outside one it gives `n`. It never gives more
    than `at_most`. Calls with the same arguments grow together, and `key` keeps them apart.

    >>> sample_size(28)
    28
    """
    for name, given in (("n", n), ("at_most", n if at_most is None else at_most)):
        if not isinstance(given, Integral) or isinstance(given, bool) or given < 1:
            raise ClaimsError(f"sample_size() takes a whole number from 1 as {name}, not {given!r}")
    draw = Draw(int(n), None if at_most is None else int(at_most), key)
    looks: Looks | None = ledger.current().looks
    return looks.size_of(draw) if looks else draw.size(1)


def sizes_from(n: int) -> list[int]:
    """The size at each look of a draw that starts with `n`."""
    return [n * FACTOR**step for step in range(LAST_LOOK)]


def hold_size(key: Hashable, reason: str) -> None:
    """Keep the draws that have this key from growing. `reason` ends "it cannot grow, as ..."."""
    if looks := ledger.current().looks:
        looks.held_keys[key] = reason


@dataclass(frozen=True)
class Draw:
    first: int
    at_most: int | None
    key: Hashable

    def size(self, look: int) -> int:
        size = sizes_from(self.first)[look - 1]
        return size if self.at_most is None else min(size, self.at_most)


@dataclass(frozen=True)
class Look:
    """Where one comparison stands among the looks."""

    number: int = 0
    """From 1, or 0 if nothing that it rests on can grow."""
    room: Mapping[Kind, list[Draw]] = field(default_factory=dict)
    """The draws behind it that can still grow."""
    guard: frozenset[Kind] = frozenset()
    hindrance: str = ""
    """Why it cannot grow, where that is not for want of `sample_size`."""
    identity: Hashable = None
    unchanged: frozenset[Kind] = frozenset()
    is_all: bool = False
    """Whether its first look already had all the data that there is."""

    @property
    def shown(self) -> int:
        """The number that a reader is told, which is 0 if no other look was ever possible."""
        return 0 if self.is_all and self.number == 1 else self.number

    @property
    def share(self) -> float:
        return LATER_SHARE if self.number > 1 else 1.0


class Looks:
    """The runs of one test function, from its first look to its last."""

    def __init__(self, hindrance: str = "") -> None:
        self.run = 1
        self.started = moment()
        self.hindrance = hindrance
        self._stages: dict[Draw, int] = {}
        """The look whose size each draw now has."""
        self._asked: dict[Draw, int] = {}
        self._held: set[Draw] = set()
        self.held_keys: dict[Hashable, str] = {}
        self._looks: dict[Hashable, int] = {}
        """The look of each comparison so far, by its place and its data."""
        self._places: dict[Place, int] = {}
        self._at_first: set[Hashable] = set()
        self._grown_for: set[Hashable] = set()
        self._figures: dict[Hashable, Quantity] = {}
        self._figures_met: Counter[Hashable] = Counter()

    def size_of(self, draw: Draw) -> int:
        return self._asked.setdefault(draw, draw.size(self._stages.get(draw, 1)))

    def look_at(self, question: Question, place: Place) -> Look:
        if self.hindrance or not question.can_grow:
            return Look(hindrance=self.hindrance)
        early = {leaf.sample.identity for leaf in question.measured if leaf.made < self.started}
        drawn = self._draws_behind(question, early)
        behind = [draw for each in drawn.values() for draw in each]
        draws = [draw for draw in behind if draw.key not in self.held_keys]
        hindrance = "it rests on an estimate that was made before the test began" if early else ""
        hindrance = next((self.held_keys[d.key] for d in behind if d not in draws), hindrance)
        data = tuple(leaf.fingerprint for leaf in question.measured)
        identity = (place, data, tuple(repr(each.value) for each in question.quantities))
        # The same comparison of the same numbers is no further look, whatever else has grown.
        number = max((self._stages.get(draw, 1) for draw in draws), default=1)
        if self._places.setdefault(place, self.run) < self.run:
            number = max(number, self.run)
        number = self._looks.setdefault(identity, number)
        marks: dict[Kind, Hashable] = {
            PROMPTS: (place, data[:1]),
            CONTROLS: (place, frozenset(question.controls)),
        }
        if number == 1:
            self._at_first.update(marks.values())
        unchanged = frozenset(k for k in marks if number > 1 and marks[k] in self._at_first)
        if identity in self._grown_for or not draws:
            return Look(number if number > 1 else 0, hindrance=hindrance, unchanged=unchanged)
        room: dict[Kind, list[Draw]] = {}
        if self.run < LAST_LOOK:
            room = {kind: [d for d in each if self._reserve(d) > 1] for kind, each in drawn.items()}
        guard = (k for k, each in room.items() for d in each if self._reserve(d) >= WORTH_WAITING)
        is_all = all(draw.size(LAST_LOOK) == draw.size(1) for draw in draws)
        return Look(number, room, frozenset(guard), hindrance, identity, unchanged, is_all)

    def _reserve(self, draw: Draw) -> float:
        """By what factor it can still grow."""
        held = draw in self._held or draw.key in self.held_keys
        return 1 if held else draw.size(LAST_LOOK) / self._asked[draw]

    def _draws_behind(self, question: Question, early: set[Hashable]) -> dict[Kind, list[Draw]]:
        found: dict[Kind, list[Draw]] = {PROMPTS: [], CONTROLS: []}
        traced: set[Draw] = set()
        untraced: list[tuple[Kind, list[Draw]]] = []
        for sample in {leaf.sample.identity: leaf.sample for leaf in question.measured}.values():
            sure, possible = self._draws_of(sample)
            traced.update(sure)
            if sample.identity in early:
                # What is paired with it would no longer be as long.
                self._held.update(sure if sample.key is not None else ())
            elif sure:
                found[PROMPTS] += sure
            else:
                untraced.append((PROMPTS, possible))
        possible = [draw for draw in self._asked if draw.key in (None, CONTROLS)]
        for count in question.controls:
            sure = [draw for draw in possible if self._asked[draw] == count]
            traced.update(sure)
            found[CONTROLS] += sure
            if not sure:
                untraced.append((CONTROLS, possible))
        # A sample that was filtered or split may come from any draw that is not accounted for.
        for kind, possible in untraced:
            found[kind] += [draw for draw in possible if draw not in traced]
        return found

    def _draws_of(self, sample: Sample) -> tuple[list[Draw], list[Draw]]:
        """The draws that a sample came from, by its key or its size, and those that it may have."""
        if sample.draw is None:
            possible = [draw for draw in self._asked if draw.key != CONTROLS]
        elif named := [draw for draw in self._asked if draw.key == sample.draw]:
            return named, named
        else:
            possible = [draw for draw in self._asked if draw.key is None]
        sizes = (sample.n, sample.units)
        return [draw for draw in possible if self._asked[draw] in sizes], possible

    def at_first_size(self, measured: Quantity, printed: Quantity, place: Place) -> Quantity:
        """What the first look compared with this figure: a post prints one number, not three."""
        self._figures_met[place, printed.figures] += 1
        key = (place, printed.figures, self._figures_met[place, printed.figures])
        if self.run > 1 and key not in self._figures and measured.n:
            raise ClaimsError(
                f"the figure {printed.printed} is checked at the first look's size, and that look "
                "stopped before it: check it earlier in the test, or use claim(grow=False)"
            )
        return self._figures.setdefault(key, measured)

    def give_up(self, hindrance: str) -> None:
        """Go back to the first look, as a claim that cannot grow."""
        self.run, self.hindrance = 1, hindrance
        for state in (self._stages, self._asked, self._figures, self._figures_met):
            state.clear()

    def advance(self, wants: Mapping[Hashable, Mapping[Draw, float]]) -> None:
        """Begin the next run. `wants` has, for each undecided comparison, the draws to grow and
        the least factor that could decide it."""
        self.run += 1
        self._grown_for.update(wants)
        factors: dict[Draw, float] = {}
        for draws in wants.values():
            for draw in (each for each in draws if self._reserve(each) > 1):
                factors[draw] = min(factors.get(draw, math.inf), draws[draw])
        for draw, factor in factors.items():
            enough = draw.size(self.run) >= factor * self._asked[draw]
            self._stages[draw] = self.run if enough else LAST_LOOK
        self._asked.clear()
        self._figures_met.clear()
