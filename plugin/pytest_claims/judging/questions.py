"""What a verdict answers. A question can be asked again at any level."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from pytest_claims.judging.expression import Average, Formula
from pytest_claims.judging.intervals import Level
from pytest_claims.judging.leaves import Measured
from pytest_claims.judging.quantities import Quantity
from pytest_claims.judging.samples import Kind
from pytest_claims.record.schema import Check, Status


def status_of(*, supported: bool, refuted: bool) -> Status:
    if supported:
        return "supported"
    return "refuted" if refuted else "inconclusive"


@dataclass(frozen=True)
class Doubt:
    """Why a question is undecided."""

    reason: str = ""
    """What stands in the way, apart from noise."""
    closeness: str = ""
    """How near the truth is known to be to the claim's boundary."""
    enough: str = ""
    """How much data would decide it, such as `about 350 prompts`."""
    noun: str = "prompts"
    """What there is too little of. Nothing, where more data is no remedy."""


class Question(ABC):
    quantities: Sequence[Quantity] = ()
    can_grow = True

    @abstractmethod
    def decide(self, level: Level) -> Status: ...

    @abstractmethod
    def describe(self, status: Status, level: Level) -> Check: ...

    def doubt(self, level: Level) -> Doubt | None:
        return None

    def needs(self, level: Level, later: float, growable: Set[Kind]) -> Mapping[Kind, float]:
        """What limits it, and by what factor that must grow to have a hope at the tail `later`."""
        return {}

    @cached_property
    def _formulas(self) -> list[Formula]:
        return [Formula(each.node) for each in self.quantities]

    @cached_property
    def measured(self) -> list[Measured]:
        return [leaf for formula in self._formulas for leaf in formula.measured]

    @property
    def controls(self) -> set[int]:
        """The size of each set of controls or seeds in it."""
        nodes = (node for formula in self._formulas for node in formula.nodes)
        return {len(node.operands) for node in nodes if isinstance(node, Average)}
