"""What TeX does before it typesets: drop comments, read `\\input` files and expand macros."""

import os
import posixpath
import re
from dataclasses import dataclass

from pytest_claims.posts.readers import tex_names
from pytest_claims.posts.readers.builder import MAX_DEPTH, Builder
from pytest_claims.posts.readers.files import MAX_BYTES, with_newlines
from pytest_claims.posts.source_map import Traced

MAX_EXPANSIONS = 100_000
DRAW_IT_OR_WAIVE = "have your script write the text to a file that the post includes with \\input"

_NEXT = re.compile(
    r"(?P<comment>%.*(?:\n[ \t]*+(?!\n))?|\\iffalse\b(?s:.*?)(?:\\else\b|\\fi\b|\Z)"
    r"|\\begin\{comment\}(?s:.*?)(?:\\end\{comment\}|\Z))"
    r"|(?P<listing>\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|filecontents\*?)\}"
    r"(?s:.*?)(?:\\end\{(?P=name)\}|\Z))"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\sA-Za-z{\[])(?P<verb>.{0,500}?)(?P=mark)"
    r"|\\(?P<macro>[A-Za-z]+)|\\."
)
_BRACES = re.compile(r"\\.|[{}]|%.*")
_NAME = re.compile(
    r"\*?\s*+\{?\s*+\\([A-Za-z@]+)\s*+\}?\s*+(?:\[(\d)\]|((?:#\d)*+))\s*+(?:\[([^\]]{0,200})\])?"
)
_OPTION = re.compile(r"\[([^\]]{0,200})\]")
_OPENING = re.compile(r"\s*+\{")
_BARE_FILE = re.compile(r" +([\w./-]+)")
_ADDRESS = re.compile(r"\s*+\{[^{}]{0,2000}\}")
_PARAMETER = re.compile(r"#([1-9])")
_DEFINERS = re.compile(r"(?:new|renew|provide)(?:command|robustcmd)|DeclareRobustCommand|[gex]?def")
_DOCUMENT_COMMAND = re.compile(r"(?:New|Renew|Provide|Declare)(?:Expandable)?DocumentCommand")
_DECLARER = re.compile(r"(?:alg)?(?:new|renew|Declare|New)[A-Za-z]+")
_COMMAND = re.compile(r"\*?\s*+\{?\s*+\\([A-Za-z@]+)\s*+\}?")
_ALIAS = re.compile(r"\s*+\\([A-Za-z@]+)\s*+=?\s*+\\([A-Za-z@]+)")
_SIGNATURE = re.compile(r"(?:O\{(?P<default>[^{}]*)\})?(?P<required>(?:[ +]*m)*) *")
_BUILT_NAME = re.compile(r"\s*+\\csname\s*+(.{1,200}?)\\endcsname|\s*+\{([^{}]{1,200})\}")
_BUILT_USE = re.compile(r"\s*+(.{1,200}?)\\endcsname")
_INCLUDERS = {"input", "include", "subfile", "InputIfFileExists"}
_IMPORTERS = {"import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom"}
_PACKAGES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}
_UNKNOWABLE = {*tex_names.SHOW_A_FILE.split(), *tex_names.COMPUTE.split()}
_LENGTHS = {"arraystretch", "baselinestretch", "topfraction", "textfraction"}
_ARGUMENT = re.compile(r"\s*+\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
# These are often redefined for their looks, and mean the same to us afterwards.
_KEPT = re.compile(r"(?:sub)*(?:section|paragraph)|caption|footnote|item|maketitle|cite[a-z]*")


@dataclass(frozen=True)
class _Macro:
    body: Traced
    arguments: int
    default: Traced | None


def group_at(text: Traced, start: int) -> tuple[Traced, int] | None:
    """What the braces at this offset hold, and the offset after them."""
    if not (opening := _OPENING.match(text.text, start)):
        return None
    depth = 1
    for found in _BRACES.finditer(text.text, opening.end()):
        if found[0] == "{":
            depth += 1
        elif found[0] == "}":
            depth -= 1
        if not depth:
            return text[opening.end() : found.start()], found.end()
    return text[opening.end() :], len(text)


def tex_file(given: str, builder: Builder, folder: str = "") -> str | None:
    """The name of a file as TeX finds it: from the main file's folder, however deep the use."""
    main = posixpath.dirname(builder.document.name)
    paths = (posixpath.normpath(posixpath.join(main, each, given)) for each in (folder, ""))
    names = (name for path in paths for name in (f"{path}.tex", path))
    return next((name for name in names if os.path.isfile(builder.root / name)), None)  # noqa: PTH113


class Expander:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.macros: dict[str, _Macro] = {}
        self.declared: set[str] = set()
        """Commands that the post or its packages define, and that are not expanded."""
        self.expansions = self.size = 0
        self._folder = ""
        """Where `\\import` has told TeX to look first."""
        self._packages: set[str] = set()
        self._in_package = False

    def expand(self, text: Traced, within: tuple[str, ...] = ()) -> Traced:
        """`within` names the macros and files now being expanded."""
        if len(within) > MAX_DEPTH:
            raise RecursionError
        self.expansions += 1
        self.size += len(text)
        if self.expansions > MAX_EXPANSIONS or self.size > 2 * MAX_BYTES:
            raise self.builder.refusal(
                text,
                f"macros and included files expand past the limit of {MAX_EXPANSIONS:,} uses "
                f"or {MAX_BYTES // 10**6} MB: look for one that uses itself",
            )
        parts, done = [], 0
        while found := _NEXT.search(text.text, done):
            parts.append(text[done : found.start()])
            piece, done = text.group(found), found.end()
            if found["comment"]:
                self.builder.comment(piece)
            elif found["listing"]:
                parts.append(piece.shown_as("\n\n"))
            elif found["verb"] is not None:
                code = text.group(found, "verb")
                code = code.shown_as(re.sub(r"[\\{}%$&]", " ", code.text))
                parts += [piece.shown_as(r"\texttt{"), code, piece.shown_as("}")]
            elif found["macro"] and (result := self._command(found["macro"], text, done, within)):
                piece, done = result
                parts.append(piece)
            else:
                parts.append(piece)
        return Traced.join([*parts, text[done:]])

    def _command(
        self, name: str, text: Traced, at: int, within: tuple[str, ...]
    ) -> tuple[Traced, int] | None:
        """What stands in for a command and its arguments, and where they end."""
        if name in self.macros and name not in within and not self._in_package:
            return self._use(name, text, at, within)
        if (end := self._definition(name, text, at, within)) is not None:
            return text[:0], end
        command = text[at - len(name) - 1 : at]
        if name == "xspace":
            return command.shown_as("{}"), at
        if name in ("url", "href") and (address := _ADDRESS.match(text.text, at)):
            return text[:0], address.end()  # A % in it starts no comment.
        if name in _PACKAGES:
            self._load(name, text, at, within)
        elif self._in_package:
            return self._file(name, text, at, within) if name == "input" else None
        elif name in ("csname", "csuse"):
            if built := (_BUILT_USE if name == "csname" else _ADDRESS).match(text.text, at):
                given = self.expand(text.group(built, built.lastindex or 0), within).text
                if (given := given.strip("{} ")) in self.macros and given not in within:
                    return self._use(given, text, built.end(), within)
                source = text[at - len(command) : built.end()]
                return self.builder.unread(source, "define it with \\newcommand"), built.end()
        elif name in _UNKNOWABLE:
            return self._unknowable(text, at - len(command), at)
        return self._file(name, text, at, within)

    def _definition(self, name: str, text: Traced, at: int, within: tuple[str, ...]) -> int | None:
        """Take in the definition that starts here, if one does, and say where it ends."""
        if name in ("def", "gdef", "edef", "xdef", "csdef", "csgdef") and (
            (built := _BUILT_NAME.match(text.text, at)) and (body := group_at(text, built.end()))
        ):
            given = self.expand(text.group(built, built.lastindex or 0), within).text.strip()
            self.macros[given] = _Macro(body[0], 0, None)
            return body[1]
        if _DEFINERS.fullmatch(name) and (head := _NAME.match(text.text, at)):
            if body := group_at(text, head.end()):
                count = int(head[2] or len(head[3]) // 2)
                default = None if head[4] is None else text.group(head, 4)
                meaning = self.expand(body[0], within) if name in ("edef", "xdef") else body[0]
                if not name.startswith("provide") or head[1] not in self.macros:
                    self._define(head[1], _Macro(meaning, count, default))
                return body[1]
        elif _DOCUMENT_COMMAND.fullmatch(name) and (head := _COMMAND.match(text.text, at)):
            signature = group_at(text, head.end())
            if signature and (body := group_at(text, signature[1])):
                # With any other signature it stays undefined, and so unread.
                if form := _SIGNATURE.fullmatch(signature[0].text):
                    default = None if form["default"] is None else signature[0].group(form, 1)
                    count = form["required"].count("m") + (0 if default is None else 1)
                    self._define(head[1], _Macro(body[0], count, default))
                elif not re.search(r"\d", _PARAMETER.sub("", body[0].text)):
                    self.declared.add(head[1])
                return body[1]
        elif name == "let" and (alias := _ALIAS.match(text.text, at)):
            if alias[2] in self.macros:
                self._define(alias[1], self.macros[alias[2]])
            else:
                self.declared.add(alias[1])
            return alias.end()
        elif _DECLARER.fullmatch(name) and (head := _COMMAND.match(text.text, at)):
            self.declared.add(head[1])
        return None

    def _define(self, name: str, macro: _Macro) -> None:
        """A style file's own layout is left unexpanded: its lengths and dates are no results."""
        inner = "@" in _BUILT_USE.sub("", macro.body.text) if self._in_package else False
        layout = self._in_package and (inner or tex_names.is_standard(name))
        if _KEPT.fullmatch(name) or layout or name in _LENGTHS:
            self.declared.add(name)
        else:
            self.macros[name] = macro

    def _load(self, command: str, text: Traced, at: int, within: tuple[str, ...]) -> None:
        """Take the definitions of each package that lies with the post."""
        option = _ARGUMENT.match(text.text, at)
        listed = group_at(text, option.end() if option else at)
        if listed is None:
            return
        for given in listed[0].text.split(","):
            name = tex_file(given.strip() + _PACKAGES[command], self.builder)
            if name and name not in self._packages:
                self._packages.add(name)
                outer, self._in_package = self._in_package, True
                source = self.builder.open(name, MAX_BYTES, strict=False)
                self.expand(with_newlines(source), (*within, name))
                self._in_package = outer

    def _unknowable(self, text: Traced, start: int, at: int) -> tuple[Traced, int]:
        file = None
        for _ in range(4):
            if option := _ARGUMENT.match(text.text, at):
                at = option.end()
            if text.text[at : at + 1] == "{" and (argument := group_at(text, at)):
                file, at = file or tex_file(argument[0].text, self.builder), argument[1]
        return self.builder.unread(text[start:at], DRAW_IT_OR_WAIVE, file), at

    def _file(
        self, name: str, text: Traced, at: int, within: tuple[str, ...]
    ) -> tuple[Traced, int] | None:
        if name in _INCLUDERS:
            bare = _BARE_FILE.match(text.text, at)
            if file := (text.group(bare, 1), bare.end()) if bare else group_at(text, at):
                optional = name == "InputIfFileExists" or self._in_package
                return self._include(file[0], within, optional=optional), file[1]
        elif name in _IMPORTERS:
            folder = group_at(text, at + 1 if text.text.startswith("*", at) else at)
            if folder and (file := group_at(text, folder[1])):
                outer, start = self._folder, self._folder if name.startswith("sub") else ""
                self._folder = posixpath.join(start, self.expand(folder[0], within).text.strip())
                included = self._include(file[0], within)
                self._folder = outer
                return included, file[1]
        return None

    def _use(self, name: str, text: Traced, at: int, within: tuple[str, ...]) -> tuple[Traced, int]:
        macro, arguments = self.macros[name], []
        if macro.default is not None:
            option = _OPTION.match(text.text, at)
            arguments.append(text.group(option, 1) if option else macro.default)
            at = option.end() if option else at
        while len(arguments) < macro.arguments and (argument := group_at(text, at)):
            arguments.append(self.expand(argument[0], within))
            at = argument[1]
        self.size += sum(map(len, arguments)) * macro.body.text.count("#")
        given = dict(enumerate(arguments if self.size <= 2 * MAX_BYTES else [], 1))
        body = macro.body.sub(_PARAMETER, lambda found: given.get(int(found[1]), ""))
        return self.expand(body, (*within, name)), at

    def _include(self, written: Traced, within: tuple[str, ...], optional: bool = False) -> Traced:
        document = self.builder.document
        given = self.expand(written, within).text.strip()
        if (name := tex_file(given, self.builder, self._folder)) is None:
            if optional or given == "glyphtounicode":  # Part of pdfTeX, and in many templates.
                return written[:0]
            path = posixpath.normpath(posixpath.join(posixpath.dirname(document.name), given))
            raise self.builder.refusal(written, f"cannot find the included file {path}")
        if name in (document.name, *within):
            raise self.builder.refusal(written, f"{name} includes itself")
        if not name.endswith((".pgf", ".pdf_tex")):  # These are drawings.
            text = with_newlines(self.builder.open(name, MAX_BYTES))
            document.code.append(text)
            return self.expand(text.strip(), (*within, name))
        return written[:0]
