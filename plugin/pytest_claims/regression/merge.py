"""Joining the records of runs that were made on several machines."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.schema import FORMAT, Case, Record
from pytest_claims.regression.case_diff import movement
from pytest_claims.regression.diff import deleted


def merge(records: Mapping[str, Record]) -> Record:
    """One record with each case's result, from records named by their folders.

    A case that ran replaces one that did not, or that was only kept. Records that contradict each
    other are refused.
    """
    level = _union(records, lambda r: {"--claims-level": r.level}, "give every run the same")
    inputs = _union(records, lambda r: r.inputs, "run the claims from one commit everywhere")
    samples = _union(records, lambda r: r.samples, "give different prompts different sample keys")
    chosen: dict[str, tuple[str, Case]] = {}
    for name, record in records.items():
        for case in record.claims:
            # The merged record's hashes would vouch for code that this run may not have used.
            if case.ran and inputs and not record.inputs:
                raise ClaimsError(f"{name} does not record its inputs: run its claims again")
            rival, held = chosen.setdefault(case.id, (name, case))
            if held is not case and (conflict := _conflict(held, case, (records[rival], record))):
                raise ClaimsError(
                    f"{rival} and {name} disagree on {case.id}: {conflict}. "
                    f"See `pytest-claims diff {rival} {name}`, and run the wrong one again"
                )
            if _worth(case) > _worth(held):
                chosen[case.id] = name, case

    environment = next(iter(records.values())).environment
    claims = []
    for name, case in chosen.values():
        own = records[name].environment_of(case)
        claims.append(replace(case, environment=own if case.ran and own != environment else None))
    collected = {file for r in records.values() for file in r.collected}
    return Record(
        format=FORMAT,
        environment=environment,
        level=level["--claims-level"],
        claims=claims,
        waivers=list(
            {repr(replace(w, inputs=[])): w for r in records.values() for w in r.waivers}.values()
        ),
        inputs=inputs,
        ignored=sorted({name for r in records.values() for name in r.ignored}),
        collected=sorted(collected),
        uncollected=sorted({file for r in records.values() for file in r.uncollected} - collected),
        unchecked=sorted({file for r in records.values() for file in r.unchecked} - collected),
        scope=sorted({path for r in records.values() for path in r.scope}),
        samples=samples,
    )


def without_loss(record: Record, held: Record, folder: Path) -> Record:
    """`record`, unless it has no verdict where the one held in `folder` does. Deleted cases go."""
    judged, gone = {case.id for case in record.claims if case.has_verdict}, deleted(held, record)
    lost = [
        case.id
        for case in held.claims
        if case.has_verdict and case.id not in judged
        if case.id not in gone or case.is_within(record.uncollected)
    ]
    if lost:
        raise ClaimsError(
            f"{folder} has results that the new record did not run, or ended in an error "
            f"({len(lost)}, such as {lost[0]}): merge a run of those too, or delete "
            f"{folder / store.NAME} to drop them"
        )
    return record


def _union[T](
    records: Mapping[str, Record], entries: Callable[[Record], Mapping[str, T]], remedy: str
) -> dict[str, T]:
    seen: dict[str, tuple[str, T]] = {}
    for name, record in records.items():
        for key, value in entries(record).items():
            rival, held = seen.setdefault(key, (name, value))
            if held != value:
                raise ClaimsError(f"{rival} and {name} differ in {key}: {remedy}")
    return {key: value for key, (_, value) in seen.items()}


def _worth(case: Case) -> tuple[bool, bool, bool, int]:
    return case.ran, not case.kept, not case.left_out, len(case.variations)


def _conflict(a: Case, b: Case, records: tuple[Record, Record]) -> str:
    if a.sentence != b.sentence:
        return "its sentences differ"
    if not (a.ran and b.ran) or a.kept != b.kept:
        return ""
    if a.verdict != b.verdict:
        return f"it is {a.verdict} in one and {b.verdict} in the other"
    found = movement(a, b, records, tolerance=None)
    if found.edited:
        return f"they differ in its {' and '.join(found.edited)}"
    if found.moved or movement(b, a, (records[1], records[0]), tolerance=None).moved:
        return "its values differ by more than float noise"
    return ""
