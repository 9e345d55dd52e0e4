import json
import tempfile
from pathlib import Path

from pytest_claims.posts.post import Post


def post_of(text, suffix=".md", **others):
    """Read a post from this text. Other files are given as `name="text"`, and end in `.tex`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "post" + suffix).write_bytes(text.encode())
        for name, content in others.items():
            Path(folder, name + ".tex").write_bytes(content.encode())
        return Post("post" + suffix, Path(folder))


def results(post):
    """The figures that the gate would want checked."""
    return [n for block in post.document.blocks for n in block.numbers if n.must_be_checked]


def values(post):
    return [number.value for number in results(post)]


def said(post, sentence, source=False):
    found = post.captured(post.bind(sentence, source=source)[0])
    return {c.name: c.text if c.value is None else c.value for c in found}


def notebook(*cells, **dump):
    """A notebook of Markdown cells, or of code cells where the text starts with `>>> `."""
    return json.dumps(
        {
            "cells": [
                {
                    "cell_type": "code" if cell.startswith(">>> ") else "markdown",
                    "metadata": {},
                    "source": cell.splitlines(keepends=True),
                }
                for cell in cells
            ],
            "nbformat": 4,
        },
        indent=1,
        **dump,
    )
