"""What a claim and its cases are called: in the post's own words, where there is a post."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_claims.posts.document import CELL_BREAK
from pytest_claims.posts.fields import Field, filled
from pytest_claims.record.schema import Case, Context
from pytest_claims.views import formatting

_PLAIN = str.maketrans("‘’“”−–—\N{NO-BREAK SPACE}", "''\"\"--- ")


@dataclass(frozen=True)
class Sentence:
    """What a claim covers, between the words of its sentence that it does not."""

    claimed: str
    before: str = ""
    after: str = ""


def sentence(case: Case) -> Sentence:
    if cells := table_row(case):
        (_, first), *others = cells
        listed = "; ".join(f"{header} {cell}".strip() for header, cell in others)
        return Sentence(f"{first}: {listed}" if others else first)
    claimed, context = formatting.sentence(case), _context(case)
    if context is None or (case.binding and case.binding.source):
        return Sentence(claimed)
    pattern = ".*?".join(re.escape(part) for part in claimed.translate(_PLAIN).split("…", 1))
    found = re.search(pattern, context.text.translate(_PLAIN), re.IGNORECASE)
    if found is None:
        return Sentence(context.text)
    before, after = context.text[: found.start()], context.text[found.end() :]
    if not re.search(r"\w", after):
        return Sentence(context.text[found.start() :], before)
    return Sentence(context.text[found.start() : found.end()], before, after)


def heading(cases: Sequence[Case]) -> Sentence:
    """The one sentence of a claim's cases or, if each has a row of its own, their table's name."""
    sentences = list(dict.fromkeys(map(sentence, cases)))
    rows = list(dict.fromkeys(cells[0][1] for cells in map(table_row, cases) if cells))
    if len(sentences) == 1 or not rows:
        return sentences[0]
    first = next(case for case in cases if table_row(case))
    context, headers = _context(first), [header for header, _ in table_row(first)[1:] if header]
    table = "The table"
    if context and context.caption:
        table = formatting.clip(context.caption, 160).rstrip(".")
    elif len(headers) == 1:
        table = f"The table of “{headers[0]}”"
    elif context and context.headings:
        table = f"The table under “{context.headings[-1]}”"
    return Sentence(f"{table}, from “{rows[0]}” to “{rows[-1]}”")


def label(case: Case) -> str:
    """What sets a case apart from the others of its claim."""
    if not (cells := table_row(case)):
        return formatting.caption(case)
    first = cells[0][1]
    return " · ".join([first, *(model for model in case.models if model != first)])


def table_row(case: Case) -> list[tuple[str, str]]:
    """The header and the text of each cell, if the case is about a row of a table."""
    context = _context(case)
    in_table = case.binding and (case.binding.row is not None or (context and context.headers))
    if not in_table or not (context or case.figures):
        return []
    cells = (context.text if context else formatting.sentence(case)).split(CELL_BREAK)
    headers = context.headers[-1].split(CELL_BREAK) if context and context.headers else []
    return list(
        zip(headers if len(headers) == len(cells) else [""] * len(cells), cells, strict=True)
    )


def column(case: Case, figure: str) -> str:
    """The header above one of the case's figures, or its name in the claim if that is unknown."""
    if not (cells := table_row(case)):
        return ""
    patterns, name = case.sentence.split("|"), figure.partition("[")[0]
    if len(patterns) == len(cells):
        for pattern, (header, _) in zip(patterns, cells, strict=True):
            fields = _fields(pattern)
            if header and name in fields:
                return header if [figure] == fields else f"{header} ({figure})"
    return figure


def _fields(pattern: str) -> list[str]:
    """The names of the fields in one cell of a claim's sentence."""
    names = []

    def note(field: Field) -> str:
        names.append(field.name)
        return ""

    filled(pattern, note)
    return list(filter(None, names))


def _context(case: Case) -> Context | None:
    return case.binding.contexts[0] if case.binding and case.binding.contexts else None
