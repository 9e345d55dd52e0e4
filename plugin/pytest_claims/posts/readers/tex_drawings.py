"""What a reader sees of a TikZ drawing: its labels and plotted data, and none of its geometry."""

import re

from pytest_claims.posts.readers.builder import Builder
from pytest_claims.posts.readers.tex_macros import DRAW_IT_OR_WAIVE, group_at, tex_file
from pytest_claims.posts.source_map import Traced

_DRAWING = re.compile(r"\\begin\{tikzpicture\}(?s:.*?)(?:\\end\{tikzpicture\}|\Z)")
_DRAWN = re.compile(
    r"(?:coordinates|node(?:\[[^\]]{0,500}\]|[^{};\[]){0,200}+|title ?=|\\addlegendentry|\\legend"
    r"|(?P<table>\btable\s*+(?:\[[^\]]{0,500}\])?))\s*+(?=\{)"
)


def without_geometry(text: Traced, builder: Builder) -> Traced:
    def drawing(found: re.Match[str]) -> Traced:
        code = text.group(found)
        shown, done = [], 0
        while part := _DRAWN.search(code.text, done):
            content, done = group_at(code, part.end()) or (code[:0], part.end())
            if part["table"] and len(content.text.split()) == 1:
                file = tex_file(content.text.strip(), builder)
                content = builder.unread(code[part.start() : done], DRAW_IT_OR_WAIVE, file)
            shown.append(content)
        return Traced.join([code.shown_as(" "), *shown, code.shown_as(" ")], "\n\n")

    return text.sub(_DRAWING, drawing)
