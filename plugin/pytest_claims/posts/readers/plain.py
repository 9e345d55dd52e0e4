"""Plain text: paragraphs between blank lines, and tables drawn with `|`."""

import re
from itertools import groupby
from pathlib import PurePosixPath

from pytest_claims.posts.readers.builder import Builder
from pytest_claims.posts.source_map import Traced

_LINE = re.compile(r".*\n|.+")
_NUMBERED = re.compile(r"\d+(?:\.\d+)+\.? [A-Z][^.,%]{0,50}\n?")
_CELL = re.compile(r"([^|]*)\|?")


_MARKUP = {
    ".rst": r":math:`[^`]*\d[^`]*`|\|\w[\w-]*\||\.\. (?:include|math|csv-table|raw)::(?: \S+)?",
    ".typ": (
        r"(?P<harmless>\$[^$\d]*+\$)|\$[^$]*+\$"
        r"|#(?:include|csv|json|yaml|toml|read|calc)\b[^ ]*(?: \"[^\"]*\")?"
        r"|#(?!(?:set|let|show|import|if|else|for|v|h)\b)[a-z][\w-]*+(?:\.\w+)*+(?![(\[])|#\("
    ),
    ".adoc": r"\binclude::\S+|\{[a-z][\w-]*\}|\b(?:stem|latexmath):\[[^\]]*\]",
    ".org": r"(?i:#\+include: \S+)|\{\{\{[^{}]*\}\}\}|\bsrc_\w+",
}
"""By suffix, what in a format that we do not parse could print a number or change one."""


def lines_of(text: Traced) -> list[Traced]:
    return [text.group(found) for found in _LINE.finditer(text.text)]


def is_rule(line: str) -> bool:
    """Whether this is the line under a table's header."""
    return "-" in line and not line.strip("|-:+=> \t\n")


def read(text: Traced, builder: Builder) -> None:
    suffix = PurePosixPath(builder.document.name).suffix.lower()
    builder.templates = re.compile(_MARKUP.get(suffix, r"\{\{[^{}]{1,300}\}\}"))
    for piped, group in groupby(lines_of(text), lambda line: "|" in line.text or _box(line)):
        lines = list(group)
        if piped and len(lines) > 1:
            _table(lines, builder)
            continue
        after_blank = True
        for line in lines:
            heading = after_blank and _NUMBERED.fullmatch(line.text)
            after_blank = line.text.isspace()
            if heading or after_blank:
                level = line.text.split()[0].strip(".").count(".") + 1 if heading else 0
                builder.block("heading" if heading else "text", level)
            builder.add(line)
            if heading:
                builder.block()


def _box(line: Traced) -> bool:
    return "+" in line.text and is_rule(line.text)


def _table(lines: list[Traced], builder: Builder) -> None:
    builder.open_table()
    for line in lines:
        if is_rule(line.text):
            builder.rule(under_header="|" in line.text)
            continue
        row = line.strip().removeprefix("|")
        for cell in _CELL.finditer(row.text):
            if cell[0]:
                builder.cell()
                builder.add(row.group(cell, 1))
        builder.end_row()
    builder.close_table()
