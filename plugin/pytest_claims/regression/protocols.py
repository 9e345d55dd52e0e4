"""The fields in which two protocols, or two environments, differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

Protocol = dict[str, Any]


@dataclass(frozen=True)
class Difference:
    """A setting that differs. One that a record lacks is `none`."""

    name: str
    old: str
    new: str


def differing(old: Protocol, new: Protocol, prefix: str = "") -> Iterator[Difference]:
    """Each field by its path, such as `task.n` or `edits[0].scale`."""
    for key in sorted(old.keys() | new.keys()):
        yield from _differing(old.get(key), new.get(key), prefix + key)


def _differing(old: object, new: object, path: str) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from differing(old, new, f"{path}.")
    elif isinstance(old, list) and isinstance(new, list) and _has_dicts(old + new):
        for index, (before, after) in enumerate(zip_longest(old, new)):
            yield from _differing(before, after, f"{path}[{index}]")
    elif short(old) != short(new):
        yield Difference(path, short(old), short(new))


def _has_dicts(items: list[object]) -> bool:
    return any(isinstance(item, dict) for item in items)


def short(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{key}={short(value[key])}' for key in sorted(value))})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(short, value))}]"
    if isinstance(value, float):
        return f"{value:.7g}"
    return "none" if value is None else str(value)


def comparable(old: Protocol, new: Protocol) -> tuple[Protocol, Protocol]:
    """Both in one form. Release 0.1 wrote the task as one line, and had fewer fields."""
    if isinstance(old.get("task"), str) and isinstance(new.get("task"), dict):
        old = old | {"task": _task_fields(old["task"])}
        return old, _as_text(new, like=old)
    if isinstance(new.get("task"), str) and isinstance(old.get("task"), dict):
        new, old = comparable(new, old)
    return old, new


def _as_text(fields: Protocol, like: Protocol) -> Protocol:
    """The fields that `like` has too, with text wherever it has text."""
    shared: Protocol = {}
    for key in fields.keys() & like.keys():
        value = fields[key]
        if isinstance(value, dict) and isinstance(like[key], dict):
            value = _as_text(value, like[key])
        elif isinstance(like[key], str) and like[key] == str(value):
            value = like[key]
        shared[key] = value
    return shared


def _task_fields(line: str) -> Protocol:
    """`IOI(n=240, order=both)` as a dict."""
    name, _, rest = line.partition("(")
    return {"name": name} | _fields(rest.removesuffix(")"))


def _fields(text: str) -> Protocol:
    pieces: list[str] = []
    for piece in text.split(", "):
        inside_brackets = pieces and pieces[-1].count("(") > pieces[-1].count(")")
        if pieces and (inside_brackets or "=" not in piece):
            pieces[-1] += f", {piece}"
        else:
            pieces.append(piece)
    fields: Protocol = {}
    for key, _, value in (piece.partition("=") for piece in pieces if piece):
        nested = value.startswith("(") and value.endswith(")") and "=" in value
        fields[key] = _fields(value[1:-1]) if nested else value
    return fields
