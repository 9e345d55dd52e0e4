"""What the fields of a sentence captured where it stands, in the forms that are compared."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match, Value
from pytest_claims.posts.tokens import spelled
from pytest_claims.record.schema import Captured

Reading = dict[str, tuple[tuple[str, ...], float | None]]
"""What a match says, with the typography taken out."""


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def flattened(match: Match) -> Iterator[tuple[str, Printed | str | None]]:
    for name, value in match.values.items():
        if isinstance(value, list):
            yield from ((f"{name}[{index}]", member) for index, member in enumerate(value))
        else:
            yield name, value


def figures_of(match: Match) -> list[tuple[str, Printed]]:
    """The captured figures, under the names that the record gives them."""
    return [(name, value) for name, value in flattened(match) if isinstance(value, Printed)]


def joined(matches: Sequence[Match]) -> Match:
    """The first of a claim's matches, with the fields of them all."""
    values: dict[str, Value] = {}
    for match in matches:
        values |= {name: value for name, value in match.values.items() if name not in values}
    return replace(matches[0], values=values)


def reading_of(name: str, match: Match) -> list[object]:
    """A figure's value and precision, so that `40–85%` and `40%` agree; or else the words."""
    members = flattened(replace(match, values={name: match.values[name]}))
    return [(m.value, m.step) if isinstance(m, Printed) else spelled(m or "—") for _, m in members]


def reading(match: Match) -> Reading:
    return {
        name: ((value.key,), value.value)
        if isinstance(value, Printed)
        else (spelled(value or "—"), None)
        for name, value in flattened(match)
    }


def recorded_reading(captured: list[Captured]) -> Reading:
    return {found.name: (spelled(found.text), found.value) for found in captured}
