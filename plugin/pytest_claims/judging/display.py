"""Estimates and verdicts in a notebook. Looking at one neither uses it nor counts as a pick."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Measured
from pytest_claims.judging.quantities import Quantity
from pytest_claims.record.schema import Check, Measurement


class Judged(Protocol):
    """What is read of a `Verdict`."""

    @property
    def check(self) -> Check: ...
    @property
    def parts(self) -> Sequence["Judged"]: ...
    @property
    def measured(self) -> list[Measured]: ...


def of_estimate(quantity: Quantity, tail: float) -> str:
    from pytest_claims.views import notebook

    point = quantity.point(tail)
    alone = Check(
        verdict="inconclusive",
        name=point.name,
        value=point.value,
        low=point.low,
        high=point.high,
        n=point.n,
        level=1 - 2 * tail,
    )
    try:
        values = quantity.values.tolist()
    except ClaimsError:  # A ratio, say, in which no prompt has a value of its own.
        return notebook.estimate(alone, None, [])
    origins = [mean.origin for mean in Formula(quantity.node).means if mean.origin]
    texts = list(origins[0].texts) if len(origins) == 1 else []
    measurement = Measurement(name=point.name, values=values, texts=texts)
    return notebook.estimate(alone, measurement, origins[0].prompts if origins else [])


def of_verdict(verdict: Judged) -> str:
    from pytest_claims.views import notebook

    # A curve whose steps have no names is labelled by the settings of the runs behind it.
    means = (mean for leaf in verdict.measured for mean in leaf.recorded)
    protocols = {repr(m.origin.protocol): m.origin.protocol for m in means if m.origin}
    runs = [Measurement(name="", values=[], protocol=each) for each in protocols.values()]
    return notebook.verdict(replace(_with_parts(verdict), measurements=[*range(len(runs))]), runs)


def _with_parts(verdict: Judged) -> Check:
    return replace(verdict.check, parts=list(map(_with_parts, verdict.parts)))
