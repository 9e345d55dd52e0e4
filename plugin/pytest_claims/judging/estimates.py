"""Estimates: how they are made, and their arithmetic."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from pytest_claims.judging import display, expression, names, picking
from pytest_claims.judging.comparisons import About, Comparable, exactly, sides
from pytest_claims.judging.intervals import interval
from pytest_claims.judging.leaves import Mean, Node
from pytest_claims.judging.names import Name
from pytest_claims.judging.overlap import paired
from pytest_claims.judging.quantities import Quantity, figures_in, quantity_of
from pytest_claims.judging.samples import (
    Floats,
    Origin,
    read_bounds,
    read_sample,
    read_values,
)
from pytest_claims.judging.verdicts import Verdict, current_tail

_OPERATORS: dict[str, Callable[[Sequence[Node]], Node]] = {
    "+": lambda nodes: expression.Sum(nodes, [1, 1]),
    "-": lambda nodes: expression.difference(*nodes),
    "*": expression.Product,
    "/": expression.Ratio,
}


class Operand(Comparable):
    """The arithmetic of estimates and figures. Its results are estimates."""

    def __add__(self, other: object) -> "Estimate":
        return _arithmetic(self, "+", other)

    def __radd__(self, other: object) -> "Estimate":
        return _arithmetic(other, "+", self)

    def __sub__(self, other: object) -> "Estimate":
        return _arithmetic(self, "-", other)

    def __rsub__(self, other: object) -> "Estimate":
        return _arithmetic(other, "-", self)

    def __mul__(self, other: object) -> "Estimate":
        return _arithmetic(self, "*", other)

    def __rmul__(self, other: object) -> "Estimate":
        return _arithmetic(other, "*", self)

    def __truediv__(self, other: object) -> "Estimate":
        return _arithmetic(self, "/", other)

    def __rtruediv__(self, other: object) -> "Estimate":
        return _arithmetic(other, "/", self)

    def __neg__(self) -> "Estimate":
        return derived(expression.Sum([self.quantity.node], [-1]), [self.quantity], "-({})")

    def __abs__(self) -> "Estimate":
        return derived(expression.magnitude(self.quantity.node), [self.quantity], "|{}|")


class Estimate(Operand):
    """A measured number with its uncertainty. Make one with `estimate`.

    Arithmetic gives estimates and keeps their pairing. Comparisons give a `Verdict`.
    """

    def __init__(self, quantity: Quantity) -> None:
        self.quantity = quantity

    @property
    def name(self) -> str:
        return self.quantity.name

    @property
    def value(self) -> float:
        picking.note_read(self.quantity.node)
        return self.quantity.value

    @property
    def low(self) -> float:
        """The interval's lower end: `e > x` is supported for any number below it."""
        picking.note_read(self.quantity.node)
        return interval(self.quantity.node, current_tail()).low

    @property
    def high(self) -> float:
        """The interval's upper end: `e < x` is supported for any number above it."""
        picking.note_read(self.quantity.node)
        return interval(self.quantity.node, current_tail()).high

    @property
    def n(self) -> int:
        """The number of prompts behind it. Paired prompts count once."""
        return self.quantity.n

    @property
    def sd(self) -> float:
        """The standard deviation (with n - 1) over prompts, or over the members of an `average`.

        For a ratio or another function of means, it is that of the prompts' first-order effects.
        """
        node = self.quantity.node
        if not all(isinstance(leaf, Mean) for leaf in expression.Formula(node).measured):
            raise ClaimsError(
                f"{self.name or 'this estimate'} is not made of means, so no prompt has a value "
                "of its own: for the spread of a column, write statistic(np.std, column)"
            )
        if members := _members(node):
            spreads = [np.array(members)]
        else:
            spreads = list(expression.Formula(paired(node)).influence().values())
        return math.sqrt(sum(each.var(ddof=1) if len(each) > 1 else math.nan for each in spreads))

    @property
    def values(self) -> Floats:
        """The per-prompt numbers of a mean, or of sums and multiples of paired means."""
        picking.note_read(self.quantity.node)
        return self.quantity.values

    @property
    def origins(self) -> list[Origin]:
        """How each of the means in it was made, where that is known."""
        leaves = expression.Formula(self.quantity.node).measured
        return [mean.origin for leaf in leaves for mean in leaf.recorded if mean.origin]

    def named(self, name: str) -> "Estimate":
        """The same estimate, under the name that messages and reports will show."""
        return Estimate(replace(self.quantity, called=Name.given(str(name))))

    def labelled(self, label: str) -> "Estimate":
        """As `named`, for a library: the name that a claim's own code has for it goes first."""
        return Estimate(replace(self.quantity, called=Name.label(label)))

    def __eq__(self, other: object) -> Verdict:  # type: ignore[override]
        if isinstance(other, About | Operand) and not isinstance(other, Estimate):
            return other == self
        if not self.n and isinstance(other, Estimate | Real):
            own, target = sides(self, "==", other)
            if not target.n:
                return exactly(own, target)
        raise TypeError(
            "an estimate is never exactly equal to anything, and pytest.approx ignores its "
            "interval: write `e == about(x, within=margin)`, or `e == said.name` for a figure "
            "that a post prints"
        )

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise TypeError("an estimate is not true or false: compare it, as in `assert e > 0`")

    def __float__(self) -> NoReturn:
        raise TypeError(
            "float() would drop the estimate's interval: compare it (`e > 0`), apply a function "
            "with `combine(math.log, e)`, or take the bare number with `e.value`"
        )

    def __format__(self, spec: str) -> str:
        """With a spec, such as `.1%`, the value alone. Without one, the interval too."""
        return format(self.value, spec) if spec else str(self)

    def _repr_html_(self) -> str:
        return display.of_estimate(self.quantity, current_tail())

    def __repr__(self) -> str:
        size = f"n = {self.n}" if self.n else "exact"
        return f"{self.quantity.shown(current_tail())} ({size})"


