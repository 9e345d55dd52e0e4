"""Carrying a folder's results over into the record of a run that did not measure them."""

from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from msgspec.structs import replace

from pytest_claims.record.inputs import EDITED, Inputs
from pytest_claims.record.schema import Binding, Case, Record
from pytest_claims.regression.diff import deleted


def with_kept(new: Record, held: Record, root: Path, unmeasured: Container[str] = ()) -> Record:
    """`new`, with each result of `held` that it did not replace and whose inputs are unchanged.

    `unmeasured` are the ids of cases that ended in an error only for want of their model.
    """
    if not held.inputs:
        return new
    # A file that is out of reach now may still differ from the one that the new run used.
    agreed = {name: sha for name, sha in held.inputs.items() if new.inputs.get(name, sha) == sha}
    held = replace(held, inputs=dict.fromkeys(held.inputs, EDITED) | agreed)
    inputs, gone = Inputs(held, root), deleted(held, new)
    cases = {case.id: case for case in new.claims}
    siblings = defaultdict(list)
    for case in new.claims:
        siblings[case.function].append(case)
    kept: list[Case] = []
    dropped: set[str] = set()
    for old in held.claims:
        now = cases.get(old.id)
        if now and not now.left_out and now.id not in unmeasured:
            continue
        if now and not old.has_verdict:
            continue
        # Of a claim that was collected again, only verdicts outlive the cases that they were for.
        wanted = old.has_verdict or old.function not in siblings
        same = [now] if now else siblings.get(old.function, [old])
        valid = any(_says_the_same(old, case) for case in same) and not inputs.stale([old])
        if wanted and valid and (old.id not in gone or old.is_within(new.uncollected)):
            kept.append(_as_kept(old, held, new, now))
        else:
            dropped.add(old.file)

    untouched = {file for file in held.collected if file not in new.collected}
    waivers = [w for w in held.waivers if w.file in untouched and not inputs.stale([w])]
    files = {case.file for case in kept} | {waiver.file for waiver in waivers}
    listed = [*(case.inputs for case in kept), *(waiver.inputs for waiver in waivers)]
    names = {name for own in listed for name in own or held.inputs}
    samples = {m.sample for case in kept for m in case.measurements}
    return replace(
        new,
        claims=list((cases | {case.id: case for case in kept}).values()),
        waivers=[*new.waivers, *waivers],
        inputs={name: held.inputs[name] for name in names} | new.inputs,
        ignored=sorted({*new.ignored, *names.intersection(held.ignored)}),
        collected=sorted({*new.collected, *((files & untouched) - dropped - {*new.uncollected})}),
        samples={key: held.samples[key] for key in held.samples.keys() & samples} | new.samples,
    )


def _as_kept(old: Case, held: Record, new: Record, now: Case | None) -> Case:
    if not old.ran:
        return old
    environment, level = held.environment_of(old), old.level or held.level
    return replace(
        old,
        kept=True,
        binding=now.binding if now and old.binding and old.binding.contexts else old.binding,
        environment=environment if environment != new.environment else None,
        level=level if level != new.level else None,
    )


def _says_the_same(old: Case, new: Case) -> bool:
    """Whether the claim and the text that it stands in are as they were, wherever they now lie."""
    if (old.sentence, old.known, old.figures) != (new.sentence, new.known, new.figures):
        return False
    if not old.binding or not new.binding or not old.binding.contexts:
        return True
    return _meaning(old.binding) == _meaning(new.binding)


def _meaning(binding: Binding) -> object:
    return binding.post, [replace(context, lead="") for context in binding.contexts]
