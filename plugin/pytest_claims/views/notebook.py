"""Results as a notebook shows them, with the figures of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_claims.record.schema import Case, Check, HeatMap, Measurement
from pytest_claims.record.units import Unit
from pytest_claims.views.drawing import spreads
from pytest_claims.views.drawing.rows import Row
from pytest_claims.views.page import cards, protocols
from pytest_claims.views.templating import MARKUP

MOST_TOKENS = 120
"""Of a longer prompt, only the tokens near its ends and its named positions are shown."""
NEAR = 12


@dataclass(frozen=True)
class Token:
    text: str
    index: int | None
    """As a claim would write its position. A BOS that the experiment adds has none."""
    names: Sequence[str] = ()
    twin: str | None = None
    """What the corrupt prompt has in its place, if that differs."""


@dataclass(frozen=True)
class TokenizedPrompt:
    tokens: Sequence[Token]
    facts: Mapping[str, Sequence[str]]
    """Its answers, its label and so on, each as tokens or words."""

    @property
    def shown(self) -> list[Token | None]:
        """None stands for tokens that are left out."""
        if len(self.tokens) <= MOST_TOKENS:
            return list(self.tokens)
        marked = [0, *(i for i, token in enumerate(self.tokens) if token.names)]
        near = {i for mark in marked for i in range(mark - NEAR, mark + NEAR + 1)}
        shown: list[Token | None] = []
        for index, token in enumerate(self.tokens):
            if index in near:
                shown.append(token)
            elif shown[-1] is not None:
                shown.append(None)
        return shown


@dataclass(frozen=True)
class NextToken:
    text: str
    probability: float
    rank: int
    answer: str = ""
    """`right` or `wrong`, if it starts such an answer."""


def estimate(point: Check, measurement: Measurement | None, prompts: Sequence[str]) -> str:
    """`point` is a check with no threshold. `measurement` has its per-prompt values, if any."""
    return _drawn(
        "estimate",
        row=Row(point, Unit()),
        histogram=spreads.histogram(measurement.values) if measurement else None,
        extremes=spreads.extremes(measurement, prompts) if measurement else {},
    )


def verdict(check: Check, measurements: list[Measurement]) -> str:
    case = Case(
        id="",
        sentence="",
        verdict=check.verdict,
        known=None,
        checks=[check],
        measurements=measurements,
    )
    return _drawn("verdict", part=cards.card_of([case]).parts[0], check=check)


def sweep(heat_map: HeatMap) -> str:
    return _drawn("sweep", map=heat_map)


def task(description: Mapping[str, Any], prompts: Sequence[TokenizedPrompt], note: str) -> str:
    settings = {name: value for name, value in description.items() if name != "name"}
    title = str(description.get("name", "task"))
    return _drawn(
        "task", title=title, settings=protocols.in_words(settings), prompts=prompts, note=note
    )


def top_tokens(title: str, prompts: Sequence[tuple[str, Sequence[NextToken]]], note: str) -> str:
    return _drawn("top_tokens", title=title, prompts=prompts, note=note)


def texts(title: str, prompts: Sequence[tuple[str, str]], note: str) -> str:
    return _drawn("texts", title=title, prompts=prompts, note=note)


def _drawn(kind: str, **values: object) -> str:
    return MARKUP.get_template("notebook.html.jinja").render(kind=kind, **values)
