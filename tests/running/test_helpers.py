"""What the record keeps for the report: helpers, earlier looks and a counterexample's value."""

import subprocess

import pytest

LAB = """
SEED = 3
UNUSED = 4

# Why these are the controls.
def controls():
    return [SEED] * 30

def other():
    return UNUSED
"""


def sources(run, name="test_it"):
    return "".join(helper["code"] for helper in run.cases[name].get("helpers", []))


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from lab.draw import controls", "controls()"),
        ("from lab.draw import controls as drawn", "drawn()"),
        ("from lab.draw import *", "controls()"),
        ("from lab import controls", "controls()"),
        ("import lab.draw", "lab.draw.controls()"),
        ("from lab import draw as d", "d.controls()"),
    ],
)
def test_a_helper_is_followed_into_other_files(project, imports, call):
    project.write("lab/__init__.py", "from .draw import controls")
    project.write("lab/draw.py", LAB)
    project.claims(f"""
        {imports}
        def measure():
            return estimate([value + i % 2 for i, value in enumerate({call})])
        @claim("It is high")
        def test_it():
            assert measure() > 0
    """)
    helpers = project.run().cases["test_it"]["helpers"]
    assert [h["where"] for h in helpers] == ["test_it.py:7", "lab/draw.py:6", "lab/draw.py:2"]
    assert helpers[1]["code"].startswith("# Why these are the controls.\ndef controls():")


def test_fixtures_are_those_that_pytest_uses(project):
    fixture = "import pytest\n@pytest.fixture(name='{}')\ndef made():\n    return '{}'\n"
    project.write("conftest.py", fixture.format("near", "hidden") + fixture.format("far", "top"))
    project.write("a/conftest.py", fixture.format("near", "nearest"))
    project.write("b/conftest.py", fixture.format("far", "elsewhere"))
    project.write("b/test_other.py", "def test_other(): pass")
    project.claims(
        """
        class TestIt:
            @pytest.fixture
            def own(self, far):
                return 'in the class'
            def limit(self):
                return 0
            @claim("It is high")
            def test_it(self, own, near):
                noise = self.limit()
                assert high > noise
        """,
        "a/test_it.py",
    )
    code = sources(project.run("--import-mode=importlib"), "TestIt::test_it")
    assert all(text in code for text in ("'nearest'", "'top'", "in the class", "limit", "high ="))
    assert not any(text in code for text in ("hidden", "elsewhere", "noise =", "def test_it"))


def test_secrets_and_files_that_git_ignores_stay_out(project):
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    project.write(".gitignore", "private.py")
    project.write("private.py", "ACCOUNT = 'my own account'")
    project.claims("""
        from private import ACCOUNT
        PASSWORD = "correct horse battery"
        END_TOKEN = "<|endoftext|>"
        @claim("It is high")
        def test_it():
            print(ACCOUNT, PASSWORD, END_TOKEN)
            assert high > 0
    """)
    code = sources(project.run())
    assert 'PASSWORD = "***"' in code and "<|endoftext|>" in code
    for file in project.stored.parent.iterdir():
        assert b"horse" not in file.read_bytes() and b"own account" not in file.read_bytes()


def test_a_table_of_data_is_cut_short_and_the_docstring_is_kept(project):
    project.write(
        "test_it.py",
        '"""Is it high?"""\nfrom pytest_claims import claim, estimate\n'
        + "DATA = [\n"
        + "    1, 2, 3,\n" * 5000
        + "]\n@claim('It is')\ndef test_it():\n    assert estimate(DATA) > 0\n",
    )
    run = project.run()
    assert len(sources(run)) < 7000 and "cut short" in sources(run)
    assert run.cases["test_it"]["topic"] == "Is it high?"


def test_a_claim_that_grew_keeps_each_look(project):
    project.claims("""
        from pytest_claims import sample_size
        @claim("It is a little above zero")
        def test_it():
            assert high > 0
            assert estimate([-0.8, 1.2] * (sample_size(28) // 2)) > 0
    """)
    settled, grown = project.run().cases["test_it"]["checks"]
    assert "earlier" not in settled
    looks = [(each["look"], each["n"], each["verdict"]) for each in [*grown["earlier"], grown]]
    assert looks == [(1, 28, "inconclusive"), (2, 112, "inconclusive"), (3, 448, "supported")]


def test_a_counterexample_keeps_what_was_measured_on_it(project):
    project.claims("""
        from hypothesis import given, strategies
        @claim("Twice any number is small", known="refuted")
        @given(x=strategies.integers(0, 1000))
        def test_it(x):
            assert estimate([2 * x]).value < 100
    """)
    search = project.run().cases["test_it"]["search"]
    assert search["counterexample"] == "x=50"
    assert [point["value"] for point in search["measured"]] == [100]
