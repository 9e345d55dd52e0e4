"""Each recipe of docs/post-recipes.md is run as it is written."""

import pytest

from tests.helpers import manual


@pytest.mark.parametrize(("recipe", "statuses"), [(1, [0, 1, 0, 0, 0, 0, 1]), (2, [0, 0, 0, 0])])
def test_a_recipe_prints_what_it_shows(project, capsys, recipe, statuses):
    section = manual.page("docs/post-recipes.md").split("\n## ")[recipe]
    assert manual.follow(section, project.pytester, capsys) == statuses
