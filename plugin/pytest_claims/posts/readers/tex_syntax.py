"""The LaTeX parser, and what it is told of each command's arguments and symbol."""

import re
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from pytest_claims.posts.readers import tex_names

# The arguments that a reader never sees. What follows them is text, as after any unknown macro.
_UNSEEN = {
    "*[{": "vspace hspace includegraphics label color rowcolor cellcolor columncolor textcolor "
    "colorbox usepackage documentclass bibliography bibliographystyle bibitem index pagestyle "
    "thispagestyle linespread captionsetup hypersetup lstset sisetup pgfplotsset tikzset cline "
    "cmidrule scalebox rotatebox raisebox parbox adjustbox setstretch phantom hphantom vphantom "
    "lstinputlisting graphicspath geometry todo tag arrayrulecolor hyperlink foreignlanguage",
    "*[{{": "setlength addtolength setcounter resizebox rule fontsize multicolumn",
    "{{{": "definecolor rowcolors specialrule addcontentsline",
    "{[[{{": "newenvironment renewenvironment",
    "[": "item toprule midrule bottomrule addlinespace hyperref makecell shortstack linebreak",
}
REFERENCES = (
    "ref eqref autoref cref Cref pageref nameref cite citep citet citealp citealt citeauthor "
    "citeyear parencite textcite autocite footcite footnotemark"
)
HEADINGS = {"title": 0, "icmltitle": 0, "part": 1, "chapter": 2, "section": 3, "subsection": 4}
HEADINGS |= {"subsubsection": 5, "paragraph": 6}
STRIKES = {"sout", "st", "xout", "cancel"}
ASIDES = {"footnote", "footnotetext", "caption", "subcaption", "thanks", "marginpar"}
_ENVIRONMENTS = {
    "[{": "tabular longtable array minipage subfigure subtable multicols adjustbox spacing "
    "thebibliography tblr",
    "{[{": "tabularx tabulary tabular*",
    "[{[{": "wrapfigure wraptable",
    "[": "figure figure* table table* itemize enumerate description tcolorbox algorithm",
}
TEXT_IN_MATHS = {"text", "textrm", "textbf", "textit", "mbox", "operatorname"}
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
QUANTITIES = {"SI": "[{{", "qty": "[{{", "SIrange": "[{{{", "qtyrange": "[{{{", "numrange": "[{{"}
NUMBERS = ("num", "tablenum")
ACCENTS = set("'`^\"~=.cuvHrk")
_PROSE = re.compile(r"(?<=[\w ]{3})[^\\{}$%&~`'\[\]\n!?-]*[^\\{}$%&~`'\[\]\s!?-]")


@cache
def syntax_table() -> Any:
    arguments = {name: spec for spec, names in _UNSEEN.items() for name in names.split()}
    arguments |= dict.fromkeys(REFERENCES.split(), "*[[{") | {"footnotemark": "["}
    arguments |= dict.fromkeys([*HEADINGS, *ASIDES], "*[{") | QUANTITIES
    arguments |= dict.fromkeys(NUMBERS, "[{") | dict.fromkeys(STRIKES, "{")
    arguments |= {"captionof": "*{[{", "multirow": "[{[{"}
    arguments |= dict.fromkeys([*ACCENTS, *TEXT_IN_MATHS, "texttt", "textsuperscript"], "{")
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
def converter() -> Any:
    return latex2text.LatexNodes2Text()


@cache
def symbol_of(name: str) -> str:
    spec = converter().latex_context.get_macro_spec(name)
    shown = _SYMBOLS.get(name, getattr(spec, "simplify_repl", ""))
    return shown if name in _SYMBOLS or (isinstance(shown, str) and "%" not in shown) else ""


@cache
def is_standard(name: str) -> bool:
    libraries = (
        converter().latex_context,
        latexwalker.get_default_latex_context_db(),
        syntax_table(),
    )
    specified = (library.get_macro_spec(name) for library in libraries)
    known = any(getattr(spec, "macroname", "") == name for spec in specified)
    return known or name in _SYMBOLS or tex_names.is_standard(name)


class Parser(latexwalker.LatexWalker):  # type: ignore[misc]
    """Takes a run of prose as one token, where the library would take each character."""

    def get_token(self, pos: int, *args: Any, **options: Any) -> Any:
        if prose := _PROSE.match(self.s, pos):
            return latexwalker.LatexToken("char", prose[0], pos, len(prose[0]), pre_space="")
        return super().get_token(pos, *args, **options)
