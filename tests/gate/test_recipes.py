"""Each recipe of docs/post-recipes.md is run as it is written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/post-recipes.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"(?:^`(?P<file>[^`]+)`:\n\n)?^```\w+\n(?P<text>.*?)^```", re.M | re.S)


@pytest.mark.parametrize(("recipe", "statuses"), [(1, [0, 1, 0, 0, 0, 0, 1]), (2, [0, 0, 0, 0])])
def test_a_recipe_prints_what_it_shows(project, recipe, statuses):
    found = []
    for block in BLOCK.finditer(PAGE.split("\n## ")[recipe]):
        if block["file"]:
            project.write(block["file"], block["text"])
            continue
        for step in block["text"].split("$ ")[1:]:
            command, *shown = step.splitlines()
            program, *arguments = shlex.split(command)
            if program == "pytest":
                result = project.run(*arguments)
                status, printed = result.ret, result.stdout.str()
            elif program == "python":
                status, printed = subprocess.call([sys.executable, *arguments]), ""
            else:
                status, printed = vars(project.command(*arguments)).values()
            found.append(status)
            for line in set(shown) - {"..."}:
                assert " ".join(line.split()) in " ".join(printed.split())
    assert found == statuses
