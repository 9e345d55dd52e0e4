"""JSX and TSX: the elements' text, the strings, and the numbers that are data. Nothing is run."""

import re

import tree_sitter_typescript
from tree_sitter import Node

from pytest_claims.posts.formulas import in_formulas
from pytest_claims.posts.readers import html
from pytest_claims.posts.readers.builder import GATE_THE_HTML, MAX_DEPTH, UNKNOWN, Builder
from pytest_claims.posts.readers.jsx_values import ELEMENTS, Names
from pytest_claims.posts.readers.syntax import Tree, unescaped
from pytest_claims.posts.source_map import Traced

_STYLING = re.compile(
    r"(?i:styles?|sx|css|class|classname|classes|id|href|src|srcset|url|viewbox|transform"
    r"|transition|animation|animate|variants|theme|fill|stroke|background|border|font|colors?"
    r"|colorscale|margin|padding|width|height|opacity|radius|shadow|spacing|duration|delay|flex"
    r"|hovertemplate|texttemplate|tickformat|tickfont|textfont|gridcolor|bgcolor|version|doi"
    r"|code|snippet)"
    r"|\w{0,60}(?:[a-z](?:Style|Styles|Class|ClassName|Color|Width|Height|Opacity|Radius|Shadow"
    r"|Font|Spacing|Offset|Padding|Code)|_(?i:styles?|colors?|bgcolor|width|height|code))"
    r"|(?:font|border|margin|padding|stroke|background|grid|flex)[A-Z-].*"
)
"""The names of attributes, keys and variables that hold nothing for a reader."""
_PLUMBING = re.compile(
    r"key|to|num|number|d|points|sizes?|gap|offset|filter|initial|exit|while[A-Z]\w*|viewport"
    r"|min|max|step|aspect|barGap|barCategoryGap"
)
"""Attributes of that kind, whose names could hold a result as a key or a variable."""
_LAYOUT = re.compile(
    r"(?i)layout|config|options|marker|legend|[xy]axis\d?|axis|scales?|range|domain|ticks?"
    r"|tickvals|dtick|tension|bargap|aspectratio"
)
"""Those whose words are shown and whose numbers only place things, down to one of `_SERIES`."""
_SERIES = {"data", "series", "datasets"}

