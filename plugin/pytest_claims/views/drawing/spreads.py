"""The per-prompt values behind a mean: their histogram, their extremes, and what was written."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_claims.record.schema import Measurement
from pytest_claims.record.units import Unit
from pytest_claims.views.drawing.scales import drawable, typeset

BINS = 24
PROMPTS = 3
MOST_EXAMPLES = 50


def short(value: float | None, digits: int = 3) -> str:
    return typeset(Unit().number(value, digits))


@dataclass(frozen=True)
class Histogram:
    n: int
    low: float
    mean: float
    high: float
    bars: list[tuple[float, float, float]]
    """The left edge, width and height of each, in percent. Empty if all values are equal."""

    @property
    def mean_at(self) -> float:
        return round(100 * (self.mean - self.low) / (self.high - self.low), 2)


def histogram(values: Sequence[float]) -> Histogram | None:
    values = list(filter(drawable, values))
    if not values:
        return None
    low, high = min(values), max(values)
    bars = []
    if low < high:
        counts = Counter(min(int(BINS * (v - low) / (high - low)), BINS - 1) for v in values)
        tallest, width = max(counts.values()), 100 / BINS
        for index, count in sorted(counts.items()):
            height = max(round(100 * count / tallest, 1), 3)  # One outlier must still show.
            bars.append((round((index + 0.06) * width, 2), round(0.88 * width, 2), height))
    return Histogram(len(values), low, fmean(values), high, bars)


@dataclass(frozen=True)
class Answer:
    """What a run made of one prompt."""

    prompt: str
    value: float
    written: str


def answers(measurement: Measurement, prompts: Sequence[str]) -> list[Answer]:
    n = len(measurement.values)
    prompts = prompts if len(prompts) == n else [f"prompt {index}" for index in range(n)]
    written = measurement.texts if len(measurement.texts) == n else [""] * n
    return list(map(Answer, prompts, measurement.values, written))


def extremes(
    measurement: Measurement, prompts: Sequence[str], claimed_side: str = ""
) -> dict[str, list[Answer]]:
    """By heading. `claimed_side` is `>` or `<` if the claim bounds the mean from that side."""
    if len(set(measurement.values)) < 2:
        return {}
    every = answers(measurement, prompts)
    count = min(PROMPTS, len(every) // 2)
    lowest = heapq.nsmallest(count, every, key=lambda answer: answer.value)
    highest = heapq.nlargest(count, every, key=lambda answer: answer.value)
    if claimed_side in ("<", ">"):
        return {"Worst for the claim": lowest if claimed_side == ">" else highest}
    return {"Lowest": lowest, "Highest": highest}


def evenly(n: int, count: int) -> list[int]:
    """Indices spread over `n` prompts, so that examples are not picked for their effect."""
    return sorted({index * n // count for index in range(count)}) if n else []
