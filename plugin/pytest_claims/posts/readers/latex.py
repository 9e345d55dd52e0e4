"""LaTeX, and the maths in Markdown."""

import re
from typing import Any

from pylatexenc import latexwalker

from pytest_claims.posts.document import CAPTION_BELOW
from pytest_claims.posts.formulas import in_formulas, without_spaces
from pytest_claims.posts.readers import siunitx, tex_syntax
from pytest_claims.posts.readers.builder import MAX_DEPTH, UNKNOWN, Builder
from pytest_claims.posts.readers.tex_drawings import without_geometry
from pytest_claims.posts.readers.tex_macros import Expander, group_at
from pytest_claims.posts.source_map import Traced

_QUOTES = {"quote", "quotation", "displayquote"}
_PANELS = re.compile(r"(?:sub|wrap|sideways)?(?:table|figure)\*?|longtable")
_SHOWN_OPTION = re.compile(r"\b(?:title|caption)\s*=\s*(\{(?:[^{}]|\{[^{}]*\})*\}|[^,\]]*)")
_TEXT_ARGUMENT = re.compile(r"\s*+(?:\[[^\]]*\])?\{[^{}]*?(?:[ \\{$]|\d\.\d)")
"""An argument that is surely printed, where `\\result{acc}` is a key to look up."""
_TABLES = {"tabular", "tabular*", "tabularx", "tabulary", "longtable", "tblr"}
_MATHS = re.compile(
    r"(?:equation|(?:fl)?align(?:at)?|gather|multline|eqnarray|displaymath|d?math)\*?"
)
_SPANS = {"multicolumn": "width", "multirow": "height"}
_BEFORE_A_VALUE = re.compile(r"(?:[=<>$(]|\\(?:approx|pm|sim))\s*\Z")
_AFTER_A_VALUE = re.compile(r"(?:\{\w*\})?\s*(?:\$|\\[%)]|\\pm|\\times\s*\$)")

_PARAGRAPH = re.compile(r"\n[ \t]*\n\s*")
_THIN_THOUSANDS = re.compile(r"(?<=\d)\\,(?=\d{3}(?!\d))")
_TRIM = re.compile(r"(?<=\\cmidrule)\((?:[lr](?:\{[^{}]*\})?){1,2}\)|[<>]\{\$\}")
_LENGTH = re.compile(
    r"\\(?:[vh]skip|kern|tabcolsep|parskip|parindent|itemsep|baselineskip|looseness) ?=? ?"
    r"-?[\d.]{1,9} ?(?:pt|em|ex|in|cm|mm)?"
    r"|(?<=\\\\) \[-?[\d.]{1,9} ?(?:pt|em|ex|in|cm|mm)\]"
    r"|(?<![\d.])[\d.]{1,9}(?=\\(?:(?:text|line|column|paper)(?:width|height)|baselineskip)\b)"
)
_TITLE = re.compile(r"\\(?:(?:icml|sub)?title|abstract)\b(?:\[[^\]]{0,200}\])?")
_BARE_PERCENT = re.compile(r"(?<!\\)(?=%)")


def read(text: Traced, builder: Builder) -> None:
    expander = Expander(builder)
    text = siunitx.as_printed(expander.expand(text))
    start = text.text.find(r"\begin{document}")
    if start >= 0:
        preamble, done = text[:start], 0
        while found := _TITLE.search(preamble.text, done):
            title, done = group_at(preamble, found.end()) or (text[:0], found.end())
            with builder.aside("heading" if "title" in found[0] else "text"):
                _Walk(title.sub(_LENGTH, ""), builder, expander.declared).run(maths=False)
        end = text.text.rfind(r"\end{document}")
        text = text[start + len(r"\begin{document}") : end if end > start else None]
    text = without_geometry(text, builder).sub(_TRIM, "").sub(_LENGTH, "")
    _Walk(text, builder, expander.declared).run(maths=False)


def read_maths(text: Traced, builder: Builder) -> None:
    _Walk(text.sub(_BARE_PERCENT, "\\"), builder).run(maths=True)


def _between_numbers(command: str) -> str:
    if command.endswith("frac"):
        return "/"
    return "–" if command.endswith("range") else " "


