"""The values that a function takes while its inputs range over their intervals."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from pytest_claims.judging.expression import Custom, Formula
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.samples import Floats

N_STEPS = 33
N_PASSES = 2

Curve = Callable[[Floats], Floats]


def trace(formula: Formula, node: Node, low: float, high: float) -> Floats:
    """The formula's values as one input goes from `low` to `high`."""
    return np.asarray(formula.at({node: np.linspace(low, high, N_STEPS)}))


def sweep(formula: Formula, node: Node, low: float, high: float) -> tuple[float, float]:
    """The formula's range as one input goes from `low` to `high`."""
    if node is formula.root:
        return low, high
    _, least, below = _lowest(lambda x: formula.at({node: x}), low, high)
    _, most, above = _lowest(lambda x: -formula.at({node: x}), low, high)
    return least - below, above - most


def search(node: Custom, lows: Floats, highs: Floats) -> tuple[float, float]:
    """The range of a user's function over a box, searched one operand at a time."""

    def along(sign: int, point: Floats, index: int, x: Floats) -> Floats:
        return np.asarray(sign * node.apply([*point[:index], x, *point[index + 1 :]]))

    def descend(sign: int, start: Floats) -> float:
        point, slacks, least = start.copy(), np.zeros(len(start)), math.inf
        for _, index in product(range(N_PASSES), range(len(point))):
            curve = partial(along, sign, point, index)
            point[index], here, slacks[index] = _lowest(curve, lows[index], highs[index])
            least = min(least, here)
        return least - float(slacks.sum())

    # A maximum of equals falls only when all of them do, so the corners are starting points too.
    starts = [np.array([operand.value for operand in node.operands]), lows, highs]
    return min(descend(1, s) for s in starts), -min(descend(-1, s) for s in starts)


def _lowest(curve: Curve, low: float, high: float) -> tuple[float, float, float]:
    """Where a curve is lowest, its value there, and how much lower it may dip between steps."""
    steps = np.linspace(low, high, N_STEPS)
    values = curve(steps)
    rises = np.diff(values)
    turns = (rises > 0).any() and (rises < 0).any()
    if not np.isfinite(values).all() or (turns and _has_pole(curve, steps)):
        return low, -math.inf, 0.0
    best = int(np.argmin(values))
    if 0 < best < N_STEPS - 1:
        slack = max(-rises[best - 1], rises[best])
    else:
        # A trough within the last step would show just inside the end.
        inside = steps[best] + (high - low) * (-1e-6 if best else 1e-6)
        dips = curve(np.array([inside]))[0] < values[best]
        slack = np.abs(rises[-2:] if best else rises[:2]).max() if dips else 0.0
    return float(steps[best]), float(values[best]), float(slack)


def _has_pole(curve: Curve, steps: Floats) -> bool:
    """Whether the largest jump between two steps grows without bound as we close in on it."""
    sizes = []
    for _ in range(4):
        jumps = np.abs(np.diff(curve(steps)))
        worst = int(np.argmax(jumps))
        sizes.append(jumps[worst])
        steps = np.linspace(steps[max(worst - 1, 0)], steps[min(worst + 2, N_STEPS - 1)], N_STEPS)
    return not sizes[-1] <= 10 * sizes[0]
