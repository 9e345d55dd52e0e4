"""The results file, which any number of invocations add to.

Each engine's values are kept in a folder beside it. So a peer's timing serves again after our code
has changed, and our new values are still checked against all of that peer's.
"""

import hashlib
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import msgspec
import numpy as np

from pytest_claims.record.store import write_atomically

OURS, WITH_OUR_KERNELS = "ours", " with our kernels"
TOLERANCE = 1e-3


class Timing(msgspec.Struct):
    seconds: float
    """The median of the `tries`."""
    tries: list[float]
    peak_bytes: int
    version: str
    """The peer's, or our commit."""
    started: str
    """When the invocation did. Timings that share it were taken side by side."""
    difference: float = 0.0
    """The largest between its value for a prompt and ours."""


class Row(msgspec.Struct):
    conditions: str
    model: str
    scale: float
    workload: str
    timings: dict[str, Timing] = {}
    """By engine, such as `ours`, `hf` and `hf with our kernels`."""
    ratio: float | None = None
    """The fastest peer's time over ours. One that got other values does not count."""
    ratio_with_our_kernels: float | None = None

    @property
    def key(self) -> tuple[str, str, float, str]:
        return self.conditions, self.model, float(self.scale), self.workload

    def disagreeing(self) -> list[str]:
        return [engine for engine, timing in self.timings.items() if timing.difference > TOLERANCE]


class Mean(msgspec.Struct):
    """The geometric mean of one kind of ratio, over the workloads that have it."""

    conditions: str
    model: str
    scale: float
    our_kernels: bool
    workloads: int
    ratio: float


class Results(msgspec.Struct):
    means: list[Mean] = []
    rows: list[Row] = []


def load(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results) if path.exists() else Results()


def add(path: Path, new: Row, engine: str, timing: Timing, values: np.ndarray) -> None:
    """Put one timing into its row. Ours must come before any peer's."""
    rows = {row.key: row for row in load(path).rows}
    row = rows.setdefault(new.key, new)
    row.timings[engine] = timing
    _values_file(path, row, engine).parent.mkdir(parents=True, exist_ok=True)
    np.save(_values_file(path, row, engine), values)
    ours = np.load(_values_file(path, row, OURS))
    for each in list(row.timings):
        if (file := _values_file(path, row, each)).exists():
            row.timings[each].difference = _difference(np.load(file), ours)
        else:  # It was timed in another checkout, and cannot be checked.
            del row.timings[each]
    row.ratio = _ratio(row, our_kernels=False)
    row.ratio_with_our_kernels = _ratio(row, our_kernels=True)
    results = Results(_means(list(rows.values())), list(rows.values()))
    write_atomically(path, msgspec.json.format(msgspec.json.encode(results)) + b"\n")


def _values_file(path: Path, row: Row, engine: str) -> Path:
    name = hashlib.sha256(repr((row.key, engine)).encode()).hexdigest()[:16]
    return path.with_suffix(".values") / f"{name}.npy"


def _difference(theirs: np.ndarray, ours: np.ndarray) -> float:
    """JSON has no infinity, so the largest float stands for values that cannot be compared."""
    largest = float(np.finfo(float).max)
    if theirs.shape != ours.shape or not np.isfinite(theirs - ours).all():
        return largest
    return float(f"{np.abs(theirs - ours).max():.2g}")


def _ratio(row: Row, *, our_kernels: bool) -> float | None:
    """Where our kernels slow a peer down, it is as free to do without them."""
    peers = {
        engine: timing.seconds
        for engine, timing in row.timings.items()
        if engine != OURS and timing.difference <= TOLERANCE
    }
    plain = [seconds for engine, seconds in peers.items() if not engine.endswith(WITH_OUR_KERNELS)]
    if our_kernels and len(plain) < len(peers):
        return round(min(peers.values()) / row.timings[OURS].seconds, 3)
    if not our_kernels and plain:
        return round(min(plain) / row.timings[OURS].seconds, 3)
    return None


def _means(rows: list[Row]) -> list[Mean]:
    ratios = defaultdict(list)
    for row in rows:
        for our_kernels, ratio in ((False, row.ratio), (True, row.ratio_with_our_kernels)):
            if ratio is not None:
                ratios[row.conditions, row.model, row.scale, our_kernels].append(ratio)
    return [Mean(*key, len(some), round(geometric_mean(some), 3)) for key, some in ratios.items()]
