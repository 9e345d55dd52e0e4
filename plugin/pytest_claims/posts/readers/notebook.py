"""A Jupyter notebook's Markdown cells."""

import tree_sitter_json
from tree_sitter import Node

from pytest_claims.posts.readers import markdown
from pytest_claims.posts.readers.builder import Builder
from pytest_claims.posts.readers.files import with_newlines
from pytest_claims.posts.readers.syntax import Tree
from pytest_claims.posts.source_map import Traced


def read(text: Traced, builder: Builder) -> None:
    tree = Tree(text, tree_sitter_json.language())
    top = tree.root.named_children
    cells = _fields(tree, top[0]).get("cells") if top else None
    if tree.root.has_error or cells is None:
        raise builder.refusal(text, "this is not a notebook's JSON: open it in Jupyter and save it")
    for index, cell in enumerate(cells.named_children):
        fields = _fields(tree, cell)
        if "source" not in fields or "cell_type" not in fields:
            raise builder.refusal(tree.source(cell), "a cell needs a `cell_type` and a `source`")
        lines = fields["source"]
        strings = lines.named_children if lines.type == "array" else [lines]
        source = with_newlines(Traced.join(map(tree.string, strings)))
        builder.document.code.append(source)
        if tree.string(fields["cell_type"]).text == "markdown":
            markdown.read_body(
                source if index else markdown.without_front_matter(source, builder), builder
            )
        elif index == 0:  # Quarto keeps the title in a raw cell.
            markdown.without_front_matter(source, builder)


def _fields(tree: Tree, node: Node) -> dict[str, Node]:
    pairs = (pair.named_children for pair in node.named_children if pair.type == "pair")
    return {tree.string(pair[0]).text: pair[-1] for pair in pairs}
