"""Syntax trees from tree-sitter, for JavaScript and JSON."""

import re

from tree_sitter import Language, Node, Parser

from pytest_claims.posts.source_map import Traced

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.|\n))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": " ", "f": " ", "\n": ""}


class Tree:
    def __init__(self, text: Traced, grammar: object) -> None:
        self.cut = text.by_bytes()
        # The TSX grammar rejects the `&` of `R&D`. A `|` is at home wherever an `&` is, and
        # the text that we keep is cut from the original.
        source = text.text.replace("&", "|").encode()
        self.root = Parser(Language(grammar)).parse(source).root_node

    def source(self, node: Node) -> Traced:
        return self.cut(node.start_byte, node.end_byte)

    def string(self, node: Node) -> Traced:
        return unescaped(self.source(node)[1:-1])


def unescaped(text: Traced) -> Traced:
    return text.sub(_ESCAPE, _character)


def _character(escape: re.Match[str]) -> str:
    if escape[4]:
        return _CONTROLS.get(escape[4], escape[4])
    code = int(escape[escape.lastindex or 0], 16)
    # Half of an emoji cannot be encoded, and no sentence turns on it.
    return "" if 0xD800 <= code <= 0xDFFF else chr(code)
