"""The sentences for a post's first claims: each quotes a whole sentence or table, and binds."""

import keyword
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.captures import figures_of
from pytest_claims.posts.context import Place
from pytest_claims.posts.document import CELL_BREAK, HOLE, Block, Table
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.post import Post
from pytest_claims.posts.sentence import SCOPE

EACH_ROW = "each_row=True"
FIELDS = 20
"""A sentence with more figures than this is split among several claims."""
_FILLER = """a an the of to is was are by at and or from with about approximately only than it its
in on for model"""


@dataclass(frozen=True)
class Quote:
    sentence: str
    place: Place
    option: str = ""
    optional: frozenset[str] = frozenset()
    """The figures for which some row has a dash."""
    models: tuple[str, ...] = ()
    """What the rows have for `{model}`."""


def quotes(post: Post) -> list[Quote]:
    found: dict[str, Quote] = {}
    for block in post.document.blocks:
        table = post.document.tables[block.table] if block.table and block.kind == "row" else None
        if not table:
            made = list(_of_text(post, block))
        elif block is table.rows[0] and any(map(_wanted, table.rows)):
            made = _of_table(post, table)
        else:
            continue
        for quote in made:
            found.setdefault(quote.sentence, quote)
    return list(found.values())


def _wanted(block: Block) -> list[Printed]:
    """An ambiguous figure has no value to check until its author rewrites it."""
    return [number for number in block.numbers if number.must_be_checked and not number.ambiguity]


def _of_text(post: Post, block: Block) -> Iterator[Quote]:
    for (start, end), numbers in block.by_sentence(_wanted(block)).items():
        if block.kind == "data" and (array := re.fullmatch(r"(\w{1,60}): \[.*\]", block.text)):
            sentence = f"{array[1]}: [{{{_identifier(array[1], 'values')}:list}}]"
            place = Place(block, start, end)
            if _binds(post, sentence, numbers, source=True):
                yield Quote(sentence, place, "source=True")
                continue
            if scoped := _scoped(post, sentence, place, numbers):
                yield Quote(scoped, place)
                continue
        for at in range(0, len(numbers), FIELDS):
            part = numbers[at : at + FIELDS]
            span = _window(block, max(start, part[0].start - 1000), min(end, part[-1].end + 1000))
            yield from _of_span(post, Place(block, *span), part)


def _of_span(post: Post, place: Place, numbers: list[Printed]) -> Iterator[Quote]:
    """The whole span if it binds. Markup that reads otherwise once quoted may leave only parts."""
    block = place.block
    whole = _pattern(block, place.start, place.end, numbers, set())
    if sentence := _scoped(post, whole, place, numbers):
        yield Quote(sentence, place)
        return
    for number in numbers:
        spans = [_window(block, number.start - reach, number.end + reach) for reach in (40, 10, 0)]
        patterns = [_pattern(block, *span, [number], set()) for span in spans] + ["{figure}"]
        options = (_scoped(post, pattern, place, [number]) for pattern in patterns)
        yield Quote(
            next(filter(None, options), patterns[0]), Place(block, number.start, number.end)
        )


def _scoped(post: Post, sentence: str, place: Place, numbers: list[Printed]) -> str:
    """The sentence with the least that tells it from its like elsewhere, or nothing."""
    context = post.contexts.of(place)
    table = post.document.tables.get(place.block.table or 0)
    scopes = [*_headers(table), context.group] if table else []
    options = [_escaped(scope) + SCOPE + sentence for scope in scopes if scope]
    options.insert(len(options) if table and table.headers else 0, sentence)
    options += [_escaped(heading) + SCOPE + sentence for heading in context.headings[-1:]]
    if found := next((option for option in options if _binds(post, option, numbers)), ""):
        return found
    try:
        matches = post.find(sentence)
    except ClaimsError:
        return ""
    for ordinal, match in enumerate(matches, 1):
        if _captures([match], numbers) and _binds(post, f"#{ordinal}{SCOPE}{sentence}", numbers):
            return f"#{ordinal}{SCOPE}{sentence}"
    return ""


def _headers(table: Table) -> list[str]:
    """The header's rows from the lowest, which names the columns."""
    return [header.text.strip("| ") for header in reversed(table.headers)]


def _window(block: Block, start: int, end: int) -> tuple[int, int]:
    """Widen a span to whole words and numbers."""
    start = block.text.rfind(" ", 0, start) + 1 if start > 0 else 0
    space = block.text.find(" ", end - 1)
    end = len(block.text) if space < 0 else space
    for number in block.numbers:
        start = number.start if number.start < start < number.end else start
        end = number.end if number.start < end < number.end else end
    return start, end