_COMPONENTS = {
    "codeblock": "pre",
    "syntaxhighlighter": "pre",
    "inlinecode": "code",
    "tablerow": "tr",
    "tablecell": "td",
    "tableheader": "thead",
    "tablebody": "tbody",
    "heading": "h2",
}
_SHAPES = {"svg", "g", "path", "rect", "circle", "ellipse", "line", "polyline", "stop", "text"}
_STRINGS = ("string", "template_string")
_HOLDERS = {
    "array",
    "jsx_expression",
    "as_expression",
    "parenthesized_expression",
    "ternary_expression",
}
_NAMED = {"pair": "key", "variable_declarator": "name"}
_LITERAL = re.compile(r"[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_RESULT = re.compile(r"\d\.\d|\d ?[%×]|</")
_TITLED = 7
"""The level of a component's `title`, which lies under every `h1` to `h6`."""
_SPAN = re.compile(r"(?i)\b((?:col|row)span)=[{\"']*(\d+)")
_SEPARATOR = re.compile("_")


def element_name(written: str, *, in_row: bool = False) -> str:
    """The HTML element that a tag stands for: `P` and `TableRow` are named for what they render."""
    name = written.rpartition(".")[2].lower()
    if name == "tablehead":
        return "th" if in_row else "thead"
    return _COMPONENTS.get(name, name)


def read(text: Traced, builder: Builder, names: Names | None = None) -> None:
    walk = _Walk(Tree(text, tree_sitter_typescript.language_tsx()), builder, names or Names())
    walk.check_syntax()
    walk.names.learn(walk.tree)
    with builder.aside():
        walk.code(walk.tree.root, data=True)


class _Walk:
    def __init__(self, tree: Tree, builder: Builder, names: Names) -> None:
        self.tree = tree
        self.names = names
        self.builder = builder
        self.elements = html.Elements(builder)

    def check_syntax(self) -> None:
        """Note the comments, and refuse a file where a syntax error could hide a figure."""
        pending = [(self.tree.root, 0)]
        while pending:
            node, depth = pending.pop()
            if depth > 2 * MAX_DEPTH:  # An element and its expression are a level each.
                raise RecursionError
            if node.type == "comment":
                self.builder.comment(self.tree.source(node))
            elif node.is_error and _RESULT.search((source := self.tree.source(node)).text):
                raise self.builder.refusal(
                    source, "this does not parse as JSX: look for an open tag, or a bare < > { or }"
                )
            pending += [(child, depth + 1) for child in reversed(node.named_children)]

    def code(self, node: Node, *, data: bool, name: Traced | None = None) -> None:
        """Find what a reader may be shown. `data` says whether a number here would count."""
        kind = node.type
        if kind in ELEMENTS:
            with self.builder.aside():
                self._element(node, inline=False)
        elif kind in _STRINGS:
            with self.builder.aside():
                self._string(node)
        elif kind in _NAMED:
            key, value = node.child_by_field_name(_NAMED[kind]), node.child_by_field_name("value")
            if key and value:
                self._named(self._key(key), value, data=data or kind != "pair")
        elif data and (shown := self._number(node) or self._array(node)):
            self.builder.note(Traced.join([name, shown], ": ") if name else shown, "data")
        elif kind == "object":
            self._object(node, data=data)
        elif kind != "import_statement" and not self._is_stylesheet(node):
            # A number in a sum or a call is logic. A literal table counts wherever it stands.
            caller = node.parent if kind == "arguments" else None
            holds = kind in _HOLDERS or bool(
                caller and caller.parent and caller.parent.type == "array"
            )
            for child in node.named_children:
                counts = data and (holds or not self._number(child))
                self.code(child, data=counts, name=name if holds else None)

    def _named(self, key: Traced, value: Node, *, data: bool) -> None:
        if not _STYLING.fullmatch(key.text):
            data = key.text in _SERIES or (data and not _LAYOUT.fullmatch(key.text))
            self.code(value, data=data, name=key)
        elif value.type == "arrow_function":  # A component may have any name.
            self.code(value, data=False)

    def _object(self, node: Node, *, data: bool) -> None:
        """Keep a data point whole, so that `name: gpt2, value: 0.17` can be told from the next."""
        fields: dict[Node, Traced] = {}
        counts = False
        for pair in node.named_children:
            if data and pair.type == "pair":
                key, value = self._key(pair.children[0]), pair.children[-1]
                number = self._number(value)
                shown = self.tree.string(value) if value.type == "string" else number
                if shown and not _STYLING.fullmatch(key.text) and not _LAYOUT.fullmatch(key.text):
                    fields[pair] = Traced.join([key, shown], ": ")
                    counts |= number is not None
        if counts:
            self.builder.note(Traced.join(fields.values(), ", "), "data")
        for child in node.named_children:
            if not (counts and child in fields):
                self.code(child, data=data)

    def _key(self, node: Node) -> Traced:
        return self.tree.string(node) if node.type == "string" else self.tree.source(node)

    def _number(self, node: Node) -> Traced | None:
        if node.type not in ("number", "unary_expression"):
            return None
        source = self.tree.source(node)
        return source.sub(_SEPARATOR, "") if _LITERAL.fullmatch(source.text) else None

    def _array(self, node: Node) -> Traced | None:
        if node.type != "array":
            return None
        members = [self._number(child) for child in node.named_children if child.type != "comment"]
        if not members or not all(members):
            return None
        source = self.tree.source(node)
        return Traced.join([source[:1], Traced.join(filter(None, members), ", "), source[-1:]])

    def _is_stylesheet(self, node: Node) -> bool:
        if node.type != "call_expression" or node.children[-1].type != "template_string":
            return False
        tag = self.tree.source(node.children[0]).text
        return tag.startswith(("styled", "css", "keyframes", "createGlobalStyle"))

    def _string(self, node: Node, *, shown: bool = False) -> None:
        done = node.start_byte + 1
        for child in node.named_children:
            if child.type == "template_substitution":
                self.elements.text(unescaped(self.tree.cut(done, child.start_byte)))
                self._expression(child, shown=shown)
                done = child.end_byte
        text = unescaped(self.tree.cut(done, node.end_byte - 1))
        if re.search(r"<(?:br|/[a-z]{1,10}[1-6]?) ?/?>", text.text):
            html.read_fragment(text, html.Elements(self.builder))
        else:
            self.elements.text(text)

    def _element(self, node: Node, *, inline: bool) -> None:
        opening = node.child_by_field_name("open_tag") or node
        written = opening.child_by_field_name("name")
        name = self.tree.source(written).text if written else "Fragment"
        tag = element_name(name, in_row=self.elements.in_row)
        if name[:1].isupper() and tag in ("title", "text"):
            tag = "span" if inline else "p"
        if tag in html.HIDDEN:
            self.builder.block()
            return
        apart = not inline and name[:1].isupper() and tag not in html.TABLE_PARTS
        if apart:
            self.builder.block()
        if tag == "sup":
            self.elements.text(self.tree.source(opening).shown_as("^"))
        for attribute in opening.children_by_field_name("attribute"):
            self._attribute(attribute, data=name not in _SHAPES, inline=inline)
        if self.names.shows_imported_data(opening, self.tree):
            self.builder.note(self.builder.unread(self.tree.source(opening), GATE_THE_HTML))
        self.elements.start(tag)
        if tag in html.CELLS:
            for key, value in _SPAN.findall(self.tree.source(opening).text):
                self.elements.span(key, value)
        if opening != node:
            self._children(node.children)
        self.elements.end(tag)
        if apart:
            self.builder.block()

    def _attribute(self, node: Node, *, data: bool, inline: bool) -> None:
        if node.type != "jsx_attribute" or node.named_child_count < 2:
            self.code(node, data=data)
            return
        key, value = self.tree.source(node.children[0]), node.children[-1]
        if _PLUMBING.fullmatch(key.text):
            return
        if value.type != "string":
            self._named(key, value, data=data)
            return
        text = html.without_entities(self.tree.source(value)[1:-1])
        if key.text == "math" and inline:
            self.elements.text(text)
            self.builder.formula(in_formulas(text))
        elif data and not _STYLING.fullmatch(key.text) and not _LAYOUT.fullmatch(key.text):
            self.builder.note(text, "heading" if key.text == "title" else "text", level=_TITLED)

    def _children(self, children: list[Node]) -> None:
        in_prose = any(
            child.type == "jsx_text" and self.tree.source(child).text.strip() for child in children
        )
        done = children[0].end_byte
        for child in children[1:]:
            if child.type not in (*ELEMENTS, "jsx_expression", "jsx_closing_element"):
                continue
            self.elements.text(html.without_entities(self.tree.cut(done, child.start_byte)))
            done = child.end_byte
            if child.type in ELEMENTS:
                self._element(child, inline=in_prose)
            elif child.type == "jsx_expression":
                self._expression(child)

    def _expression(self, braces: Node, *, shown: bool = True) -> None:
        """`shown` is false in a string that may be a class name or an address."""
        for node in braces.named_children:
            if node.type in _STRINGS:
                self._string(node, shown=shown)
            elif number := self._number(node):
                self.elements.text(number)
            elif node.type != "comment":
                source = self.tree.source(node)
                if shown and self.names.computes(node, self.tree):
                    self.elements.text(self.builder.unread(source, GATE_THE_HTML))
                else:
                    self.elements.text(source.shown_as(UNKNOWN))
                outer, self.elements = self.elements, html.Elements(self.builder)
                self.code(node, data=True)
                self.elements = outer
