"""A first claims file for a post: a failing skeleton for each sentence or table with figures."""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.document import CELL_BREAK, Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.post import Post, figures_of
from pytest_claims.posts.sentence import SCOPE

_HEADER = '''"""A claim for each sentence or table of a post that has figures.

In each test, compute the numbers and put them in place of `...`. For figures that are not
yours to check, replace the test by `waive(sentence, post=POST, reason="...")`.

To measure a model, add the `model` argument, and put this line in the project's conftest.py:
    pytest_plugins = ["claimlab.fixtures"]
"""

import pytest

from pytest_claims import {names}

POST = {post}
'''
_FILLER = {
    "a",
    "an",
    "the",
    "of",
    "to",
    "is",
    "was",
    "are",
    "by",
    "at",
    "and",
    "or",
    "from",
    "with",
}
_FILLER |= {"about", "approximately", "only", "than", "it", "its", "in", "on", "for", "model"}
_WIDTH = 88


@dataclass(frozen=True)
class _Skeleton:
    sentence: str
    origin: int
    option: str = ""
    optional: frozenset[str] = frozenset()
    """The figures for which some row has a dash."""


def scaffold(post: Post, path_to_post: str) -> tuple[str, int]:
    """The file's text, and the number of claims in it."""
    skeletons: dict[str, _Skeleton] = {}
    for block in post.document.blocks:
        rows = post.tables.get(block.table or 0, []) if block.kind == "row" else []
        if not rows:
            found = list(_of_text(post, block))
        elif block is rows[0] and any(map(_has_figures, rows)):
            found = _of_table(post, rows)
        else:
            continue
        for skeleton in found:
            skeletons.setdefault(skeleton.sentence, skeleton)
    names: Counter[str] = Counter()
    tests = [_test(post, skeleton, names) for skeleton in skeletons.values()]
    imports = "all_of, claim" if any("\n    assert all_of(" in test for test in tests) else "claim"
    header = _HEADER.format(names=imports, post=_literal(path_to_post))
    return "\n\n".join([header, *tests]), len(tests)


def _has_figures(block: Block) -> bool:
    return any(number.must_be_checked for number in block.numbers)


def _starts_with_a_figure(row: Block) -> bool:
    """If no row does, the first column only labels the rows."""
    width = len(row.text.partition(CELL_BREAK)[0])
    return any(number.must_be_checked and number.start < width for number in row.numbers)


def _of_text(post: Post, block: Block) -> Iterator[_Skeleton]:
    sentences: dict[tuple[int, int], list[Printed]] = {}
    for number in block.numbers:
        if number.must_be_checked:
            sentences.setdefault(block.sentence_at(number.start), []).append(number)
    for (start, end), numbers in sentences.items():
        origin = numbers[0].origin
        if block.kind == "data" and (array := re.fullmatch(r"(\w{1,60}): \[.*\]", block.text)):
            sentence = f"{array[1]}: [{{{_identifier(array[1], 'values')}:list}}]"
            for option in ("source=True", ""):
                if _binds(post, sentence, source=bool(option)):
                    yield _Skeleton(sentence, origin, option)
                    break
            else:
                yield _Skeleton(sentence, origin)
            continue
        for part in (numbers[at : at + 20] for at in range(0, len(numbers), 20)):
            first, last = _window(
                block, max(start, part[0].start - 500), min(end, part[-1].end + 500)
            )
            # Where the sentence alone is not unique, the text around it may make it so.
            spans = [
                (first, last),
                _window(block, first - 100, last),
                _window(block, first, last + 100),
            ]
            options = [_pattern(block, a, b, part, set()) for a, b in spans]
            yield _Skeleton(
                next((o for o in options if _binds(post, o)), options[0]), part[0].origin
            )


def _window(block: Block, start: int, end: int) -> tuple[int, int]:
    """Widen a span to whole words and numbers."""
    start = block.text.rfind(" ", 0, start) + 1 if start > 0 else 0
    space = block.text.find(" ", end - 1)
    end = len(block.text) if space < 0 else space
    for number in block.numbers:
        start = number.start if number.start < start < number.end else start
        end = number.end if number.start < end < number.end else end
    return start, end


def _binds(
    post: Post, sentence: str, *, source: bool = False, rows: list[Block] | None = None
) -> bool:
    try:
        if rows is None:
            return bool(post.bind(sentence, source=source))
        return [row for row, match in post.rows(sentence) if match] == rows
    except ClaimsError:
        return False


def _pattern(
    block: Block, start: int, end: int, numbers: list[Printed], taken: set[str], title: str = ""
) -> str:
    parts, done = [], start
    for number in numbers:
        before = block.text[done : number.start]
        name = _identifier(title or " ".join(_words(before)[-1:]), "figure")
        name = "sd" if before.rstrip().endswith("±") else name
        parts += [_escaped(before), f"{{{_unused(name, taken)}}}"]
        done = number.end
    return "".join([*parts, _escaped(block.text[done:end])]).strip()


