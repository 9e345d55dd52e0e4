"""The Jinja environments. Both escape every value that a template prints."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_claims.views import diff_text, formatting


def _markdown_text(value: object) -> str:
    """Text that stays text in a GitHub comment: no markup, maths, table cell or mention."""
    if isinstance(value, Markup):  # What a macro wrote.
        return value
    text = re.sub(
        r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", formatting.clip(str(value), 300)
    )
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"^\d+(?=[.)](?!\S))|^(?=[#+-]+(?!\S))", r"\g<0>\\", text)
    return Markup(re.sub(r"(?<!\w)@(?=\w)", "@&#8288;", text))


MARKUP = Environment(
    loader=PackageLoader("pytest_claims.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
MARKUP.globals.update(formatting=formatting, baseline=diff_text)
MARKUP.filters.update(number=formatting.number, clip=formatting.clip)
MARKDOWN = MARKUP.overlay(finalize=_markdown_text)
