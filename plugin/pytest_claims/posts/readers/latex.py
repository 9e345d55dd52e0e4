"""LaTeX, and the maths in Markdown."""

import re
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from pytest_claims.posts.document import CAPTION_BELOW
from pytest_claims.posts.readers.builder import MAX_DEPTH, UNKNOWN, Builder
from pytest_claims.posts.readers.tex_macros import Expander, group_at
from pytest_claims.posts.source_map import Traced

# The arguments that a reader never sees. What follows them is text, as after any unknown macro.
_UNSEEN = {
    "*[{": "vspace hspace includegraphics label color rowcolor cellcolor columncolor textcolor "
    "colorbox usepackage documentclass bibliography bibliographystyle bibitem index pagestyle "
    "thispagestyle linespread captionsetup hypersetup lstset sisetup pgfplotsset tikzset cline "
    "cmidrule scalebox rotatebox raisebox parbox adjustbox setstretch phantom hphantom vphantom "
    "lstinputlisting graphicspath geometry todo tag arrayrulecolor hyperlink foreignlanguage",
    "*[{{": "setlength addtolength setcounter resizebox rule fontsize multicolumn multirow",
    "{{{": "definecolor rowcolors specialrule addcontentsline",
    "{[[{{": "newenvironment renewenvironment",
    "[": "item toprule midrule bottomrule addlinespace hyperref makecell shortstack linebreak",
}
_REFERENCES = (
    "ref eqref autoref cref Cref pageref nameref cite citep citet citealp citealt citeauthor "
    "citeyear parencite textcite autocite footcite footnotemark"
)
_HEADINGS = {"title", "part", "chapter", "section", "subsection", "subsubsection", "paragraph"}
_ASIDES = {"footnote", "footnotetext", "caption", "subcaption", "thanks", "marginpar"}
_ENVIRONMENTS = {
    "[{": "tabular longtable array minipage subfigure subtable multicols adjustbox spacing "
    "thebibliography tblr",
    "{[{": "tabularx tabulary tabular*",
    "[{[{": "wrapfigure wraptable",
    "[": "figure figure* table table* itemize enumerate description tcolorbox algorithm",
}
_TABLES = {"tabular", "tabular*", "tabularx", "tabulary", "longtable", "tblr"}
_MATHS = re.compile(r"(?:equation|align|gather|multline|eqnarray|displaymath|math)\*?")
_TEXT_IN_MATHS = {"text", "textrm", "textbf", "textit", "mbox", "operatorname"}
_SYMBOLS = {
    **dict.fromkeys([" ", "\n", ";", ":", "quad", "qquad", "newline", "hfill", "and"], " "),
    **dict.fromkeys(["%", "percent"], "%"),
    **dict.fromkeys(["!", "-", "/", "@", "left", "right", "xspace"], ""),
    **{character: character for character in "&#$_{}"},
    ",": "\u2009",
    "textminus": "−",
    "textpm": "±",
    "texttimes": "×",
    "textasciitilde": "~",
    "texttildelow": "~",
}
_QUANTITIES = {"SI": "[{{", "qty": "[{{", "SIrange": "[{{{", "qtyrange": "[{{{", "numrange": "[{{"}
_ACCENTS = set("'`^\"~=.cuvHrk")

