"""A claim's sentence, as runs of fixed tokens with gaps between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from pytest_claims.errors import ClaimsError
from pytest_claims.masking import masked, secrets
from pytest_claims.posts.fields import Field, filled
from pytest_claims.posts.figures import UNIT, Printed, sign_of, unit_of
from pytest_claims.posts.normalise import tidy
from pytest_claims.posts.numbers import as_written
from pytest_claims.posts.source_map import Traced
from pytest_claims.posts.tokens import NUMBER, tokens

MAX_LENGTH = 4000
MAX_GAPS = 40
SCOPE = " :: "
"""Before this, a sentence quotes the header, caption, group or heading that it stands under."""

_secrets = cache(secrets)
_ORDINAL = re.compile(r"#([1-9]\d{0,3})")
_FIGURE, _GAP = "\ue000", "\ue001"
_WITHOUT_MARKERS = str.maketrans("", "", _FIGURE + _GAP)
# `+{x}%` spells out a sign and a unit that belong to the figure itself.
_DRESSED = re.compile(
    rf"((?<![\w{_FIGURE}%×)\]])[-–−+])?{_FIGURE}((?:{UNIT})(?!(?<=×) ?{_FIGURE}))?"
)
_LINK = re.compile(rf"\[([^\[\]]*)\]\([^()\s{_FIGURE}{_GAP}]*\)")


@dataclass(frozen=True)
class Slot:
    """A `{name}`, with the sign and unit that the sentence puts on it."""

    name: str
    sign: str = ""
    unit: str = ""

    def accepts(self, number: Printed | None) -> bool:
        if number is None:
            return True
        return self.sign in ("", number.sign) and self.unit in ("", number.unit)


@dataclass
class Run:
    keys: list[str] = field(default_factory=list)
    numbers: dict[int, Slot | str] = field(default_factory=dict)
    """For each number among the keys, its slot or the key of the number that is written out."""
    starts_word: bool = True
    ends_word: bool = True


@dataclass(frozen=True)
class Gap:
    kind: str
    """`skip`, `text` or `list`."""
    name: str = ""


@dataclass(frozen=True, eq=False)
class Sentence:
    written: str
    runs: list[Run]
    """One more than the gaps. Only the first and the last can be empty."""
    gaps: list[Gap]
    names: list[str]
    scope: "Sentence | None"
    ordinal: int = 0
    """With the scope `#2`, it means the second place or table that fits."""

    @property
    def figures(self) -> list[str]:
        """The names of the fields that each take one figure."""
        numbers = (number for run in self.runs for number in run.numbers.values())
        return [number.name for number in numbers if isinstance(number, Slot)]

    @property
    def lists(self) -> list[str]:
        return [gap.name for gap in self.gaps if gap.kind == "list"]


@cache
def parse(written: str) -> Sentence:
    """Read a sentence such as `{model:text} recovers {coverage} {...}`."""
    if len(written) > MAX_LENGTH:
        raise _malformed(written[:60], f"is over the limit of {MAX_LENGTH} characters: use {{...}}")
    scope, _, body = _secrets().sub(masked, " ".join(written.split())).rpartition(SCOPE)
    slots: list[str] = []
    gaps: list[Gap] = []

    def marker(field: Field) -> str:
        if field.kind not in ("", "text", "list"):
            raise _malformed(written, f"has {field.written}: a field is {{name}}, :text or :list")
        if not field.name:
            gaps.append(Gap("skip"))
        elif field.kind or field.name == "model":
            gaps.append(Gap(field.kind or "text", field.name))
        else:
            slots.append(field.name)
            return _FIGURE
        return _GAP

    marked = filled(body.replace(r"\|", "∣").translate(_WITHOUT_MARKERS), marker)
    text = tidy(Traced.of(_LINK.sub(r"\1", marked)))
    names = [*slots, *(gap.name for gap in gaps if gap.name)]
    runs = _runs(text.text.strip("| "), iter(slots))
    if len(gaps) > MAX_GAPS:
        raise _malformed(written, f"has over {MAX_GAPS} of {{...}}, :text and :list: split it")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise _malformed(written, f"has {{{twice}}} twice: give each field its own name")
    if not all(run.keys for run in runs[1:-1]):
        raise _malformed(written, "has two open-ended fields in a row: put a word between them")
    if not any(run.keys for run in runs):
        raise _malformed(written, "has no word to look for: quote some of the post")
    if ordinal := _ORDINAL.fullmatch(scope):
        return Sentence(written, runs, gaps, names, None, int(ordinal[1]))
    return Sentence(written, runs, gaps, names, parse(scope) if scope else None)


def _runs(text: str, names: Iterator[str]) -> list[Run]:
    dress = [(found[1] or "", found[2] or "") for found in _DRESSED.finditer(text)][::-1]
    text = _DRESSED.sub(_FIGURE, text)
    runs = [Run()]
    for key, start, end, number in tokens(text, as_written(Traced.of(text))):
        run = runs[-1]
        if key == _GAP:
            run.ends_word = text[start - 1 : start] in ("", " ")
            runs.append(Run(starts_word=text[end : end + 1] in ("", " ")))
            continue
        if key == _FIGURE:
            sign, unit = dress.pop()
            run.numbers[len(run.keys)] = Slot(next(names), sign_of(sign), unit_of(unit))
        elif key == NUMBER:
            run.numbers[len(run.keys)] = number.key if number else ""
        run.keys.append(NUMBER if key == _FIGURE else key)
    return runs


def _malformed(written: str, problem: str) -> ClaimsError:
    return ClaimsError(f'the sentence "{written}" {problem}')
