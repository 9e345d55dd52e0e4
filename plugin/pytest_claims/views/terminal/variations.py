"""What `--vary` found: a grid of claims by choices, then the fragile and the untested ones."""

from collections.abc import Iterator, Sequence

from pytest_claims.record.schema import Case
from pytest_claims.views import formatting
from pytest_claims.views.terminal.lines import Line
from pytest_claims.views.terminal.table import one_line


def grid(cases: Sequence[Case], width: int) -> Iterator[Line]:
    """Each cell says what the choice's alternatives did to the verdict."""
    if not cases:
        return
    choices = list(dict.fromkeys(v.choice for case in cases for v in case.variations))
    rows = [[_cell(case, choice) for choice in choices] for case in cases]
    widths = [max(map(len, column)) + 2 for column in zip(choices, *rows, strict=True)]
    room = max(width - sum(widths) - 1, 24)
    names = ["claim", *(formatting.clip(_name(case), room) for case in cases)]
    yield Line("")
    yield Line("With one choice changed at a time (n/a: the choice plays no part):")
    for cells, name in zip([choices, *rows], names, strict=True):
        text = "".join(cell.ljust(each) for cell, each in zip(cells, widths, strict=True))
        yield Line(text + name, colour="red" if "FLIPS" in cells else "", whole=True)
    yield from _findings(cases)


def _findings(cases: Sequence[Case]) -> Iterator[Line]:
    fragile = [case for case in cases if case.flips]
    for case in fragile:
        yield Line(_name(case), "fragile", "red")
        flips = one_line(", ".join(f"{flip.choice} = {flip.label}" for flip in case.flips))
        yield Line(f"flips from {case.verdict} to {case.flips[0].verdict}: {flips}", indented=True)
    untested = [case for case in cases if any(v.untested for v in case.variations)]
    for case in untested:
        yield Line(_name(case), "untested", "yellow")
        for reason in formatting.untested(case):
            yield Line(one_line(reason), indented=True)
    if not fragile:
        yield Line(f"No verdict was reversed{' where it was tested' if untested else ''}.")


def _cell(case: Case, choice: str) -> str:
    verdicts = {v.verdict for v in case.variations if v.choice == choice and v.verdict}
    if any(flip.choice == choice for flip in case.flips):
        return "FLIPS"
    others: list[str] = sorted(verdicts - {case.verdict})
    if any(v.untested for v in case.variations if v.choice == choice):
        others.append("untested")
    return "/".join(others) or ("same" if verdicts else "n/a")


def _name(case: Case) -> str:
    label, sentence = formatting.label(case), formatting.sentence(case)
    return one_line(f"[{label}] {sentence}" if label else sentence)
