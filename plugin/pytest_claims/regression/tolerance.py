"""Which numbers of a case moved between two runs, float noise aside."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pytest_claims.record.schema import DIGITS, Case, Check, HeatMap, Measurement
from pytest_claims.regression.protocols import short

TOLERANCES = {"float32": (1e-3, 2e-4), "float16": (0.1, 0.01), "bfloat16": (1.0, 0.1)}
"""How far one value and a mean may move, as shares of their scale. Rounding errors mostly cancel in
a mean, so it shows a drift that no single value does. docs/measurements.md has the noise."""
MACHINERY = ("revision", "dtype", "device", "engine", "noise")
"""The fields of a protocol that say what ran a measurement, and not what was measured."""
FULL_PRECISION = {"float32", "float64"}
USUAL_NOISE, MOST_NOISE, NOISE_ROOM = 2e-4, 0.005, 20
"""For a model whose measured noise is above the usual, one value may move by this many times it."""
WORST = 3

LEAST_TOLERANCE = 10.0 ** (1 - DIGITS)
"""Storing a value rounds it by less than this."""


@dataclass(frozen=True)
class Value:
    label: str
    old: float
    new: float


@dataclass(frozen=True)
class Shift:
    """Per-prompt values, or a heat map's cells, of which `count` moved by more than `allowed`.

    With a count of 0, only their mean moved.
    """

    name: str
    count: int
    n: int
    allowed: float
    mean: Value
    worst: tuple[Value, ...]

    @property
    def largest(self) -> float:
        return abs(self.worst[0].new - self.worst[0].old)


@dataclass(frozen=True)
class Matched[T]:
    pairs: list[tuple[T, T]]
    lost: list[T]
    gained: list[T]


def match[T](old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> Matched[T]:
    """Pair items that agree on the first key, then the rest on the next, each time in order."""
    partner: dict[int, int] = {}
    free = dict(enumerate(new))
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for j, item in free.items():
            waiting[key(item)].append(j)
        for i, item in enumerate(old):
            if i not in partner and (queue := waiting[key(item)]):
                partner[i] = queue.popleft()
                del free[partner[i]]
    return Matched(
        pairs=[(old[i], new[j]) for i, j in sorted(partner.items())],
        lost=[item for i, item in enumerate(old) if i not in partner],
        gained=list(free.values()),
    )


def match_measurements(old: Case, new: Case) -> Matched[Measurement]:
    """A fault often changes the protocol, and an edit or a release the name: neither must agree."""
    places = {id(m): place for case in (old, new) for place, m in enumerate(case.measurements)}

    def unmoved(measurement: Measurement) -> Hashable:
        return places[id(measurement)], short(measurement.values)

    def name(measurement: Measurement) -> Hashable:
        # Release 0.1 called every unnamed measurement "values", which therefore tells nothing.
        return id(measurement) if measurement.name == "values" else measurement.name

    def design(ignored: tuple[str, ...], measurement: Measurement) -> Hashable:
        left_out = {*MACHINERY, "tokens", *ignored}
        fields = {key: value for key, value in measurement.protocol.items() if key not in left_out}
        return short(fields) if fields else name(measurement)

    def named_design(ignored: tuple[str, ...], measurement: Measurement) -> Hashable:
        return name(measurement), design(ignored, measurement)

    keys: list[Callable[[Measurement], Hashable]] = [partial(named_design, ()), partial(design, ())]
    if not any(m.protocol for m in old.measurements):
        keys.insert(0, unmoved)
    for ignored in (("task",), ("task", "edits"), ("task", "edits", "ablation")):
        keys += [partial(named_design, ignored), partial(design, ignored)]
    return match(old.measurements, new.measurements, *keys, name, lambda _: None)


def match_checks(old: Sequence[Check], new: Sequence[Check]) -> Matched[Check]:
    return match(
        old,
        new,
        lambda check: (check.kind, check.name, check.relation, check.threshold),
        lambda check: (check.kind, check.name),
        lambda check: (check.kind, check.relation, check.threshold),
        lambda _: None,
    )


@dataclass(frozen=True)
class Noise:
    """How far values may move and still be the same result."""

    tolerance: float
    of_mean: float
    floor: float

    @classmethod
    def of(cls, measurements: Iterable[Measurement], tolerance: float | None) -> "Noise":
        """The strictest dtype counts, so that a drop to half precision cannot excuse itself."""
        measurements = list(measurements)
        dtypes = {str(m.protocol["dtype"]) for m in measurements if "dtype" in m.protocol}
        if tolerance is None:
            default = TOLERANCES["float32"]
            limits = min((TOLERANCES.get(dtype, default) for dtype in dtypes), default=default)
            noise = _measured_noise(measurements)
            if dtypes <= FULL_PRECISION and noise > USUAL_NOISE:
                limits = NOISE_ROOM * noise, NOISE_ROOM * noise * limits[1] / limits[0]
        else:
            limits = (max(tolerance, LEAST_TOLERANCE),) * 2
        # A model's noise comes from its large logits, however small their difference is.
        return cls(*limits, floor=1.0 if dtypes else 0.0)

    def allows(self, *sizes: float) -> float:
        return self.tolerance * max(self.floor, *map(abs, sizes))

    def share(self, n: int) -> float:
        """How much of one value's allowance a mean of `n` has."""
        return max(self.of_mean / self.tolerance, 1 / n)


def _measured_noise(measurements: Sequence[Measurement]) -> float:
    """That of the noisiest model, as its quieter run has it: dropout must not excuse itself."""
    by_model: dict[str, float] = {}
    for protocol in (m.protocol for m in measurements):
        if isinstance(noise := protocol.get("noise"), float):
            model = str(protocol.get("model"))
            by_model[model] = min(noise, by_model.get(model, MOST_NOISE))
    return max(by_model.values(), default=0.0)


def typical(values: Sequence[float]) -> float:
    """The root mean square."""
    return math.hypot(*values) / math.sqrt(len(values)) if values else 0.0


def source_of_noise(old: Sequence[float], new: Sequence[float]) -> float:
    """The scale of the noise that values pass on: next to none if they are stored the same."""
    same = all(f"{a:.{DIGITS}g}" == f"{b:.{DIGITS}g}" for a, b in zip(old, new, strict=False))
    return typical(old) * (LEAST_TOLERANCE if same else 1)


def shift(
    name: str, old: Sequence[float], new: Sequence[float], labels: Sequence[str], noise: Noise
) -> Shift | None:
    allowed = noise.allows(typical(old))
    before, after = np.array(old), np.array(new)
    distance = np.abs(after - before)
    count = np.count_nonzero(distance > np.maximum(allowed, LEAST_TOLERANCE * np.abs(before)))
    if not count and (not old or abs((after - before).mean()) <= allowed * noise.share(len(old))):
        return None
    worst = np.argsort(-distance, kind="stable")[: min(count or WORST, WORST)]
    return Shift(
        name=name,
        count=int(count),
        n=len(old),
        allowed=allowed,
        mean=Value("mean", float(before.mean()), float(after.mean())),
        worst=tuple(Value(labels[i], old[i], new[i]) for i in worst),
    )


def cells(heat_map: HeatMap) -> dict[str, float]:
    return {
        f"{heat_map.row_axis} {row}, {heat_map.column_axis} {column}": value
        for row, values in zip(heat_map.rows, heat_map.values, strict=False)
        for column, value in zip(heat_map.columns, values, strict=False)
        if value is not None
    }
