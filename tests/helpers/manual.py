"""Reads the code blocks of a page of the manual, and does what they say."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pytest_claims import cli

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"(?:^`(?P<file>[^`]+)`:\n\n)?^```(?P<kind>\w*)\n(?P<text>.*?)^```", re.M | re.S)


@dataclass(frozen=True)
class Block:
    file: str | None
    """The name that the line above gives it, as in "`conftest.py`:"."""
    kind: str
    text: str

    def save(self, folder):
        path = folder / self.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text, encoding="utf-8")


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(text):
    return [Block(**found.groupdict()) for found in FENCE.finditer(text)]


def programs(text):
    return [block.text for block in blocks(text) if block.kind == "python"]


def assert_shown(shown, printed):
    """Lines may be wrapped differently on the page and on the terminal."""
    assert " ".join(shown.split()) in " ".join(printed.split())


def run(command, pytester, capsys):
    """The exit status of a command, and what it printed."""
    program, *arguments = shlex.split(command)
    if program == "pytest":
        result = pytester.runpytest_inprocess(*arguments)
        return result.ret, result.stdout.str()
    if program == "python":
        return subprocess.call([sys.executable, *arguments]), ""
    assert program == "pytest-claims", f"no way to run {command}"
    capsys.readouterr()
    return cli.main(arguments), "".join(capsys.readouterr())


def follow(text, pytester, capsys, *, check_output=True):
    """Save each named file and run each `$` command, in order. Gives the exit statuses."""
    statuses = []
    for block in blocks(text):
        if block.file:
            block.save(pytester.path)
            continue
        for step in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            status, printed = run(command, pytester, capsys)
            statuses.append(status)
            for line in shown:
                if check_output and line != "...":
                    assert_shown(line, printed)
    return statuses