_PROSE = re.compile(r"(?<=[\w ]{3})[^\\{}$%&~`'\[\]\n!?-]*[^\\{}$%&~`'\[\]\s!?-]")
_PARAGRAPH = re.compile(r"\n[ \t]*\n\s*")
_SPACE = re.compile(r"(?<![,\s])\s+")
_THIN_THOUSANDS = re.compile(r"(?<=\d)\\,(?=\d{3}(?!\d))")
_TRIM = re.compile(r"(?<=\\cmidrule)\([lr]{1,2}\)|[<>]\{\$\}")
_LENGTH = re.compile(
    r"\\(?:[vh]skip|kern|tabcolsep|parskip|parindent|itemsep|baselineskip|looseness) ?=? ?"
    r"-?[\d.]{1,9} ?(?:pt|em|ex|in|cm|mm)?"
    r"|(?<=\\\\) \[-?[\d.]{1,9} ?(?:pt|em|ex|in|cm|mm)\]"
    r"|(?<![\d.])[\d.]{1,9}(?=\\(?:(?:text|line|column|paper)(?:width|height)|baselineskip)\b)"
)
_DRAWING = re.compile(r"\\begin\{tikzpicture\}(?s:.*?)(?:\\end\{tikzpicture\}|\Z)")
_DRAWN = re.compile(r"(?:coordinates|node[^{};]{0,200}|title ?=)\s*+\{([^{}]*)\}")
_TITLE = re.compile(r"\\(?:title|abstract)\b(?:\[[^\]]{0,200}\])?")
_BARE_PERCENT = re.compile(r"(?<!\\)(?=%)")


def read(text: Traced, builder: Builder) -> None:
    text = Expander(builder).expand(text)
    start = text.text.find(r"\begin{document}")
    if start >= 0:
        preamble, done = text[:start], 0
        while found := _TITLE.search(preamble.text, done):
            title, done = group_at(preamble, found.end()) or (text[:0], found.end())
            with builder.aside("heading"):
                _Walk(title, builder).run(maths=False)
        end = text.text.rfind(r"\end{document}")
        text = text[start + len(r"\begin{document}") : end if end > start else None]

    def drawing(found: re.Match[str]) -> Traced:
        """Keep a drawing's labels and plotted data, and none of its geometry."""
        code = text.group(found)
        shown = [code.group(part, 1) for part in _DRAWN.finditer(code.text)]
        return Traced.join([code.shown_as(" "), *shown, code.shown_as(" ")], "\n\n")

    _Walk(text.sub(_DRAWING, drawing).sub(_TRIM, "").sub(_LENGTH, ""), builder).run(maths=False)


def read_maths(text: Traced, builder: Builder) -> None:
    _Walk(text.sub(_BARE_PERCENT, "\\"), builder).run(maths=True)


@cache
def _syntax() -> Any:
    arguments = {name: spec for spec, names in _UNSEEN.items() for name in names.split()}
    arguments |= dict.fromkeys(_REFERENCES.split(), "*[[{") | {"footnotemark": "["}
    arguments |= dict.fromkeys(_HEADINGS | _ASIDES, "*[{") | _QUANTITIES | {"num": "[{"}
    arguments |= dict.fromkeys([*_ACCENTS, *_TEXT_IN_MATHS, "texttt", "textsuperscript"], "{")
    arguments |= {"ensuremath": "{"} | dict.fromkeys(["frac", "tfrac", "dfrac", "nicefrac"], "{{")
    row_end = macrospec.MacroStandardArgsParser("*[", optional_arg_no_space=True)
    syntax = macrospec.LatexContextDb()
    syntax.add_context_category(
        "post",
        macros=[
            *(macrospec.MacroSpec(name, spec) for name, spec in arguments.items()),
            macrospec.MacroSpec("\\", row_end),
        ],
        environments=[
            macrospec.EnvironmentSpec(name, spec)
            for spec, names in _ENVIRONMENTS.items()
            for name in names.split()
        ],
        specials=[macrospec.SpecialsSpec(special) for special in ("&", "~", "``", "''")],
    )
    syntax.set_unknown_macro_spec(macrospec.MacroSpec(""))
    syntax.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
    return syntax


@cache
def _converter() -> Any:
    return latex2text.LatexNodes2Text()


@cache
def _symbol(name: str) -> str:
    spec = _converter().latex_context.get_macro_spec(name)
    shown = _SYMBOLS.get(name, getattr(spec, "simplify_repl", ""))
    return shown if name in _SYMBOLS or (isinstance(shown, str) and "%" not in shown) else ""


