"""A first claims file for a post: a failing skeleton for each sentence or table with figures."""

import re
from collections import Counter

from pytest_claims.errors import ClaimsError
from pytest_claims.gate.model_names import models_named
from pytest_claims.gate.quoting import EACH_ROW, Quote, quotes, words
from pytest_claims.posts.fields import filled
from pytest_claims.posts.post import Post
from pytest_claims.posts.sentence import SCOPE, parse

_HEADER = '''"""A claim for each sentence or table of a post that has figures.

In each test, compute the numbers and put them in place of `...`. For figures that are not
yours to check, replace the test by `waive(sentence, post=POST, reason="...")`.

To measure a model, add the `model` argument, and put this line in the project's conftest.py:
    pytest_plugins = ["claimlab.fixtures"]
A `models` mark holds a claim to the models that the post names: check that it has their hub ids.
"""

import pytest

from pytest_claims import {names}

POST = {post}
'''
_WIDTH = 88


def scaffold(post: Post, path_to_post: str) -> tuple[str, int]:
    """The file's text, and the number of claims in it."""
    names: Counter[str] = Counter()
    anywhere = models_named(" | ".join(block.text for block in post.document.blocks))
    tests = [_test(post, quote, names, anywhere) for quote in quotes(post)]
    imports = "all_of, claim" if any("\n    assert all_of(" in test for test in tests) else "claim"
    header = _HEADER.format(names=imports, post=_literal(path_to_post))
    return "\n\n".join([header, *tests, *_unread(post)]), len(tests)


def _unread(post: Post) -> list[str]:
    texts = dict.fromkeys(unread.text for _, unread in post.unread)
    lines = [f'# waive({_literal(text)}, post=POST, reason="")\n' for text in texts]
    advice = "# What these print is unknown. Make each readable, or import `waive` and waive it.\n"
    return [advice + "".join(lines)] if lines else []


def _models(post: Post, quote: Quote, anywhere: list[str]) -> list[str]:
    """Those that the nearest words name: a claim about GPT-2 must not pass on another model."""
    if quote.models:
        return list(dict.fromkeys((models_named(cell) or [cell])[0] for cell in quote.models))
    context = post.contexts.of(quote.place)
    own = "" if quote.option == EACH_ROW else context.text
    for text in (own, context.caption, *reversed(context.headings)):
        if named := models_named(text):
            return named
    return anywhere if len(anywhere) == 1 else []


def _test(post: Post, quote: Quote, names: Counter[str], anywhere: list[str]) -> str:
    body = quote.sentence.rpartition(SCOPE)[2]
    name = "_".join(words(filled(body, lambda _: " "))[:4])
    name = "table" if quote.option == EACH_ROW else name or "figures"
    names[name] += 1
    if names[name] > 1:
        name += f"_{names[name]}"
    pieces = re.findall(rf".{{1,{_WIDTH}}}(?: |$)|.{{{_WIDTH}}}", quote.sentence)
    arguments = ["\n    ".join(map(_literal, pieces)), "post=POST", quote.option]
    origin = quote.place.block.traced.origins[quote.place.start]
    todo = f"{post.document.where(origin)}: nothing measures this yet"
    lines = ["@claim(", *(f"    {argument}," for argument in arguments if argument), ")"]
    if models := _models(post, quote, anywhere):
        lines.append(f"@pytest.mark.models({', '.join(map(_literal, models))})")
    lines += [f"def test_{name}(said):", f"    pytest.fail({_literal(todo)})"]
    return "\n".join([*lines, *_assertion(quote)]) + "\n"


def _assertion(quote: Quote) -> list[str]:
    """One assert for all the figures, so that one run finds each that is wrong."""
    try:
        sentence = parse(quote.sentence)
    except ClaimsError:  # The claim's own run will say what is wrong with it.
        return []
    if lists := sentence.lists:
        return [
            f"    pairs = zip(..., said.{lists[0]}, strict=True)",
            "    assert all_of(measured == printed for measured, printed in pairs)",
        ]
    figures = sentence.figures
    if len(figures) == 1 and not quote.optional:
        return [f"    assert ... == said.{figures[0]}"]
    present = " if printed is not None" if quote.optional else ""
    return [
        "    pairs = [",
        *(f"        (..., said.{field})," for field in figures),
        "    ]",
        f"    assert all_of(measured == printed for measured, printed in pairs{present})",
    ]


def _literal(text: str) -> str:
    """A Python string in double quotes, in which nothing of the post can become code."""
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    return '\\"' if character == '"' else repr(character)[1:-1]