def _members(node: Node) -> list[float]:
    """The members' values, if the node is an average or a fixed multiple or shift of one."""
    formula, inner = expression.Formula(node), node
    while not isinstance(inner, expression.Average):
        measured = [operand for operand in inner.operands if operand.samples]
        if len(measured) != 1 or not expression.is_linear(inner):
            return []
        inner = measured[0]
    return [float(formula.replacing({inner: member}).value) for member in inner.operands]


def derived(node: Node, sources: Sequence[Quantity], pattern: str) -> Estimate:
    """A function of the sources, named after them by a pattern such as `|{}|`."""
    called = names.of_function(pattern, [each.term for each in sources])
    return Estimate(Quantity(node, called, figures_in(sources)))


def _arithmetic(left: object, symbol: str, right: object) -> Estimate:
    first, second = (quantity_of(side, f"each side of {symbol}") for side in (left, right))
    if symbol == "/" and not second.n and not second.value:
        raise ClaimsError("an estimate is divided by the number zero")
    node = _OPERATORS[symbol]([first.node, second.node])
    both_measured = first.node.is_result and second.node.is_result
    called = names.of_arithmetic(first.term, symbol, second.term, both_measured=both_measured)
    return Estimate(Quantity(node, called, figures_in([first, second])))


def estimate(
    values: ArrayLike | Iterable[float],
    sample: Hashable | None = None,
    clusters: Iterable[Hashable] | None = None,
    *,
    bounds: tuple[float | None, float | None] | None = None,
    origin: Origin | None = None,
) -> Estimate:
    """The mean of per-prompt numbers, with an interval for other prompts drawn the same way.

    Estimates with one `sample` key were measured on the same prompts in the same order, and are
    resampled together. `clusters` labels each prompt, and prompts with one label are one unit.
    `bounds` are limits that no prompt can pass, such as (0, 1), or (0, None) for a loss.

    >>> before = estimate([3, 5, 4, 8, 2, 6, 7, 1, 9, 5], sample="probes")
    >>> after = estimate([4, 7, 5, 9, 4, 7, 9, 2, 9, 6], sample="probes")
    >>> (after > before).status
    'supported'
    """
    array, are_booleans = read_values(values, origin)
    if bounds is None and are_booleans:
        bounds = (0, 1)
    limits = None if bounds is None else read_bounds(bounds, array, origin)
    mean = Mean(array, read_sample(sample, len(array), clusters, origin), origin, limits)
    ledger.current().on_estimate(mean)
    return Estimate(Quantity(mean, Name.label(origin.name) if origin else Name()))
