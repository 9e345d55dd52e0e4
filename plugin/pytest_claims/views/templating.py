"""The Jinja environments. Both escape every value that a template prints."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_claims.posts.fields import filled
from pytest_claims.views import diff_text, formatting
from pytest_claims.views.drawing import heat, scales, spreads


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


def _excerpt(prompt: str) -> str:
    """A long prompt's end, which is what the model continues, matters as much as its start."""
    return prompt if len(prompt) <= 400 else f"{prompt[:150]} … {prompt[-250:]}"


def _without_fields(sentence: str) -> str:
    return filled(sentence, lambda field: "…")


def _token(text: str) -> str:
    """With its white space and control codes made visible."""
    text = text.replace(" ", "·").replace("\n", "↵").replace("\t", "⇥")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text) or "∅"


MARKUP = Environment(
    loader=PackageLoader("pytest_claims.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
MARKUP.globals.update(formatting=formatting, baseline=diff_text, heat=heat.heat, zip=zip)
MARKUP.filters.update(
    clip=formatting.clip,
    short=spreads.short,
    excerpt=_excerpt,
    without_fields=_without_fields,
    token=_token,
)
MARKUP.tests.update(drawable=scales.drawable)
MARKDOWN = MARKUP.overlay(finalize=_markdown_text)
