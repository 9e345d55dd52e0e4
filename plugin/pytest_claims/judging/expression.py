"""An estimate as an expression over means, which can be evaluated again on resampled prompts."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from pytest_claims.judging.leaves import Mean, Measured, Node
from pytest_claims.judging.samples import Floats, Sample

Numbers = Any
"""A float, or an array with one float per resample."""


class Operation(Node):
    def __init__(self, operands: Sequence[Node]) -> None:
        self._attach(operands)

    def _attach(self, operands: Sequence[Node]) -> None:
        self.operands = tuple(operands)
        self.is_result = any(operand.is_result for operand in operands)
        samples: dict[Hashable, Sample] = {}
        for operand in operands:
            for key, sample in operand.samples.items():
                samples[key] = samples[key].shared_with(sample) if key in samples else sample
        with np.errstate(all="ignore"):
            super().__init__(self.apply([operand.value for operand in operands]), samples)

    def over(self, operands: Sequence[Node]) -> "Operation":
        """The same operation on other operands."""
        if tuple(operands) == self.operands:
            return self
        twin = copy(self)
        twin._attach(operands)
        return twin

    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        raise NotImplementedError

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        """The derivative with respect to each operand."""
        raise NotImplementedError


class Sum(Operation):
    def __init__(self, operands: Sequence[Node], weights: Sequence[float]) -> None:
        self.weights = weights
        super().__init__(operands)

    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        return sum(weight * x for weight, x in zip(self.weights, inputs, strict=True))

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        return self.weights


class Average(Sum):
    """A mean over members that are themselves a random draw, such as controls or seeds."""

    def __init__(self, members: Sequence[Node]) -> None:
        super().__init__(members, [1 / len(members)] * len(members))


class Product(Operation):
    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        return inputs[0] * inputs[1]

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        return inputs[::-1]


class Ratio(Operation):
    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        return inputs[0] / inputs[1]

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        return 1 / inputs[1], -inputs[0] / inputs[1] ** 2


class Extreme(Operation):
    """The largest operand (`sign` 1) or the smallest (`sign` -1)."""

    def __init__(self, operands: Sequence[Node], sign: int) -> None:
        self.sign = sign
        super().__init__(operands)

    def ranked(self) -> list[Node]:
        return sorted(self.operands, key=lambda operand: -self.sign * float(operand.value))

    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        return self.sign * np.max(self.sign * np.array(np.broadcast_arrays(*inputs)), axis=0)

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        winner = self.operands.index(self.ranked()[0])
        return [float(index == winner) for index in range(len(inputs))]


class Custom(Operation):
    """A user's function. It gets plain floats, since `max` or `np.mean` misread arrays."""

    def __init__(self, operands: Sequence[Node], function: Callable[..., float]) -> None:
        self.function = function
        super().__init__(operands)

    def apply(self, inputs: Sequence[Numbers]) -> Numbers:
        columns = np.broadcast_arrays(*inputs)
        rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
        return np.reshape([self._call(row) for row in rows], columns[0].shape)[()]

    def _call(self, row: Sequence[float]) -> float:
        try:
            result = self.function(*row)
        except (ArithmeticError, ValueError):
            return math.nan
        return math.nan if isinstance(result, complex) else float(result)

    def slopes(self, inputs: Sequence[Numbers]) -> Sequence[Numbers]:
        here = self.apply(inputs)
        slopes = []
        for index, x in enumerate(inputs):
            step = 1e-7 * (np.nanmax(np.abs(x)) or 1.0)
            moved = self.apply([*inputs[:index], x + step, *inputs[index + 1 :]])
            slopes.append((moved - here) / step)
        return slopes


def is_linear(node: Node) -> bool:
    """Whether it is a mean, a constant, or a sum or fixed multiple of its operands."""
    if isinstance(node, Product):
        return not all(operand.samples for operand in node.operands)
    if isinstance(node, Ratio):
        return not node.operands[1].samples
    return isinstance(node, Sum | Mean) or not (node.operands or node.samples)


def difference(left: Node, right: Node) -> Node:
    return Sum([left, right], [1, -1])


def magnitude(node: Node) -> Node:
    return Extreme([node, Sum([node], [-1]), Node(0)], 1)


def walk(root: Node, below: Callable[[Node], Sequence[Node]] = lambda n: n.operands) -> list[Node]:
    """Each node once, operands first. Not recursive: `sum(estimates)` nests once per term."""
    order: list[Node] = []
    seen = {root}
    stack = [(root, iter(below(root)))]
    while stack:
        node, operands = stack[-1]
        operand = next((each for each in operands if each not in seen), None)
        if operand is None:
            order.append(node)
            stack.pop()
        else:
            seen.add(operand)
            stack.append((operand, iter(below(operand))))
    return order


class Formula:
    """An expression as a function of its inputs."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.nodes = walk(root)
        self.measured = [node for node in self.nodes if isinstance(node, Measured)]
        self.means = [node for node in self.measured if isinstance(node, Mean)]
        self._operations = [node for node in self.nodes if isinstance(node, Operation)]

    def by_sample[Leaf: Measured](self, means: Sequence[Leaf]) -> list[tuple[Sample, list[Leaf]]]:
        """Paired means together, in an order that `a - b` and `b - a` share."""
        groups: dict[Hashable, list[Leaf]] = {}
        for mean in sorted(means, key=lambda mean: (mean.sample.n, float(mean.value))):
            groups.setdefault(mean.sample.identity, []).append(mean)
        return [(self.root.samples[key], group) for key, group in groups.items()]

    def _values(self, inputs: Mapping[Node, Numbers]) -> dict[Node, Numbers]:
        values: dict[Node, Numbers] = {node: node.value for node in self.nodes} | dict(inputs)
        for node in self._operations if inputs else ():
            values[node] = node.apply([values[operand] for operand in node.operands])
        return values

    def at(self, inputs: Mapping[Node, Numbers]) -> Numbers:
        """The value with these inputs replaced and the others as measured."""
        return self._values(inputs)[self.root]

    def with_slopes(self, inputs: Mapping[Node, Numbers]) -> tuple[Numbers, dict[Node, Numbers]]:
        """The value, and its derivative with respect to every node."""
        values = self._values(inputs)
        slopes: dict[Node, Numbers] = {self.root: 1.0}
        for node in reversed(self._operations):
            local = node.slopes([values[operand] for operand in node.operands])
            for operand, slope in zip(node.operands, local, strict=True):
                slopes[operand] = slopes.get(operand, 0.0) + slopes[node] * slope
        return values[self.root], slopes

    def influence(self) -> dict[Hashable, Floats]:
        """For each sample, how far each prompt pulls the value. For a mean: value minus mean."""
        with np.errstate(all="ignore"):
            _, slopes = self.with_slopes({})
            return {
                sample.identity: np.sum([slopes[m] * m.deviations for m in means], axis=0)
                for sample, means in self.by_sample(self.means)
            }

    def replacing(self, replacements: Mapping[Node, Node]) -> Node:
        rebuilt = dict(replacements)
        for node in self._operations:
            if node not in replacements:
                rebuilt[node] = node.over([rebuilt.get(each, each) for each in node.operands])
        return rebuilt[self.root]
