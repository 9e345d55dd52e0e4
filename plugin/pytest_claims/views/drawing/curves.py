"""Several estimates in order: a trend, a dose-response curve, or what `largest` picked from."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from pytest_claims.record.schema import Check, Measurement, Point
from pytest_claims.record.units import Unit
from pytest_claims.views.drawing.scales import Scale, drawable, typeset

MOST_LABELS = 12
LONGEST_LABEL = 16
CHARACTER = 7
"""About how many pixels one takes in a label."""

_NUMBER = re.compile(r"(?<![\w.])[-−]?\d+(?:\.\d+)?(?![\w.])")


@dataclass(frozen=True)
class Step:
    point: Point
    label: str
    x: float
    """In percent of the width."""


@dataclass(frozen=True)
class Curve:
    check: Check
    unit: Unit
    title: str
    axis: str
    """What the labels are of."""
    steps: list[Step]
    every: list[tuple[str, Point]]
    """With its label, each of the estimates, including any that are not drawn."""
    joined: bool
    threshold: float | None
    scale: Scale

    @property
    def drawn(self) -> list[Step]:
        return [step for step in self.steps if drawable(step.point.value)]

    @property
    def labelled(self) -> list[Step]:
        return self.steps[:: math.ceil(len(self.steps) / MOST_LABELS)]

    @property
    def label_width(self) -> float:
        places = [step.x for step in self.labelled]
        return round(min((b - a for a, b in pairwise(places)), default=100), 2)

    def is_crowded(self, pixels: int) -> bool:
        """Whether some word of a label, or a value, is too wide for its place in such a plot."""
        texts = (f"{step.label} {self.numbers(step.point)[0]}" for step in self.labelled)
        longest = max(len(word) for text in texts for word in re.split(r"\s|(?<=\w-)", text))
        return CHARACTER * longest > pixels * self.label_width / 100

    @property
    def basis(self) -> str:
        sizes = sorted({step.point.n for step in self.steps})
        if not sizes[-1]:
            return "exact"
        parts = [f"n = {sizes[-1]:,}" if len(sizes) == 1 else f"n up to {sizes[-1]:,}"]
        if self.check.level:
            parts.append(f"{100 * self.check.level:.6g}% intervals")
        return ", ".join(parts)

    def y(self, value: float) -> float:
        return round(100 - self.scale.at(value), 2)

    def ends(self, step: Step) -> tuple[float, float]:
        low, high = self.scale.span(step.point)
        return round(100 - low, 2), round(100 - high, 2)

    @property
    def line(self) -> str:
        return " ".join(f"{step.x},{self.y(step.point.value or 0)}" for step in self.drawn)

    @property
    def band(self) -> str:
        lower = [f"{step.x},{self.ends(step)[0]}" for step in self.drawn]
        upper = [f"{step.x},{self.ends(step)[1]}" for step in reversed(self.drawn)]
        return " ".join(lower + upper)

    def numbers(self, point: Point) -> tuple[str, str]:
        value, interval = self.unit.parts(point.value, point.low, point.high)
        return typeset(value), typeset(interval)


def curve(check: Check, unit: Unit, measurements: Sequence[Measurement] = ()) -> Curve:
    """The check's `series`. Steps with no names of their own are told apart by `measurements`."""
    axis, labels = _labels(check.series, measurements)
    every = shown = list(zip(labels, check.series, strict=True))
    doses = _doses(labels)
    if check.kind == "trend":
        title = f"Claimed: each step is {'below' if '>' in check.relation else 'above'} the last"
    else:
        values = [point.value for point in check.series if drawable(point.value)]
        highest = max(values, default=None) in (check.value, check.threshold)
        title = f"The {'largest' if highest else 'smallest'} of these {len(every):,} is judged"
        if len(every) > MOST_LABELS:
            title += f"; the {MOST_LABELS} nearest to it are drawn"
            ranked = sorted(every, key=lambda step: step[1].value or 0, reverse=highest)
            shown, doses = ranked[:MOST_LABELS], []
    threshold = None if check.kind == "trend" or check.difference else check.threshold
    ends = (end for _, point in shown for end in (point.value, point.low, point.high))
    places = _places(len(shown), doses)
    return Curve(
        check=check,
        unit=unit,
        title=title,
        axis=axis,
        steps=[Step(point, label, x) for (label, point), x in zip(shown, places, strict=True)],
        every=every,
        joined=check.kind == "trend" or bool(doses),
        threshold=threshold if drawable(threshold) else None,
        scale=Scale.around([threshold, *ends]),
    )


