"""One verdict from several, with the error rate held both ways."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Integral

from msgspec.structs import asdict

from pytest_claims.errors import ClaimsError
from pytest_claims.judging import names, source
from pytest_claims.judging.comparisons import compare
from pytest_claims.judging.intervals import Level
from pytest_claims.judging.quantities import Quantity, quantities_of, sizes
from pytest_claims.judging.questions import Question, status_of
from pytest_claims.judging.verdicts import Verdict, Wants
from pytest_claims.record.schema import LAST_LOOK, Check, Status

MOST_PARTS_SHOWN = 3


class _Tally(Question):
    """Whether at least `k` of the parts hold.

    If fewer do, at least m - k + 1 are false and one of those must be wrongly supported; if `k`
    do, one of them must be wrongly refuted. Bonferroni's bound over those gives the two levels.
    """

    def __init__(self, k: int, parts: Sequence[Verdict]) -> None:
        self.k, self.parts = k, parts
        self.spoilers = len(parts) - k + 1

    def supported(self, level: Level) -> list[Verdict]:
        return [part for part in self.parts if part.decide(level / self.spoilers) == "supported"]

    def refuted(self, level: Level) -> list[Verdict]:
        return [part for part in self.parts if part.decide(level / self.k) == "refuted"]

    def undecided(self, level: Level) -> list[tuple[Verdict, Level]]:
        """The other parts, each with the corrected level that it falls short of."""
        decided = {*self.refuted(level), *self.supported(level)}
        return [
            (part, level / (self.k if part.status == "refuted" else self.spoilers))
            for part in sorted(self.parts, key=lambda part: part.status == "inconclusive")
            if part not in decided
        ]

    def decide(self, level: Level) -> Status:
        return status_of(
            supported=len(self.supported(level)) >= self.k,
            refuted=len(self.refuted(level)) >= self.spoilers,
        )

    def explained(self, headline: str, status: Status, level: Level) -> tuple[str, str]:
        """The check's text and advice, from the parts that explain the status."""
        culprits = []
        if status == "refuted":
            culprits = [part.judged_at(level / self.k) for part in self.refuted(level)]
        elif status == "inconclusive":
            culprits = [part.judged_at(own) for part, own in self.undecided(level)]
        shown = [f"{check.verdict}: {check.text}" for check in culprits[:MOST_PARTS_SHOWN]]
        if len(culprits) > len(shown):
            shown.append(f"and {len(culprits) - len(shown)} more")
        return ";\n".join([headline, *shown]), next((c.advice for c in culprits if c.advice), "")

    def describe(self, status: Status, level: Level) -> Check:
        supported, refuted = len(self.supported(level)), len(self.refuted(level))
        count = len(self.parts)
        wanted = "all" if self.k == count else f"at least {self.k}"
        headline = (
            f"{wanted} of {count} comparisons: {supported} supported and {refuted} refuted, "
            "corrected for their number"
        )
        latest = max((part.check for part in self.parts), key=lambda check: check.look)
        if latest.look > 1:
            headline += (
                f" (up to look {latest.look} of {LAST_LOOK}, with n = {latest.n} and a "
                f"{100 * (latest.level or 0):.6g}% interval)"
            )
        text, advice = self.explained(headline, status, level)
        return Check(
            verdict=status,
            kind="at_least",
            text=text,
            advice=advice,
            value=float(supported),
            low=float(supported),
            high=float(count - refuted),
            n=count,
            relation=">=",
            threshold=float(self.k),
        )


class _Trend(_Tally):
    def __init__(self, name: str, relation: str, steps: Sequence[Quantity]) -> None:
        parts = [compare(before, relation, after) for before, after in pairwise(steps)]
        super().__init__(len(parts), parts)
        self.name, self.relation, self.quantities = name, relation, steps

    def describe(self, status: Status, level: Level) -> Check:
        steps = self.quantities
        shown = min((part.own(level) for part in self.parts), key=lambda own: own.tail)
        chain = f" {self.relation} ".join(step.shown(shown.tail) for step in steps)
        text, advice = self.explained(
            f"{self.name}: {chain} ({sizes(shown, *steps)})", status, level
        )
        series = [step.point(shown.tail) for step in steps]
        return Check(
            verdict=status,
            kind="trend",
            text=text,
            advice=advice,
            **asdict(series[-1]),
            relation=self.relation,
            series=series,
        )


class _Combined(Verdict):
    def __init__(self, tally: _Tally) -> None:
        self._tally = tally
        super().__init__(tally, tally.parts)

    def wants(self, level: Level | None = None) -> Wants:
        level = level or self._guarded
        if self.decide(level) != "inconclusive":
            return {}
        wants: Wants = {}
        for part, own in self._tally.undecided(level):
            wants |= part.wants(own)
        return wants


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
    return _Combined(_Tally(int(k), parts))


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Whether every comparison holds. Unlike `all`, one refutation outweighs the undecided."""
    parts = _verdicts(verdicts, "all_of")
    return at_least(len(parts), parts)


def _trend(name: str, relation: str, estimates: Iterable[object]) -> Verdict:
    steps = quantities_of(estimates, name)
    if len(steps) < 2:
        raise ClaimsError(f"{name}() got one estimate, but a trend takes at least two")
    called = names.of_steps([step.called for step in steps], source.argument(name))
    named = [replace(step, called=own) for step, own in zip(steps, called, strict=True)]
    return _Combined(_Trend(name, relation, named))


def decreasing(estimates: Iterable[object]) -> Verdict:
    """Whether each estimate is below the one before. Refuted when some step surely is not."""
    return _trend("decreasing", ">", estimates)


def increasing(estimates: Iterable[object]) -> Verdict:
    """Whether each estimate is above the one before. Refuted when some step surely is not."""
    return _trend("increasing", "<", estimates)
