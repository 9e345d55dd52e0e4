"""HTML, and the meaning of its elements, which Markdown and JSX share."""

import re
from html import unescape
from html.parser import HTMLParser

from pytest_claims.posts.formulas import in_formulas
from pytest_claims.posts.readers.builder import Builder
from pytest_claims.posts.source_map import Traced

HIDDEN = {"script", "style", "pre", "template", "annotation"}
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "title"}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "button", "caption", "center", "dd"),
    *("details", "div", "dl", "dt", "figcaption", "figure", "footer", "header", "hr", "li"),
    *("main", "nav", "ol", "option", "p", "section", "summary", "text", "ul"),
}
TABLE_PARTS = {"table", "thead", "tbody", "tfoot", "tr", "td", "th"}
CELLS = ("td", "th")
_CODE = {"code", "kbd", "samp", "tt"}
_SETTINGS = {"del": "struck", "s": "struck", "strike": "struck", "blockquote": "quoted"}
TEMPLATE_VALUE = re.compile(r"\{\{[^{}]{1,300}\}\}|<%=[^%]{1,300}%>")
_TEMPLATES = re.compile(rf"{TEMPLATE_VALUE.pattern}|\{{%-? *include[^{{}}]{{1,300}}%\}}")
_MATHS = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]|\$\$([^$]{1,2000})\$\$", re.S)
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});?")
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s>}]+))""")
_SHOWN = re.compile(
    r"(?i)(?:fig[-.]|tbl-|aria-|data-)?(?:alt|title|cap|subcap|caption|label|description)"
)
_DESCRIPTION = re.compile(r"""(?i)=\s*["']?(?:og:|twitter:)?(?:description|title)\b""")


def without_entities(text: Traced) -> Traced:
    return text.sub(_ENTITY, lambda found: unescape(found[0]))


def note_attributes(tag: Traced, builder: Builder) -> None:
    """Put on the page the attributes of a tag that a reader is shown, such as `alt`."""
    described = _DESCRIPTION.search(tag.text)
    for found in _ATTRIBUTE.finditer(tag.text):
        if _SHOWN.fullmatch(found[1]) or (described and found[1] == "content"):
            builder.note(without_entities(tag.group(found, found.lastindex or 0)))


class Elements:
    """Turns a stream of tags and text into a page. A tag need not be closed."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.hidden_by = ""
        self.in_row = False
        self._in_code = self._in_head = self._has_data = False

    def start(self, tag: str) -> None:
        if self.hidden_by:
            return
        self._boundary(tag)
        if tag in HIDDEN:
            self.hidden_by = tag
        elif tag in HEADINGS:
            self.builder.block("heading", 0 if tag == "title" else int(tag[1]))
        elif tag in ("caption", "figcaption"):
            self.builder.block("caption")
        elif tag == "figure":
            self.builder.open_panel()
        elif tag in _SETTINGS:
            self.builder.within[_SETTINGS[tag]] += 1
        elif tag == "table":
            self.builder.open_table(omits_spanned=True)
            self.in_row = self._in_head = False
        elif tag in CELLS:
            self.builder.cell()
            self._has_data |= tag == "td"
        self.in_row |= tag in ("tr", "td", "th")
        self._in_head |= tag == "thead"
        self._in_code |= tag in _CODE

    def end(self, tag: str) -> None:
        if self.hidden_by:
            self.hidden_by = "" if tag == self.hidden_by else self.hidden_by
            return
        if tag == "table":
            self._boundary("tbody")
            self.builder.close_table()
        else:
            self._boundary(tag)
        if tag == "figure":
            self.builder.close_panel()
        elif tag in _SETTINGS and self.builder.within[_SETTINGS[tag]]:
            self.builder.within[_SETTINGS[tag]] -= 1
        self._in_code &= tag not in _CODE

    def span(self, attribute: str, value: str) -> None:
        """Take note of a cell's `colspan` or `rowspan`."""
        if not re.fullmatch(r"[0-9]{1,6}", value):
            return
        if attribute.lower() == "colspan":
            self.builder.span(width=int(value))
        elif attribute.lower() == "rowspan":
            self.builder.span(height=int(value))

    def text(self, text: Traced, *, code: bool = False) -> None:
        if not self.hidden_by:
            self.builder.add(text, code=code or self._in_code)
            for maths in _MATHS.finditer(text.text):  # For the page's own script to draw.
                self.builder.formula(in_formulas(text.group(maths, maths.lastindex or 0)))

    def _boundary(self, tag: str) -> None:
        if tag in ("tr", "thead", "tbody", "tfoot"):
            if self.in_row:
                self.builder.end_row(header=self._in_head or not self._has_data)
            self.in_row = self._has_data = False
            self._in_head &= tag == "tr"
        elif tag in BLOCKS or tag == "pre":
            self.builder.block()
            self._in_code = False
        elif tag == "br":
            self.builder.space()
        else:
            self.builder.edge()


class _Scanner(HTMLParser):
    """Lists what starts where. Each event's text runs to the start of the next."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.events: list[tuple[int, str, str]] = []
        self._lines = [0, *(found.end() for found in re.finditer("\n", text))]
        # The parser rejects a marked section that browsers take for a comment, and it rescans
        # the rest of the text for each tag left open, unless something at the end closes it.
        self.feed(text.replace("<![", "<!?") + "<!--\"'-->")

    def _event(self, kind: str, tag: str = "") -> None:
        line, column = self.getpos()
        self.events.append((self._lines[line - 1] + column, kind, tag))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._event("start", tag)

    def handle_endtag(self, tag: str) -> None:
        self._event("end", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._event("empty", tag)

    def handle_data(self, data: str) -> None:
        self._event("text")

    def handle_comment(self, data: str) -> None:
        self._event("comment")

    def handle_decl(self, decl: str) -> None:
        self._event("comment")

    def handle_pi(self, data: str) -> None:
        self._event("comment")


def read_fragment(text: Traced, elements: Elements) -> None:
    events = _Scanner(text.text).events
    ends = [start for start, _, _ in events[1:]] + [len(text)]
    for (start, kind, tag), end in zip(events, ends, strict=False):
        piece = text[start:end]
        if kind == "text":
            elements.text(without_entities(piece))
        elif kind == "comment":
            elements.builder.comment(piece)
        if kind in ("start", "empty"):
            if tag == "sup":
                elements.text(piece.shown_as("^"))
            if tag == "math" and "katex-mathml" in text.text[max(0, start - 40) : start]:
                elements.hidden_by = tag  # KaTeX draws the formula a second time, for the eye.
            elements.start(tag)
            if not elements.hidden_by:
                note_attributes(piece, elements.builder)
            if tag in CELLS:
                for found in _ATTRIBUTE.finditer(piece.text):
                    elements.span(found[1], found[found.lastindex or 0])
        if kind in ("end", "empty"):
            elements.end(tag)


def read(text: Traced, builder: Builder) -> None:
    builder.templates = _TEMPLATES
    read_fragment(text, Elements(builder))
