"""A figure that a post prints."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from pytest_claims.judging import source
from pytest_claims.judging.comparisons import About, prints
from pytest_claims.judging.estimates import Operand
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.quantities import Quantity, quantity_of
from pytest_claims.judging.verdicts import Verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure(Operand):
    """`said.name`. Comparing it with an estimate or a number gives a `Verdict`."""

    name: str
    text: str
    value: float
    """What the text means: `17%` is 0.17."""
    step: float
    """The unit of the last printed digit: 0.01 for `17%` and for `-0.70`."""
    line: int = 0

    @cached_property
    def quantity(self) -> Quantity:  # type: ignore[override]
        return Quantity(Node(self.value), figures=(self.name,), printed=self.text)

    def __eq__(self, other: object) -> Verdict:  # type: ignore[override]
        if isinstance(other, About):
            return other == self
        measured = quantity_of(other, f"what is compared with the figure {self.text}")
        written, _ = source.operands(other, "==", self)
        return prints(measured.written_as(written), self.quantity, self.step)

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise TypeError(f"a figure is not true or false: write `measured == said.{self.name}`")

    def __str__(self) -> str:
        return self.text
