"""Nothing of the user's is lost or leaked, and a run that did not finish is not forgotten."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store

POST = "It is low. It is high."
CLAIM = """
    import os

    @claim("It is {word}", post=POST)
    def test_{word}():
        exec(os.environ.get("DURING_{word}", ""))
        assert near(float(open("{word}.csv").read())) > 0
"""


@pytest.fixture
def passing(project):
    project.write("post.md", POST)
    for word in ("low", "high"):
        project.write(f"{word}.csv", "1")
        project.claims(CLAIM.format(word=word), f"test_{word}.py")
    project.run().assert_outcomes(passed=2)
    return project


def kept():
    return {c.id.partition("::")[2]: c.kept for c in store.load("reports/latest").claims if c.ran}


@pytest.mark.parametrize("part", [["claims", "-k", "low"], ["claims/test_low.py"]])
def test_a_partial_run_keeps_the_other_results_while_their_inputs_are_unchanged(passing, part):
    shutil.copytree("reports/latest", "before")
    assert "not measured again: 1 supported" in passing.run(*part).stdout.str()
    passing.run(*part)
    assert kept() == {"test_low": False, "test_high": True}
    assert "1 result kept" in passing.opens()
    for view in ("claims.md", "claims.html"):
        assert "supported, kept" in passing.read(f"reports/latest/{view}")
    assert "1 case" in passing.command("diff", "before", "reports/latest").text.splitlines()[-1]
    passing.write("high.csv", "-1")
    passing.run(*part)
    assert kept() == {"test_low": False}
    assert "test_high" in passing.closed()


def test_a_result_is_not_kept_for_text_that_has_changed(passing):
    passing.edit("It is high.", "Nobody says it is high.")
    passing.run("claims", "-k", "low")
    assert kept() == {"test_low": False}
    passing.closed()
    passing.run()
    passing.edit("Nobody", "Everybody")
    passing.run("claims/test_low.py")
    assert "Everybody" in passing.closed()


def test_a_deleted_claim_is_not_kept(passing):
    (passing.path / "claims/test_high.py").unlink()
    passing.run()
    assert kept() == {"test_low": False}
    passing.opens()


def test_a_refutation_on_one_model_outlives_a_run_on_another_and_the_models_are_named(project):
    project.write("conftest.py", (Path(__file__).parents[1] / "helpers/fake_lab.py").read_text())
    project.write("post.md", POST)
    project.claims("""
        from pytest_claims.judging import Origin

        @claim("It is low", post=POST)
        def test_it(model):
            protocol = {"model": model, "dtype": "bfloat16", "task": {"corpus": {"file": "x.txt"}}}
            values = [0.9, 1.1] * 20
            origin = Origin("loss", protocol, tuple(map(str, range(40))))
            assert estimate(values, origin=origin) < {"tiny": 2, "big": 0}[model]
    """)
    named = "on tiny, in bfloat16, with the corpus x.txt"
    assert named in project.run("claims", "--model=tiny").stdout.str()
    assert named in project.opens().splitlines()[-1]
    for view in ("claims.md", "claims.html", "badge.svg"):
        assert named.removeprefix("on ") in project.read(f"reports/latest/{view}")
    project.run("claims", "--model=tiny,big")
    assert project.run("claims", "--model=tiny").ret == 0
    assert "test_it[big]" in project.closed()


@pytest.mark.parametrize("how", ["interrupted", "killed", "no import", "no conftest", "no writing"])
def test_a_later_run_that_did_not_finish_closes_the_gate(passing, monkeypatch, how):
    def refuse(*_):
        raise ClaimsError("cannot write")

    passing.write("conftest.py", "import os\nexec(os.environ.get('IN_CONFTEST', ''))")
    passing.edit(
        "import os", "import os; exec(os.environ.get('AT_IMPORT', ''))", "claims/test_low.py"
    )
    passing.run()
    before = passing.read("reports/latest/claims.json")
    with monkeypatch.context() as patch:
        if how == "no writing":
            patch.setattr(store, "save", refuse)
        variable, code = {
            "interrupted": ("DURING_low", "pytest.exit('stop')"),
            "killed": ("DURING_low", "os._exit(9)"),
            "no import": ("AT_IMPORT", "import no_such_module"),
            "no conftest": ("IN_CONFTEST", "import no_such_module"),
        }.get(how, ("NOTHING", ""))
        patch.setenv(variable, code)
        run = passing.pytester.runpytest_subprocess if how == "killed" else passing.run
        assert run("claims").ret != 0
    assert passing.read("reports/latest/claims.json") == before
    assert "a later run did not finish" in passing.closed()
    assert passing.command("merge", "reports/latest", "--into", "copy").status == 2
    passing.run("claims/test_high.py")
    assert "a later run did not finish" in passing.closed()
    passing.run("claims/test_low.py")
    passing.opens()


def test_the_note_is_kept_elsewhere_if_the_folder_takes_no_file(passing, monkeypatch):
    def read_only(path, mode="r", *args, **options):
        if mode == "a" and path.parent.name == "latest":
            raise PermissionError
        return opener(path, mode, *args, **options)

    opener = Path.open
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", read_only)
        patch.setenv("DURING_low", "pytest.exit('stop')")
        passing.run()
    assert len(list(Path("reports/latest").iterdir())) == 4
    assert "a later run did not finish" in passing.closed()
    passing.run()
    passing.opens()


def test_other_tests_that_fail_to_import_leave_the_gate_alone(passing):
    passing.write("tests/test_unit.py", "import no_such_module")
    assert passing.run("tests").ret != 0
    passing.opens()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("claims.md", "## Claims: my own notes"),
        ("claims.html", "<title>Claims</title>"),
        ("badge.svg", "<svg/>"),
        ("claims.json", '{"claims": ["mine"]}'),
        ("claims.json", '{"format": 99}'),
        ("claims.json", '{"format": 1, "environ'),
        ("claims.json", "<<<<<<< HEAD\n{}"),
    ],
)
def test_a_file_that_we_did_not_write_or_cannot_read_is_never_replaced(passing, name, text):
    passing.write(f"docs/{name}", text)
    run = passing.run("claims", "--claims-report=docs")
    assert (run.ret, name in run.stderr.str()) == (pytest.ExitCode.USAGE_ERROR, True)
    assert passing.command("merge", "reports/latest", "--into", "docs").status == 2
    assert {path.name: path.read_text() for path in Path("docs").iterdir()} == {name: text}


def test_merge_puts_no_error_in_the_place_of_a_result(passing, monkeypatch):
    monkeypatch.setenv("DURING_low", "1 / 0")
    passing.run("claims", "--claims-report=broken")
    printed = passing.command("merge", "broken", "--into", "reports/latest")
    assert (printed.status, "test_low" in printed.text) == (2, True)
    passing.opens()


def test_update_takes_no_figure_from_a_case_in_error(project):
    project.write("post.md", "It is 0.5.")
    project.claims("""
        @claim("It is {x}", post=POST)
        def test_it(said):
            try:
                assert 0.7 == said.x
            finally:
                raise OSError
    """)
    project.run()
    assert project.command("update", "post.md").status == 1
    assert project.read() == "It is 0.5."


def test_secrets_and_paths_are_masked_in_all_that_is_written_or_printed(project, monkeypatch):
    keys = ["sk-" + "ant-api03-" + "aB3_" * 10, "AKIA" + "X7" * 8, "0f" * 20]
    hidden = {"NDIF_KEY": "made-up-value-1", "GH_PAT": "another.invented.one"}
    for name, value in hidden.items():
        monkeypatch.setenv(name, value)
    project.write("post.md", f"With {keys[0]} it is 0.5. For {keys[1]} it is 0.7.")
    project.claims(f"""
        import os

        @claim("With {keys[0]} it is {{x}}", post=POST)
        def test_source(said):
            dict(name={keys[1]!r}, api_key={keys[2]!r})
            assert 0.5 == said.x

        @claim("it is 0.7", post=POST)
        def test_raises():
            folder = os.sep.join(["", "srv", "Ann Lee", "My Data (old)", "x.csv"])
            raise OSError(f"{{os.environ['NDIF_KEY']}} {{os.environ['GH_PAT']}} {{folder}}")
    """)
    project.run("claims", "--junitxml=out.xml").assert_outcomes(passed=1, failed=1)
    project.command("init", "post.md", "--output=started.py")
    written = [path.read_text() for path in [*Path("reports/latest").iterdir(), Path("started.py")]]
    for text in [*written, project.closed()]:
        for leak in [*keys, *hidden.values(), "Lee/", "(old)/"]:
            assert leak not in text
    assert "1 checked" in project.closed()
    assert not any(value in project.read("out.xml") for value in hidden.values())


def test_a_name_stays_text_in_what_the_gate_prints(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    project.write("post.md", "It is 0.5.")
    project.claims(r"""
        @claim("It is {x}", post=POST)
        def test_it(said):
            raise OSError("first\n::add-mask::x \x1b[2J")

        waive("It is", post=POST, reason="\x1b]0;title\x07")
    """)
    project.run()
    record = json.loads(project.read("reports/latest/claims.json"))
    record["claims"][0]["message"] = "::add-mask::x \x1b[2J"
    project.write("reports/latest/claims.json", json.dumps(record))
    printed = project.closed()
    assert "\x1b" not in printed
    commands = [line for line in printed.splitlines() if line.lstrip().startswith("::")]
    assert [line.split()[0] for line in commands] == ["::error"]


def test_an_essay_with_no_figures_goes_out_and_a_new_post_with_some_does_not(project):
    project.write("posts/old.tex", "It is 0.5. \\input{part}")
    project.write("posts/part.tex", "And 0.7.")
    project.write("posts/essay.md", "On GPT-2, from 2019, and its 12 layers.")
    project.claims("""
        @claim("It is {x}. And {y}", post="../posts/old.tex")
        def test_it(said):
            assert 0.5 == said.x and 0.7 == said.y
    """)
    project.run()
    assert project.opens("posts").count("the gate is open") == 2
    project.write("posts/new.md", "It keeps 87%.")
    assert "posts/new.md: the record has no claim" in project.closed("posts")
    # As pre-commit calls it: the hook's own arguments, then the files that changed.
    project.closed("posts/old.tex", "--report", "reports/latest", "posts/new.md")
    assert "posts/old.tex: the gate is open" in project.opens("--report", "reports/latest")
