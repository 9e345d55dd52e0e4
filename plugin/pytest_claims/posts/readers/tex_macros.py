"""What TeX does before it typesets: drop comments, read `\\input` files and expand macros."""

import posixpath
import re
from dataclasses import dataclass

from pytest_claims.posts.readers.builder import MAX_BYTES, MAX_DEPTH, Builder, with_newlines
from pytest_claims.posts.source_map import Traced

MAX_EXPANSIONS = 100_000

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
_DEFINERS = {"newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "def", "gdef"}
_INCLUDERS = {"input", "include", "subfile"}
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
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return text[opening.end() : found.start()], found.end()
    return text[opening.end() :], len(text)


class Expander:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.macros: dict[str, _Macro] = {}
        self.expansions = self.size = 0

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
        if name in _DEFINERS and (head := _NAME.match(text.text, at)):
            if body := group_at(text, head.end()):
                count = int(head[2] or len(head[3]) // 2)
                default = None if head[4] is None else text.group(head, 4)
                if not _KEPT.fullmatch(head[1]):
                    self.macros[head[1]] = _Macro(body[0], count, default)
                return text[:0], body[1]
        elif name in _INCLUDERS:
            bare = _BARE_FILE.match(text.text, at)
            if file := (text.group(bare, 1), bare.end()) if bare else group_at(text, at):
                return self._include(file[0], within), file[1]
        elif name in ("url", "href") and (address := _ADDRESS.match(text.text, at)):
            return text[:0], address.end()  # A % in it starts no comment.
        elif name in self.macros and name not in within:
            return self._use(name, text, at, within)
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

    def _include(self, written: Traced, within: tuple[str, ...]) -> Traced:
        """TeX looks for every file from the main file's folder, however deep the `\\input`."""
        document = self.builder.document
        given = self.expand(written, within).text.strip()
        path = posixpath.normpath(posixpath.join(posixpath.dirname(document.name), given))
        name = next((n for n in (f"{path}.tex", path) if (self.builder.root / n).is_file()), None)
        if name is None:
            if given == "glyphtounicode":  # Part of pdfTeX, and in many templates.
                return written[:0]
            raise self.builder.refusal(written, f"cannot find the included file {path}")
        if name in (document.name, *within):
            raise self.builder.refusal(written, f"{name} includes itself")
        if not name.endswith((".pgf", ".pdf_tex")):  # These are drawings.
            text = with_newlines(self.builder.open(name, MAX_BYTES))
            document.code.append(text)
            return self.expand(text.strip(), (*within, name))
        return written[:0]
