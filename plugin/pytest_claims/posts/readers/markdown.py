"""Markdown, with the additions of GitHub, Quarto, Hugo and Jekyll."""

import re
from typing import Any

import pyromark

from pytest_claims.posts.formulas import in_formulas, without_spaces
from pytest_claims.posts.readers import generators, html
from pytest_claims.posts.readers.builder import GATE_THE_HTML, Builder
from pytest_claims.posts.readers.plain import lines_of
from pytest_claims.posts.source_map import Traced

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_STRIKETHROUGH
)
_ELEMENTS = dict.fromkeys(["Paragraph", "Item", "List", "FootnoteDefinition", "CodeBlock"], "p")
_ELEMENTS |= {"Heading": "p", "BlockQuote": "blockquote", "Strikethrough": "del"}
# A shown field of front matter or of a code cell's options, with its continuation lines.
_FIELD = re.compile(
    r"^(?:#\| *)?(title|subtitle|description|summary|abstract|excerpt"
    r"|(?:fig|tbl)-(?:(?:sub)?cap|alt))"
    r" *[:=] *[|>]?-?(.*(?:\n++(?:#\| )? +\S.*)*)",
    re.M,
)
_LIST_MARK = re.compile(r"^(?:#\|)? +(?:- )?", re.M)
_YAML_COMMENT = re.compile(r"^ *#.*", re.M)
_NO_BREAK_SPACE = re.compile(r"(?<=\S)[\xa0\u202f]")
_DIRECTIVE = re.compile(
    r"\{(?:note|tip|warning|important|admonition|figure|(?:list-|csv-)?table|margin|attention|hint"
    r"|caution|danger|error|seealso|sidebar|epigraph|dropdown|card|topic|prf:\w+)\}"
)
_DRAWS_DATA = re.compile(r"\{?(?:vega(?:[-_]?lite)?|plotly|chartjs|echarts|include|glue:\w+)\b")
_COMPUTED = re.compile(r"\{\w+\} |r (?![=<>∈≈])")
"""Inline code that Quarto or knitr replaces by its value."""
_CELL = re.compile(r"\{(?:python|r|julia|ojs|code-cell)\b")
_SILENT_CELL = re.compile(r"(?i)\b(?:include|output|eval|results) ?[:=] ?[\"']?(?:false|f|hide)\b")
_PRINTS = re.compile(
    r"\b(?:print|cat|display|Markdown|kable|gt|GT|tabulate|summary)\(|\basis\b|\btbl-|\bchild ?="
    r"|^(?:[\w.]+(?:\[.*\]|\.(?:head|describe|round|mean|to_markdown)\(.*\))?)\s*\Z",
    re.M,
)
"""Code whose output is text. Most other cells draw, or show nothing."""
_OPTION_LINE = re.compile(r"^:(?!alt:)[\w-]+:.*", re.M)
_TEX = re.compile(r"[\\{]")


def read(text: Traced, builder: Builder) -> None:
    read_body(without_front_matter(text, builder), builder)


def without_front_matter(text: Traced, builder: Builder) -> Traced:
    if not (found := generators.FRONT_MATTER.match(text.text)):
        return text
    fields = text.group(found, 2)
    for comment in _YAML_COMMENT.finditer(fields.text):
        builder.comment(fields.group(comment))
    _note_fields(fields, builder)
    return text[found.end() :]


def read_body(text: Traced, builder: Builder) -> None:
    builder.templates = html.TEMPLATE_VALUE
    _Walk(builder).run(generators.as_markdown(text.sub(_NO_BREAK_SPACE, " "), builder))
    builder.block()


def _note_fields(fields: Traced, builder: Builder) -> None:
    for found in _FIELD.finditer(fields.text):
        builder.note(
            fields.group(found, 2).sub(_LIST_MARK, " "),
            "heading" if found[1] == "title" else "text",
        )


class _Walk:
    """Follows the parser's events, each of which has its range in the source."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.elements = html.Elements(builder)
        self.gathered: list[Traced] | None = None
        """The pieces of the code block, HTML block or image now open."""
        self.fence = Traced.of("")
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
        if tag in _ELEMENTS:
            self.elements.start(detail["level"].lower() if tag == "Heading" else _ELEMENTS[tag])
        if tag == "Image":
            self.images += 1
        if tag in ("CodeBlock", "HtmlBlock", "Image"):
            self.gathered = self.gathered or []
            info = (_named(detail)[1] or "") if tag == "CodeBlock" else ""
            self.fence = _within(cut(span["start"], span["end"]), info)
        elif tag == "Table":
            self.builder.open_table()
        elif tag == "TableCell":
            self.builder.cell()
        if tag in ("Link", "Image") and detail["title"]:
            self.builder.note(_within(cut(span["start"], span["end"]), detail["title"]))

    def _end(self, tag: str) -> None:
        if tag == "Image":
            self.images -= 1
        if tag in ("CodeBlock", "HtmlBlock", "Image") and not self.images:
            content, self.gathered = Traced.join(self.gathered or []), None
            if tag == "HtmlBlock":
                html.read_fragment(content, self.elements)
                self.builder.block()
            elif tag == "Image":
                self.builder.note(content)
            else:
                self._fenced(content)
        if tag in _ELEMENTS:
            self.elements.end(_ELEMENTS[tag])
        elif tag in ("TableHead", "TableRow"):
            self.builder.end_row(header=tag == "TableHead")
        elif tag == "Table":
            self.builder.close_table()

    def _fenced(self, content: Traced) -> None:
        """Read a fenced block that is no listing."""
        builder, fence = self.builder, self.fence.text.strip()
        if fence in ("math", "{math}"):
            self._maths(content.sub(_OPTION_LINE, ""))
        elif fence == "{=html}":
            html.read_fragment(content, self.elements)
        elif fence in ("{=latex}", "{=tex}"):
            from pytest_claims.posts.readers import latex

            latex.read(content, builder)
        elif (directive := _DIRECTIVE.match(fence)) and ":file:" not in content.text:
            if not fence.startswith("{figure}"):
                builder.note(self.fence[directive.end() :])
            with builder.aside():
                read_body(content.sub(_OPTION_LINE, ""), builder)
        elif directive or _DRAWS_DATA.match(fence):
            builder.note(builder.unread(self.fence, GATE_THE_HTML))
        elif fence.startswith("{"):
            options = (line for line in lines_of(content) if line.text.startswith("#|"))
            _note_fields(Traced.join(options), builder)
            html.note_attributes(self.fence, builder)
            cell = f"{fence}\n{content.text}"
            if _CELL.match(fence) and _PRINTS.search(cell) and not _SILENT_CELL.search(cell):
                code = Traced.join([self.fence, content], " ")
                builder.note(builder.unread(code, GATE_THE_HTML))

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
        elif kind == "Code" and _COMPUTED.match(shown):
            self.elements.text(self.builder.unread(source, GATE_THE_HTML))
        else:
            self.elements.text(text, code=kind == "Code")

    def _maths(self, text: Traced) -> None:
        if _TEX.search(text.text):
            from pytest_claims.posts.readers.latex import read_maths

            read_maths(text, self.builder)
        else:
            self.builder.add(without_spaces(text))
            self.builder.formula(in_formulas(text))


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _within(source: Traced, shown: str) -> Traced:
    """Trace what the parser shows to its place in the source that it came from."""
    start = source.text.replace("\n", " ").find(shown.replace("\n", " "))
    return source[start : start + len(shown)] if start >= 0 else source.shown_as(shown)
