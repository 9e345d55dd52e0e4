"""Which numbers of a piece of TeX maths belong to a formula, and so report nothing.

The maths is cut at its relations. A side that is only numbers, as in `r = 0.93`, is a value. A
side with a variable in it, as in `h_{l-1}` or `0.5 x^2`, is a formula.
"""

import re

from pytest_claims.posts.source_map import Traced

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?P<percent>[ }]*\\?%)?")
_WORDS = re.compile(r"\\(?:text[a-z]{0,2}|mbox|label|tag|begin|end|(?:text)?color)\s*\{[^{}]*\}")
_NEUTRAL = re.compile(
    r"(?<=\d)[ {]*(?:\\(?:mathrm|text)\{)?[eE](?=[ {}^]*[-+]?[ {}]*\d)"
    r"|(?<=[\d)])[ {]*(?:\\mathrm\{)?(?:pp|ms|[KMB]|(?<=\.\d)[kx]|(?<=\d\d)[kx])(?![\w(^])"
    r"|\\(?:math(?:bf|rm|it|sf|tt)|bm|boldsymbol|bf|rm|(?:und|ov)erline|boxed|left|right"
    r"|[bB]igg?[lr]?|pm|mp|times|cdot|(?:up|down)arrow|d?dagger|star|ast|circ|[a-z]+style|tiny"
    r"|small|scriptsize|footnotesize|num|SI|qty|percent|[dt]?frac|nicefrac|phantom)(?![a-zA-Z])"
    r"|\\[,;:! ]"
)
"""Commands, powers and units that leave a number a number."""
_SCRIPT = re.compile(rf"(?P<base>[\d%][ }}]*)?(?P<script>[_^]\s*(?:{_GROUP}|\\[a-zA-Z]+|\w))")
_ARGUMENTS = re.compile(
    r"(?<=[a-zA-Z])(?<!\\in)(?<!CI)(?<!\\to)(?<!\\approx)[ }\x00]*+"
    r"(?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
)
_RELATION = re.compile(
    r"\\(?:approx|sim(?:eq)?|[lg]eq?|[lg]eqslant|ll|gg|[lg]t|lesssim|gtrsim|neq?|equiv|propto|in|to"
    r"|(?:long)?[rR]ightarrow|leftarrow|gets|mapsto|q?quad)(?![a-zA-Z])|\\\\|[=<>&:;≈≤≥→∈]"
    r"|,(?=[ (]*\\?[a-zA-Z])"
)
_VARIABLE = re.compile(r"[^\W\d_]")
_LABELLED = re.compile(
    r"[\s{}(\x00]*+(?:\\?[^\W\d_]+[\s{}\x00]*+)?[-+]?[\s{]*+\d+\.\d+[\s{})\x00]*+"
    r"(?:\\sigma|[a-z]{2,8})?[\s{}).,]*+"
)
"""One decimal with a label or a unit, such as `\\Delta 0.3` or `3.2\\sigma`."""
_SETS = re.compile(r"\\\{")
_SPACE = re.compile(r"(?<![,\s])\s+")


def without_spaces(maths: Traced) -> Traced:
    """TeX ignores them. One after a comma stays, or a list would read as one number."""
    return maths.sub(_SPACE, "")


def in_formulas(maths: Traced) -> set[int]:
    """The origins of the digits that are part of a formula."""
    if not _NUMBER.search(maths.text):
        return set()
    found: set[int] = set()

    def excuse(start: int, end: int, *, decimals: bool) -> None:
        for number in _NUMBER.finditer(text, start, end):
            if not number["percent"] and (decimals or "." not in number[0]):
                found.update(maths.origins[slice(*number.span())])

    def script(match: re.Match[str]) -> str:
        # After a number it is a power or an error bar. `x_{acc=0.17}` too holds a value.
        indicator = (match["base"] or "").startswith("1}") and match["script"].startswith("_")
        if not match["base"] or indicator or _VARIABLE.search(match["script"]):
            excuse(*match.span("script"), decimals=not match["base"] and "=" not in match[0])
        return (match["base"] or "") + "\0" * len(match["script"])

    def arguments(match: re.Match[str]) -> str:
        excuse(*match.span(), decimals=True)
        return "f" * len(match[0])

    text = _NEUTRAL.sub(_blank, maths.text)
    text = _WORDS.sub(_blank, text)
    text = _SCRIPT.sub(script, text)
    text = _ARGUMENTS.sub(arguments, text)
    symbolic = bool(_VARIABLE.search(_RELATION.sub("", text)))
    start, before = 0, ""
    for relation in [*_RELATION.finditer(text), None]:
        end = relation.start() if relation else len(text)
        side, source = text[start:end], maths.text[start:end]
        if _VARIABLE.search(side):
            excuse(start, end, decimals=not _LABELLED.fullmatch(side))
        elif _SETS.search(side):
            excuse(start, end, decimals=True)
        elif before in (r"\in", "∈") or _is_constant(side, source, symbolic=symbolic):
            excuse(start, end, decimals=False)
        start, before = (relation.end(), relation[0]) if relation else (end, "")
    return found


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _is_constant(side: str, source: str, *, symbolic: bool) -> bool:
    """Whether it is only such numbers as `1/3`, `[-1, 1]` or the `-1` of `y = -1`."""
    numbers = [number[0] for number in _NUMBER.finditer(side)]
    if ("/" in side or "frac" in source) and numbers[:1] == ["1"] and len(numbers[-1]) == 1:
        return True
    several = len(numbers) > 1 or r"\pm" in source
    return (symbolic or several) and set(numbers) <= {"0", "1", "2"} and r"\times" not in source
