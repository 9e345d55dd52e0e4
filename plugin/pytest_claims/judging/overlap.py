"""Samples with different keys that have prompts in common, and so are not independent.

Such samples are laid on the union of their prompts, and resampled together.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.samples import Rows, Sample


@dataclass(frozen=True)
class Union:
    sample: Sample
    rows: dict[Sample, Rows]
    """Where the prompts of each of its samples lie in it."""


def distinct(samples: Iterable[Sample]) -> list[Sample]:
    """The samples, with each set of overlapping ones replaced by its union."""
    listed = list(samples)
    unions = {part: union.sample for union in _unions_of(listed) for part in union.rows}
    return list(dict.fromkeys(unions.get(sample, sample) for sample in listed))


def paired(root: Node) -> Node:
    """The same value, as an expression in which no two samples share a prompt."""
    unions = _unions_of(root.samples.values())
    if not unions:
        return root
    places = {p.identity: (u.sample, rows) for u in unions for p, rows in u.rows.items()}
    formula = Formula(root)
    moved: dict[Node, Node] = {
        leaf: leaf.laid_on(*places[leaf.sample.identity])
        for leaf in formula.measured
        if leaf.sample.identity in places
    }
    return formula.replacing(moved)


def _unions_of(samples: Iterable[Sample]) -> list[Union]:
    known = [sample for sample in samples if sample.prompts]
    if len(known) < 2:
        return []
    # One order for `a - b` and `b - a`, so that they get the same resamples.
    return _unions(tuple(sorted(known, key=lambda sample: (-sample.n, sample.prompts))))


@lru_cache(maxsize=64)
def _unions(samples: tuple[Sample, ...]) -> list[Union]:
    labels = linked([sample.prompts for sample in samples])
    groups: dict[int, list[Sample]] = {}
    for sample, label in zip(samples, labels, strict=True):
        groups.setdefault(label, []).append(sample)
    return [_union(group) for group in groups.values() if len(group) > 1]


def _union(samples: Sequence[Sample]) -> Union:
    row_of: dict[tuple[str, int], int] = {}
    rows = {}
    for sample in samples:
        copies: Counter[str] = Counter()
        own = []
        for text in sample.prompts:
            own.append(row_of.setdefault((text, copies[text]), len(row_of)))
            copies[text] += 1
        rows[sample] = np.array(own, dtype=np.intp)

    # Two prompts are one unit if any of the samples has them in one cluster.
    memberships: list[list[tuple[int, int]]] = [[] for _ in row_of]
    for number, sample in enumerate(samples):
        if sample.clusters is not None:
            for row, cluster in zip(rows[sample].tolist(), sample.clusters.tolist(), strict=True):
                memberships[row].append((number, cluster))
    clusters = np.array(linked(memberships), dtype=np.intp) if any(memberships) else None
    key = ("union", *(sample.identity for sample in samples))
    return Union(Sample(key, len(row_of), clusters), rows)


def linked(sets: Sequence[Iterable[object]]) -> list[int]:
    """A number for each set, which it shares with every set that a chain of members joins it to."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and seldom needed.

    joined = DisjointSet(range(len(sets)))
    first_in: dict[object, int] = {}
    for index, members in enumerate(sets):
        for other in {first_in.setdefault(member, index) for member in members}:
            joined.merge(index, other)
    labels: dict[int, int] = {}
    return [labels.setdefault(joined[index], len(labels)) for index in range(len(sets))]
