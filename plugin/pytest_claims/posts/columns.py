"""What a table's titles and caption, or a chart's keys, say of the numbers under them."""

import re

from pytest_claims.posts import nonfigures, settings
from pytest_claims.posts.document import Block, Column
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.normalise import LOWERED
from pytest_claims.posts.numbers import numbers_in
from pytest_claims.posts.source_map import Traced

_PERCENT_TITLE = re.compile(r"(?i)(?<!\d)(?<!\d )(?:%|\b(?:pct|per ?cent(?:age)?)\b)|\(pp\)")
_PERCENT_CAPTION = re.compile(
    r"(?i)[(\[](?:[^()\d]{0,30}[ ,])?%[^()]{0,40}[)\]]|\bin (?:%|per ?cent)|\bare percentages\b"
)
_SCALED_TITLE = re.compile(
    r"[×x] ?10(?P<power>⁻[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})|\(10(?P<bare>⁻[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})\)"
    r"|\((?:in )?(?:(?P<thousands>[kK]|thousands)|(?P<millions>M|millions))\)"
)
_OWN_UNITS = re.compile(r"[%×(/]|\d ?[^\W\d]")
"""A cell whose numbers may not all be in its column's unit, such as `12 (40)` under `n (%)`."""
_NO_PERCENTAGE = re.compile(
    r"(?i)\(|#|^[nkp]$|\b(?:loss|nll|kl|ppl|perplexity|ld|logits?|time|latency|speed(?:up)?|cost"
    r"|rank|count|number|params?|parameters|size|layers?|heads?|depth|width|epochs?|steps?|seeds?"
    r"|tokens|examples|samples|prompts|year|flops|l0)\b"
)
"""The title of a column that a caption's `(%)` does not speak of."""
_SERIES = re.compile(r"(?:(\w{1,60}): )?\[[^\]]*\]|(\w{1,60}): [-+]?\d+")
_MEASURED_KEY = re.compile(r"(?i).*(?:pct|percent(?!ile)).*|y|values?|scores?|count|acc(?:uracy)?")
_AXIS_KEY = re.compile(
    r"(?i)(?:.*_)?(?:x|k|n|ids?|ind(?:ex|ices)|labels?|categories|layers?|heads?|positions?|steps"
    r"|epochs?|seeds?|sizes?|years?|ticks|shape|rgba?)|x(?:s|_\w*|vals|values|data)|[nk]s"
)


def read_row(row: Block, caption: str) -> None:
    """`caption` is empty unless it is surely this table's."""
    percent_titled = any(_PERCENT_TITLE.search(t) for c in row.columns for t in c.titles)
    all_percent = not percent_titled and bool(_PERCENT_CAPTION.search(caption))
    for at, column in enumerate(row.columns):
        numbers = row.numbers_between(column.start, column.end)
        if not numbers or not column.titles:
            continue
        cell = row.traced[column.start : column.end]
        _excuse(numbers, column, cell, row.columns[0], row)
        numbers = [number for number in numbers if not number.excused_as]
        title = " ".join(column.titles)
        by_caption = all_percent and at > 0 and not _NO_PERCENTAGE.search(title)
        bare = not _OWN_UNITS.search(cell.text)
        for number in numbers:
            if _is_percent(column.titles) or (by_caption and abs(number.value or 0) <= 100):
                number.result_like = True
                number.percent |= bare
            elif bare and (scale := _SCALED_TITLE.search(title)):
                number.exponent += _power(scale)


def read_header(header: Block) -> None:
    for scale in _SCALED_TITLE.finditer(header.text):
        for number in header.numbers_between(*scale.span()):
            number.excused_as = "scale"


def _is_percent(titles: tuple[str, ...]) -> bool:
    """A title over several columns holds for those that name no other kind of number."""
    *upper, own = titles
    inherited = any(map(_PERCENT_TITLE.search, upper)) and not _NO_PERCENTAGE.search(own)
    return inherited or bool(_PERCENT_TITLE.search(own))


def _power(scale: re.Match[str]) -> int:
    if raised := scale["power"] or scale["bare"]:
        return int(raised.translate(LOWERED))
    return 3 if scale["thousands"] else 6


def _excuse(
    numbers: list[Printed], column: Column, cell: Traced, first: Column, row: Block
) -> None:
    title = column.titles[-1]
    named = nonfigures.COLUMN.fullmatch(title)
    if named or ("head" in title.lower() and nonfigures.HEADS.fullmatch(cell.text)):
        titled = Traced.join([cell[:1].shown_as(named[1] if named else "head"), cell], " ")
        kinds = {number.origin: number.excused_as for number in numbers_in(titled)}
        for number in numbers:
            number.excused_as = number.excused_as or kinds.get(number.origin, "")
    label = row.text[first.start : first.end]
    lists_settings = column is not first and settings.TABLE.fullmatch(
        first.titles[-1] if first.titles else ""
    )
    if lists_settings or any(map(settings.NAME.fullmatch, (title, label))):
        for number in numbers:
            number.excused_as = number.excused_as or "setting"


def read_data(block: Block) -> None:
    """Whole numbers are results in a chart's array, unless its key names an axis."""
    for found in _SERIES.finditer(block.text):
        in_array = found[0].endswith("]")
        if in_array:
            counts = not _AXIS_KEY.fullmatch(found[1] or "")
        else:
            counts = bool(_MEASURED_KEY.fullmatch(found[2]))
        for number in block.numbers_between(*found.span()):
            if in_array and number.excused_as in ("reference", "date"):
                number.excused_as = ""
            number.result_like |= counts
