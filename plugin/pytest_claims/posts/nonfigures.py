"""The one table of numbers that are not figures.

A pattern that matches too little costs the author a waiver, and one that matches too much
publishes an unchecked result. So each is as narrow as its usual spelling allows, and a
percentage, a multiplier or a signed number is excused only by those in `SWEEPING`.
"""

import re
from collections.abc import Iterator

from pytest_claims.posts import settings
from pytest_claims.posts.normalise import LETTER

BEFORE, AFTER = 130, 70
"""How far from a number the words of a pattern can lie, but for those in `_LONG`."""
_LONG = ("address", "section number")

_END = r"(?![\d%×]|\.\d| [%±])"
_IN_A_WORD = rf"(?:(?<={LETTER})|(?<={LETTER}[-–_]))\d+{_END}"
_HEAD = rf"\d{{1,2}}\.[1-3]?\d{_END}"
_PART = rf"(?:[A-Z]|[1-9]\d?)(?:\.[12]?\d){{0,3}}{_END}[a-z]?\b"
_INDEX = rf"\d{{1,3}}{_END}"
_YEAR = r"(?:19\d\d|20[0-3]\d)"
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_PARTS = (
    "(?:sub)?section|sec|chapter|table|tab|figure|fig|equation|eqn?|appendix|appendice|theorem"
    "|lemma|definition|algorithm|listing|footnote|experiment|page"
)
_SOFTWARE = (
    "python|pytorch|torch|cuda|transformer[-_ ]?lens|transformers|nnsight|numpy|scipy|jax|pytest"
    "|tensorflow|ubuntu|macos|apache|cc[- ]by(?:-[a-z]{2}){0,2}"
)
_FAMILIES = "gpt|llama|claude|gemini|qwen|phi|sonnet|opus|haiku|grok"


SCORES = "auc|auroc|acc|accuracy|bleu|rouge|mse|rmse|mae|ppl|loss|kl|nll|score|precision|recall|map"
"""Names of what is measured and never negative, so that `AUC-7.5` is no model and no minus."""
_LEVEL = r"(?<![\d.,+−–±~-])(?:9[059](?:\.\d)?|68|80|89) ?%"
_METHODS = (
    "confidence|credible|credibility|prediction|bootstrap(?:ped)?|percentile|wilson|wald|score|exact"
    "|clopper[-–]pearson|binomial|normal|student's|t|bca|paired|pointwise|posterior|two-sided"
    "|cluster(?:ed)?|simultaneous"
)


def _several(member: str) -> str:
    """Two or more, in a list that stops at its `and`."""
    last = rf"(?:,? (?:and|or|&) | ?[-–] ?){member}"
    return rf"{member}(?:(?:(?:, ?| |/){member}){{1,200}}(?:{last})?|{last})"


