"""Per-prompt numbers as they come in, and the prompts that they were measured on."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

from pytest_claims.errors import ClaimsError

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Bounds = tuple[float, float]

Kind = Literal["prompts", "controls"]
"""The two things that a claim can have more of."""
PROMPTS: Final = "prompts"
CONTROLS: Final = "controls"

# Past this, squares and their sums overflow.
LARGEST_VALUE = 1e100
# A value may pass its bound by this much, as float32 sums do.
BOUND_SLACK = 1e-6


@dataclass(frozen=True)
class Origin:
    """How per-prompt values were made, for the record and for messages."""

    name: str
    protocol: dict[str, Any] = field(default_factory=dict)
    prompts: Sequence[str] = ()
    draw: Hashable = None
    """The `key` with which `sample_size` was asked for the number of these prompts."""
    marks: AbstractSet[str] = frozenset()
    """What tells that something fitted to these values has seen a prompt, if not its text alone."""
    texts: Sequence[str] = ()
    """What the model wrote for each prompt, if the values are scores of that."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One draw of prompts. Its independent units are its clusters, or else its prompts."""

    key: Hashable | None
    n: int
    clusters: NDArray[np.intp] | None = None
    """Each prompt's cluster, numbered in order of first appearance."""
    prompts: tuple[str, ...] = ()
    """Their texts, where known, which show what it has in common with other samples."""
    draw: Hashable = None
    of_seeds: bool = False

    @property
    def identity(self) -> Hashable:
        """Samples with one identity are the same prompts. Without a key, no other is."""
        return self if self.key is None else self.key

    @property
    def noun(self) -> str:
        if self.of_seeds:
            return "seeds"
        return "prompts" if self.clusters is None else "clusters"

    @property
    def units(self) -> int:
        return self.n if self.clusters is None else len(self.sizes)

    @cached_property
    def sizes(self) -> Floats:
        """The number of prompts in each unit."""
        return self.totals(np.ones((1, self.n)))[0]  # type: ignore[no-any-return]

    def totals(self, values: Floats) -> Floats:
        """Sum `[measurement, prompt]` into `[measurement, unit]`."""
        if self.clusters is None:
            return values
        return np.array([np.bincount(self.clusters, row) for row in values], dtype=float)

    def shared_with(self, other: "Sample") -> "Sample":
        """The one description of prompts that two estimates both claim to be measured on."""
        if self.n != other.n:
            raise ClaimsError(
                f"estimates with sample={self.key!r} are paired, so they must be equally long, "
                f"but they have {self.n} and {other.n} values: give other prompts another key"
            )
        if self.clusters is None:
            return self if self.prompts and other.clusters is None else other
        if other.clusters is not None and not np.array_equal(self.clusters, other.clusters):
            raise ClaimsError(
                f"estimates with sample={self.key!r} are paired, but their clusters differ: "
                "pass the same clusters= to each"
            )
        return self


def ask_to_estimate(values: Any) -> None:
    """An array may refuse to be judged, as claimlab's do when a fitted direction went into them."""
    if before_estimate := getattr(type(values), "before_estimate", None):
        before_estimate(values)


def read_values(values: Any, origin: Origin | None) -> tuple[Floats, bool]:
    """A read-only copy of one finite number per prompt, and whether they were booleans."""
    what = origin.name if origin else "estimate()"
    ask_to_estimate(values)
    if isinstance(values, Mapping | AbstractSet | str):
        raise ClaimsError(f"{what} needs a list of numbers, not a {type(values).__name__}")
    if np.ma.is_masked(values):
        values = np.ma.filled(values.astype(float), np.nan)
    elif hasattr(values, "tolist") and not isinstance(values, np.ndarray):
        values = values.tolist()  # A tensor may be on a GPU, need gradients or be bfloat16.
    elif isinstance(values, Iterable) and not isinstance(values, np.ndarray):
        values = list(values)
    try:
        array = np.asarray(values)
        are_booleans = array.dtype == bool
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise ClaimsError(f"{what} needs one real number per prompt: {error}") from None
    if array.ndim != 1:
        given = f"an array of shape {array.shape}" if array.ndim else "a single number"
        raise ClaimsError(f"{what} needs one number per prompt, not {given}")
    if not array.size:
        raise ClaimsError(f"{what} has no data: the list of per-prompt values is empty")
    bad = np.flatnonzero(~(np.abs(array) < LARGEST_VALUE))
    if bad.size:
        first = int(bad[0])
        text = f" ({origin.prompts[first]!r})" if origin and first < len(origin.prompts) else ""
        value = "NaN" if np.isnan(array[first]) else str(array[first]).replace("inf", "infinity")
        raise ClaimsError(
            f"{what}: prompt {first}{text} has the value {value} ({bad.size} of {array.size} "
            "values are not finite numbers): fix the measurement of that prompt"
        )
    array.flags.writeable = False
    return array, are_booleans


def read_bounds(bounds: Any, values: Floats, origin: Origin | None) -> Bounds:
    """The least and the most that a value can be. None is no limit on that side."""
    try:
        least, most = bounds
        least = -math.inf if least is None else float(least)
        most = math.inf if most is None else float(most)
    except (TypeError, ValueError):
        least = most = math.nan
    if not least < most:
        raise ClaimsError(f"bounds= takes a least and a most, such as (0, 1), not {bounds!r}")
    slack = BOUND_SLACK * np.abs(values).clip(min=1)
    outside = np.flatnonzero((values < least - slack) | (values > most + slack))
    if outside.size:
        raise ClaimsError(
            f"{origin.name if origin else 'estimate()'}: prompt {outside[0]} has the value "
            f"{values[outside[0]]:.7g}, outside bounds=({least:g}, {most:g}): give limits that "
            "no prompt can pass"
        )
    return least, most


def read_sample(key: Hashable | None, n: int, clusters: Any, origin: Origin | None) -> Sample:
    prompts = tuple(origin.prompts) if origin and len(origin.prompts) == n else ()
    draw = origin.draw if origin else None
    try:
        hash(key)
    except TypeError:
        raise ClaimsError(
            f"sample= is a key that names the prompts, such as 'ioi', not a {type(key).__name__}"
        ) from None
    if clusters is None:
        return Sample(key, n, prompts=prompts, draw=draw)
    try:
        numbered = np.fromiter(_numbered(clusters), dtype=np.intp)
    except TypeError:
        raise ClaimsError("clusters= needs a list with one label per prompt") from None
    if len(numbered) != n:
        raise ClaimsError(f"clusters= has {len(numbered)} labels for {n} values: give one each")
    return Sample(key, n, numbered, prompts, draw)


def _numbered(labels: Any) -> Iterator[int]:
    numbers: dict[Hashable, int] = {}
    for prompt, label in enumerate(labels.tolist() if hasattr(labels, "tolist") else labels):
        if label != label:  # NaN: each would count as an independent cluster.
            raise ClaimsError(f"clusters= has no label for prompt {prompt}: it is NaN")
        yield numbers.setdefault(label, len(numbers))
