"""How a field is written in a claim's sentence: `{name}`, `{name:kind}` or `{...}`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_FIELD = re.compile(
    r"(?P<brace>\{\{|\}\})|\{(?:\.\.\.|…)\}|\{(?P<name>[^\W\d]\w*)(?::(?P<kind>\S[^{}]*))?\}"
)


@dataclass(frozen=True)
class Field:
    written: str
    name: str
    """Empty for `{...}`."""
    kind: str
    """What follows the colon, if anything."""


def filled(sentence: str, text_for: Callable[[Field], str]) -> str:
    """The sentence with other text in place of each field, and its doubled braces made single."""

    def replacement(found: re.Match[str]) -> str:
        if found["brace"]:
            return found["brace"][0]
        return text_for(Field(found[0], found["name"] or "", found["kind"] or ""))

    return _FIELD.sub(replacement, sentence)
