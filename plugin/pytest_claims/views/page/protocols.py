"""A measurement's protocol in words."""

import json
from collections.abc import Mapping
from typing import Any

_NAMES = {"bos": "BOS", "noise": "float noise", "tokens": "digest of the tokens"}
_ORDER = ("edits", "intervention", "circuit", "ablation", "metric", "generation", "task", "model")


def in_words(protocol: Mapping[str, Any]) -> dict[str, str]:
    """What was done comes first, and the machinery last."""
    fields = dict(protocol)
    if isinstance(fields.get("edits"), list):
        for summary in ("intervention", "circuit"):  # The edits say all that these do.
            fields.pop(summary, None)
        fields["edits"] = ", then ".join(map(_edit, fields["edits"]))
    names = [name for name in _ORDER if name in fields] + sorted(fields.keys() - _ORDER)
    return {_NAMES.get(name, name): _text(fields[name]) for name in names}


def _edit(edit: object) -> str:
    """
    >>> _edit({"edit": "add", "sites": "resid6", "scale": 2.0})
    'add resid6 (scale 2)'
    """
    if not isinstance(edit, dict) or "edit" not in edit:
        return _text(edit)
    words = [_text(edit["edit"])]
    if "sites" in edit:
        words.append(_text(edit["sites"] or "nothing"))
    if settings := {name: value for name, value in edit.items() if name not in ("edit", "sites")}:
        words.append(f"({_text(settings)})")
    return " ".join(words)


def _text(value: object) -> str:
    if isinstance(value, dict) and value:
        settings = ", ".join(
            f"{name} [{_text(inner)}]" if isinstance(inner, dict) else f"{name} {_text(inner)}"
            for name, inner in sorted(value.items())
            if name != "name"
        )
        return ": ".join(filter(None, [str(value.get("name", "")), settings]))
    if isinstance(value, list) and value:
        return "; ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in ("", None, [], {}):
        return "none"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