SWEEPING = {
    "confidence level": (
        rf"{_LEVEL}[- ](?i:(?:(?:{_METHODS})[- ]){{0,3}}"
        r"(?:intervals?|confidence (?:level|band|bound|region|limit)s?)|"
        rf"(?:(?:{_METHODS})[- ]){{0,3}}(?-i:CIs?|CrI|HDI))\b"
        r"|(?<![\d.])(?:[15]|10|0\.1) ?% (?:significance level|level of significance)"
        r"|(?<=\bat the )(?:(?:[15]|10|9[059]) ?%|0?\.0[15]) (?:significance )?level\b"
        r"|(?i:\b(?:significance|confidence) (?:level|threshold))(?: of| is| was|:)? \(?(?:α ?= ?)?"
        r"(?:(?:[15]|10|9[059]) ?%|0?\.(?:0?0[15]|9[59]))(?!\d)"
    ),
    "constant": (
        r"(?:\b(?:else|between|or|and|used?)|[≈(]) ?[-–−+]1(?= (?:if|and|to|or|→) |\)|\.(?!\d)|$)"
        r"|\b(?:like|such as|e\.g\.,?) (?:[a-z]+ ){0,3}`?[\d.]{1,9} [<>] [\d.]{1,9}"
    ),
    "address": r"\b(?:https?://|www\.|doi:|10\.\d{4,9}/)[^\s|<>\"“”)\]—]+",
    "styling": r"\b(?:rgba?|hsla?|oklch|calc|translate[XY]?|cubic-bezier)\([^()]{1,80}\)",
}
PATTERNS = {
    "name": (
        rf"(?=\d){_IN_A_WORD}"  # L10H2, GPT-2
        rf"|(?<={LETTER})[1-9]\d?\.\d{_END}"  # Qwen2.5
        rf"|\b(?!(?i:{SCORES})[-–])[A-Z]{LETTER}{{0,20}}[-–][1-9]\d?\.\d{_END}"  # GPT-3.5
        rf"|\b(?:[LH]|[aA]){_HEAD}"  # L9.10
        rf"|(?i:\b(?:{_FAMILIES}))[- ][1-5]\.\d{_END}"  # Llama 3.2
    ),
    "model size": (
        r"(?<![\d.])\d{1,4}(?:\.\d{1,2})?(?:[BM]\b|[bm]\b(?<!\d\.\d\d.)| [bm]illion[- ]param)"
    ),
    "head": (
        rf"(?i:\b(?<!per )(?<!per-)(?:head|mover)) {_HEAD}"
        rf"|(?i:\b(?:heads?|movers))(?:: | \(?){_several(_HEAD)}"
    ),
    "layer": (
        rf"(?i:\b(?:layer|head|mlp|neuron|seed)) {_INDEX}"
        rf"|(?i:\b(?:layers|heads|mlps|seeds)) {_several(_INDEX)}"
    ),
    "reference": (
        rf"(?i:\b(?<!the )(?<!this )(?<!our )(?<!that )(?:{_PARTS}))"
        rf"(?:s\.? {_several(_PART)}|\.? (?:{_PART}|\({_PART}\)))"
        rf"|§§? ?{_PART}(?:[-–]{_PART})?"
        r"|\b[A-H](?:\.\d{1,2}){1,3}\b"  # A.2
        r"|\[[1-9]\d{0,2}(?:(?:, ?|[-–])\d{1,3}){0,20}\](?<!: \[\d\])"
        r"|\b\d\d(?:0[1-9]|1[0-2])\.\d{4,5}(?:v\d+)?\b"  # arXiv
    ),
    "section number": (
        r"^[1-9]\d?(?:\.1?\d){0,3}\.?(?= [A-Z][a-z][^.|%]{0,120}$| [A-Z]{2}[^.|%]{0,120}$)"
    ),
    "date": (
        rf"\b{_YEAR}[-–/.]\d\d?[-–/.]\d\d?\b|\b\d\d?[-–/.]\d\d?[-–/.]{_YEAR}\b"
        rf"|\b{_MONTH} \d\d?{_END}|(?<![\d.])\d\d?(?:st|nd|rd|th)? {_MONTH}"
        rf"|(?<![\d.,=]){_YEAR}{_END}(?! [a-z]{{3,20}}s\b)|\b\d\d?:\d\d(?::\d\d)?{_END}"
    ),
    "version": (
        r"(?<![\d.])\d{1,4}(?:\.\d{1,6}){2,4}|(?:\bv|\b[Vv]ersion )\d{1,4}(?:\.\d{1,6}){1,4}"
        r"|\bC?Python 3\.\d\d?(?:(?:,? and |,? or |[-–]|, )3\.(?:9|1\d)\b){1,9}"
        rf"|(?i:\b(?:release|{_SOFTWARE}))(?:[- ]| ?[=><~]= ?| ?≥ ?)[1-9]\d?\.\d\d?{_END}"
    ),
    "styling": (
        r"(?<![\d.])\d{0,4}\.?\d{1,4}(?:px|r?em|pt|v[hw]|fr)\b|#[0-9a-fA-F]{6}\b"
        r"|:\.\d[efg]\b"  # a chart's format, {y:.2f}
    ),
}

_COMPILED = [
    (kind, re.compile(pattern), table is SWEEPING)
    for table in (PATTERNS, SWEEPING)
    for kind, pattern in table.items()
]
IN_A_WORD = re.compile(_IN_A_WORD)
COLUMN = re.compile(r"(?i)(?:attention |layer\.)?(head|version|section)s?")
"""The title of a column that says what its cells are."""
HEADS = re.compile(_several(_HEAD))
"""A cell that is a list of heads, if its column's title speaks of heads."""


def spans(text: str, windows: list[tuple[int, int]]) -> Iterator[tuple[int, int, str, bool]]:
    """The start, end and kind of each non-figure, and whether it excuses any number inside."""
    for window in windows:
        for start, end in settings.spans(text, *window):
            yield start, end, "setting", True
    if not windows:
        return
    for kind, pattern, total in _COMPILED:
        searched = [(0, len(text))] if kind in _LONG else windows
        for window in searched:
            for found in pattern.finditer(text, *window):
                yield found.start(), found.end(), kind, total
