"""The format of `claims.json`. Paths are POSIX and relative to the project's root."""

from collections.abc import Container
from pathlib import PurePosixPath
from typing import Any, Literal

from msgspec import Struct

FORMAT = 1
LAST_LOOK = 3
"""A claim that can grow is judged at most this many times."""
DIGITS = 7
"""The significant digits kept of a per-prompt value, which is what float32 holds."""

Status = Literal["supported", "refuted", "inconclusive"]
Outcome = Literal["supported", "refuted", "inconclusive", "error", "not run"]
Known = Literal["refuted", "inconclusive"]


def file_and_line(where: str) -> tuple[str, int | None]:
    """The parts of a `file:line`, or of a file alone."""
    file, _, line = where.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (where, None)


class Section(Struct, kw_only=True, omit_defaults=True):
    """A field that holds its default is left out of the file."""


class Point(Section, kw_only=True):
    """An estimate and its interval. A bound is null where the data set none."""

    value: float | None
    low: float | None
    high: float | None
    n: int = 0
    name: str = ""
    short_name: str = ""
    """The name in a word or two, where it is longer than that."""


class FigureUse(Section, kw_only=True):
    """A check's use of a figure that the post prints."""

    name: str
    """The `name` of the case's `Captured` figure."""
    role: Literal["equal", "bound", "about"]
    """Only an `equal` figure is meant to be the measured value, rounded."""


class Check(Point, kw_only=True):
    """One verdict. The value and interval are those of the measured side."""

    verdict: Status
    kind: Literal["compare", "about", "figure", "beats", "trend", "at_least", "test"] = "compare"
    text: str = ""
    """The check in a line, with its estimate, interval, threshold and n. One of several parts has
    a further line for each that accounts for its verdict."""
    where: str = ""
    """`file:line` of the comparison."""
    relation: str = ""
    threshold: float | None = None
    margin: float | None = None
    """Half the width of the accepted band around the threshold."""
    difference: Point | None = None
    """Left minus right, which decides when both sides are estimates."""
    advice: str = ""
    """Why it is inconclusive, and what would decide it."""
    series: list[Point] = []
    """The steps of a trend."""
    controls: list[float] = []
    quantile: float | None = None
    """The share of random controls that the claim is to beat."""
    beaten: Point | None = None
    """The share of the controls shown to be beaten, which decides."""
    level: float | None = None
    """The confidence level that it was judged at. Release 0.1 gave only the record's."""
    look: int = 0
    """Which look decided it, from 1. It is 0 where nothing could grow."""
    earlier: "list[Check]" = []
    """The numbers of the same comparison at each look before that one."""
    parts: "list[Check]" = []
    figures: list[FigureUse] = []
    measurements: list[int] = []
    """Indices into the case's measurements, the measured side's first."""


class Measurement(Section, kw_only=True):
    """Per-prompt numbers, and how they were made."""

    name: str
    values: list[float]
    sample: str | None = None
    """The key that pairs measurements, and that finds their prompts in `Record.samples`."""
    protocol: dict[str, Any] = {}
    """Plain JSON. claimlab gives model, revision, task, seed, bos, ablation, intervention,
    circuit, metric, tokens (a digest of the token ids), dtype, device and engine."""
    texts: list[str] = []
    """What the model wrote for each prompt, where the values are scores of that."""


class HeatMap(Section, kw_only=True):
    title: str
    row_axis: str
    column_axis: str
    rows: list[str]
    columns: list[str]
    values: list[list[float | None]]
    centre: float = 0.0
    """The value that means "no effect"."""


class Search(Section, kw_only=True):
    """A Hypothesis search for a counterexample."""

    tried: int
    counterexample: str | None = None
    measured: list[Point] = []
    """The value of each estimate that the test made on the counterexample."""


class Variation(Section, kw_only=True):
    """The claim's verdict with one choice changed; null where it plays no part or is untested."""

    choice: str
    label: str
    verdict: Outcome | None
    message: str = ""
    untested: bool = False
    """Whether the rerun could not show what the choice does. The message says why."""


class Captured(Section, kw_only=True):
    """What the post printed for one `{name}` of the sentence."""

    name: str
    """`ld`, or `steps[2]` for a member of a list."""
    text: str
    value: float | None = None
    line: int = 0


class Context(Section, kw_only=True):
    """The words that give a figure its meaning, as the run saw them."""

    text: str
    """The whole sentence, or the table's row."""
    headings: list[str] = []
    caption: str = ""
    headers: list[str] = []
    group: str = ""
    """The labels of the groups of rows that the row is in."""
    setting: str = ""
    """Whether it is quoted or struck out, and the digest of a file that it shows."""
    lead: str = ""
    """The sentence before it in its paragraph, which may be edited but not parted from it."""


