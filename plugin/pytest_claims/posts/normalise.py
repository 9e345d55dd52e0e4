"""One spelling for the characters that a post and a claim's sentence can write in several ways."""

import re

from pytest_claims.posts.source_map import Traced

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
LOWERED = str.maketrans(SUPERSCRIPTS, "0123456789-+")
_RAISED = str.maketrans("0123456789-+−,", SUPERSCRIPTS + "⁻ ")

LETTER = r"[A-Za-zµÀ-ÖØ-öø-\u052f\u1e00-\u1fff\ufb00-\ufb06]"
"""Latin, Greek or Cyrillic, accents included. In other scripts a digit may touch a word and still
be a figure, and each character is a token."""

_SAME = str.maketrans("‐‑‒﹣－＋％．∼～✕⨯", "--–−−+%.~~××")
_SPELLED = {
    "---": "—",
    "--": "–",
    "->": "→",
    "+/-": "±",
    "+/−": "±",
    "+-": "±",
    "…": "...",
    # Maths that the page's own script renders, in formats whose parser does not know of it.
    r"\pm": "±",
    r"\times": "×",
    r"\sim": "~",
    r"\approx": "≈",
    r"\%": "%",
}
_SPELLING = re.compile(
    "|".join(re.escape(s) + ("(?![a-z])" if s[-1].isalpha() else "") for s in _SPELLED)
)
_UNSEEN = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]"
    r"|\[\^[\w-]{1,40}\]|\\[()]|\$(?=[%×])"
)
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_POWER = re.compile(r"\^[{\[]?([-+−]?[0-9]{1,3}(?:,[0-9]{1,3}){0,9})(?![\d%]|\.\d)[}\]]?")
_COMMAS = re.compile(
    r"(?=[-+−\[\d.])(?<![\d.])(?<!\d,)\[?[-+−]?[\d.]++(?:,[-+−]?\.?\d[\d.]*+)++\]?"
)
_ARRAY = re.compile(r"\[[-+.,\deE\s]*+\]")
_COMMA = re.compile("(?<=,)")
THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?")


def tidy(text: Traced) -> Traced:
    """The text with single spaces, and with one form of each sign, power and list of numbers."""
    text = text.shown_as(text.text.translate(_SAME)).sub(_UNSEEN, "").sub(_SPACES, " ")
    text = text.sub(_SPELLING, lambda found: _SPELLED[found[0]])
    text = text.sub(_POWER, lambda found: found[1].translate(_RAISED))
    return text.sub(_COMMAS, lambda found: _spread(text.group(found))).strip()


def tidy_code(text: Traced) -> Traced:
    """The same for source code, where a comma in an array is never a thousands mark."""
    return tidy(text.sub(_ARRAY, lambda found: text.group(found).sub(_COMMA, " ")))


def _spread(run: Traced) -> Traced:
    """Put spaces into `1,2,3` and `0.1,0.2`, and leave `32,000` and `0,70` to be one number."""
    numbers = run.text.strip("[].+-−")
    members = numbers.split(",")
    if any(re.match(r"0\d", member) for member in members[1:]):
        return run
    array = run.text[0] + run.text[-1] == "[]" and (len(members) > 2 or members[0] != "0")
    several = len(members) > 2 and not THOUSANDS.fullmatch(numbers)
    if array or several or run.text == "[0,1]" or all("." in member for member in members):
        return run.sub(_COMMA, " ")
    return run
