"""Many architectures through every site, edges and direct effects: right, or refused.

The table in docs/reference/architectures.md says which, so it cannot go out of date.
"""

import re
from pathlib import Path

import pytest

from tests.helpers import architectures, plain
from tests.helpers.every_site import refusals


def documented():
    page = (Path(__file__).parents[2] / "docs/reference/architectures.md").read_text(
        encoding="utf-8"
    )
    header, _, *rows = (
        line.split("|")[1:-1]
        for line in page.partition("## Results")[2].splitlines()
        if line.startswith("|")
    )
    return {
        name: [
            title.strip() for title, cell in zip(header, row, strict=True) if cell.strip() == "no"
        ]
        for row in rows
        for name in re.findall("`(.*?)`", row[0])
    }


@pytest.mark.parametrize("name", architectures.VARIANTS)
def test_each_result_equals_plain_hooks_or_is_refused_as_documented(name):
    module = architectures.network(name)
    assert refusals(plain.wrapped(module), module) == documented()[name]


def test_every_documented_architecture_is_tested():
    assert documented().keys() == architectures.VARIANTS.keys()
