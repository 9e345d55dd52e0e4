"""One estimate from several: their average, their best, or any function of their means."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Real

import numpy as np

from pytest_claims.errors import ClaimsError
from pytest_claims.judging import expression
from pytest_claims.judging.estimates import Estimate, derived
from pytest_claims.judging.leaves import Mean, Node
from pytest_claims.judging.names import Name
from pytest_claims.judging.quantities import Quantity, figures_in, quantities_of
from pytest_claims.judging.samples import Sample, read_values


def _over_many(
    caller: str,
    members: Sequence[Quantity],
    build: Callable[[list[Node]], Node],
) -> Estimate:
    if not any(member.node.is_result for member in members):
        raise TypeError(f"{caller}() takes estimates: for plain numbers, use estimate() or exact()")
    node = build([member.node for member in members])
    drawn = tuple(members) if isinstance(node, expression.Extreme) else ()
    return Estimate(Quantity(node, _name_of_many(caller, members), figures_in(members), drawn))


def _name_of_many(caller: str, members: Sequence[Quantity]) -> Name:
    """Such as `largest coverage of 5`."""
    kinds = {member.called.short for member in members}
    short = f"{caller} {kinds.pop()}".rstrip() if len(kinds) == 1 else caller
    return Name(f"{short} of {len(members)}", short)


def average(estimates: Iterable[Estimate | float]) -> Estimate:
    """The mean over random controls or seeds. Its interval covers their draw and their prompts'.

    Plain numbers are one result for each seed. For the mean of a fixed set, such as three named
    heads, write `sum(estimates) / 3`.
    """
    members = quantities_of(estimates, "average")
    if any(member.n for member in members):
        return _over_many("average", members, expression.Average)
    values, _ = read_values([member.value for member in members], None)
    seeds = Mean(values, Sample(None, len(values), of_seeds=True))
    return Estimate(Quantity(seeds, Name.vague(f"average of {len(values)}"), figures_in(members)))


def largest(estimates: Iterable[Estimate]) -> Estimate:
    """The largest true value, with an interval that allows for having picked the best of many."""
    members = quantities_of(estimates, "largest")
    return _over_many("largest", members, lambda nodes: expression.Extreme(nodes, 1))


def smallest(estimates: Iterable[Estimate]) -> Estimate:
    """The smallest true value, with an interval that allows for having picked the best of many."""
    members = quantities_of(estimates, "smallest")
    return _over_many("smallest", members, lambda nodes: expression.Extreme(nodes, -1))


def combine(fn: Callable[..., float], *estimates: Estimate | float) -> Estimate:
    """A function of the estimates' means, such as `combine(math.log, e)`. Pairing carries through.

    `fn` gets one float per estimate, and is called many times.
    """
    if not callable(fn):
        raise TypeError("combine() takes the function first, as in combine(math.log, e)")
    sources = quantities_of(estimates, "combine")
    label = name_of(fn)
    picks = fn is max or fn is min
    if not (picks and len(sources) > 1) and _reads_columns(fn, sources):
        raise ClaimsError(
            f"combine() would give {label or 'the function'} only the mean of each estimate, and "
            "it is a function of all the prompts' values: write statistic(fn, *estimates)"
        )
    if picks:
        sign = 1 if fn is max else -1
        return _over_many(label, sources, lambda nodes: expression.Extreme(nodes, sign))
    node = expression.Custom([source.node for source in sources], fn)
    values = [source.value for source in sources]
    if not math.isfinite(node.value) and all(map(math.isfinite, values)):
        raise ClaimsError(
            f"combine(): {label or 'the function'} has no finite value at the measured "
            f"{', '.join(f'{value:.4g}' for value in values)}. It gets one mean for each "
            "estimate: for a function of the prompts' values, use statistic()"
        )
    return derived(node, sources, f"{label or 'f'}({', '.join(['{}'] * len(sources))})")


def name_of(fn: Callable[..., object]) -> str:
    return str(getattr(fn, "__name__", "")).replace("<lambda>", "")


def _reads_columns(fn: Callable[..., float], sources: Sequence[Quantity]) -> bool:
    """Whether `fn` makes one number of an array given in place of a mean, as a median does."""
    for index in (index for index, source in enumerate(sources) if source.n):
        results = []
        for spread in ([0.9, 1.0, 1.05, 1.1, 1.3], [0.7, 0.75, 0.8, 0.95, 1.5]):
            arguments: list[object] = [source.value for source in sources]
            arguments[index] = (sources[index].value or 1.0) * np.array(spread)
            try:
                with warnings.catch_warnings(action="ignore"):
                    results.append(fn(*arguments))
            except Exception:  # As it should: it takes floats.
                break
        numbers = {each for each in results if isinstance(each, Real) and math.isfinite(each)}
        if len(numbers) > 1:
            return True
    return False
