import sys

import pytest

from pytest_claims.views.badge import RED
from tests.helpers import manual

BODY = "\ndef test_it(): assert high > 0"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("@claim" + BODY, "needs the sentence"),
        ("@claim(' ')" + BODY, "needs a sentence"),
        ("@claim('a', known='supported')" + BODY, "claim(known=) takes"),
        ("@claim('a', known={'m': 'refute'})" + BODY, "claim(known=) takes"),
        ("@claim('a', each_row=True)" + BODY, "name it with post="),
        ("@claim('a', data=[3])" + BODY, "claim(data=) takes"),
        ("@claim('a')\n@claim('b')" + BODY, "has 2 claims"),
        ("@pytest.mark.claim('a')" + BODY, "in place of pytest.mark.claim"),
        ("claim('a')" + BODY, "on no test"),
        ("@claim('a')\ndef check_it(): assert high < 0", "on no test"),
        ("@claim('a')\ndef test_it(): assert high < 0\n@claim('a')" + BODY, "on no test"),
        ("@claim('a', known={'big': 'refuted'})" + BODY, "about no model"),
        (
            "@claim('a', known={'bug': 'refuted'})\n@pytest.mark.models('big')\n"
            "def test_it(model): assert high < 0",
            "known= names 'bug'",
        ),
        ("waive('a', post='p.md', reason='')", "needs a reason"),
        ("waive('a', post='p.md', reason='r', rows=[])", "waive(rows=) takes"),
    ],
)
def test_a_wrong_declaration_stops_the_run_with_its_place(project, source, cause):
    project.with_lab()
    project.claims(source)
    run = project.run()
    assert run.status in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.USAGE_ERROR)
    assert cause in run.out
    assert "test_it.py:5: " in run.out
    assert "declare.py" not in run.out
    assert run.record is None


def test_a_projects_own_claim_mark_is_left_alone(pytester):
    pytester.makepyfile("import pytest\n@pytest.mark.claim('insurance')\ndef test_it(): assert 1")
    assert pytester.runpytest().ret == 0
    assert not (pytester.path / "reports").exists()


def test_the_fixtures_without_their_extra_name_it(pytester):
    result = pytester.runpython_c("import sys; sys.modules['cachetools'] = None; import claimlab")
    result.stderr.fnmatch_lines(["ImportError: measuring needs the extra `lab`*"])


def test_waivers_reach_the_record_even_from_a_file_with_no_test(project):
    project.claims("@claim('a')" + BODY)
    project.claims("waive('b {x}', 'p.md', 'quoted', rows=[0, 'xl'], models='m')", "c/test_w.py")
    record = project.run().record
    assert record["waivers"] == [
        {
            "sentence": "b {x}",
            "post": "c/p.md",
            "reason": "quoted",
            "where": "c/test_w.py:5",
            "rows": ["0", "xl"],
            "models": ["m"],
            "contexts": [],
            "inputs": ["c/test_w.py"],
        }
    ]
    assert "c/test_w.py" in record["inputs"]


def test_a_waiver_inside_a_test_is_an_error(project):
    project.claims("@claim('a')\ndef test_it(): waive('a', 'p.md', 'r'); assert high > 0")
    assert "top level" in project.run().cases["test_it"]["message"]


def test_a_run_with_no_claim_loads_and_writes_nothing(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.write(
        "test_plain.py",
        """
        import sys

        def test_light():
            assert not {"numpy", "scipy", "msgspec", "jinja2", "torch"} & set(sys.modules)
        """,
    )
    result = project.pytester.run(sys.executable, "-m", "pytest", "-p", "pytest_claims")
    assert result.ret == 0
    assert "= claims =" not in result.stdout.str()
    assert not (project.root / "reports").exists()


def test_the_examples_in_the_docs_run(project):
    for number, code in enumerate(manual.programs(manual.page("docs/guides/claims.md"))):
        project.write(f"test_{number}.py", code)
    run = project.run()
    assert (run.status, sorted(run.verdicts.values())) == (0, ["refuted", "supported", "supported"])


def test_a_bare_mark_beside_real_claims_is_refused_unless_the_project_owns_it(project):
    project.claims("@claim('a')" + BODY)
    project.write("test_bare.py", "import pytest\n@pytest.mark.claim('b')\ndef test_b(): assert 0")
    run = project.run()
    assert (run.status, run.record) == (pytest.ExitCode.USAGE_ERROR, None)
    assert "test_bare.py:2: write @claim" in run.out
    assert project.run("-o", "markers=claim(kind): an insurance claim").verdicts.keys() == {
        "test_it"
    }


@pytest.mark.parametrize(
    ("fault", "options"),
    [("pytest.importorskip('absent')", []), ("import absent", ["-n", "1"]), ("def (", ["-n", "1"])],
)
def test_a_claims_file_that_was_not_collected_makes_the_badge_red(project, fault, options):
    project.claims("@claim('a')" + BODY)
    project.write("test_plain.py", "import pytest\npytest.importorskip('absent')")
    project.claims(f"{fault}\n@claim('b')" + BODY, "test_broken.py")
    run = project.run(*options, apart=bool(options))
    assert run.status != 0
    assert run.record["unchecked"] == ["test_broken.py"]
    badge = project.stored.with_name("badge.svg").read_text()
    assert "1 file not checked" in badge
    assert RED in badge
