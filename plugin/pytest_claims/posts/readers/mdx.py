"""MDX: the JavaScript in it goes to the JSX reader, and the rest to the Markdown reader."""

import re

from pytest_claims.posts.readers import html, jsx, markdown
from pytest_claims.posts.readers.builder import UNKNOWN, Builder
from pytest_claims.posts.readers.jsx_values import Names
from pytest_claims.posts.source_map import Traced

_NEXT = re.compile(
    r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)"
    r"|(?P<module>^(?:import|export) (?s:.*?)(?:\n\n(?![\s)\]}])|\Z))"
    r"|`[^`\n]{1,500}`|\$\$[^$]{1,5000}\$\$|\$[^$\s][^$\n]{0,500}\$|\\.|<!--(?s:.*?)(?:-->|\Z)"
    r"|(?P<indent>^[ \t]+)|<(?P<closing>/?)(?P<tag>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>))|(?P<brace>\{)",
    re.M,
)
_IN_CODE = re.compile(
    r"/\*(?s:.*?)(?:\*/|\Z)|\"[^\"]{0,5000}\"|(?<!\w)'[^'\n]{0,500}'|`[^`]{0,5000}`|[{}>]"
)
_LITERAL = re.compile(r"\{\s*+(?:([\"'`])([^\"'`$]*)\1|(-?[\d.]+))\s*\}")
_INDENT = re.compile(r"^[ \t]+", re.M)


def read(text: Traced, builder: Builder) -> None:
    text = markdown.without_front_matter(text, builder)
    parts, done, names = [], 0, Names()
    while found := _NEXT.search(text.text, done):
        parts.append(text[done : found.start()])
        is_code = found["brace"] or found["tag"] is not None
        done = _end_of_code(text, found, builder) if is_code else found.end()
        piece = text[found.start() : done]
        if found["module"]:
            jsx.read(piece, builder, names)
        elif found["brace"]:
            parts.append(_expression(piece, builder, names))
        elif found["tag"] is not None:
            parts.append(_tag(piece, found, builder, names))
        elif not found["indent"]:  # MDX has no indented code: what is indented is prose.
            parts.append(piece.sub(_INDENT, "") if found["fence"] else piece)
    markdown.read_body(Traced.join([*parts, text[done:]]), builder)


def _end_of_code(text: Traced, opening: re.Match[str], builder: Builder) -> int:
    closer, depth = "}" if opening["brace"] else ">", 0
    for found in _IN_CODE.finditer(text.text, opening.start()):
        if found[0] == "{":
            depth += 1
        elif found[0] == "}":
            depth -= 1
        if found[0] == closer and depth <= 0:
            return found.end()
    raise builder.refusal(
        text.group(opening), f"no {closer} closes this {opening[0]}: escape it with a backslash"
    )


def _expression(braces: Traced, builder: Builder, names: Names) -> Traced:
    if literal := _LITERAL.fullmatch(braces.text):
        return braces.group(literal, literal.lastindex or 0)
    if re.fullmatch(r"\{#[\w-]+\}", braces.text):  # A heading's anchor.
        return braces[:0]
    jsx.read(Traced.join([braces.shown_as("<>"), braces, braces.shown_as("</>")]), builder, names)
    return braces.shown_as("" if braces.text[1:].lstrip().startswith("/*") else UNKNOWN)


def _tag(tag: Traced, found: re.Match[str], builder: Builder, names: Names) -> Traced:
    """Read a tag's attributes, and give what keeps its place in the Markdown."""
    empty = tag.text.endswith("/>")
    if "=" in tag.text or (empty and found["tag"] in names.imported_data):
        closed = tag if empty else Traced.join([tag[:-1], tag[-1:].shown_as("/>")])
        jsx.read(closed, builder, names)
    name = jsx.element_name(found["tag"])
    if name in html.TABLE_PARTS | html.HIDDEN | {"sup", "code", "br", "del", "s"}:
        return tag.shown_as(f"<{found['closing']}{name}{'/' if empty else ''}>")
    # The zero-width space keeps the line from starting an HTML block, which is not Markdown.
    return tag.shown_as(f"\u200b<{'p' if name in html.BLOCKS else 'span'}>")
