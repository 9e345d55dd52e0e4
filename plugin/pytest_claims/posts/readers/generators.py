"""What site generators add to Markdown: includes, template tags, attributes and other blocks.

Each is rewritten as plain Markdown that shows the same words, or is named as unread.
"""

import posixpath
import re

from pytest_claims.posts.readers import html
from pytest_claims.posts.readers.builder import GATE_THE_HTML, MAX_DEPTH, Builder
from pytest_claims.posts.readers.files import MAX_BYTES, with_newlines
from pytest_claims.posts.readers.plain import is_rule, lines_of
from pytest_claims.posts.source_map import Traced

MAX_INCLUDES = 1000

FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?=\n*+(?:[\w\"'-]+ ?[:=]|#))((?s:.*?))\n\1[ \t]*$", re.M
)
_CODE = (
    r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)(?!\{(?!r\b|python|julia)\w)(?s:.*?)"
    r"(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]{1,500}`"
)
_INCLUDE = re.compile(
    r"\{\{< *include +(?P<quarto>[^{}>]{1,500}?) *>\}\}"
    r"|\{%-? *include(?:_relative)? +(?P<liquid>[^\s{}%]{1,500}) *-?%\}"
    r"|^```\{include\} +(?P<myst>\S{1,500})\n```|^--8<-- +\"(?P<snippet>[^\"\n]{1,500})\""
    r"|(?P<code>\{%-? *(?:raw|comment) *-?%\}(?s:.*?)(?:\{%-? *end(?:raw|comment) *-?%\}|\Z)"
    rf"|<!--(?s:.*?)(?:-->|\Z)|{_CODE})",
    re.M,
)
_TEMPLATING = re.compile(
    r"(?P<comment>\{%-? *comment *-?%\}(?s:.*?)(?:\{%-? *endcomment *-?%\}|\Z)"
    r"|^ {0,3}\[(?://|comment)\]: .*)"
    r"|(?P<listing>\{%-? *highlight\b(?s:.*?)(?:endhighlight *-?%\}|\Z)"
    r"|\{\{< *highlight\b(?s:.*?)(?:/highlight *>\}\}|\Z))"
    r"|(?P<tag>\{\{[<%](?:[^{}]|\{[^{}]*\}){0,2000}[>%]\}\}|\{%[^{}]{0,2000}%\})"
    r"|\{\{[^{}\n]{0,200}(?i:url)\b[^{}\n]{0,200}\}\}"
    r"|(?P<role>\{(?:eval|glue(?::\w+)?)\}`[^`\n]{1,500}`)"
    r"|\{(?:[#.][A-Za-z]|: ?[#.a-z]|(?:width|height|style|target|(?:fig|tbl|layout)-\w{1,20})=)"
    r"[^{}\n]{0,2000}\}"  # attributes
    r"|^:{3,} *(?:\{[\w-]+\}|[\w-]*)(?P<title>[ \[][^{\n]*$)?"  # fenced divs
    r"|\[-?@(?:(?!\d\.\d)[^\[\]\n%]){1,200}\](?!\()",  # citations
    re.M,
)
_TAG_NAME = re.compile(r"[{<%\s-]*(/\*|/?[\w.-]*)")
_SHOWS_NO_TEXT = re.compile(
    r"(?:end|/).*|if|unless|else|elsif|elif|for|case|when|raw|assign|set|capture|link|post_url|toc"
    r"|cite\w*|reference|quote|bibliography|katex|math\w*|(?:rel)?ref|figure|fig|image|img|picture"
    r"|video|audio|youtube|vimeo|tweet|twitter|x|gist|pagebreak|kbd|fa|icon|bi|lipsum|qr|seo|"
)
_MEDIA = re.compile(r"include\w* +\S*(?:figure|image|img|video|audio|youtube|toc|math)")
_INLINE_NOTE = re.compile(r"\^\[((?:[^\[\]]|\[[^\[\]]{0,200}\]){1,2000})\]")
_INDENTED = re.compile(
    r"^(?:!!!|\?\?\?\+?|===|:(?= {2,3}\S|\t)) ?.*\n(?:[ \t]*\n|(?: {4}|\t).*\n?)*", re.M
)
"""An admonition or a definition, whose indented lines are prose."""
_INDENT = re.compile(r"^(?: {4}|\t)", re.M)
_DASHES = re.compile(r" *-{2,}(?: +-{2,})+\s*")
_BORDER = re.compile(r" *-{6,}\s*")


def as_markdown(text: Traced, builder: Builder) -> Traced:
    text = _without_tags(_with_includes(text, builder, ()), builder)

    def as_image(found: re.Match[str]) -> Traced:
        """An inline footnote stands beside its sentence just as an image's text does."""
        note = text.group(found)
        return Traced.join([note.shown_as("!"), note[1:], note.shown_as("()")])

    noted = text.sub(_INLINE_NOTE, as_image)
    dedented = noted.sub(_INDENTED, lambda found: noted.group(found).sub(_INDENT, ""))
    return _set_tables_apart(_with_pipes(dedented))


def _with_includes(text: Traced, builder: Builder, within: tuple[str, ...]) -> Traced:
    def included(found: re.Match[str]) -> Traced:
        tag = text.group(found)
        if found["code"] or _MEDIA.search(found[0]):
            return tag
        given = found[found.lastgroup or 0].strip("\"'")
        name = _find(given, builder, within[-1:])
        if name is None:
            return builder.unread(tag, f"put {given} where the post looks for it")
        if name in (builder.document.name, *within):
            raise builder.refusal(tag, f"{name} includes itself")
        if len(within) >= MAX_DEPTH or len(builder.document.sources) > MAX_INCLUDES:
            raise builder.refusal(tag, f"the post includes over {MAX_INCLUDES:,} files")
        readable = name.lower().endswith(("md", ".markdown", ".html", ".txt"))
        if not readable or (builder.root / name).stat().st_size > MAX_BYTES:
            return builder.unread(tag, GATE_THE_HTML, shows=name)
        part = with_newlines(builder.open(name, MAX_BYTES))
        builder.document.code.append(part)
        front = FRONT_MATTER.match(part.text)
        return _with_includes(part[front.end() if front else 0 :].strip(), builder, (*within, name))

    return text.sub(_INCLUDE, included)


def _find(given: str, builder: Builder, including: tuple[str, ...]) -> str | None:
    """Beside the post or the including file, or in Jekyll's `_includes` of a folder above."""
    here = posixpath.dirname(builder.document.name)
    above = [posixpath.join(here, *[".."] * up) for up in range(here.count("/") + 2 if here else 1)]
    folders = [here, *map(posixpath.dirname, including)] if not given.startswith("/") else above
    folders += [posixpath.join(folder, "_includes") for folder in above]
    names = (posixpath.normpath(posixpath.join(folder, given.lstrip("/"))) for folder in folders)
    return next((name for name in names if (builder.root / name).is_file()), None)


def _without_tags(text: Traced, builder: Builder) -> Traced:
    closed = set(re.findall(r"\{\{[<%] */([\w.-]+)|\{%-? *end(\w+)", text.text))
    paired = {name for names in closed for name in names}

    def replacement(found: re.Match[str]) -> Traced | str:
        piece = text.group(found)
        if found["comment"]:
            builder.comment(piece)
        elif found["listing"]:
            return "\n\n"
        elif found["title"]:
            return Traced.join([text.group(found, "title").strip(), piece.shown_as("\n")])
        else:
            html.note_attributes(piece, builder)
        if found["tag"] and (name := _TAG_NAME.match(found[0])):
            silent = name[1] in paired or _SHOWS_NO_TEXT.fullmatch(name[1])
            if not silent and not _MEDIA.search(found[0]):
                return builder.unread(piece, GATE_THE_HTML)
        return builder.unread(piece, GATE_THE_HTML) if found["role"] else ""

    return text.sub(_TEMPLATING, replacement)


def _with_pipes(text: Traced) -> Traced:
    """Redraw Pandoc's simple and multiline tables, whose columns are rows of dashes."""
    if "-- " not in text.text:
        return text
    lines, parts, at = lines_of(text), list[Traced](), 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if not _DASHES.fullmatch(line.text):
            parts.append(line)
            continue
        header: list[Traced] = []
        while parts and parts[-1].text.strip() and not _BORDER.fullmatch(parts[-1].text):
            header.insert(0, parts.pop())
        bordered = bool(header and parts and _BORDER.fullmatch(parts[-1].text) and parts.pop())
        rest = (n for n in range(at, len(lines)) if _ends_table(lines[n].text, bordered))
        end = next(rest, len(lines))
        starts = [0, *(found.start() for found in re.finditer("-+", line.text))]
        del starts[1]
        rows = _multiline(lines[at:end]) if bordered else [[row] for row in lines[at:end]]
        parts += [line.shown_as("\n"), _piped(header or [line.shown_as(" ")], starts)]
        parts += [line.shown_as("|-" * len(starts) + "|\n"), *(_piped(row, starts) for row in rows)]
        parts.append(line.shown_as("\n"))
        at = end + 1
    return Traced.join(parts)


def _ends_table(line: str, bordered: bool) -> bool:
    return bool(_BORDER.fullmatch(line) or _DASHES.fullmatch(line)) or not (
        bordered or line.strip()
    )


def _multiline(lines: list[Traced]) -> list[list[Traced]]:
    rows: list[list[Traced]] = [[]]
    for line in lines:
        if line.text.strip():
            rows[-1].append(line)
        else:
            rows.append([])
    return list(filter(None, rows))


def _piped(lines: list[Traced], starts: list[int]) -> Traced:
    """A word goes to the column in which it ends, so that none is cut in two."""
    cells: list[list[Traced]] = [[] for _ in starts]
    for line in lines:
        for word in re.finditer(r"\S+", line.text):
            cells[sum(start < word.end() for start in starts) - 1].append(line.group(word))
    mark = lines[0][:1]
    texts = (Traced.join(cell, " ") if cell else mark.shown_as(" ") for cell in cells)
    return Traced.join([mark.shown_as("|"), Traced.join(texts, "|"), mark.shown_as("|\n")])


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
