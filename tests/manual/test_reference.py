"""The reference page lists every public name, with its real parameters, and nothing else."""

import argparse
import inspect
import re
from importlib import import_module

import pytest

import claimlab
import claimlab.fixtures
import pytest_claims
from claimlab import strategies
from pytest_claims import cli, hookspecs, plugin
from tests.helpers import manual

PAGE = manual.page("docs/reference/api.md")
EXPORTS = {
    name: getattr(package, name)
    for package in (pytest_claims, claimlab)
    for name in package.__all__
}
CLASSES = [name for name, value in EXPORTS.items() if inspect.isclass(value)]

TASKS = ["IOI", "GreaterThan", "Induction", "Text", "Prompts"]
SECTIONS = {"Experiment": ["`Experiment`", "Edits"], "Run": ["Runs", "Edits"]}
SECTIONS |= {task: ["Tasks"] for task in [*TASKS, "Corpus"]}
KEEP_THEIR_ARGUMENTS = [*TASKS, "Corpus", "Experiment", "Mean", "Resample"]

# What our own modules call on these classes. A new member goes on the page, or here.
OF_A_TASK = """describe draw drawn_from examples growth next_name next_prompts orders pool pool_name
possible varied why_no_answers why_no_labels"""
INTERNAL = {
    "ClaimsError": "add_note args with_traceback",
    "Estimate": "labelled origins quantity",
    "Figure": "quantity",
    "Verdict": "check decide judged_at measured own wants",
    "Circuit": """brief dictionaries fits has_edges has_mlps is_random made_for members noun of
        parts points summary""",
    "Corpus": "describe rows text",
    "Direction": "fits name term values",
    "Experiment": "setup then",
    "Generation": "run seed temperature tokens",
    "Model": "facts label source tokenizer",
    "Probe": "activations fits fitted_to labels shuffled site training",
    "Run": "experiment intervention reading require_fresh then",
    **dict.fromkeys(TASKS, OF_A_TASK),
    **dict.fromkeys(["Zero", "Mean", "TemplateMean", "Resample"], "check describe stand_in"),
}
INTERNAL_PARAMETERS = {
    "estimate": {"origin"},
    "Model": {"_wrapped"},
    "Prompts": {"bad", "source", "whole"},
}


def section(title):
    """The text under a heading, up to the next that is as high. Empty if there is none."""
    found = re.search(rf"^(#+) {re.escape(title)}\n", PAGE, re.M)
    if not found:
        return ""
    return re.split(rf"^#{{1,{len(found[1])}}} ", PAGE[found.end() :], flags=re.M)[0]


def entries(text):
    """The code in the first column of the tables, such as `.add(sites, vector, scale=1)`."""
    cells = re.findall(r"^\| (`.*?) \|", text, re.M)
    return [code for cell in cells for code in re.findall(r"`(.*?)`", cell)]


def names(text):
    return {entry.partition("(")[0] for entry in entries(text)}


def text_about(owner):
    return "".join(section(title) for title in SECTIONS.get(owner, [f"`{owner}`"]))


def members(owner):
    annotated = [inspect.get_annotations(base) for base in EXPORTS[owner].__mro__]
    found = set(dir(EXPORTS[owner])).union(*annotated)
    return {name for name in found if not name.startswith("_")}


def test_every_export_is_listed():
    listed = names(PAGE) | set(re.findall(r"^### `(\w+)`", PAGE, re.M))
    expected = {*EXPORTS, *(f"strategies.{name}" for name in strategies.__all__)} - {"Run"}
    assert expected - listed == set()


@pytest.mark.parametrize("owner", CLASSES)
def test_every_member_is_listed(owner):
    listed = {name.rpartition(".")[2] for name in names(text_about(owner))}
    excused = set(INTERNAL.get(owner, "").split())
    if owner in KEEP_THEIR_ARGUMENTS:
        excused |= set(inspect.signature(EXPORTS[owner]).parameters)
    assert members(owner) - listed - excused == set()


def calls():
    """Each entry with what it stands for. An entry that names nothing real is an error."""
    for entry in entries(PAGE):
        head = entry.partition("(")[0]
        if "(" in entry and not head.startswith("."):
            yield head, entry, eval(head, {**EXPORTS, "strategies": strategies})
    for owner in CLASSES:
        for entry in entries(text_about(owner)):
            if "(" in entry and entry.startswith(".") and owner != "Corpus":
                name = entry[1:].partition("(")[0]
                yield f"{owner}.{name}", entry, getattr(EXPORTS[owner], name)


@pytest.mark.parametrize(
    ("name", "entry", "real"), [pytest.param(*call, id=call[0]) for call in calls()]
)
def test_parameters_are_as_listed(name, entry, real):
    def outline(function):
        hidden = {"self", *INTERNAL_PARAMETERS.get(name, ())}
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name not in hidden]

    listed = eval(f"lambda {entry.partition('(')[2].removesuffix(')')}: None")
    assert outline(listed) == outline(real)


@pytest.mark.parametrize("owner", [owner for owner in CLASSES if owner != "Corpus"])
def test_listed_attributes_exist(owner):
    listed = {name[1:] for name in names(text_about(owner)) if name.startswith(".")}
    set_when_made = {"status"} if owner == "Verdict" else set()
    assert listed - members(owner) == set_when_made


class Recorder:
    """Takes the place of pytest's parser. It has no `addini`: the page says there are no keys."""

    def __init__(self):
        self.options = set()

    def getgroup(self, *_):
        return self

    def addoption(self, *names, **_):
        self.options.update(names)


def test_options():
    parser = Recorder()
    plugin.pytest_addoption(parser)
    claimlab.fixtures.pytest_addoption(parser)
    assert names(section("Options")) == parser.options


def in_our_source(pattern):
    files = [file for top in ("plugin", "fixtures") for file in (manual.ROOT / top).rglob("*.py")]
    return {name for file in files for name in re.findall(pattern, file.read_text("utf-8"))}


def test_fixtures_and_marks():
    fixtures = in_our_source(r"@pytest.fixture.*\ndef ([a-z]\w*)")
    marks = {f"pytest.mark.{name}" for name in in_our_source(r'"markers", "(\w+)')}
    assert names(section("Fixtures and marks")) == fixtures | marks


def test_plugin_hooks():
    hooks = {name for name in vars(hookspecs) if name.startswith("pytest_")}
    assert names(section("Plugin hooks")) == hooks


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_commands(command):
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"pytest_claims.commands.{command}").add_arguments(parser)
    (entry,) = [each for each in entries(section("Commands")) if each.split()[1] == command]
    assert set(re.findall(r"--[\w-]+", entry)) == set(
        re.findall(r"--[\w-]+", parser.format_usage())
    )


def test_environment_variables():
    ours = in_our_source(r'"(CLAIMLAB_\w+)"')
    read = in_our_source(r'(?:os\.environ(?:\.get\(|\.setdefault\(|\[)|getenv\()"(\w+)"') - {"HOME"}
    mentioned = set(re.findall(r"`(\w+)`", section("Environment variables")))
    assert ours
    assert (ours | read) - mentioned == set()
