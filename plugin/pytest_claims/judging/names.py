"""What a quantity is called: by its author, by the assert that it stands in, or else by us."""

import ast
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal, TypeGuard

from pytest_claims.judging.source import Written

LONGEST = 70
LONGEST_SHORT = 16
"""The length past which a name has a short form too, for a column."""
LONGEST_VALUE = 20

_RESULTS = {"+": "sum", "-": "difference", "*": "product", "/": "ratio"}
_QUALIFIER = re.compile(
    r", | "
    r"(?:after|at|before|by|for|from|in|of|on|once|through|to|toward|under|when|with|without) "
)
_WRAPPERS = ("estimate", "exact")
_SUMMARIES = ("average", "largest", "smallest", "sum")


@dataclass(frozen=True)
class Name:
    text: str = ""
    short: str = ""
    basis: Literal["given", "built", "label", "vague"] = "vague"
    """The author gave it; it is built of names that they gave; it is our label for one measurement;
    or it says only what kind of number this is."""

    @classmethod
    def given(cls, text: str) -> "Name":
        return cls(text, _unqualified(text) if len(text) > LONGEST_SHORT else text, "given")

    @classmethod
    def label(cls, text: str) -> "Name":
        """Such as `logit_diff, without 5 heads`: a metric and, after a comma, its run."""
        return cls(text, _unqualified(text), "label")

    @classmethod
    def vague(cls, text: str) -> "Name":
        return cls(text, text)

    @property
    def is_authors(self) -> bool:
        return self.basis in ("given", "built")


def _unqualified(text: str) -> str:
    """`harm` for `harm through the query`."""
    start = _QUALIFIER.split(text)[0]
    return start if start and start.count("(") == start.count(")") else text


def of_function(pattern: str, arguments: Sequence[Name], otherwise: str = "") -> Name:
    """The name of a function of these, where `pattern` is such as `log({})`."""
    text = pattern.format(*(each.text for each in arguments))
    short = pattern.format(*(each.short for each in arguments))
    if all(each.is_authors for each in arguments) and len(text) <= LONGEST:
        return Name(text, short if len(short) <= LONGEST_SHORT else otherwise or short, "built")
    if all(each.short for each in arguments) and len(short) <= LONGEST:
        return Name.vague(short)
    return Name.vague(otherwise)


def of_arithmetic(left: Name, symbol: str, right: Name, *, both_measured: bool) -> Name:
    slots = ["({})" if _is_compound(side.text) else "{}" for side in (left, right)]
    result = _RESULTS[symbol]
    built = of_function(f" {symbol} ".join(slots), [left, right], result)
    if built.is_authors or not both_measured:
        return built
    if "vague" in (left.basis, right.basis):
        return Name.vague(result)
    if left.short != right.short:
        joined = f"{left.short} {'to' if symbol == '/' else 'and'} {right.short}"
        return Name(f"{result} of {joined}", result)
    if symbol == "-":
        return Name(f"difference in {left.short}", f"Δ {left.short}")
    return Name(f"{result} of {left.short}", f"{left.short} {result}")


def of_gap(left: Name, right: Name) -> Name:
    """The name of what decides a comparison of two estimates."""
    taken = f"({right.text})" if re.search(" [-+] ", right.text) else right.text
    text = f"{left.text} - {taken}"
    kind = right.short if left.short.endswith(f" {right.short}") else left.short
    # Two names of the author's own, such as those of two models, need not say what is measured.
    is_shared = f"{right.short} ".startswith(f"{kind} ")
    are_labels = left.basis == right.basis == "given" and not is_shared
    short = "difference" if _is_compound(kind) or are_labels else f"Δ {kind}"
    if left.text == right.text or len(text) > LONGEST:
        return Name("difference", short)
    return Name(text, text if len(text) <= LONGEST_SHORT else short)


def _is_compound(text: str) -> bool:
    return any(f" {symbol} " in text for symbol in _RESULTS)