def without_shared_words(names: Sequence[str]) -> tuple[str, list[str]]:
    """What the names have in common at both ends, and what is left of each.

    >>> without_shared_words(["loss without 9.9 at END", "loss without 9.6 at END"])
    ('loss without … at END', ['9.9', '9.6'])
    """
    split = [name.replace("@", " @").split() for name in names]
    before = _shared_start(split)
    split = [words[len(before) :] for words in split]
    after = _shared_start([words[::-1] for words in split])[::-1]
    left = [_joined(words[: len(words) - len(after)]) for words in split]
    return _joined([*before, "…", *after]) if before or after else "", left


def _joined(words: list[str]) -> str:
    return " ".join(words).replace(" @", "@")


def _shared_start(split: list[list[str]]) -> list[str]:
    columns = zip(*split, strict=False)
    return [column[0] for column in takewhile(lambda words: len(set(words)) == 1, columns)]


def _labels(series: Sequence[Point], measurements: Sequence[Measurement]) -> tuple[str, list[str]]:
    names = [point.name for point in series]
    shared, left = without_shared_words(names)
    if _tell_apart(names) and max(map(len, names)) <= LONGEST_LABEL // 2:
        return "", names
    if _tell_apart(left) and max(map(len, left)) <= LONGEST_LABEL:
        return shared, left
    if setting := _varied_setting(measurements, len(series)):
        return setting
    if _tell_apart(left):
        return shared, left
    if _tell_apart(names):
        return "", names
    return "step", [str(number) for number in range(1, len(series) + 1)]


def _tell_apart(labels: Sequence[str]) -> bool:
    return all(labels) and len(set(labels)) == len(labels)


def _varied_setting(measurements: Sequence[Measurement], n: int) -> tuple[str, list[str]] | None:
    """The number in the runs' edits that takes another value at each step, such as a scale."""
    settings: dict[tuple[str, str], list[float]] = defaultdict(list)
    for measurement in measurements:
        edits = measurement.protocol.get("edits")
        for edit in edits if isinstance(edits, list) else ():
            for field, value in edit.items() if isinstance(edit, dict) else ():
                if type(value) in (int, float):
                    settings[str(edit.get("edit")), field].append(value)
    for (edit, field), values in settings.items():
        if len(values) == len(set(values)) == n:
            return f"{field} of {edit}", [typeset(f"{value:g}") for value in values]
    return None


def _doses(labels: Sequence[str]) -> list[float]:
    """The number in each label, if the labels differ in nothing else and run one way."""
    found = [_NUMBER.findall(label) for label in labels]
    if any(len(each) != 1 for each in found) or len({_NUMBER.sub("", s) for s in labels}) > 1:
        return []
    doses = [float(each[0].replace("−", "-")) for each in found]
    gaps = [after - before for before, after in pairwise(doses)]
    one_way = all(gap > 0 for gap in gaps) or all(gap < 0 for gap in gaps)
    return doses if one_way and all(map(drawable, doses)) else []


def _places(n: int, doses: Sequence[float]) -> list[float]:
    """In proportion to the doses, or evenly where that would crowd their labels."""
    shares = [(index + 0.5) / n for index in range(n)]
    if len(doses) > 2:
        spread = [(dose - doses[0]) / (doses[-1] - doses[0]) for dose in doses]
        if min(after - before for before, after in pairwise(spread)) >= 1 / 10:
            shares = [shares[0] + share * (shares[-1] - shares[0]) for share in spread]
    return [round(100 * share, 2) for share in shares]
