"""Wording that the views share."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from pytest_claims.posts.fields import Field, filled
from pytest_claims.record.conditions import conditions
from pytest_claims.record.schema import Case, Check, Outcome
from pytest_claims.record.units import labelled, unit_of

SIGNS: dict[Outcome, str] = {
    "supported": "✓",
    "refuted": "✗",
    "inconclusive": "?",
    "error": "!",
    "not run": "–",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clip(text: str, width: int) -> str:
    """One printable line of at most `width` characters."""
    line = " ".join(text.split())
    line = line if len(line) <= width else line[: width - 3] + "..."
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def outcome(case: Case) -> str:
    text = f"{case.verdict} (known)" if case.as_known else case.verdict
    if case.kept:
        text += f", kept at the {100 * case.level:g}% level" if case.level else ", kept"
    return text


def measured_on(cases: Iterable[Case]) -> str:
    """Such as `gpt2, in float32, with the corpus prose.txt`; nothing if no model was run."""
    found = conditions(cases)
    parts = [", ".join(found.models)]
    if found.dtypes:
        parts.append(f"in {' and '.join(found.dtypes)}")
    if found.corpora:
        noun = "corpus" if len(found.corpora) == 1 else "corpora"
        parts.append(f"with the {noun} {' and '.join(found.corpora)}")
    return ", ".join(filter(None, parts))


def tally(cases: Iterable[Case]) -> list[tuple[Outcome, int, int]]:
    """Each verdict that occurs, with how many cases have it and how many of those are known."""
    counts = Counter((case.verdict, case.as_known) for case in cases)
    totals = [(v, counts[v, True] + counts[v, False], counts[v, True]) for v in SIGNS]
    return [total for total in totals if total[1]]


def grouped[K: Hashable](cases: Iterable[Case], key: Callable[[Case], K]) -> dict[K, list[Case]]:
    groups: dict[K, list[Case]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def label(case: Case) -> str:
    """What sets a case apart from the others of its claim."""
    return case.id.removeprefix(case.function)[1:-1] or ", ".join(case.models)


def caption(case: Case) -> str:
    """The label, with the model that pytest joined to its end set apart."""
    text, model = label(case), ", ".join(case.models)
    rest = text.removesuffix(f"-{model}")
    return f"{rest} · {model}" if model and rest != text else text


def sentence(case: Case) -> str:
    """The claim's sentence, with the post's figures in the place of their names."""
    if case.binding is None:
        return case.sentence
    figures = case.figures

    def printed(field: Field) -> str:
        if not field.name:
            return "…"
        members = [text for name, text in figures.items() if name.partition("[")[0] == field.name]
        return ", ".join(members) or field.written

    return filled(case.sentence, printed)


def deciding(case: Case) -> Check | None:
    """The check that ended the case, or else its first."""
    ending = [check for check in case.checks if check.verdict == case.verdict != "supported"]
    return ending[-1] if ending else next(iter(case.checks), None)


def evidence(case: Case) -> str:
    """The one line that best accounts for the verdict."""
    check = deciding(case)
    if case.verdict == "supported" and case.known:
        return case.message
    if case.search and case.search.counterexample:
        return f"counterexample: {case.search.counterexample}"
    if case.search and case.verdict == "supported":
        return f"no counterexample in {counted(case.search.tried, 'input')}"
    if check and check.verdict == case.verdict:
        return check.text or labelled(check.name, unit_of(case, check).point(check))
    return case.message


def summary(cases: Iterable[Case]) -> str:
    """Such as `12 supported, 3 refuted (2 known)`."""
    parts = (
        f"{count:,} {verdict}" + (f" ({known:,} known)" if known else "")
        for verdict, count, known in tally(cases)
    )
    return ", ".join(parts) or "none ran"


def flips(case: Case) -> str:
    return "; ".join(f"{v.verdict} with {v.choice} {v.label}" for v in case.flips)


def untested(case: Case) -> list[str]:
    """Each reason for which `--vary` could not test the case, after the choices that it stopped."""
    choices: dict[str, dict[str, None]] = {}
    for variation in case.variations:
        if variation.untested:
            choices.setdefault(variation.message, {})[variation.choice] = None
    return [f"{', '.join(stopped)}: {reason}" for reason, stopped in choices.items()]
