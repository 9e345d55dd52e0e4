"""What an inconclusive verdict says of itself. It never invites a second try on the same data."""

import math
from collections.abc import Sequence

from pytest_claims.judging.growth import Look
from pytest_claims.judging.intervals import Interval
from pytest_claims.judging.questions import Doubt

HOPELESS = 10**9


def advice(doubt: Doubt, look: Look) -> str:
    sentences = [doubt.reason]
    if look.number > 1:
        sentences += ["this was the last look, so the result is final", doubt.closeness]
    elif doubt.noun:
        if doubt.enough:
            sentences.append(f"{doubt.enough} as a fresh sample, if the estimate holds")
        else:
            sentences.append(f"it takes a fresh sample with more {doubt.noun}")
        sentences.append("adding to this one and testing again would pass false claims")
        if not look.hindrance and (not look.number or any(look.room.values())):
            sentences.append(
                f"to have the claim grow by itself, take the number of {doubt.noun} from "
                "sample_size(), called in the test and not in a fixture"
            )
    if look.hindrance and look.number <= 1:
        sentences.append(f"sample_size() cannot grow the claim, as {look.hindrance}")
    return " ".join(map(_sentence, filter(None, sentences)))


def _sentence(text: str) -> str:
    return f"{text}." if text.startswith("sample_size") else f"{text[0].upper()}{text[1:]}."


def doubt_of(value: float, bounds: Interval, edges: Sequence[float], closeness: str) -> Doubt:
    """The doubt of an interval that has to be clear of these edges, and is not."""
    if bounds.obstacle:
        return Doubt(bounds.obstacle, noun=bounds.noun)
    needed = bounds.units * growth_needed(value, bounds, edges)
    if needed >= HOPELESS:
        reason = (
            f"the estimate lies on the threshold, so no number of {bounds.noun} is likely to "
            "decide it: state a margin, as in `a == about(x, within=m)` or `a < b + m`"
        )
        return Doubt(reason, closeness, noun="")
    enough = f"about {rounded_up(needed):,} {bounds.noun} would decide it"
    return Doubt(bounds.remark, closeness, enough, bounds.noun)


def growth_needed(value: float, bounds: Interval, edges: Sequence[float]) -> float:
    """The factor of data that would take the interval clear, if the estimate stayed put."""
    shrink = 1.0
    for edge in edges:
        reach = value - bounds.low if edge < value else bounds.high - value
        if edge in (bounds.low, bounds.high):  # Cut off there, as `abs` is at zero.
            reach = max(value - bounds.low, bounds.high - value)
        shrink = max(shrink, reach / abs(value - edge) if value != edge else math.inf)
    return float(min(shrink, HOPELESS) ** (1 / bounds.rate))


def rounded_up(count: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(len(str(int(count))) - 2, 0)
    return (int(count) // step + 1) * step