class Binding(Section, kw_only=True):
    """Where a case stands in a post."""

    post: str
    source: bool = False
    row: int | None = None
    """The table's body row, from 0, for a claim with `each_row`."""
    captured: list[Captured] = []
    also: list[str] = []
    """The claim's other sentences."""
    contexts: list[Context] = []
    """One for each place where one of its sentences stood."""


class Helper(Section, kw_only=True):
    """One of the user's fixtures, functions or constants that a test rests on."""

    where: str
    code: str


class Environment(Section, kw_only=True):
    packages: dict[str, str]
    python: str = ""
    platform: str = ""


class Case(Section, kw_only=True):
    """One test of one claim."""

    id: str
    sentence: str
    verdict: Outcome
    known: Known | None
    checks: list[Check]
    message: str = ""
    """Why the case is not supported."""
    as_known: bool = False
    """Whether a verdict or a counterexample ended the case just as `known` says."""
    left_out: bool = False
    """Whether the command line (`--model`, `-k`, `-x`, ...) is why the case was not run."""
    where: str = ""
    position: int = 0
    """The case's place among those of its claim, as they were parametrised."""
    models: list[str] = []
    aliases: list[str] = []
    command: str = ""
    """The shell command that runs this case."""
    code: str = ""
    helpers: list[Helper] = []
    topic: str = ""
    """The docstring of its file."""
    binding: Binding | None = None
    measurements: list[Measurement] = []
    maps: list[HeatMap] = []
    search: Search | None = None
    variations: list[Variation] = []
    notes: list[str] = []
    environment: Environment | None = None
    """What made a merged or kept case, where that is not the record's own environment."""
    level: float | None = None
    """The level of a kept case's intervals, where that is not the record's own."""
    kept: bool = False
    """Whether the result is an earlier run's, which the record's own run did not measure again."""
    inputs: list[str] = []
    """The names of the record's inputs that it rests on. With none, it rests on them all."""

    @property
    def file(self) -> str:
        return self.id.partition("::")[0]

    @property
    def function(self) -> str:
        """The id without its parameters, which the cases of one claim share."""
        file, separator, test = self.id.partition("::")
        return file + separator + test.partition("[")[0]

    @property
    def ran(self) -> bool:
        return self.verdict != "not run"

    @property
    def measured(self) -> bool:
        """Whether the record's own run ran it."""
        return self.ran and not self.kept

    @property
    def has_verdict(self) -> bool:
        return self.verdict not in ("error", "not run")

    @property
    def figures(self) -> dict[str, str]:
        """What the post printed for each `{name}` of the sentence."""
        return {found.name: found.text for found in self.binding.captured} if self.binding else {}

    @property
    def accepted(self) -> bool:
        """Whether the case is supported, or ended as `known` says."""
        return self.verdict == "supported" or self.as_known

    @property
    def fails_the_run(self) -> bool:
        """A supported case does too, if its `known` says otherwise."""
        plainly_supported = self.verdict == "supported" and not self.known
        return not (self.left_out or self.as_known or plainly_supported)

    @property
    def flips(self) -> list[Variation]:
        """The variations that turn supported into refuted, or refuted into supported."""
        return [v for v in self.variations if {v.verdict, self.verdict} == {"supported", "refuted"}]

    def is_within(self, places: Container[str]) -> bool:
        """Whether its file, or a folder above it, is among these paths."""
        file = PurePosixPath(self.file)
        return any(str(place) in places for place in (file, *file.parents))

    def measurements_of(self, check: Check) -> list[Measurement]:
        return [self.measurements[i] for i in check.measurements if 0 <= i < len(self.measurements)]


class Waiver(Section, kw_only=True):
    sentence: str
    post: str
    reason: str
    where: str = ""
    source: bool = False
    rows: list[str] = []
    models: list[str] = []
    contexts: list[Context] | None = None
    """One for each place that it matched; null if the run did not look."""
    inputs: list[str] = []

    @property
    def file(self) -> str:
        return file_and_line(self.where)[0]


class Record(Section, kw_only=True):
    format: int
    environment: Environment
    level: float = 0.95
    claims: list[Case]
    waivers: list[Waiver] = []
    inputs: dict[str, str] = {}
    """The SHA-256 of each input of the run, with newlines normalised in text."""
    ignored: list[str] = []
    """The inputs that git ignores, and that a clone therefore lacks."""
    collected: list[str] = []
    """The test files whose every case is in `claims`."""
    uncollected: list[str] = []
    """The test files that failed to import, or skipped themselves while importing."""
    unchecked: list[str] = []
    """Those of them that declare claims."""
    scope: list[str] = []
    """The files and folders that pytest searched in full; `.` is the root."""
    samples: dict[str, list[str]] = {}
    """The text of each prompt, by sample key."""

    def environment_of(self, case: Case) -> Environment:
        return case.environment or self.environment

    def prompts(self, measurement: Measurement) -> list[str]:
        """The text behind each value, or nothing where the record does not have it."""
        texts = self.samples.get(measurement.sample or "", [])
        return texts if len(texts) == len(measurement.values) else []
