"""Verdicts in the form that the record stores."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Mean
from pytest_claims.judging.quantities import Quantity
from pytest_claims.judging.verdicts import Verdict
from pytest_claims.record.schema import Check, Measurement

LONGEST_DETAIL = 100


def evidence(
    verdicts: Iterable[Verdict], relative: Callable[[str], str]
) -> tuple[list[Check], list[Measurement], dict[str, list[str]]]:
    """A case's checks, the measurements that they index, and each sample's prompts.

    A verdict that a combiner consumed appears only among that combiner's parts.
    """
    measurements: list[Measurement] = []
    prompts: dict[str, list[str]] = {}
    indices: dict[object, int] = {}

    def index_of(mean: Mean, name: str) -> int:
        key = None if mean.sample.key is None else str(mean.sample.key)
        origin = mean.origin
        # Every coverage of an experiment measures the clean run again: store it once.
        identity = (key, repr(origin.protocol), name, mean.values.tobytes()) if origin else mean
        if identity not in indices:
            indices[identity] = len(measurements)
            protocol = dict(origin.protocol) if origin else {}
            measurements.append(
                Measurement(
                    name=name,
                    values=mean.values.tolist(),
                    sample=key,
                    protocol=protocol,
                    texts=list(origin.texts) if origin else [],
                )
            )
            if key is not None and origin and len(origin.prompts):
                prompts.setdefault(key, list(origin.prompts))
        return indices[identity]

    def check_of(verdict: Verdict) -> Check:
        used = []
        for quantity in verdict.question.quantities:
            leaves = Formula(quantity.node).measured
            for mean in (mean for leaf in leaves for mean in leaf.recorded):
                used.append(index_of(mean, _name_of(mean, quantity)))
        file, line = verdict.where
        return replace(
            verdict.check,
            where=f"{relative(file)}:{line}",
            measurements=list(dict.fromkeys(used)),
            earlier=verdict.earlier,
            parts=[check_of(part) for part in verdict.parts],
        )

    checks = [check_of(verdict) for verdict in verdicts if not verdict.nested]
    _tell_apart(measurements)
    return checks, measurements, prompts


def _name_of(mean: Mean, quantity: Quantity) -> str:
    if mean.origin:
        return mean.origin.name
    if mean is quantity.node:
        return quantity.name or "values"
    return f"values in {quantity.name}" if quantity.name else "values"


def _tell_apart(measurements: list[Measurement]) -> None:
    """Add to each name that several have what sets its measurement apart, or else a number."""
    for field in ("model", "ablation", "circuit"):
        for namesakes in _namesakes(measurements):
            details = [str(each.protocol.get(field) or "") for each in namesakes]
            if len(set(details)) > 1 and all(0 < len(text) <= LONGEST_DETAIL for text in details):
                for measurement, detail in zip(namesakes, details, strict=True):
                    measurement.name += f" ({detail})"
    for namesakes in _namesakes(measurements):
        for number, measurement in enumerate(namesakes, 1):
            measurement.name += f" #{number}"


def _namesakes(measurements: list[Measurement]) -> list[list[Measurement]]:
    by_name = defaultdict(list)
    for measurement in measurements:
        by_name[measurement.name].append(measurement)
    return [group for group in by_name.values() if len(group) > 1]
