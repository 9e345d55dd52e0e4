"""What the claim now running has done so far.

Judging and measuring write here and the plugin reads it when the test ends. Outside a claim the
entries go to a ledger that nobody reads, so estimates also work in a notebook.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_claims.record.schema import HeatMap

DEFAULT_LEVEL = 0.95


@dataclass
class Ledger[VerdictT]:
    """It only holds verdicts: `judging`, which makes them, lies above it."""

    level: float = DEFAULT_LEVEL
    sentence: str = ""
    """The claim's, which may give a threshold its unit."""
    verdicts: list[VerdictT] = field(default_factory=list)
    """Every verdict made, used or not, in order."""
    notes: list[str] = field(default_factory=list)
    """Caveats that a reader of the report must see beside the verdict."""
    maps: "list[HeatMap]" = field(default_factory=list)
    on_truth: Callable[[VerdictT, FrameType], bool | None] = lambda verdict, frame: None
    """Told of each `bool(verdict)`, with the frame that asked. For an undecided verdict that will
    be judged again, it may give the truth with which the test goes on for now."""
    on_estimate: Callable[[Any], None] = lambda mean: None
    """Told of each mean that `estimate` makes."""
    looks: Any = None
    """The `judging.growth.Looks` of the test function, while that runs."""
    work: str = ""
    """How far the measuring has got, such as `40 of 101 runs`, for a slow run's progress."""
    scans: list[Any] = field(default_factory=list)
    """The sets of estimates whose values were read together, as `judging.picking` notes them."""


_open: list[Ledger[Any]] = []

READ = "pytest_claims.read"
"""The audit event of `read`."""


def read(path: Path) -> None:
    """Make a file an input of the claim, also if it is opened where Python cannot see."""
    sys.audit(READ, path)


def is_open() -> bool:
    """Whether anyone will read what is written now."""
    return bool(_open)


def current() -> Ledger[Any]:
    return _open[-1] if _open else Ledger()


@contextmanager
def opened[VerdictT](ledger: Ledger[VerdictT]) -> Iterator[Ledger[VerdictT]]:
    _open.append(ledger)
    try:
        yield ledger
    finally:
        _open.pop()
