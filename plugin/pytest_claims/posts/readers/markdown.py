"""Markdown, with the additions of GitHub, Quarto, Hugo and Jekyll."""

import re
from typing import Any

import pyromark

from pytest_claims.posts.readers import html
from pytest_claims.posts.readers.builder import UNKNOWN, Builder
from pytest_claims.posts.readers.plain import is_rule, lines_of
from pytest_claims.posts.source_map import Traced

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_TASKLISTS
)
_BLOCKS = {"Paragraph", "Item", "List", "BlockQuote", "FootnoteDefinition", "Heading", "CodeBlock"}
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=\n*+(?:[\w\"'-]+ ?[:=]|#))((?s:.*?))\n\1[ \t]*$", re.M
)
# A shown field of front matter or of a code cell's options, with its continuation lines.
_FIELD = re.compile(
    r"^(?:#\| *)?(?:title|subtitle|description|summary|abstract|excerpt|(?:fig|tbl)-(?:cap|alt))"
    r" *[:=] *[|>]?-?(.*(?:\n++(?:#\| )? +\S.*)*)",
    re.M,
)
_YAML_COMMENT = re.compile(r"^ *#.*", re.M)
_NO_BREAK_SPACE = re.compile(r"(?<=\S)[\xa0\u202f]")
_TEMPLATING = re.compile(
    r"(?P<comment>\{%-? *comment *-?%\}(?s:.*?)(?:\{%-? *endcomment *-?%\}|\Z)"
    r"|^ {0,3}\[(?://|comment)\]: .*)"
    r"|\{\{[<%][^{}]{0,2000}[>%]\}\}|\{%[^{}]{0,2000}%\}"  # shortcodes
    r"|\{(?:[#.][A-Za-z]|: ?[#.a-z]|(?:width|height|style|target|(?:fig|tbl|layout)-\w{1,20})=)"
    r"[^{}\n]{0,2000}\}"  # attributes
    r"|^:{3,}[ \w-]*|\[-?@(?:(?!\d\.\d)[^\[\]\n%]){1,200}\](?!\()",  # fenced divs, citations
    re.M,
)
_INLINE_NOTE = re.compile(r"\^\[((?:[^\[\]]|\[[^\[\]]{0,200}\]){1,2000})\]")
_ADMONITION = re.compile(r"^(?:!!!|\?\?\?\+?|===) .*\n(?:[ \t]*\n|(?: {4}|\t).*\n?)*", re.M)
_INDENT = re.compile(r"^(?: {4}|\t)", re.M)
_DIRECTIVE = re.compile(r"\{(?:note|tip|warning|important|admonition|figure|table|margin)\}")
_OPTION_LINE = re.compile(r"^:(?!alt:)[\w-]+:.*", re.M)
_TEX = re.compile(r"[\\{]")
_SPACE = re.compile(r"(?<![,\s])\s+")


def read(text: Traced, builder: Builder) -> None:
    read_body(without_front_matter(text, builder), builder)


def without_front_matter(text: Traced, builder: Builder) -> Traced:
    if not (found := _FRONT_MATTER.match(text.text)):
        return text
    fields = text.group(found, 2)
    for comment in _YAML_COMMENT.finditer(fields.text):
        builder.comment(fields.group(comment))
    _note_fields(fields, builder)
    return text[found.end() :]


def read_body(text: Traced, builder: Builder) -> None:
    text = _set_tables_apart(_without_extensions(text.sub(_NO_BREAK_SPACE, " "), builder))
    _Walk(builder).run(text)
    builder.block()


def _note_fields(fields: Traced, builder: Builder) -> None:
    for found in _FIELD.finditer(fields.text):
        builder.note(fields.group(found, 1))


def _without_extensions(text: Traced, builder: Builder) -> Traced:
    """Take out what site generators add to Markdown, and keep the words in it that they show."""

    def templating(found: re.Match[str]) -> str:
        if found["comment"]:
            builder.comment(text.group(found))
        else:
            html.note_attributes(text.group(found), builder)
        return ""

    def as_image(found: re.Match[str]) -> Traced:
        """An inline footnote stands beside its sentence just as an image's text does."""
        note = bare.group(found)
        return Traced.join([note.shown_as("!"), note[1:], note.shown_as("()")])

    bare = text.sub(_TEMPLATING, templating)
    noted = bare.sub(_INLINE_NOTE, as_image)
    return noted.sub(_ADMONITION, lambda found: noted.group(found).sub(_INDENT, ""))


def _set_tables_apart(text: Traced) -> Traced:
    """Put blank lines around each pipe table, which GitHub would run on into the next line."""
    lines = lines_of(text)
    parts, in_table = [], False
    for line, following in zip(lines, [*lines[1:], text[:0]], strict=False):
        piped = "|" in line.text
        starts = piped and not in_table and "|" in following.text and is_rule(following.text)
        if (starts and not _INDENT.match(line.text)) or (in_table and not piped):
            parts.append(line.shown_as("\n"))
        in_table = starts or (in_table and piped)
        parts.append(line)
    return Traced.join(parts) if len(parts) > len(lines) else text


class _Walk:
    """Follows the parser's events, each of which has its range in the source."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.elements = html.Elements(builder)
        self.gathered: list[Traced] | None = None
        """The pieces of the code block, HTML block or image now open."""
        self.fence = ""
        self.images = 0

    def run(self, text: Traced) -> None:
        cut = text.by_bytes()
        events: Any = pyromark.events_with_range(text.text, options=_OPTIONS)
        cells_end = 0
        for event, span in events:
            kind, detail = _named(event)
            if kind == "Start":
                self._start(*_named(detail), cut, span)
            elif kind == "End":
                if detail == "TableRow":
                    self._surplus(cut(cells_end, span["end"]))
                cells_end = span["end"]
                self._end(_named(detail)[0])
            else:
                self._leaf(kind, detail, cut(span["start"], span["end"]))

    def _start(self, tag: str, detail: Any, cut: Any, span: dict[str, int]) -> None:
        if tag in _BLOCKS:
            self.elements.start("h1" if tag == "Heading" else "p")
        if tag in ("CodeBlock", "HtmlBlock", "Image"):
            self.images += tag == "Image"
            self.gathered = self.gathered or []
            self.fence = (_named(detail)[1] or "") if tag == "CodeBlock" else ""
        elif tag == "Table":
            self.builder.open_table()
        elif tag == "TableCell":
            self.builder.cell()
        if tag in ("Link", "Image") and detail["title"]:
            self.builder.note(_within(cut(span["start"], span["end"]), detail["title"]))

    def _end(self, tag: str) -> None:
        self.images -= tag == "Image"
        if tag in ("CodeBlock", "HtmlBlock", "Image") and not self.images:
            content, self.gathered = Traced.join(self.gathered or []), None
            if tag == "HtmlBlock":
                html.read_fragment(content, self.elements)
                self.builder.block()
            elif tag == "Image":
                self.builder.note(content)
            elif _DIRECTIVE.match(self.fence):
                with self.builder.aside():
                    read_body(content.sub(_OPTION_LINE, ""), self.builder)
            elif self.fence.startswith("{"):
                options = (line for line in lines_of(content) if line.text.startswith("#|"))
                _note_fields(Traced.join(options), self.builder)
        if tag in _BLOCKS:
            self.elements.end("p")
        elif tag in ("TableHead", "TableRow"):
            self.builder.end_row(header=tag == "TableHead")
        elif tag == "Table":
            self.builder.close_table()

    def _surplus(self, rest: Traced) -> None:
        """Keep the cells past the header's last, which the parser drops and some sites show."""
        if found := re.search(r"[^|\s](?:.*[^|\s])?", rest.text):
            self.builder.cell()
            self.builder.add(rest.group(found))

    def _leaf(self, kind: str, shown: Any, source: Traced) -> None:
        if kind in ("Text", "Code", "Html", "InlineMath", "DisplayMath"):
            text = _within(source, shown)
        elif kind in ("SoftBreak", "HardBreak", "Rule"):
            text = source.shown_as(" ")
        elif kind == "InlineHtml" and self.gathered is None:
            html.read_fragment(source, self.elements)
            return
        else:
            return
        if self.gathered is not None:
            self.gathered.append(text)
        elif kind.endswith("Math") and not self.elements.hidden_by:
            self._maths(text)
        elif kind == "Code" and re.match(r"\{\w+\} |r ", shown):  # Quarto computes this.
            self.elements.text(source.shown_as(UNKNOWN))
        else:
            self.elements.text(text, code=kind == "Code")

    def _maths(self, text: Traced) -> None:
        if _TEX.search(text.text):
            from pytest_claims.posts.readers.latex import read_maths

            read_maths(text, self.builder)
        else:
            self.builder.add(text.sub(_SPACE, ""))


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _within(source: Traced, shown: str) -> Traced:
    """Trace what the parser shows to its place in the source that it came from."""
    start = source.text.replace("\n", " ").find(shown.replace("\n", " "))
    return source[start : start + len(shown)] if start >= 0 else source.shown_as(shown)
