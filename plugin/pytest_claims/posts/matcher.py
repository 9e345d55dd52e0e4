"""Finding a sentence in a post.

Each token is coded as one character, so a run of tokens is found with `str.find`. The runs are
then chained from the last to the first, with no backtracking: whatever the sentence, the time is
about linear in the post's length.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from pytest_claims.posts.document import Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.normalise import LETTER
from pytest_claims.posts.sentence import Gap, Run, Sentence, Slot
from pytest_claims.posts.tokens import NUMBER, tokens

Value = Printed | list[Printed] | str | None

_FIXED = {NUMBER: NUMBER, "and": "&", **{mark: mark for mark in "|,;/].!?"}}
_ABSENT = "\x02"
_LIST = re.compile(rf"{NUMBER}(?:[,;/]?&?{NUMBER})*+(?:,(?=\]))?")
_WORD = rf"(?:{LETTER}|\d)"
_INSIDE_WORD = re.compile(
    rf"(?<={_WORD})(?={_WORD})|(?<={LETTER})(?=[-_'’]{_WORD})|(?<={_WORD}[-_'’])(?={LETTER})"
    rf"|(?<={LETTER}[-–_])(?=\d)|(?<={LETTER}\d)(?=[-_]{_WORD})|(?<={LETTER}-\d)(?=-{_WORD})"
)


@dataclass(frozen=True, eq=False)
class Match:
    block: Block
    start: int
    end: int
    values: dict[str, Value]

    @property
    def origin(self) -> int:
        return self.block.traced.origins[self.start]

    @property
    def origins(self) -> set[int]:
        return set(self.block.traced.origins[self.start : self.end])

    @property
    def numbers(self) -> list[Printed]:
        """All in its span, whether captured, skipped or written out."""
        return self.block.numbers_between(self.start, self.end)

    def quote(self) -> str:
        return self.block.quote(self.start, self.end)


class _Line:
    """A block as a string of codes, one for each token."""

    def __init__(self, block: Block, codes: dict[str, str]) -> None:
        self.block = block
        found = list(tokens(block.text, block.numbers))
        self.shape = "".join(
            [codes.get(key) or codes.setdefault(key, chr(256 + len(codes))) for key, *_ in found]
        )
        self.starts = [token[1] for token in found]
        self.ends = [token[2] for token in found]
        self.numbers = [token[3] for token in found]

    @cached_property
    def walls(self) -> list[int]:
        """Where each cell ends."""
        return [*(found.start() for found in re.finditer(r"\|", self.shape)), len(self.shape)]

    @cached_property
    def lists(self) -> dict[int, int]:
        """For each number, where the list that it is in ends."""
        spans = (found.span() for found in _LIST.finditer(self.shape))
        return {at: end for start, end in spans for at in range(start, end) if self.numbers[at]}

    def places(self, run: Run, shape: str) -> Iterator[int]:
        at = self.shape.find(shape)
        while at >= 0:
            if self._holds(run, at):
                yield at
            at = self.shape.find(shape, at + 1)

    def _holds(self, run: Run, at: int) -> bool:
        for offset, wanted in run.numbers.items():
            number = self.numbers[at + offset]
            if isinstance(wanted, Slot):
                if not (wanted.accepts(number) if number else self.block.table):
                    return False
            elif wanted != (number.key if number else ""):
                return False
        edges = []
        if run.starts_word:
            edges.append(self.starts[at])
        if run.ends_word:
            edges.append(self.ends[at + len(run.keys) - 1])
        return not any(_INSIDE_WORD.match(self.block.text, edge) for edge in edges)

    def openings(self, gap: Gap) -> list[int]:
        """Where a sentence that starts with a gap may start."""
        if gap.kind == "list":
            return [found.start() for found in _LIST.finditer(self.shape)]
        cells = [wall + 1 for wall in self.walls[:-1]] if gap.kind == "text" else []
        return sorted(
            {*cells, *(bisect_left(self.starts, at) for at in self.block.sentence_starts)}
        )

    def closings(self, gap: Gap) -> list[int]:
        """Where a sentence that ends with a gap may end."""
        if gap.kind == "list":
            return sorted(set(self.lists.values()))
        ends = [*self.openings(Gap("skip"))[1:], len(self.shape)]
        if gap.kind == "skip":
            return ends
        if not self.block.table:  # A sentence's full stop is no part of the text.
            ends = [end - 1 if self.shape[end - 1] in ".!?" else end for end in ends]
        return sorted({*self.walls[:-1], *ends})

    def across(self, gap: Gap, start: int, targets: list[int]) -> int | None:
        """The nearest of the targets that a gap can reach from `start`."""
        if gap.kind == "list":
            least = most = self.lists.get(start, -1)
        elif gap.kind == "text":
            least, most = start + 1, self.walls[bisect_left(self.walls, start)]
        else:
            least, most = start, len(self.shape)
        index = bisect_left(targets, least)
        return targets[index] if index < len(targets) and targets[index] <= most else None

    def value(self, gap: Gap, start: int, end: int) -> Value:
        if gap.kind == "list":
            return [number for number in self.numbers[start:end] if number]
        if self.shape[start:end] == NUMBER and not self.numbers[start]:
            return None
        return self.block.text[self.starts[start] : self.ends[end - 1]]


class Index:
    """Blocks, ready to be searched."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._codes = dict(_FIXED)
        self._lines = {block: _Line(block, self._codes) for block in blocks}

    def __contains__(self, block: Block) -> bool:
        return block in self._lines

    @cached_property
    def _holding(self) -> dict[str, list[_Line]]:
        lines = defaultdict(list)
        for line in self._lines.values():
            for code in set(line.shape):
                lines[code].append(line)
        return lines

    def find(self, sentence: Sentence) -> Iterator[Match]:
        """Every place where the sentence stands. Of two that end together, the shorter."""
        shapes = self._shapes(sentence)
        for line in min((self._holding.get(code, []) for code in "".join(shapes)), key=len):
            if all(shape in line.shape for shape in shapes):
                yield from _matches(line, sentence, shapes, whole=False)

    def fit(self, sentence: Sentence, block: Block) -> Match | None:
        """The sentence as the whole of a block."""
        return next(_matches(self._lines[block], sentence, self._shapes(sentence), True), None)

    def nearest(self, sentence: Sentence) -> Match | None:
        """The stretch of the post that most resembles a sentence that is not in it."""
        shape = "".join(self._shapes(sentence))
        votes: Counter[_Line] = Counter()
        for lines in sorted((self._holding.get(code, []) for code in sorted(set(shape))), key=len):
            if len(lines) < 200 or not votes:
                votes.update(lines[:200])
        best, score = None, 0
        for line, _ in votes.most_common(5):
            pairs = (line.shape.find(shape[at : at + 2]) - at for at in range(len(shape)))
            near = [start for start, _ in Counter(pairs).most_common(3)]
            for start in (max(0, start) for start in near):
                window = line.shape[start : start + len(shape) + 10]
                *same, _ = SequenceMatcher(None, window, shape, False).get_matching_blocks()
                if (size := sum(part.size**2 for part in same)) > score:
                    last = start + same[-1].a + same[-1].size - 1
                    span = line.starts[start + same[0].a], line.ends[last]
                    best, score = Match(line.block, *span, {}), size
        return best

    def _shapes(self, sentence: Sentence) -> list[str]:
        return ["".join(self._codes.get(key, _ABSENT) for key in run.keys) for run in sentence.runs]


