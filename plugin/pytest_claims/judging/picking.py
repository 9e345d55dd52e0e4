"""Notices an estimate that was picked from many by its value, and then tested on the same prompts.

The best of 144 heads that do nothing looks like an effect nearly always. Code that picks reads the
value of each, from one place, so that is what is looked for.
"""

import math
import sys
from collections.abc import Hashable, Iterable
from types import FrameType
from weakref import WeakKeyDictionary

from pytest_claims import ledger
from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Measured, Node
from pytest_claims.packages import OURS, PYTEST, package_of

MOST_CHANCES = 10**12


class Scan:
    """The estimates whose numbers one place in the user's code read, with no verdict between."""

    def __init__(self) -> None:
        self.members: set[frozenset[Hashable]] = set()

    def chances(self, tested: set[Hashable]) -> int:
        """In how many ways the members that a verdict rests on could have been picked."""
        tested = tested - frozenset.intersection(*self.members)
        picked = sum(1 for member in self.members if not member.isdisjoint(tested))
        return min(math.comb(len(self.members), picked), MOST_CHANCES)


_open: dict[Hashable, Scan] = {}
_outside_tests: WeakKeyDictionary[Measured, set[Scan]] = WeakKeyDictionary()
"""Scans in a notebook, at import or in a shared fixture, which no one claim's ledger holds."""


def is_ours(frame: FrameType) -> bool:
    return package_of(frame) in (*OURS, *PYTEST)


def note_read(node: Node) -> None:
    """Called by a property of an estimate that gives away its numbers."""
    reader = sys._getframe(2)
    if not is_ours(reader):
        _note(node, (reader.f_code, reader.f_lasti))


def note_ranking(nodes: Iterable[Node]) -> None:
    """For code of ours that picks on the user's behalf."""
    place = object()
    for node in nodes:
        _note(node, place)


def _note(node: Node, place: Hashable) -> None:
    leaves, book = Formula(node).measured, ledger.current()
    if not leaves:
        return
    scan = _open.setdefault(place, Scan())
    scan.members.add(frozenset(leaf.fingerprint for leaf in leaves))
    if scan not in book.scans:
        book.scans.append(scan)
    if book.looks is None:
        for leaf in leaves:
            _outside_tests.setdefault(leaf, set()).add(scan)


def close_scans() -> None:
    _open.clear()


def chances(leaves: Iterable[Measured]) -> int:
    """How many comparisons one on these leaves stands for: 1 unless they were picked."""
    close_scans()
    scans: set[Scan] = set(ledger.current().scans)
    listed = list(leaves)
    if _outside_tests:
        for leaf in listed:
            scans |= _outside_tests.get(leaf, set())
    tested = {leaf.fingerprint for leaf in listed} if scans else set()
    return max((scan.chances(tested) for scan in scans), default=1)
