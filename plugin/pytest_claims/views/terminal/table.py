"""One line for each claim that ran, with details under those that fail the run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pytest_claims.record.schema import Case, Check, Outcome
from pytest_claims.views import deciding, formatting
from pytest_claims.views.formatting import counted, grouped
from pytest_claims.views.terminal.lines import Line

SHOWN = 5
"""How many rows of a table, or failing cases of a claim, are listed without -v."""
LONGEST_TEXT = 1000
KNOWN = "*"

_COLOURS: dict[Outcome, str] = {
    "supported": "green",
    "refuted": "red",
    "inconclusive": "yellow",
    "error": "red",
    "not run": "yellow",
}


def rows(cases: Sequence[Case], *, verbose: bool) -> list[Line]:
    """Cases that share their sentence and their outcome share a line. Failures come last."""
    several_models = len({model for case in cases for model in case.models}) > 1
    claims = grouped(cases, lambda case: (case.fails_the_run, case.function))
    sentences = Counter((case.function, formatting.sentence(case)) for case in cases)
    lines: list[Line] = []
    for key in sorted(claims, key=lambda key: key[0]):
        alike = grouped(claims[key], lambda case: (formatting.sentence(case), _verdict(case)))
        listed: Counter[str] = Counter()
        for (sentence, verdict), group in alike.items():
            listed[verdict] += 1
            if verbose or listed[verdict] <= SHOWN:
                ambiguous = several_models or sentences[group[0].function, sentence] > 1
                lines += _claim(group, _tag(group, ambiguous=ambiguous), verbose=verbose)
        for verdict, count in listed.items():
            if count > SHOWN and not verbose:
                more = counted(count - SHOWN, "more row")
                lines.append(Line(f"and {more}, {verdict} (-v lists them)", indented=True))
    return lines


def legend(lines: Sequence[Line], *, verbose: bool) -> Iterator[Line]:
    """What the table's marks mean, if it has any."""
    meanings = []
    if any(line.head.endswith(KNOWN) for line in lines):
        meanings.append(f"{KNOWN} known, so it does not fail the run.")
    if any(line.number and line.number.short_name.startswith("Δ") for line in lines):
        meanings.append("Δ is the assert's left side less its right.")
    if meanings and not verbose:
        meanings.append("-v shows more.")
    if meanings:
        yield Line("  ".join(meanings))


def once_each(head: str, texts: Iterable[str]) -> Iterator[Line]:
    for text, count in Counter(texts).items():
        yield Line(f"{one_line(text)} ({counted(count, 'case')})", head)


def one_line(text: str) -> str:
    return formatting.clip(text, LONGEST_TEXT)


def _verdict(case: Case) -> str:
    return case.verdict + KNOWN if case.as_known else case.verdict


def _tag(cases: Sequence[Case], *, ambiguous: bool) -> str:
    if len(cases) > 1:
        return f"({len(cases)} cases)"
    label = formatting.label(cases[0])
    if ambiguous and label and label not in formatting.sentence(cases[0]).split():
        return f"[{one_line(label)}]"
    return ""


def _claim(cases: Sequence[Case], tag: str, *, verbose: bool) -> Iterator[Line]:
    first = cases[0]
    colour = _COLOURS[first.verdict]
    if first.known:
        colour = "cyan" if first.as_known else "red"
    detailed = verbose or first.fails_the_run
    yield Line(
        one_line(formatting.sentence(first)),
        _verdict(first),
        colour,
        number=deciding.closest_call(cases),
        tag=tag,
        brief=not detailed,
    )
    if not detailed or (first.verdict == "error" and not verbose):
        return
    for case in cases if verbose else cases[:SHOWN]:
        label = f"[{formatting.label(case)}] " if len(cases) > 1 else ""
        for text in _details(case, verbose=verbose):
            yield Line(f"  {one_line(label + text)}", indented=True)
            label = ""
    if len(cases) > SHOWN and not verbose:
        yield Line(f"  and {len(cases) - SHOWN} more (-v lists them)", indented=True)


def _details(case: Case, *, verbose: bool) -> Iterator[str]:
    """Without -v, only why it fails."""
    if case.search and case.search.counterexample is not None:
        yield deciding.of_search(case.search)
    ending = deciding.ending_check(case)
    for check in case.checks if verbose else ():
        if check is not ending:
            yield from _lines_of(check, case)
    for text in filter(str.strip, case.message.splitlines()):
        # Advice, and pytest's account of a plain assert's operands, stand with the failures above.
        is_aside = (ending and text == ending.advice) or text.lstrip().startswith("+ ")
        if verbose or not is_aside:
            yield text


def _lines_of(check: Check, case: Case) -> list[str]:
    """With its verdict where that is not the case's, and with the parts of one that holds."""
    verdict = "" if check.verdict == case.verdict else f"{check.verdict}: "
    lines = (verdict + check.text).splitlines()
    if check.kind == "at_least" and check.verdict == "supported":
        lines += [line for part in check.parts for line in _lines_of(part, case)]
    return lines
