"""The examples in docstrings give what they show."""

import doctest
from importlib import import_module

import pytest

import claimlab
import pytest_claims
from tests.helpers.manual import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(".__init__")
    for top in ("plugin", "fixtures")
    for path in sorted((ROOT / top).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
PUBLIC = {
    name: getattr(package, name)
    for package in (claimlab, pytest_claims)
    for name in package.__all__
}


def examples():
    for module in MODULES:
        for found in doctest.DocTestFinder().find(import_module(module), extraglobs=PUBLIC):
            source = "".join(example.source for example in found.examples)
            if source:
                measures = "Experiment(Model(" in source
                yield pytest.param(
                    found, id=found.name, marks=[pytest.mark.gpt2] if measures else []
                )


@pytest.mark.parametrize("docstring", list(examples()))
def test_an_example_gives_what_it_shows(docstring):
    assert doctest.DocTestRunner().run(docstring) == (0, len(docstring.examples))
