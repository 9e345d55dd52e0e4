import textwrap
from dataclasses import dataclass

# Loaded here so that pytester, which restores sys.modules after each run, does not reload them.
import numpy  # noqa: F401
import pytest
import scipy.special  # noqa: F401

import pytest_claims.judging
import pytest_claims.posts.readers.jsx
import pytest_claims.posts.readers.latex
import pytest_claims.posts.readers.mdx
import pytest_claims.running.inputs
import pytest_claims.running.posts  # noqa: F401
from pytest_claims.cli import main

PREAMBLE = """
import pytest
from pytest_claims import about, at_least, claim, estimate, waive

POST = "../post.md"

def near(value, spread=0.01):
    return estimate([value - spread, value + spread] * 20)
"""


@dataclass
class Printed:
    status: int
    text: str


class Project:
    """A folder with posts and claims, used as its author would use it."""

    def __init__(self, pytester, capsys):
        self.pytester, self.capsys, self.path = pytester, capsys, pytester.path
        pytester.makeini("[pytest]\naddopts = --import-mode=importlib")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())

    def read(self, name="post.md"):
        return (self.path / name).read_bytes().decode()

    def edit(self, old, new, name="post.md"):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def claims(self, code, name="test_post.py"):
        self.write(f"claims/{name}", PREAMBLE + textwrap.dedent(code))

    def run(self, *args):
        quick = ["-p", "no:xdist", "-p", "no:hypothesispytest"]
        return self.pytester.runpytest_inprocess(*quick, *(args or ["claims"]))

    def command(self, *args):
        self.capsys.readouterr()
        status = main([str(arg) for arg in args])
        return Printed(status, "".join(self.capsys.readouterr()))

    def gate(self, *args):
        return self.command("gate", *(args or ["post.md"]))

    def closed(self, *args):
        """What the gate says, having checked that it is closed."""
        printed = self.gate(*args)
        assert printed.status == 1, printed.text
        return printed.text

    def opens(self, *args):
        printed = self.gate(*args)
        assert printed.status == 0, printed.text
        return printed.text


@pytest.fixture
def project(pytester, capsys, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    return Project(pytester, capsys)
