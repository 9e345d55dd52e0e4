"""One verdict from several, with the error rate held both ways."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.comparisons import compare
from pytest_claims.judging.quantities import quantities_of, sizes
from pytest_claims.judging.verdicts import Verdict, status_of
from pytest_claims.record.schema import Check, Status

MOST_PARTS_SHOWN = 3


class _Tally:
    """Whether at least `k` of the parts hold.

    If fewer do, at least m - k + 1 are false and one of those must be wrongly supported; if `k`
    do, one of them must be wrongly refuted. Bonferroni's bound over those gives the two levels.
    """

    def __init__(self, k: int, parts: Sequence[Verdict]) -> None:
        self.k, self.parts = k, parts
        self.spoilers = len(parts) - k + 1

    def supported(self, tail: float) -> list[Verdict]:
        return [part for part in self.parts if part.decide(tail / self.spoilers) == "supported"]

    def refuted(self, tail: float) -> list[Verdict]:
        return [part for part in self.parts if part.decide(tail / self.k) == "refuted"]

    def decide(self, tail: float) -> Status:
        return status_of(
            supported=len(self.supported(tail)) >= self.k,
            refuted=len(self.refuted(tail)) >= self.spoilers,
        )

    def culprits(self, status: Status, tail: float) -> list[Check]:
        """The parts that explain the status, as judged at the corrected level."""
        if status == "supported":
            return []
        refuted = self.refuted(tail)
        if status == "refuted":
            return [part.judged_at(tail / self.k) for part in refuted]
        decided = {*refuted, *self.supported(tail)}
        return [
            part.judged_at(tail / (self.k if part.status == "refuted" else self.spoilers))
            for part in sorted(self.parts, key=lambda part: part.status == "inconclusive")
            if part not in decided
        ]

    def explained(self, headline: str, status: Status, tail: float) -> tuple[str, str]:
        """The check's text and advice."""
        culprits = self.culprits(status, tail)
        shown = [f"{check.verdict}: {check.text}" for check in culprits[:MOST_PARTS_SHOWN]]
        if len(culprits) > len(shown):
            shown.append(f"and {len(culprits) - len(shown)} more")
        return "; ".join([headline, *shown]), next((c.advice for c in culprits if c.advice), "")


def _verdicts(things: Iterable[Verdict], caller: str) -> list[Verdict]:
    parts = list(things)
    for part in parts:
        if not isinstance(part, Verdict):
            raise TypeError(
                f"{caller}() takes verdicts, such as `e > 0 for e in estimates`, "
                f"not {type(part).__name__}"
            )
    if not parts:
        raise ClaimsError(
            f"{caller}() got no verdicts: the list is empty, or a generator is used up"
        )
    return parts


def at_least(k: int, verdicts: Iterable[Verdict]) -> Verdict:
    """Whether at least `k` of m comparisons hold, corrected for having made m of them.

    Each is judged again: for support at α/(m - k + 1), and for refutation at α/k.
    """
    parts = _verdicts(verdicts, "at_least")
    if not isinstance(k, Integral) or not 1 <= k <= len(parts):
        raise ClaimsError(
            f"at_least({k!r}, ...) of {len(parts)} verdicts: k must be from 1 to {len(parts)}"
        )
    tally = _Tally(int(k), parts)

    def describe(status: Status, tail: float) -> Check:
        supported, refuted = len(tally.supported(tail)), len(tally.refuted(tail))
        wanted = "all" if k == len(parts) else f"at least {k}"
        headline = (
            f"{wanted} of {len(parts)} comparisons: {supported} supported and {refuted} refuted, "
            "corrected for their number"
        )
        text, advice = tally.explained(headline, status, tail)
        return Check(
            verdict=status,
            kind="at_least",
            text=text,
            advice=advice,
            value=float(supported),
            low=float(supported),
            high=float(len(parts) - refuted),
            n=len(parts),
            relation=">=",
            threshold=float(k),
        )

    return Verdict(tally.decide, describe, parts=parts)


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Whether every comparison holds. Unlike `all`, one refutation outweighs the undecided."""
    parts = _verdicts(verdicts, "all_of")
    return at_least(len(parts), parts)


def _trend(name: str, relation: str, estimates: Iterable[object]) -> Verdict:
    steps = quantities_of(estimates, name)
    if len(steps) < 2:
        raise ClaimsError(f"{name}() got one estimate, but a trend takes at least two")
    parts = [compare(before, relation, after) for before, after in pairwise(steps)]
    tally = _Tally(len(parts), parts)

    def describe(status: Status, tail: float) -> Check:
        chain = f" {relation} ".join(step.shown(tail) for step in steps)
        text, advice = tally.explained(f"{name}: {chain} ({sizes(tail, *steps)})", status, tail)
        series = [step.point(tail) for step in steps]
        last = series[-1]
        return Check(
            verdict=status,
            kind="trend",
            text=text,
            advice=advice,
            value=last.value,
            low=last.low,
            high=last.high,
            n=last.n,
            name=last.name,
            relation=relation,
            series=series,
        )

    return Verdict(tally.decide, describe, quantities=steps, parts=parts)


def decreasing(estimates: Iterable[object]) -> Verdict:
    """Whether each estimate is below the one before. Refuted when some step surely is not."""
    return _trend("decreasing", ">", estimates)


def increasing(estimates: Iterable[object]) -> Verdict:
    """Whether each estimate is above the one before. Refuted when some step surely is not."""
    return _trend("increasing", "<", estimates)
