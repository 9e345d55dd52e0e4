"""Verdicts in the form that the record stores."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from pytest_claims.judging.expression import Formula
from pytest_claims.judging.leaves import Mean
from pytest_claims.judging.verdicts import Verdict
from pytest_claims.record.schema import Check, Measurement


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
                own = quantity.name if mean is quantity.node else ""
                used.append(index_of(mean, mean.origin.name if mean.origin else own or "values"))
        file, line = verdict.where
        return replace(
            verdict.check,
            where=f"{relative(file)}:{line}",
            measurements=list(dict.fromkeys(used)),
            earlier=verdict.earlier,
            parts=[check_of(part) for part in verdict.parts],
        )

    checks = [check_of(verdict) for verdict in verdicts if not verdict.nested]
    return checks, measurements, prompts
