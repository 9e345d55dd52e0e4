"""Which expressions of a script show only what its own literals say, and which compute."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_claims.posts.readers.syntax import Tree

ELEMENTS = ("jsx_element", "jsx_self_closing_element")
_ARITHMETIC = {"+", "-", "*", "/", "%", "**"}
_REARRANGING = {"map", "flatMap", "filter", "slice", "join", "sort", "find", "entries", "keys"}
_REARRANGING |= {"values", "toUpperCase", "toLowerCase", "useState", "useRef", "trim", "reverse"}
_DATA_FILES = (".json", ".csv", ".tsv", ".yaml", ".yml", ".md", ".mdx", ".txt")


class Names:
    """What the file, or the scripts of one MDX page, have declared."""

    def __init__(self) -> None:
        self.known: set[str] = {"undefined", "Object", "React", "this"}
        self.imported_data: set[str] = set()

    def learn(self, tree: Tree) -> None:
        declarations = []
        for node in _descendants(tree.root):
            if node.type == "import_statement":
                source = node.child_by_field_name("source")
                if source and tree.string(source).text.partition("?")[0].endswith(_DATA_FILES):
                    self.imported_data |= _identifiers(node, tree)
            elif node.type == "variable_declarator":
                declarations.append(node)
            elif node.type == "formal_parameters":
                self.known |= _identifiers(node, tree)
            elif node.type == "arrow_function" and (only := node.child_by_field_name("parameter")):
                self.known |= _identifiers(only, tree)
        for node in declarations:
            name, value = (node.child_by_field_name(field) for field in ("name", "value"))
            if name and value and not self.computes(value, tree):
                self.known |= _identifiers(name, tree)

    def computes(self, node: Node, tree: Tree) -> bool:
        """Whether the expression's value could be a number that the file does not spell out."""
        kind, field = node.type, node.child_by_field_name
        parts: list[Node | None] = list(node.named_children)
        if kind in ("identifier", "shorthand_property_identifier"):
            return tree.source(node).text not in self.known
        if kind in (*ELEMENTS, "arrow_function", "function_expression"):
            return False  # What they show is looked at where it stands.
        if kind in ("member_expression", "subscript_expression"):
            parts = [field("object")]
        elif kind == "ternary_expression":
            parts = [field("consequence"), field("alternative")]
        elif kind == "binary_expression":
            operator = tree.source(node.children[1]).text
            if operator in _ARITHMETIC:
                operands = {tree.source(part).text for part in node.named_children}
                return "1" not in operands or any(  # `i + 1` numbers a list.
                    self.computes(part, tree) for part in node.named_children
                )
            parts = [field("right")] if operator == "&&" else parts
        elif kind == "call_expression":
            called = field("function") or node
            if tree.source(called).text.rpartition(".")[2] not in _REARRANGING:
                return True
            parts = [called.child_by_field_name("object"), field("arguments")]
        return any(self.computes(part, tree) for part in parts if part)

    def shows_imported_data(self, node: Node, tree: Tree) -> bool:
        return bool(self.imported_data) and not self.imported_data.isdisjoint(
            _identifiers(node, tree)
        )


def _descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _identifiers(node: Node, tree: Tree) -> set[str]:
    kinds = ("identifier", "shorthand_property_identifier_pattern")
    return {tree.source(each).text for each in _descendants(node) if each.type in kinds}
