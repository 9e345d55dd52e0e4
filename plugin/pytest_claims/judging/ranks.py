"""`beats`: whether an estimate is higher than most random controls."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property
from numbers import Real

from msgspec.structs import asdict

from pytest_claims.errors import ClaimsError
from pytest_claims.judging import source
from pytest_claims.judging.advice import rounded_up
from pytest_claims.judging.comparisons import figure_uses
from pytest_claims.judging.expression import difference
from pytest_claims.judging.growth import FACTOR, LATER_SHARE
from pytest_claims.judging.intervals import Interval, Level, clopper_pearson, interval, obstacle
from pytest_claims.judging.leaves import Node
from pytest_claims.judging.quantities import Quantity, finite, quantities_of, quantity_of, sizes
from pytest_claims.judging.questions import Doubt, Question, status_of
from pytest_claims.judging.samples import CONTROLS, PROMPTS, Kind
from pytest_claims.judging.verdicts import Verdict
from pytest_claims.record.schema import Check, Point, Status
from pytest_claims.record.units import PERCENT

MOST_CONTROLS_ADVISED = 100_000


def beats(a: object, controls: Iterable[object], quantile: float = 0.9) -> Verdict:
    """Whether `a` is higher than that share of all the controls that could have been drawn.

    Support counts the controls that the paired difference shows to be lower, and refutation those
    that it shows not to be. Each then takes the exact interval of its share. For a metric where
    lower is better, negate both sides.
    """
    subject = quantity_of(a, "the first argument of beats()").written_as(source.argument("beats"))
    if not isinstance(quantile, Real) or not 0 < float(quantile) < 1:
        raise ClaimsError(f"quantile= is a share between 0 and 1, such as 0.9, not {quantile!r}")
    return Verdict(Beats(subject, quantities_of(controls, "beats", "controls"), float(quantile)))


@cache
def _fewest_to_show(share: float, n: int, tail: float) -> int:
    """How many of `n` put the exact interval above `share`. More than `n` if none do."""
    counts = range(math.floor(share * n), n + 1)
    return next((k for k in counts if clopper_pearson(k, n, tail)[0] > share), n + 1)


def _tail(level: Level, kind: Kind) -> float:
    """The controls' draw and the prompts' are tested apart, so one that has not grown since the
    first look has been tested only once, and keeps that look's level."""
    return level.tail / LATER_SHARE if kind in level.unchanged else level.tail