def _of_table(post: Post, rows: list[Block]) -> list[_Skeleton]:
    blocks = post.document.blocks
    above = blocks[: blocks.index(rows[0])][-1:]
    header = [block.text for block in above if block.table == rows[0].table]
    titles = header[0].split(CELL_BREAK) if header else []
    model = max(rows, key=lambda row: sum(not number.excused_as for number in row.numbers))
    cells, start = [], 0
    taken: set[str] = set()
    for at, cell in enumerate(model.text.split(CELL_BREAK)):
        title, end = titles[at] if at < len(titles) else "", start + len(cell)
        numbers = [n for n in model.numbers if start <= n.start < end and not n.excused_as]
        if numbers and (at or any(map(_starts_with_a_figure, rows))):
            cells.append(_pattern(model, start, end, numbers, taken, title))
        elif title.lower() == "model" and "model" not in taken:
            cells.append(f"{{{_unused('model', taken)}}}")
        else:
            cells.append(f"{{{_unused(_identifier(title, 'label'), taken)}:text}}")
        start = end + len(CELL_BREAK)
    sentence = CELL_BREAK.join(cells)
    before = [block for block in blocks[: blocks.index(rows[0])] if not block.table][-1:]
    scopes = [*header, *(block.text[slice(*_window(block, 0, 60))] for block in before)]
    for option in (sentence, *(_escaped(scope) + SCOPE + sentence for scope in scopes)):
        if _binds(post, option, rows=rows):
            matches = [match for _, match in post.rows(option) if match]
            dashes = frozenset(n for m in matches for n, value in m.values.items() if value is None)
            if all(_covered(match) for match in matches):
                return [_Skeleton(option, rows[0].traced.origins[0], "each_row=True", dashes)]
    return [skeleton for row in rows for skeleton in _of_text(post, row)]


def _covered(match: Match) -> bool:
    captured = {number for _, number in figures_of(match)}
    return all(number in captured for number in match.block.numbers if number.must_be_checked)


def _test(post: Post, skeleton: _Skeleton, names: Counter[str]) -> str:
    name = "_".join(_words(re.sub(r"\{\w+(:\w+)?\}", " ", skeleton.sentence))[:4])
    name = "table" if skeleton.option == "each_row=True" else name or "figures"
    names[name] += 1
    name += f"_{names[name]}" * (names[name] > 1)
    pieces = re.findall(rf".{{1,{_WIDTH}}}(?: |$)|.{{{_WIDTH}}}", skeleton.sentence)
    arguments = ["\n    ".join(map(_literal, pieces)), "post=POST", skeleton.option]
    todo = f"{post.document.where(skeleton.origin)}: nothing measures this yet"
    lines = [
        "@claim(",
        *(f"    {argument}," for argument in arguments if argument),
        ")",
        f"def test_{name}(said):",
        f"    pytest.fail({_literal(todo)})",
    ]
    return "\n".join([*lines, *_assertion(skeleton)]) + "\n"


def _assertion(skeleton: _Skeleton) -> list[str]:
    """One assert for all the figures, so that one run finds each that is wrong."""
    fields = re.findall(r"\{\{|\}\}|\{(\w+)(?::(\w+))?\}", skeleton.sentence)
    if lists := [field for field, kind in fields if kind == "list"]:
        return [
            f"    pairs = zip(..., said.{lists[0]}, strict=True)",
            "    assert all_of(measured == printed for measured, printed in pairs)",
        ]
    figures = [field for field, kind in fields if field not in ("", "model") and not kind]
    if len(figures) == 1 and not skeleton.optional:
        return [f"    assert ... == said.{figures[0]}"]
    present = " if printed is not None" * bool(skeleton.optional)
    return [
        "    pairs = [",
        *(f"        (..., said.{field})," for field in figures),
        "    ]",
        f"    assert all_of(measured == printed for measured, printed in pairs{present})",
    ]


def _words(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    return [word[:20] for word in re.findall(r"[a-z][a-z0-9]*", plain) if word not in _FILLER]


def _identifier(text: str, otherwise: str) -> str:
    name = "_".join(_words(text.replace("=", ""))[:2])
    return name if name and not keyword.iskeyword(name) else otherwise


def _unused(name: str, taken: set[str]) -> str:
    free = next(n for n in (name + f"_{at}" * (at > 1) for at in count(1)) if n not in taken)
    taken.add(free)
    return free


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}").replace(SCOPE, " : : ")


def _literal(text: str) -> str:
    """A Python string in double quotes, in which nothing of the post can become code."""
    return (
        '"' + "".join('\\"' if c == '"' else c if c == "'" else repr(c)[1:-1] for c in text) + '"'
    )