def _matches(line: _Line, sentence: Sentence, shapes: list[str], whole: bool) -> Iterator[Match]:
    runs, gaps = sentence.runs, sentence.gaps
    if not line.shape:
        return
    targets = list(line.places(runs[-1], shapes[-1])) if shapes[-1] else line.closings(gaps[-1])
    if whole:
        targets = [at for at in targets if at + len(shapes[-1]) == len(line.shape)]
    links: list[dict[int, int]] = []
    for run, shape, gap in zip(runs[-2::-1], shapes[-2::-1], gaps[::-1], strict=True):
        places = line.places(run, shape) if shape else line.openings(gap)
        reached = ((at, line.across(gap, at + len(shape), targets)) for at in places)
        links.insert(0, {at: target for at, target in reached if target is not None})
        targets = list(links[0])

    if whole:
        targets = [at for at in targets if at == 0]
    chains = {}
    for first in targets:
        chain = list(accumulate(links, lambda at, link: link[at], initial=first))
        chains[chain[-1]] = chain
    for chain in chains.values():
        values: dict[str, Value] = {}
        for index, (run, at) in enumerate(zip(runs, chain, strict=True)):
            for offset, slot in run.numbers.items():
                if isinstance(slot, Slot):
                    values[slot.name] = line.numbers[at + offset]
            if index < len(gaps) and gaps[index].name:
                gap = gaps[index]
                values[gap.name] = line.value(gap, at + len(run.keys), chain[index + 1])
        last = chain[-1] + len(shapes[-1]) - 1
        yield Match(line.block, line.starts[chain[0]], line.ends[last], values)