class _Walk:
    def __init__(self, text: Traced, builder: Builder, declared: set[str] | None = None) -> None:
        """With no `declared` commands, as in a web page's maths, none counts as unknown."""
        self.declared = declared
        self.text = text.sub(_THIN_THOUSANDS, ",")
        self.builder = builder
        self.depth = self.tables = 0
        self.in_table = self.in_code = self.under_table = False

    def run(self, *, maths: bool) -> None:
        parser = tex_syntax.Parser(
            self.text.text, latex_context=tex_syntax.syntax_table(), tolerant_parsing=True
        )
        try:
            nodes = parser.get_latex_nodes()[0]
        except (latexwalker.LatexWalkerError, AttributeError, IndexError, TypeError) as error:
            at = self.text[getattr(error, "pos", None) or 0 :]
            problem = "this does not parse as LaTeX: look for a missing argument or brace"
            raise self.builder.refusal(at or self.text, problem) from None
        for node in nodes:
            self._node(node, maths)
        if maths:
            self.builder.formula(in_formulas(self.text))

    def _source(self, node: Any) -> Traced:
        return self.text[node.pos : node.pos + node.len]

    def _nodes(self, nodes: Any, maths: bool) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise RecursionError
        for node in nodes or ():
            self._node(node, maths)
        self.depth -= 1

    def _node(self, node: Any, maths: bool) -> None:
        if isinstance(node, latexwalker.LatexCharsNode):
            self._characters(self._source(node), maths)
        elif isinstance(node, latexwalker.LatexGroupNode):
            # Braces inside a cell hold its lines together, as in \makecell{a \\ b}.
            in_table, self.in_table = self.in_table, False
            self._nodes(node.nodelist, maths)
            self.in_table = in_table
        elif isinstance(node, latexwalker.LatexMathNode):
            self.builder.edge()
            self._maths(node.nodelist)
        elif isinstance(node, latexwalker.LatexEnvironmentNode):
            self._environment(node, maths)
        elif isinstance(node, latexwalker.LatexMacroNode):
            self._macro(node, maths)
        elif isinstance(node, latexwalker.LatexSpecialsNode):
            if node.specials_chars == "&" and self.in_table:
                self.builder.cell()
            else:
                self.builder.add(self._source(node).shown_as(" " if node.len == 1 else '"'))

    def _maths(self, nodes: list[Any]) -> None:
        self._nodes(nodes, True)
        if nodes := [node for node in nodes or () if node]:
            self.builder.formula(
                in_formulas(self.text[nodes[0].pos : nodes[-1].pos + nodes[-1].len])
            )

    def _characters(self, text: Traced, maths: bool) -> None:
        if maths:
            self.builder.add(without_spaces(text))
            return
        text, done = text.shown_as(text.text.replace("`", "‘")), 0
        for found in _PARAGRAPH.finditer(text.text):
            self.builder.add(text[done : found.start()], code=self.in_code)
            self.builder.block()
            done = found.end()
        self.builder.add(text[done:], code=self.in_code)

    def _environment(self, node: Any, maths: bool) -> None:
        name = node.environmentname
        outer, self.in_table = self.in_table, name in _TABLES and not self.tables
        if panel := _PANELS.fullmatch(name):
            self.builder.open_panel()
        if self.in_table:
            self.tables += 1
            self.builder.open_table()
            self.builder.cell()
            self._nodes(node.nodelist, maths)
            self.builder.close_table()
            self.tables -= 1
            self.under_table = True
        else:
            starts_maths = not maths and _MATHS.fullmatch(name)
            divide = self.builder.space if maths or starts_maths else self.builder.block
            divide()
            self.under_table = False
            self._titles(node)
            if name in _QUOTES:
                self.builder.within["quoted"] += 1
            if starts_maths:
                self._maths(node.nodelist)
            else:
                self._nodes(node.nodelist, maths)
            if name in _QUOTES:
                self.builder.within["quoted"] -= 1
            divide()
        if panel:
            self.builder.close_panel()
        self.in_table = outer

    def _titles(self, node: Any) -> None:
        """Read what a box's options show, as in `[title=Keeps 87\\%]`."""
        for option in filter(None, getattr(node.nodeargd, "argnlist", ())):
            source = self._source(option)
            for found in _SHOWN_OPTION.finditer(source.text):
                with self.builder.aside():
                    _Walk(source.group(found, 1), self.builder, self.declared).run(maths=False)

    def _macro(self, node: Any, maths: bool) -> None:
        name, source = node.macroname, self._source(node)
        given = [argument for argument in getattr(node.nodeargd, "argnlist", ()) if argument]
        if name in ("\\", "tabularnewline") and self.in_table:
            self.builder.end_row()
            self.builder.cell()
        elif name in ("midrule", "hline", "endhead", "endfirsthead"):
            self.builder.rule(under_header=name != "hline")
        elif name in ("par", "item", "bibitem"):
            self.builder.block()
            if name == "item" and given:
                self._nodes(given, maths)
                self.builder.space()
        elif name in tex_syntax.HEADINGS:
            self.builder.block("heading", tex_syntax.HEADINGS[name])
            self._nodes(given[-1:], False)
            self.builder.block()
        elif name in tex_syntax.ASIDES or name == "captionof":
            with self.builder.aside("caption" if "caption" in name else "text"):
                if name == "caption" and self.under_table:
                    self.builder.add(source.shown_as(CAPTION_BELOW))
                self._nodes(given[-1:], False)
        elif name in tex_syntax.REFERENCES.split():
            self.builder.add(source.shown_as(UNKNOWN if "ref" in name else " "))
        elif name in tex_syntax.ACCENTS:
            self.builder.add(source.shown_as(tex_syntax.converter().latex_to_text(source.text)))
        elif name in ("multicolumn", "multirow"):
            count = re.search(r"\{\s*(-?[0-9]{1,4})", source.text)
            self.builder.span(**{_SPANS[name]: int(count[1]) if count else 1})
        elif name in tex_syntax.STRIKES:
            self.builder.within["struck"] += 1
            self._nodes(given, maths)
            self.builder.within["struck"] -= 1
        elif self._is_unknown(name, node, maths):
            remedy = "define it with \\newcommand in the post or in a .sty file beside it"
            key = group_at(self.text, node.pos + node.len)
            written = self.text[node.pos : key[1]] if key and key[0] else source
            self.builder.add(self.builder.unread(written, remedy))
            if not maths and source.text[-1].isspace():
                self.builder.space()
        else:
            self._inline(name, source, given, maths)

    def _is_unknown(self, name: str, node: Any, maths: bool) -> bool:
        """Whether nothing that we can read defines a command that stands where a result could."""
        if self.declared is None or name in self.declared or tex_syntax.is_standard(name):
            return False
        end = node.pos + node.len
        if maths:
            before = self.text.text[max(0, node.pos - 9) : node.pos]
            return bool(
                _BEFORE_A_VALUE.search(before) and _AFTER_A_VALUE.match(self.text.text, end)
            )
        return not _TEXT_ARGUMENT.match(self.text.text, end)

    def _inline(self, name: str, source: Traced, given: list[Any], maths: bool) -> None:
        if name in tex_syntax.QUANTITIES or name in tex_syntax.NUMBERS or name.endswith("frac"):
            between = _between_numbers(name)
            shown = [part for part in given if not self._source(part).text.startswith("[")]
            for index, part in enumerate(shown):
                if index:
                    self.builder.add(source.shown_as(between if index == 1 else " "))
                self._nodes([part], True)
        elif name in tex_syntax.TEXT_IN_MATHS or name in (
            "texttt",
            "textsuperscript",
            "ensuremath",
        ):
            if name == "textsuperscript":
                self.builder.add(source.shown_as("^"))
            outer, self.in_code = self.in_code, self.in_code or name == "texttt"
            if name == "ensuremath":
                self._maths(given)
            else:
                self._nodes(given, False)
            self.in_code = outer
        else:
            symbol = "" if given else tex_syntax.symbol_of(name)
            if name == "\\":  # A line break, whatever its options.
                symbol = " "
            self.builder.add(source.shown_as(symbol))
            if symbol not in ("", "−") and not maths and source.text[-1].isspace():
                self.builder.space()