def in_source(name: Name, written: Written | None) -> Name:
    """The better of a quantity's own name and the expression that it is written as."""
    if written is None or name.basis == "given":
        return name
    node = _unwrapped(written.node)
    if isinstance(node, ast.Name):
        if node.id in written.loop_values:
            return _of_loop_member(name, node.id, written.loop_values)
        return Name(node.id, node.id, "given")
    is_literal = not any(isinstance(each, ast.Name) for each in ast.walk(node))
    if name.basis == "built" or is_literal:
        return name
    node = _Plain(written.loop_values).visit(deepcopy(node))
    text = ast.unparse(node)
    if len(text) > LONGEST:
        return name if name.text else Name.vague(_head(node))
    short = _head(node) or (text if len(text) <= LONGEST_SHORT else name.short)
    return Name(text, short or text, "given")


def _of_loop_member(name: Name, variable: str, loop_values: dict[str, object]) -> Name:
    """A loop's variable is the same for all its members, so something else must tell them apart."""
    if name.basis != "vague":
        return name
    keys = [
        f"{other}={value!r}"
        for other, value in loop_values.items()
        if other != variable and _is_plain(value) and not isinstance(value, float)
    ]
    return Name(f"{variable} for {', '.join(keys)}" if keys else variable, variable, "given")


def _is_plain(value: object) -> TypeGuard[str | int | float]:
    """Whether it is short, and written the same way in every run."""
    return type(value) in (str, int, float) and len(str(value)) <= LONGEST_VALUE


def of_steps(steps: Sequence[Name], written: Written | None) -> list[Name]:
    """Names that tell apart the members of a list, which is written as `written`."""
    if written and isinstance(written.node, ast.List | ast.Tuple):
        members = written.node.elts
        if len(members) == len(steps) and not any(isinstance(m, ast.Starred) for m in members):
            steps = [
                in_source(step, Written(member, written.loop_values))
                for step, member in zip(steps, members, strict=True)
            ]
    texts = [step.text for step in steps]
    if all(texts) and len(set(texts)) == len(texts):
        return list(steps)
    if written and isinstance(written.node, ast.Name) and not any(s.is_authors for s in steps):
        return [Name(f"{written.node.id}[{at}]", written.node.id) for at in range(len(steps))]
    return [
        Name(f"{step.text}, step {number}".removeprefix(", "), step.short or f"step {number}")
        for number, step in enumerate(steps, 1)
    ]


def _unwrapped(node: ast.expr) -> ast.expr:
    """`gains` for `estimate(gains)`, `auc(x, y)` for `statistic(auc, x, y)`, and the like."""
    match node:
        case ast.NamedExpr(target):
            return target
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if name in _WRAPPERS:
            return _member(first)
        case ast.Call(
            ast.Name("statistic" | "combine"), [ast.Name() | ast.Attribute() as f, *rest]
        ):
            return ast.Call(f, rest, [])
    return node


def _member(values: ast.expr) -> ast.expr:
    """`gain(p)` for `[gain(p) for p in prompts]`, and `gains` for `[g for g in gains if g]`."""
    if not isinstance(values, ast.ListComp | ast.GeneratorExp):
        return values
    return values.generators[-1].iter if isinstance(values.elt, ast.Name) else values.elt


def _head(node: ast.expr) -> str:
    """The word of an expression that says what kind of number it is."""
    match _unwrapped(node):
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(container) | ast.Call(ast.Attribute(container, "values" | "get")):
            return _head(container)
        case ast.Call(ast.Name("abs"), [inner]) if _head(inner):
            return f"|{_head(inner)}|"
        case ast.Call(ast.Name(name), [inner]) if name in _SUMMARIES:
            return f"{name} {_head(inner)}".rstrip()
        case ast.Call(function):
            return _head(function)
    return ""


class _Plain(ast.NodeTransformer):
    """Puts each loop variable's value in its place, and leaves out how objects were made."""

    def __init__(self, loop_values: dict[str, object]) -> None:
        self._loop_values = loop_values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = self._loop_values.get(node.id)
        return ast.Constant(value) if _is_plain(value) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Attribute(attr="named"), [ast.Constant(str(given))]):
                return ast.Name(given)
        if isinstance(node.func, ast.Name) and (inner := _unwrapped(node)) is not node:
            plain: ast.AST = self.visit(inner)
            return plain
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Call(ast.Name(maker)) if maker[0].isupper():
                return ast.Name(node.attr)
        return self.generic_visit(node)