class Beats(Question):
    def __init__(self, subject: Quantity, rivals: Sequence[Quantity], quantile: float) -> None:
        self.subject, self.rivals, self.quantile = subject, rivals, quantile
        self.quantities = [subject, *rivals]
        self.n = len(rivals)
        self._gaps: dict[Quantity, Node] = {}

    @property
    def controls(self) -> set[int]:
        return {self.n, *super().controls}

    @cached_property
    def _lower(self) -> list[Quantity]:
        """The controls that were measured below the subject, the nearest first."""
        value = self.subject.value
        lower = [r for r in self.rivals if r.value < value and not math.isclose(r.value, value)]
        return sorted(lower, key=lambda rival: -rival.value)

    @cached_property
    def _others(self) -> list[Quantity]:
        lower = set(self._lower)
        return sorted((r for r in self.rivals if r not in lower), key=lambda rival: rival.value)

    def _gap(self, rival: Quantity, level: Level) -> Interval:
        if rival not in self._gaps:
            self._gaps[rival] = difference(self.subject.node, rival.node)
        return interval(self._gaps[rival], Level(_tail(level, PROMPTS), level.guard))

    def _is_shown(self, rival: Quantity, level: Level, *, lower: bool) -> bool:
        bounds = self._gap(rival, level)
        # A tie that is certain counts for the control.
        return bounds.low > 0 if lower else bounds.high <= 0 or bounds.low == bounds.high

    def _shown(self, level: Level) -> tuple[int, int]:
        """How many controls are shown to be lower, and how many not to be."""
        return (
            sum(self._is_shown(rival, level, lower=True) for rival in self._lower),
            sum(self._is_shown(rival, level, lower=False) for rival in self._others),
        )

    def _enough_shown(self, level: Level, *, lower: bool) -> bool:
        """Stops as soon as it can, since each control costs an interval."""
        rivals = self._lower if lower else self._others
        share = self.quantile if lower else 1 - self.quantile
        missing = _fewest_to_show(share, self.n, _tail(level, CONTROLS))
        spare = len(rivals) - missing
        for rival in rivals:
            if spare < 0 or not missing:
                break
            if self._is_shown(rival, level, lower=lower):
                missing -= 1
            else:
                spare -= 1
        return not missing

    def decide(self, level: Level) -> Status:
        if self._enough_shown(level, lower=True):
            return "supported"
        return "refuted" if self._enough_shown(level, lower=False) else "inconclusive"

    def _share(self, won: float, lost: float, n: int, tail: float) -> tuple[float, float]:
        """The interval of the share beaten, had there been `n` controls like these."""
        won, lost = round(won * n / self.n), round(lost * n / self.n)
        return clopper_pearson(won, n, tail)[0], 1 - clopper_pearson(lost, n, tail)[0]

    def _status(self, won: int, lost: int, n: int, tail: float) -> Status:
        low, high = self._share(won, lost, n, tail)
        return status_of(supported=low > self.quantile, refuted=high < self.quantile)

    def needs(self, level: Level, later: float, growable: Set[Kind]) -> Mapping[Kind, float]:
        if blocked := obstacle(self.subject.node, level.tail):
            return dict.fromkeys(blocked.limits, blocked.shortfall)
        tail, measured = _tail(level, CONTROLS), (len(self._lower), len(self._others))
        if self._status(*measured, self.n, tail) != "inconclusive" and PROMPTS in growable:
            if CONTROLS not in growable:
                return {PROMPTS: 1}
            if self._status(*self._in_reach(level), self.n, tail) != "inconclusive":
                return {PROMPTS: 1}
        won, lost = self._shown(level)
        unclear = (self.n - won - lost) / self.n
        needs: dict[Kind, float] = {}
        more_controls_decide = self._status(won, lost, FACTOR * self.n, later) != "inconclusive"
        too_few = _fewest_to_show(self.quantile, self.n, tail) > self.n
        if too_few and CONTROLS not in growable and not self._others:
            return {}
        # The share's interval is wide for two reasons: the unclear controls, and their number.
        low, high = self._share(*measured, self.n, tail)
        if more_controls_decide or too_few or high - low >= unclear / 2:
            needs[CONTROLS] = 1
            if len(self._lower) > self.quantile * self.n:
                needs[CONTROLS] = math.log(later) / math.log(self.quantile) / self.n
        if unclear >= (high - low) / 4 and not (more_controls_decide and CONTROLS in growable):
            needs[PROMPTS] = 1
        return needs

    def _in_reach(self, level: Level) -> tuple[int, int]:
        """As `_shown`, had each interval half its width."""
        value, plain = self.subject.value, replace(level, guard=frozenset())
        return (
            sum(self._gap(rival, plain).low + value - rival.value > 0 for rival in self._lower),
            sum(self._gap(rival, plain).high + value - rival.value <= 0 for rival in self._others),
        )

    def doubt(self, level: Level) -> Doubt:
        if blocked := obstacle(self.subject.node, level.tail):
            return Doubt(blocked.obstacle, noun=blocked.noun)
        won, lost = self._shown(level)
        low, high = self._share(won, lost, self.n, _tail(level, CONTROLS))
        closeness = f"it beats between {low:.1%} and {high:.1%} of such controls"
        n = self.n
        while n < MOST_CONTROLS_ADVISED:
            n += max(1, n // 20)
            if self._status(won, lost, n, level.tail) != "inconclusive":
                enough = f"about {rounded_up(n):,} controls would decide it"
                return Doubt("", closeness, enough, "controls")
        if unclear := self.n - won - lost:
            return Doubt(f"{unclear:,} of the controls cannot be told from it", closeness)
        return Doubt("the share that it beats lies on the quantile", closeness, noun="")

    def describe(self, status: Status, level: Level) -> Check:
        shown, tail = replace(level, tail=_tail(level, PROMPTS)), _tail(level, CONTROLS)
        point = self.subject.point(shown.tail)
        won, lost = self._shown(level)
        low, high = self._share(won, lost, self.n, tail)
        values = [rival.value for rival in self.rivals if math.isfinite(rival.value)]
        beaten = Point(value=won / self.n, low=low, high=high, n=self.n, name="controls beaten")
        _, share = PERCENT.parts(beaten.value, low, high, self.quantile)
        counts = f"it beats {won:,} of {self.n:,}"
        if unclear := self.n - won - lost:
            counts += f" and cannot be told from {unclear:,}"
        return Check(
            verdict=status,
            kind="beats",
            text=f"{self.subject.shown(shown.tail)} is higher than {100 * self.quantile:.10g}% of "
            f"random controls: {counts}, so at {100 * (1 - 2 * tail):.6g}% its share is in "
            f"{share} ({sizes(shown, self.subject)})",
            **asdict(point),
            relation=">",
            threshold=finite(max(values, default=math.nan)),
            controls=values,
            quantile=self.quantile,
            beaten=beaten,
            figures=figure_uses("bound", self.subject, *self.rivals),
        )