def _binds(post: Post, sentence: str, numbers: list[Printed], *, source: bool = False) -> bool:
    try:
        return _captures(post.bind(sentence, source=source), numbers)
    except ClaimsError:
        return False


def _captures(matches: list[Match], numbers: list[Printed]) -> bool:
    return {number for match in matches for _, number in figures_of(match)}.issuperset(numbers)


def _pattern(
    block: Block, start: int, end: int, numbers: list[Printed], taken: set[str], title: str = ""
) -> str:
    parts, done = [], start
    for number in numbers:
        before = block.text[done : number.start]
        name = _identifier(title or " ".join(words(before)[-1:]), "figure")
        name = "sd" if before.rstrip().endswith("±") else name
        parts += [_escaped(before), f"{{{_unused(name, taken)}}}"]
        done = number.end
    return "".join([*parts, _escaped(block.text[done:end])]).strip()


def _of_table(post: Post, table: Table) -> list[Quote]:
    """One claim for all the rows if they have one shape, and else one for each row."""
    rows = [row for row in table.rows if not row.is_label]
    fitted = _fit(post, table, rows) if rows else None
    if fitted is None:
        return [quote for row in table.rows for quote in _of_text(post, row)]
    sentence, matches = fitted
    dashes = {name for match in matches for name, value in match.values.items() if value is None}
    models = tuple(str(match.values["model"]) for match in matches if "model" in match.values)
    quote = Quote(sentence, Place(rows[0], 0, 0), EACH_ROW, frozenset(dashes), models)
    labels = (row for row in table.rows if row.is_label)
    return [quote, *(other for row in labels for other in _of_text(post, row))]


def _fit(post: Post, table: Table, rows: list[Block]) -> tuple[str, list[Match]] | None:
    """A sentence that means this table and captures every figure of its rows, if there is one."""
    sentence = _row_pattern(rows)
    caption = " ".join(table.caption.split()[:12])
    scopes = [*(_escaped(scope) + SCOPE for scope in [*_headers(table), caption] if scope), ""]
    scopes += [f"#{ordinal}{SCOPE}" for ordinal in range(1, min(len(post.tables), 100) + 1)]
    for scope in scopes:
        try:
            fitted = post.rows(scope + sentence)
            if [row for row, _ in fitted] != rows:
                continue
            matches = [post.require_fit(sentence, row, match) for row, match in fitted]
        except ClaimsError:
            continue
        is_whole = all(_captures([match], _wanted(match.block)) for match in matches)
        return (scope + sentence, matches) if is_whole else None
    return None


def _row_pattern(rows: list[Block]) -> str:
    """A column in which no row has a figure only labels the rows."""
    model = max(rows, key=lambda row: (len(_wanted(row)), len(row.numbers)))
    measured = {
        at
        for row in rows
        for at, column in enumerate(row.columns)
        if any(number.must_be_checked for number in row.numbers_between(column.start, column.end))
    }
    cells: list[str] = []
    taken: set[str] = set()
    for at, column in enumerate(model.columns):
        title = " ".join(column.titles[-1:])
        numbers = [n for n in model.numbers_between(column.start, column.end) if not n.excused_as]
        texts = [_cell(row, at) for row in rows]
        if numbers and at in measured:
            cells.append(_pattern(model, column.start, column.end, numbers, taken, title))
        elif not all(texts):
            cells.append("{...}")
        elif title.lower() == "model" and not taken & {"model"} and all(map(_is_a_name, texts)):
            cells.append(f"{{{_unused('model', taken)}}}")
        else:
            name = _identifier(title, "model" if title.lower() == "model" else "label")
            cells.append(f"{{{_unused(name, taken)}:text}}")
    return CELL_BREAK.join(cells)


def _cell(row: Block, at: int) -> str:
    return row.text[row.columns[at].start : row.columns[at].end].strip() if row.columns[at:] else ""


def _is_a_name(cell: str) -> bool:
    """Whether `{model}` could load it, as it could `gpt2-xl` and not `Ours` or `GPT-2 small`."""
    return bool(re.fullmatch(r"[\w./-]+", cell) and re.search(r"[\d/]", cell))


def words(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    filler = _FILLER.split()
    return [word[:20] for word in re.findall(r"[a-z][a-z0-9]*", plain) if word not in filler]


def _identifier(text: str, otherwise: str) -> str:
    name = "_".join(words(text.replace("=", ""))[:2])
    return name if name and not keyword.iskeyword(name) else otherwise


def _unused(name: str, taken: set[str]) -> str:
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free)
    return free


def _escaped(text: str) -> str:
    """Text that a sentence takes as it stands: no field, no scope and no Markdown link."""
    text = text.replace("{", "{{").replace("}", "}}").replace(SCOPE, " : : ")
    return text.replace("](", "] (").replace(HOLE, "")
