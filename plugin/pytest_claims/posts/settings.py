"""The numbers that say how an experiment was set up, and so are no results of it.

As in `nonfigures`, each pattern needs words that only a setting has. What it excuses is still
listed by `pytest-claims figures`, as `plain`.
"""

import re
from collections.abc import Iterator

_NAMES = (
    r"(?:(?:peak|max(?:imum)?|min(?:imum)?|initial|base|final) )?(?:learning[- _]rates?|lr)"
    r"|weight[- _]decay|drop-?out(?: rate| probability)?|momentum|(?:sampling )?temperature"
    r"|top[-_ ]?p|label[- ]smoothing|warm-?up(?: ratio| fraction)?|step[- ]size|tolerance"
    r"|grad(?:ient)?(?:[- ]norm)?[- ]clip(?:ping)?(?: norm| threshold)?"
    r"|max(?:imum)? grad(?:ient)? norm|discount factor|lora alpha"
    r"|(?:l[12₁₂]|sparsity|regulari[sz]ation)[- ](?:coefficient|penalty|weight|strength)"
    r"|(?:adamw? )?(?:betas|(?:β|beta)_?[12₁₂]|epsilon|eps|[εϵ])"
)
_VALUE = (
    r"[-+−]?(?:\d{0,9}\.)?\d{1,12}(?:[eE][-+−–]?\d+|(?:e| ?[×x·⋅] ?10)?[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+|/\d{1,6})?"
    r"(?![\d×]|\.\d| ?(?:[%±]|pp\b))"
)
_LISTED = rf"[(\[{{]{_VALUE}(?:,? ?(?:and )?{_VALUE}){{0,20}}[)\]}}]"
_VALUES = rf"(?:{_LISTED}|{_VALUE})"
_SHARE = r"\d\d?(?:\.\d)? ?%?"
_SYMBOL = r"(?<![\w^])[αγδεϵλωθηqkCT](?:_[\w,]{1,10}|[₀-₉])?"
"""Letters that name a knob. Not r, p, t, z, d, β, ρ, τ, κ, μ or σ, which name statistics."""
_SPACED = (
    r"(?:log|linearly|evenly|equally)[- ]spaced|spaced evenly|geometrically|uniformly|at random"
    r"|linear sequence|\bgrid\b|\bswe(?:ep|pt)"
)

_NAMED = re.compile(
    rf"(?i:(?<![\w-])(?:{_NAMES}))(?: \(?[^\W\d]\)?)?"
    rf"(?: ?[=:] ?| (?:of|is|was|at|(?:is |was )?(?:set|fixed) (?:to|at)) (?:[^\W\d] ?= ?)?| )"
    rf"{_VALUES}"
    rf"|(?<![\w.]){_VALUE} (?i:learning rate|weight decay|dropout|momentum)\b"
    rf"|(?:\b[Ww]e|\band|\b[Bb]y|,) (?:set|fix|setting|fixing) "
    r"[^\s,;]{1,30}(?: [^\s,;]{1,20}){0,3}"
    rf"(?: ?= ?| to ){_VALUES}"
    rf"|β ?= ?\({_VALUE}, ?{_VALUE}\)"
    rf"|{_SHARE}(?: ?[/:–-] ?{_SHARE}){{1,2}} (?:(?:train|val|test|dev)[\w/–-]{{0,30}} )?split"
    rf"|(?<=\b[Ss]plit )(?:of )?\(?{_SHARE}(?: ?[/:] ?{_SHARE}){{1,2}}"
    r"|\b\d\d ?% (?:held-out )?(?:train(?:ing)?|validation|test) (?:data|set|subset|split)\b"
    r"|\b(?:\d{1,3}× (?:or|and) )?\d{1,3}× (?:expansion|overcomplete)\b"
    r"|(?<=\()chance(?: level)?(?: = |: | is )[\d.]{1,9}%?"
    rf"|\b(?:normal|Gaussian)(?: noise)? with (?:mean \w+ and )?(?:standard deviation|variance) "
    rf"{_VALUE}"
)
_CHOSEN = re.compile(
    rf"(?:{_SYMBOL}|\({_SYMBOL}(?:, ?\w{{1,9}}){{1,4}}\)) ?[=∈] ?{_VALUES}"
    rf"|(?:{_SPACED})(?: [^\s\d]{{1,15}}){{0,6}} (?:{_LISTED}|from {_VALUE} to (?:1-)?{_VALUE})"
    rf"|\bdifferent (?:levels|values|settings) {_LISTED}"
    rf"|\b(?:threshold|cut-?off|target \w{{1,12}}) of {_VALUE}"
    r"|\b(?:below/above|above/below|(?:less/more|more/less) than) [\d.]{1,9}%?"
)
_FOUND = re.compile(
    r"(?i)\b(?:exponent|power[- ]law|scaling law|slope|fit(?:s|ted)?(?! the| a\b)|estimated?\b"
    r"|cronbach|krippendorff|reliab|agreement|optim(?:al|um)|best|critical|peak|find|found|measur"
    r"|obtain|yield|learn(?:s|ed|t)\b|converge|give|get|reach|achiev|recover"
    r"|significan|cliff|cohen|effect size|eigen|angle|fdr|statistic)"
)
"""In a sentence that has one of these before it, `α = 0.76` may have been found and not chosen."""
_INTRODUCES = re.compile(
    r"(?i)(?:\b(?:at|with|for|under|when|where|if|let|us(?:e|es|ed|ing)|set|fix|cho+se|train\w*)\b"
    r".{0,80}|^|\| )\Z"
)
"""`α = 0.5` is a setting after such a word or as a cell, and not in `The decay is α = 0.5`."""

NAME = re.compile(rf"(?i)(?:{_NAMES})(?: \(?[^\W\d]\)?)?")
"""The title of a column, or the label of a row, that holds a setting."""
TABLE = re.compile(r"(?i)hyper-?parameters?")
"""The title of the first column of a table of settings."""


def spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The settings in this stretch of the text."""
    for found in _NAMED.finditer(text, start, end):
        yield found.span()
    for found in _CHOSEN.finditer(text, start, end):
        before = text[max(0, found.start() - 300) : found.start()]
        before = re.split(r"[.!?] (?=[A-Z])", before)[-1]
        introduced = "=" not in found[0] or _INTRODUCES.search(before)
        if introduced and not _FOUND.search(before):
            yield found.span()
