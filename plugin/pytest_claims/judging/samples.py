"""Per-prompt numbers as they come in, and the prompts that they were measured on."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_claims.errors import ClaimsError

Floats = NDArray[np.float64]

# Past this, squares and their sums overflow.
LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Origin:
    """How per-prompt values were made, for the record and for messages."""

    name: str
    protocol: dict[str, Any] = field(default_factory=dict)
    prompts: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Sample:
    """One draw of prompts. Its independent units are its clusters, or else its prompts."""

    key: Hashable | None
    n: int
    clusters: NDArray[np.intp] | None = None
    """Each prompt's cluster, numbered in order of first appearance."""
    prompts: tuple[str, ...] = ()
    """Their texts, where known, which show what it has in common with other samples."""

    @property
    def identity(self) -> Hashable:
        """Samples with one identity are the same prompts. Without a key, no other is."""
        return self if self.key is None else self.key

    @property
    def noun(self) -> str:
        return "prompts" if self.clusters is None else "clusters"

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


def read_values(values: Any, origin: Origin | None) -> Floats:
    """A read-only copy of one finite number per prompt."""
    what = origin.name if origin else "estimate()"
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
    return array


def read_sample(key: Hashable | None, n: int, clusters: Any, origin: Origin | None) -> Sample:
    prompts = tuple(origin.prompts) if origin and len(origin.prompts) == n else ()
    try:
        hash(key)
    except TypeError:
        raise ClaimsError(
            f"sample= is a key that names the prompts, such as 'ioi', not a {type(key).__name__}"
        ) from None
    if clusters is None:
        return Sample(key, n, prompts=prompts)
    try:
        numbered = np.fromiter(_numbered(clusters), dtype=np.intp)
    except TypeError:
        raise ClaimsError("clusters= needs a list with one label per prompt") from None
    if len(numbered) != n:
        raise ClaimsError(f"clusters= has {len(numbered)} labels for {n} values: give one each")
    return Sample(key, n, numbered, prompts)


def _numbered(labels: Any) -> Iterator[int]:
    numbers: dict[Hashable, int] = {}
    for prompt, label in enumerate(labels.tolist() if hasattr(labels, "tolist") else labels):
        if label != label:  # NaN: each would count as an independent cluster.
            raise ClaimsError(f"clusters= has no label for prompt {prompt}: it is NaN")
        yield numbers.setdefault(label, len(numbers))
