"""The record knows what each claim's numbers rest on."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_claims.record import inputs, store

CLAIM = """
    @claim("It is {{x}}", post="../{post}.md")
    def test_{post}(said, request):
        assert float({value}) == said.x
"""
READ = "from pathlib import Path\ndef read(name): return Path(name).read_text()\n"


def one_post(project, value, head=""):
    project.write("post.md", "It is 0.5.")
    project.claims(f"\n    {head}" + CLAIM.format(post="post", value=value))
    project.run("claims", "-o", "pythonpath=.").assert_outcomes(passed=1)
    return project.opens()


def two_posts(project, a, b, head=""):
    for name, value in {"a": a, "b": b}.items():
        project.write(f"{name}.md", "It is 0.5.")
        project.write(f"{name}.csv", "0.5")
        project.claims(f"\n    {head}" + CLAIM.format(post=name, value=value), f"test_{name}.py")
    project.run("claims", "-o", "pythonpath=.").assert_outcomes(passed=2)


def closed_by_an_edit_to(project, name):
    before = project.read(name)
    project.write(name, before + " ")
    closed = [post for post in "ab" if project.gate(f"{post}.md").status]
    project.write(name, before)
    return closed


@pytest.mark.parametrize(
    ("head", "value"),
    [
        ("", "open('data.csv').read()"),
        ("DATA = open('data.csv').read()", "DATA"),
        ("import numpy", "numpy.loadtxt('data.csv')"),
        ("import os", "os.read(os.open('data.csv', os.O_RDONLY), 9)"),
        (
            "import concurrent.futures as f",
            "f.ThreadPoolExecutor().submit(open, 'data.csv').result().read()",
        ),
    ],
)
def test_a_file_that_a_claim_opens_is_an_input(project, head, value):
    project.write("data.csv", "0.5")
    one_post(project, value, head)
    assert set(store.load("reports/latest").inputs) == {"claims/test_post.py", "data.csv"}
    project.write("data.csv", "0.9")
    assert "data.csv: this input of the run has changed" in project.closed()


def test_a_claim_rests_on_its_own_inputs_alone(project):
    project.write("shared.py", READ)
    project.write("only_a.py", "ZERO = 0")
    first = "shared.read('a.csv')) + (__import__('only_a').ZERO"
    two_posts(project, first, "shared.read('b.csv')", "import shared")
    for name, closed in {
        "claims/test_a.py": ["a"],
        "only_a.py": ["a"],
        "a.csv": ["a"],
        "b.csv": ["b"],
        "shared.py": ["a", "b"],
    }.items():
        assert closed_by_an_edit_to(project, name) == closed, name


@pytest.mark.parametrize(
    "helper",
    [
        "TEXT = read('a.csv')\ndef value(): return TEXT",
        "@functools.cache\ndef value(): return read('a.csv')",
        "once = functools.lru_cache(read)\ndef value(): return once('a.csv')",
        "import numpy\nonce = functools.cache(numpy.loadtxt)\ndef value(): return once('a.csv')",
        "SEEN = []\ndef value(): return SEEN[0] if SEEN else SEEN.append(read('a.csv')) or SEEN[0]",
        "X = None\ndef value():\n    global X\n    X = X or read('a.csv')\n    return X",
        "import jinja2\nPAGES = jinja2.Environment(loader=jinja2.FileSystemLoader('.'))",
    ],
    ids=["import", "decorator", "wrapper", "library", "list", "global", "object"],
)
def test_a_file_read_once_for_two_claims_is_an_input_of_both(project, helper):
    project.write("shared.py", f"import functools\n{READ}{helper}")
    value = "shared.PAGES.get_template('a.csv').render()" if "PAGES" in helper else "shared.value()"
    two_posts(project, value, value, "import shared")
    assert closed_by_an_edit_to(project, "a.csv") == ["a", "b"]


@pytest.mark.parametrize("edited", ["late.py", "shared.csv"])
def test_so_is_what_a_lazy_import_brings(project, edited):
    project.write("shared.csv", "0.5")
    project.write("late.py", "VALUE = open('shared.csv').read()\n")
    two_posts(project, "late.VALUE", "late.VALUE", "lazy import late")
    assert closed_by_an_edit_to(project, edited) == ["a", "b"]


def test_so_is_one_that_a_shared_fixture_read(project):
    fixture = "@pytest.fixture(scope='session')\ndef value(): return read('a.csv')"
    project.write("conftest.py", f"import pytest\n{READ}{fixture}")
    two_posts(project, *["request.getfixturevalue('value')"] * 2)
    assert closed_by_an_edit_to(project, "a.csv") == ["a", "b"]


def test_scratch_files_and_caches_are_no_inputs(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    (tmp_path / "config.txt").write_text("1")
    project.write("cache/CACHEDIR.TAG", "")
    project.write("cache/hit", "1")
    project.write("post.md", "It is 0.5.")
    project.claims(f"""
        import numpy, pathlib

        @claim("It is {{x}}", post=POST)
        def test_it(said, tmp_path):
            for path in (tmp_path / "made", pathlib.Path("made")):
                path.write_text("0.5")
                assert float(path.read_text()) == said.x
            open("cache/hit").close()
            numpy.loadtxt({str(tmp_path / "config.txt")!r})
    """)
    project.run().assert_outcomes(passed=1)
    assert list(store.load("reports/latest").inputs) == ["claims/test_post.py"]


def test_a_package_outside_the_root_is_an_input_and_is_named_where_it_is_missing(project, tmp_path):
    package = tmp_path / "src/mylab"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .core import VALUE")
    (package / "core.py").write_text("VALUE = 0.5")
    head = f"import sys; sys.path.append({str(package.parent)!r}); import mylab"
    assert "could not reach" not in one_post(project, "mylab.VALUE", head)
    (package / "core.py").write_text("VALUE = 0.9")
    assert "mylab/core.py: this input" in project.closed()
    shutil.rmtree(package)
    last = project.opens().splitlines()[-1]
    assert "could not reach" in last
    assert "mylab/core.py" in last


def test_files_under_another_top_folder_are_checked_on_the_machine_that_ran(
    project, tmp_path, monkeypatch
):
    def far(path, root):
        name = inputs.relative(path, root)
        return inputs.ELSEWHERE + Path(path).name if name.startswith("../") else name

    monkeypatch.setattr("pytest_claims.running.inputs.relative", far)
    files = [tmp_path / folder / "data.csv" for folder in "ab"]
    for file, text in zip(files, ("0.2", "0.3"), strict=True):
        file.parent.mkdir()
        file.write_text(text)
    project.write("names.txt", "\n".join(map(str, files)))
    one_post(project, "sum(float(open(name.strip()).read()) for name in open('names.txt'))")
    assert str(tmp_path) not in project.read("reports/latest/claims.json")
    files[1].write_text("0.4")
    assert "(elsewhere)/2/data.csv: this input" in project.closed()
    shutil.rmtree(project.path / inputs.PLACES)
    assert "did not check: (elsewhere)/2/data.csv, (elsewhere)/data.csv" in project.opens()


def test_a_clone_names_what_git_ignores_and_misses_what_it_does_not(project):
    subprocess.run(["git", "init", "-q"], check=True)
    project.write(".gitignore", "weights/\n")
    project.write("weights/w.txt", "0.5")
    project.write("data.csv", "0")
    one_post(project, "open('weights/w.txt').read()) + float(open('data.csv').read()")
    project.write("weights/w.txt", "0.6")
    project.closed()
    shutil.rmtree(project.path / "weights")
    assert "did not check: weights/w.txt" in project.opens()
    (project.path / "data.csv").unlink()
    assert "data.csv: this input of the run is missing" in project.closed()


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        (b"a\nb\n", b"a\r\nb\r\n", True),
        (b"a\nb", b"a\rb", False),
        (b"\0\n\1", b"\0\r\1", False),
        (b"\0\n\1", b"\0\r\n\1", False),
        (b"a" * (2**20 - 1) + b"\n", b"a" * (2**20 - 1) + b"\r\n", True),
    ],
    ids=range(5),
)
def test_only_text_may_change_its_line_ends(tmp_path, before, after, same):
    (tmp_path / "before").write_bytes(before)
    (tmp_path / "after").write_bytes(after)
    assert (inputs.digest(tmp_path / "before") == inputs.digest(tmp_path / "after")) == same


@pytest.mark.parametrize("edited", ["helper.py", "claims/test_post.py"])
def test_stale_bytecode_does_not_run(project, monkeypatch, edited):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    project.write("helper.py", "VALUE = 0.25")
    one_post(project, "helper.VALUE + 0.25", "import helper")
    before = (project.path / edited).stat()
    project.edit("0.25", "0.75", edited)
    os.utime(project.path / edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.run("claims", "-o", "pythonpath=.").assert_outcomes(failed=1)
    assert "refuted" in project.closed()


def test_unrelated_python_files_are_not_parsed(project, monkeypatch):
    one_post(project, "0.5")
    for number in range(20):
        project.write(f"vendor/m{number}.py", "def post(claim): return 'post', 'claim'")
    parsed, parse = [], ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda source: parsed.append(source) or parse(source))
        project.opens()
    assert len(parsed) == 1
