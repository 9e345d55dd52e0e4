"""Each recipe that needs no model is run as it is written."""

import pytest

from tests.helpers import manual


@pytest.mark.parametrize(
    ("recipe", "statuses"), [("paper", [0, 1, 0, 0, 0, 0, 1]), ("built-site", [0, 0, 0, 0])]
)
def test_a_recipe_prints_what_it_shows(project, capsys, recipe, statuses):
    page = manual.page(f"docs/recipes/{recipe}.md")
    assert manual.follow(page, project.pytester, capsys) == statuses
