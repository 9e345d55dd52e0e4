"""Estimates that are not means: any statistic, a share from counts, and an exact number."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.combinations import name_of
from pytest_claims.judging.estimates import Estimate
from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Exact, Mean, Share, Statistic
from pytest_claims.judging.names import Name, of_function
from pytest_claims.judging.quantities import Quantity, quantity_of
from pytest_claims.judging.samples import (
    LARGEST_VALUE,
    Origin,
    Sample,
    ask_to_estimate,
    read_sample,
)

LARGEST_COUNT = 10**10
"""Far beyond this, SciPy before 1.17 gives NaN for an end of the exact interval."""


def statistic(
    fn: Callable[..., Any],
    *columns: Any,
    sample: Hashable | None = None,
    clusters: Iterable[Hashable] | None = None,
) -> Estimate:
    """`fn(*columns)`, with an interval for other rows drawn the same way.

    A column is an array with one row for each prompt, or an estimate, which gives its per-prompt
    values and brings its pairing. `fn` is called about a thousand times, on resampled rows.

    >>> (statistic(np.median, range(100)) > 30).status
    'supported'
    """
    if not callable(fn) or not columns:
        raise TypeError("statistic() takes a function, then its columns: statistic(np.median, e)")
    arrays = [_read_column(column, number) for number, column in enumerate(columns, 1)]
    lengths = [len(array) for array in arrays]
    if len(set(lengths)) > 1:
        raise ClaimsError(
            f"statistic() resamples rows, so its columns must be equally long, not {lengths}: "
            "for two groups, compare one statistic of each"
        )
    estimates = [column for column in columns if isinstance(column, Estimate)]
    rows = _sample_of(estimates, read_sample(sample, lengths[0], clusters, None))
    label = name_of(fn) or "statistic"
    recorded = [mean for each in estimates for mean in Formula(each.quantity.node).means]
    for number, (column, array) in enumerate(zip(columns, arrays, strict=True), 1):
        if not isinstance(column, Estimate) and _holds_numbers(array):
            recorded.append(Mean(array.astype(float), rows, Origin(f"column {number} of {label}")))
    with warnings.catch_warnings(action="ignore"):  # A NaN is reported with the verdict.
        node = Statistic(_giving_a_float(fn, label), arrays, rows, recorded)
    names = [each.quantity.called if isinstance(each, Estimate) else Name() for each in columns]
    pattern = f"{label}({', '.join(['{}'] * len(columns))})"
    return Estimate(Quantity(node, of_function(pattern, names, otherwise=label)))


def _read_column(column: Any, number: int) -> NDArray[Any]:
    what = f"column {number} of statistic()"
    if isinstance(column, Estimate):
        return column.quantity.values
    ask_to_estimate(column)
    if isinstance(column, Mapping | AbstractSet | str):
        raise ClaimsError(f"{what} needs one row for each prompt, not a {type(column).__name__}")
    if np.ma.is_masked(column):
        column = np.ma.filled(column.astype(float), np.nan)
    elif hasattr(column, "detach"):  # A tensor may be on a GPU, need gradients or be bfloat16.
        column = column.detach().cpu()
        column = column.double() if column.is_floating_point() else column
        column = column.numpy()
    elif isinstance(column, Iterable) and not hasattr(column, "__array__"):
        column = list(column)
        if any(isinstance(row, Estimate) for row in column):
            raise ClaimsError(f"{what} is a list of estimates: pass their .value for each row")
    try:
        array = np.array(column)
    except ValueError:
        raise ClaimsError(f"{what} has rows of different lengths: pad them to one") from None
    if not array.ndim or not len(array):
        given = "nothing" if array.ndim else "a single value"
        raise ClaimsError(f"{what} needs one row for each prompt, and has {given}")
    return array


def _holds_numbers(array: NDArray[Any]) -> bool:
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        return False
    return bool((np.abs(array.astype(float)) < LARGEST_VALUE).all())


def _sample_of(estimates: Sequence[Estimate], given: Sample) -> Sample:
    """The one sample that the rows belong to."""
    brought = [sample for each in estimates for sample in each.quantity.node.samples.values()]
    keyed = [sample for sample in (*brought, given) if sample.key is not None]
    if len({sample.key for sample in keyed}) > 1:
        raise ClaimsError(
            "the columns of statistic() were measured on different prompts, or in another order, "
            "so their rows do not line up: measure them all on one sample"
        )
    rows = next(iter(keyed or brought), given)
    for other in (*brought, given):
        clusters = rows.shared_with(other).clusters
        if rows.clusters is None and clusters is not None:
            rows = replace(rows, key=rows.identity, clusters=clusters)
    return rows


def _giving_a_float(fn: Callable[..., Any], label: str) -> Callable[..., float]:
    def function(*columns: NDArray[Any]) -> float:
        result = fn(*columns)
        if isinstance(result, float):
            return result
        result = getattr(result, "statistic", result)  # As SciPy's tests return it.
        if getattr(result, "ndim", None) == 0:
            result = result.item()
        if not isinstance(result, Real):
            raise ClaimsError(
                f"statistic(): {label} must return one number, and gave a value of type "
                f"{type(result).__name__}: pick the number out, as in np.corrcoef(a, b)[0, 1]"
            )
        return float(result)

    return function


def share(k: int, n: int) -> Estimate:
    """`k` of `n` independent tries, with the exact binomial interval.

    >>> (share(238, 240) > 0.95).status
    'supported'
    """
    hits, tries = (quantity_of(count, "each count of share()") for count in (k, n))
    whole = all(not each.n and each.value % 1 == 0 for each in (hits, tries))
    if not whole or not 0 <= hits.value <= tries.value or not 0 < tries.value <= LARGEST_COUNT:
        raise ClaimsError(
            f"share(k, n) takes counts, with k from 0 to n and n from 1 to {LARGEST_COUNT:,}, "
            f"not {k} and {n}"
        )
    node = Share(int(hits.value), int(tries.value))
    return Estimate(Quantity(node, Name.vague("share"), hits.figures + tries.figures))


def exact(x: float) -> Estimate:
    """A number with nothing sampled, such as a cosine of two weights. It has no interval.

    >>> (exact(0.93) > 0.9).status
    'supported'
    """
    number = quantity_of(x, "the argument of exact()")
    if number.n:
        raise TypeError("exact() would drop the estimate's interval: compare the estimate itself")
    return Estimate(Quantity(Exact(number.value), figures=number.figures))