class _Parser(latexwalker.LatexWalker):  # type: ignore[misc]
    """Takes a run of prose as one token, where the library would take each character."""

    def get_token(self, pos: int, *args: Any, **options: Any) -> Any:
        if prose := _PROSE.match(self.s, pos):
            return latexwalker.LatexToken("char", prose[0], pos, len(prose[0]), pre_space="")
        return super().get_token(pos, *args, **options)


class _Walk:
    def __init__(self, text: Traced, builder: Builder) -> None:
        self.text = text.sub(_THIN_THOUSANDS, ",")
        self.builder = builder
        self.depth = self.tables = 0
        self.in_table = self.in_code = self.under_table = False

    def run(self, *, maths: bool) -> None:
        parser = _Parser(self.text.text, latex_context=_syntax(), tolerant_parsing=True)
        try:
            nodes = parser.get_latex_nodes()[0]
        except (latexwalker.LatexWalkerError, AttributeError, IndexError, TypeError) as error:
            at = self.text[getattr(error, "pos", None) or 0 :]
            problem = "this does not parse as LaTeX: look for a missing argument or brace"
            raise self.builder.refusal(at or self.text, problem) from None
        for node in nodes:
            self._node(node, maths)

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
            self._nodes(node.nodelist, True)
        elif isinstance(node, latexwalker.LatexEnvironmentNode):
            self._environment(node, maths)
        elif isinstance(node, latexwalker.LatexMacroNode):
            self._macro(node, maths)
        elif isinstance(node, latexwalker.LatexSpecialsNode):
            if node.specials_chars == "&" and self.in_table:
                self.builder.cell()
            else:
                self.builder.add(self._source(node).shown_as(" " if node.len == 1 else '"'))

    def _characters(self, text: Traced, maths: bool) -> None:
        if maths:
            self.builder.add(text.sub(_SPACE, ""))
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
        if self.in_table:
            self.tables += 1
            self.builder.open_table()
            self.builder.cell()
            self._nodes(node.nodelist, maths)
            self.builder.close_table()
            self.tables -= 1
            self.under_table = True
        else:
            maths = maths or bool(_MATHS.fullmatch(name))
            divide = self.builder.space if maths else self.builder.block
            divide()
            self.under_table = False
            self._nodes(node.nodelist, maths)
            divide()
        self.in_table = outer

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
        elif name in _HEADINGS:
            self.builder.block("heading")
            self._nodes(given[-1:], False)
            self.builder.block()
        elif name in _ASIDES:
            with self.builder.aside():
                if name == "caption" and self.under_table:
                    self.builder.add(source.shown_as(CAPTION_BELOW))
                self._nodes(given[-1:], False)
        elif name in _REFERENCES.split():
            self.builder.add(source.shown_as(UNKNOWN if "ref" in name else " "))
        elif name in _ACCENTS:
            self.builder.add(source.shown_as(_converter().latex_to_text(source.text)))
        else:
            self._inline(name, source, given, maths)

    def _inline(self, name: str, source: Traced, given: list[Any], maths: bool) -> None:
        if name in _QUANTITIES or name == "num" or name.endswith("frac"):
            between = "/" if name.endswith("frac") else "–" if name.endswith("range") else " "
            shown = [part for part in given if not self._source(part).text.startswith("[")]
            for index, part in enumerate(shown):
                if index:
                    self.builder.add(source.shown_as(between if index == 1 else " "))
                self._nodes([part], True)
        elif name in _TEXT_IN_MATHS or name in ("texttt", "textsuperscript", "ensuremath"):
            self.builder.add(source.shown_as("^" * (name == "textsuperscript")))
            outer, self.in_code = self.in_code, self.in_code or name == "texttt"
            self._nodes(given, name == "ensuremath")
            self.in_code = outer
        else:
            symbol = " " if name == "\\" else "" if given else _symbol(name)
            self.builder.add(source.shown_as(symbol))
            if symbol not in ("", "−") and not maths and source.text[-1].isspace():
                self.builder.space()
