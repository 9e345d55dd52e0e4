"""Whether a user's function is smooth enough, where its arguments may lie, to be resampled."""

from collections.abc import Sequence

import numpy as np

from pytest_claims.judging.expression import Custom, Formula, Product, Ratio, Sum
from pytest_claims.judging.leaves import Exact, Mean, Node
from pytest_claims.judging.samples import Floats

STEPS = np.linspace(-1, 1, 17)
N_LINES = 24
# A function is smooth if a polynomial of this degree follows it to this share of its range.
DEGREE, MISFIT = 6, 5e-4


def is_smooth(node: Custom, reach: Floats) -> bool:
    """Try it along lines through an ellipsoid that is shaped by the operands' correlation and
    extends `reach` either side of each."""
    centre = np.array([operand.value for operand in node.operands])
    shape = _correlation_root(node.operands)
    directions = np.eye(len(centre))
    if len(centre) > 1:
        others = np.random.default_rng(0).normal(size=(N_LINES, len(centre)))
        # The one kink of a norm is a point, which only the line of steepest descent meets.
        steepest = shape @ (np.array(node.slopes(list(centre))) * reach)
        directions = np.vstack([directions, others, *([steepest] if steepest.any() else [])])
    lines = directions / np.linalg.norm(directions, axis=1, keepdims=True) @ shape * reach
    values = node.apply(list((centre + STEPS[:, None, None] * lines).T)).T  # [step, line]
    if not np.isfinite(values).all() or not np.ptp(values):
        return False
    basis = np.polynomial.chebyshev.chebvander(STEPS, DEGREE)
    misfit = values - basis @ np.linalg.lstsq(basis, values)[0]
    return bool(np.abs(misfit).max() <= MISFIT * np.ptp(values))


def _correlation_root(operands: Sequence[Node]) -> Floats:
    """The square root of the operands' correlation, where their prompts alone determine it."""
    formulas = [Formula(operand) for operand in operands]
    for node in (node for formula in formulas for node in formula.nodes):
        plain = type(node) in (Node, Exact, Sum, Product, Ratio, Custom)
        if not plain and not (isinstance(node, Mean) and node.span is None):
            return np.eye(len(operands))
    influences = [formula.influence() for formula in formulas]
    covariance = np.zeros((len(operands), len(operands)))
    for key, sample in Sum(operands, [1] * len(operands)).samples.items():
        pulls = sample.totals(np.array([each.get(key, np.zeros(sample.n)) for each in influences]))
        covariance += pulls @ pulls.T / sample.n**2
    errors = np.sqrt(np.diag(covariance))
    correlation = np.nan_to_num(covariance / np.outer(errors, errors))
    np.fill_diagonal(correlation, 1)
    spreads, axes = np.linalg.eigh(correlation)
    return np.asarray(axes * np.sqrt(spreads.clip(0)) @ axes.T)
