"""What the words and marks around a number do to it: a shared unit, a power, a count of a total."""

import re
from bisect import bisect_left
from itertools import pairwise

from pytest_claims.posts.figures import RAISED, Printed
from pytest_claims.posts.normalise import LETTER, LOWERED

_RANGE = re.compile(r"[-–]| ?[±→] ?")
_LOOSE_RANGE = re.compile(r" [-–] | to ")
_OPENS_RANGE = re.compile(r"(?i)\b(from|between) (?:about |roughly )?\Z")
_POWERS = {" thousand": 3, "M": 6, " million": 6, "B": 9, " billion": 9}
_LARGE = re.compile(rf"(?:{'|'.join(_POWERS)})\b")
_IN_A_NAME = re.compile(rf"(?<={LETTER})|(?<=[\w][-_])(?<!\d-)|(?<=\d\.\d-)|(?<=[A-Za-z]-\d-)")
_SCALED_BRACKET = re.compile(
    r"[(\[](?P<inside>[-+−–±~\d.,;/ ]{1,200})[)\]]"
    rf"(?: ?(?P<percent>%|pp\b|percentage points)| ?[×x·⋅*] ?(?P<ten>10(?P<power>{RAISED}))"
    r"|[eE](?P<e>[-+−]\d{1,3})\b|(?P<k>[kK])\b)"
)
_TO_INTERVAL = re.compile(
    r"[^\d|.;]{0,40}?(?:\d\d(?:\.\d)? ?%[- ][\w ]{0,25}?)?"
    r"(?P<named>\b(?:CIs?|CrI|HDI|IQR|[Ii]nterval)\b[ :=]{0,3}(?:of |is |from )?[(\[]?)"
    r"|,? ?\(?[\[(]"
)
_NAMES_INTERVAL = re.compile(r"\b(?:CIs?|CrI|HDI|IQR)\b[ :=]{0,3}(?:of |is |from )?[(\[]?\Z")
_BETWEEN_ENDS = re.compile(r"[,;] ?| ?[-–] ?| to ")
_OF = re.compile(r" (?:out )?of (?:the |all |our |its |these |those )?| ?/ ?")
_FRACTION = re.compile(r"1/[234](?!\d| \w{3,}s\b)")
"""A half or a quarter, unless it counts something, as in `1/3 seeds`."""
_POSITION = re.compile(r"(?i)\b(?:part|step|page|stage|phase|day|week|round|fold|post) \Z")


def apply(numbers: list[Printed], text: str) -> None:
    """`numbers` are all those of `text`, in order, with the non-figures marked."""
    for number in numbers:
        large = _LARGE.match(text, number.end)
        if large and not number.unit and not _IN_A_NAME.match(text, number.start):
            number.exponent += _POWERS[large[0]]
    for first, second in pairwise(numbers):
        _share_scale(first, second, text)
        _count_of_total(first, second, text)
    starts = [number.start for number in numbers]
    for found in _SCALED_BRACKET.finditer(text):
        inside = numbers[bisect_left(starts, found.start()) : bisect_left(starts, found.end())]
        _scale_bracket(inside, found)
    subject = None
    for low, high in pairwise(numbers):
        if not _read_interval(subject, low, high, text) and low.must_be_checked:
            subject = low


def _share_scale(first: Printed, second: Printed, text: str) -> None:
    """The first of `40–85%`, `17 ± 2%` or `3–5k` leaves its scale to the second."""
    if first.unit or first.exponent or first.ambiguity or not (second.unit or second.exponent):
        return
    if first.excused_as or second.excused_as not in ("", "model size"):
        return
    if not _one_range(first, second, text):
        return
    if second.unit in ("%", "pp", "×"):
        first.percent, first.result_like = second.percent, True
    elif text[first.end : second.start].strip() == "±":
        # `0.512 ± 2e-3` is two numbers, each with its own power.
        if first.decimals == second.decimals and "e" not in second.text.lower():
            first.exponent = second.exponent
    elif first.size <= second.size and "e" not in second.text.lower():
        first.exponent = second.exponent


def _one_range(first: Printed, second: Printed, text: str) -> bool:
    between = text[first.end : second.start]
    if _RANGE.fullmatch(between):
        return True
    if opener := _OPENS_RANGE.search(text, max(0, first.start - 20), first.start):
        return between == (" to " if opener[1].lower() == "from" else " and ")
    assigned = text[max(0, first.start - 2) : first.start].strip().endswith("=")
    return bool(_LOOSE_RANGE.fullmatch(between)) and first.size <= second.size and not assigned


def _count_of_total(first: Printed, second: Printed, text: str) -> None:
    """`26 of 144` and `21/25` are results, where a count by itself need not be."""
    if first.excused_as or second.excused_as or not _OF.fullmatch(text, first.end, second.start):
        return
    in_a_longer_run = "/" in (
        text[first.start - 1 : first.start],
        text[second.end : second.end + 1],
    )
    position = _POSITION.search(text, max(0, first.start - 8), first.start)
    if _FRACTION.match(text, first.start) and " | " not in text:
        return
    if not in_a_longer_run and not position and (first.value or 0) <= (second.value or 0):
        first.result_like = second.result_like = True


def _scale_bracket(numbers: list[Printed], found: re.Match[str]) -> None:
    written = found["power"] or found["e"] or ("3" if found["k"] else "0")
    for number in numbers:
        if number.start >= found.end("inside"):
            number.excused_as = "scale"
        else:
            number.exponent += int(written.translate(LOWERED).replace("−", "-"))
            number.percent |= bool(found["percent"])
            number.result_like = True
            if number.excused_as == "reference":
                number.excused_as = ""


def _read_interval(subject: Printed | None, low: Printed, high: Printed, text: str) -> bool:
    """Whether these two are an interval's ends, as in `85% (CI [51, 150])`, and so in its unit."""
    if not _BETWEEN_ENDS.fullmatch(text, low.end, high.start):
        return False
    named = _NAMES_INTERVAL.search(text, max(0, low.start - 20), low.start)
    link = subject and _TO_INTERVAL.fullmatch(text, subject.end, low.start)
    around = False
    if subject and link:
        # With no word for it, `87% [12, 13]` cites two papers.
        around = low.signed_size <= subject.signed_size <= high.signed_size
        if link["named"] and subject.percent:  # It need not hold its figure, if that is wrong.
            around |= max(low.size, high.size) > 1.5 and subject.size > 1.5
    if not named and not around:
        return False
    for end in (low, high):
        end.result_like = True
        if end.excused_as in ("reference", "formula"):
            end.excused_as = ""
        if subject and around and not end.unit and not end.exponent:
            end.percent, end.exponent = subject.percent, subject.exponent
    return True
