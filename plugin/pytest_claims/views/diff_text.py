"""A comparison with a baseline, in words. The terminal, Markdown and HTML all use these."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pytest_claims.regression.case_diff import Cause, Movement
from pytest_claims.regression.diff import Comparison
from pytest_claims.regression.protocols import Difference
from pytest_claims.regression.tolerance import Shift
from pytest_claims.views import deciding
from pytest_claims.views.formatting import clip, counted, sentence

SHOWN = 3
"""How many measurements, problems and protocol fields to spell out for one case."""

CAUSES: dict[Cause, str] = {
    "prompts": "the prompts changed",
    "tokenisation": "the tokenisation changed: the model was given other token ids",
    "protocol": "the protocol changed",
    "weights": "the weights' revision changed",
    "arithmetic": "the arithmetic changed: the token ids and the protocol are the same",
    "code": "the claim's code changed",
    "unknown": "",
}


def lines(comparison: Comparison) -> list[str]:
    """The whole comparison for a terminal, ending with its result."""
    out = []
    for moved in comparison.movements:
        body = [f'"{clip(sentence(moved.cases[1]), 200)}"', *explanation(moved)]
        out += [f"moved: {moved.id}", *(f"    {line}" for line in body)]
    for heading, items in lists(comparison).items():
        out += [f"{heading}:", *(f"    {item}" for item in items)]
    return [*out, headline(comparison)]


def headline(comparison: Comparison) -> str:
    compared = counted(comparison.compared, "case")
    if comparison.movements:
        result = f"{len(comparison.movements)} of {compared} moved"
    elif comparison.compared:
        result = f"{'No value' if comparison.vanished else 'Nothing'} moved in {compared}"
    else:
        result = "Nothing was compared: no case has a verdict in both records"
    rest = {"vanished": comparison.vanished, "left out": comparison.left_out}
    return ", ".join([result, *(f"{len(ids)} {how}" for how, ids in rest.items() if ids)]) + "."


def lists(comparison: Comparison) -> dict[str, Sequence[str]]:
    """Everything but the cases that moved, under its heading."""
    every: dict[str, Sequence[str]] = {
        "Vanished since the baseline": comparison.vanished,
        "Left out of this run, so not compared": comparison.left_out,
        "Errors in both runs": comparison.broken,
        "No result in the baseline": comparison.added,
        "Changed underneath": [
            *map(_difference, comparison.underneath),
            *(f"{path} was edited" for path in comparison.inputs),
        ],
    }
    return {heading: items for heading, items in every.items() if items}


def explanation(moved: Movement) -> Iterator[str]:
    if moved.old != moved.new:
        why = f" ({clip(moved.message, 200)})" if moved.message else ""
        yield f"verdict: {moved.old} -> {moved.new}{why}"
    was, now = map(deciding.of_case, moved.cases)
    if was.value and now.value and was.name == now.name and str(was) != str(now):
        yield clip(f"{was} -> {now.value} {now.interval}", 250)
    yield from _some([clip(problem, 200) for problem in moved.problems], "such changes")
    yield from _some([_shift(shift) for shift in moved.shifts], "measurements that moved")
    for value in moved.shifts[0].worst if moved.shifts else ():
        yield f"moved most: {value.old:.6g} -> {value.new:.6g} for {clip(value.label, 100)}"
    if CAUSES[moved.cause]:
        yield f"why: {CAUSES[moved.cause]}"
    # Each random control has a circuit of its own, so one example of a field is enough.
    fields = {difference.name: difference for difference in reversed(moved.differences)}
    for name in sorted(fields):
        yield f"differs: {_difference(fields[name])}"
    for part in moved.edited:
        yield f"differs: the claim's {part}"


def _some(items: Sequence[str], noun: str) -> Iterator[str]:
    yield from items[:SHOWN]
    if len(items) > SHOWN:
        yield f"and {len(items) - SHOWN} more {noun}"


def _shift(shift: Shift) -> str:
    how = (
        f"{shift.count} of {counted(shift.n, 'value')} moved, by up to {shift.largest:.2g} "
        f"where {shift.allowed:.2g} is allowed"
        if shift.count
        else "the values drifted one way, each within its tolerance"
    )
    return f"{clip(shift.name, 100)}: {how}; mean {shift.mean.old:.5g} -> {shift.mean.new:.5g}"


def _difference(difference: Difference) -> str:
    name = "token ids" if difference.name == "tokens" else difference.name
    old, new = difference.old, difference.new
    if max(len(old), len(new)) > 60:  # One head among 26 is hard to spot.
        old, new = _without_shared(old, new), _without_shared(new, old)
    return f"{name} {clip(old, 120)} -> {clip(new, 120)}"


def _without_shared(text: str, other: str) -> str:
    shared = set(other.split())
    runs = groupby(text.split(), key=shared.__contains__)
    return " ".join("..." if same else " ".join(run) for same, run in runs)
