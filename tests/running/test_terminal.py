"""What a run prints."""

import re


def test_a_failure_shows_its_evidence_and_none_of_our_frames(project):
    project.claims("""
        @claim("It is below five")
        def test_it():
            assert high < 5, "as the draft says"
    """)
    run = project.run()
    check = run.cases["test_it"]["checks"][0]
    failure = run.out.partition("= FAILURES =")[2].partition("short test summary")[0]
    for part in ("refuted: It is below five", check["text"], "as the draft says", "test_it.py:8"):
        assert part in failure
    assert re.search(r"11.*\[10\.\d+, 11\.\d+\].*< 5.*30", check["text"])
    assert "pytest_claims" not in failure
    assert re.search(r"refuted +It is below five", run.table)


def test_a_bug_keeps_its_traceback(project):
    project.claims("@claim('a')\ndef test_it(): assert {}['key']")
    run = project.run()
    assert "KeyError" in run.out
    assert "assert {}['key']" in run.out
    assert "running/" not in run.out


def test_a_misused_estimate_shows_the_right_form_and_none_of_our_frames(project):
    project.claims("@claim('a')\ndef test_it(): assert high")
    out = project.run().out
    assert "TypeError: an estimate" in out
    assert "pytest_claims/" not in out


def test_a_traceback_shows_no_token(project, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "an-invented-secret")
    project.claims("import os\n@claim('a')\ndef test_it(): raise OSError(os.getenv('HUB_TOKEN'))")
    out = project.run().out
    assert "OSError: ***" in out
    assert "an-invented-secret" not in out


def test_one_error_in_many_cases_is_printed_once(project):
    project.with_lab()
    project.claims("""
        @claim("a")
        @pytest.mark.parametrize("x", range(8))
        def test_it(model, x): assert high > 0
    """)
    run = project.run("--model=offline")
    assert run.out.count("cannot reach the model") == 1
    assert "and in 7 more cases" in run.out
    assert "8 errors" in run.out
    assert {case["message"] for case in run.cases.values()} == {"cannot reach the model offline"}
    assert "cannot reach the model" in project.run("--model=offline", "--tb=no").out


def test_many_cases_make_a_short_table(project):
    project.with_lab()
    project.claims("""
        @claim("It holds")
        @pytest.mark.models("small", "big")
        @pytest.mark.parametrize("x", range(60))
        def test_it(model, x): assert high > (50 if x == 33 else 0)
    """)
    table = project.run().table
    assert len(table.splitlines()) < 25
    assert "[small-33]" in table
    assert "$ pytest test_it.py --model=big" in table
    assert "120 cases: 59 supported, 1 refuted, 60 not run" in table


def test_a_narrow_ascii_terminal(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    project.claims("""
        @claim("The naïve logit difference falls to −0.70 ± 0.2 with \\x1b[2J only those heads")
        def test_it(): assert high < 0
    """)
    run = project.run(apart=True)
    assert "naive" in run.table
    assert "-0.70 +/- 0.2" in " ".join(run.table.split())
    assert "\x1b" not in run.table
    assert "\\n" not in run.out
    assert max(map(len, run.table.splitlines()[1:-1])) <= 40


def test_variations_name_what_flips_and_change_nothing(project):
    project.with_lab()
    project.claims("""
        @claim("It is positive")
        def test_fragile(sign): assert high * sign() > 0

        @claim("It is large")
        def test_sturdy(sign): assert abs(high * sign()) > 1

        @claim("It is untouched")
        def test_untouched(): assert high > 0

        @claim("It is negative", known="refuted")
        def test_known(sign): assert high * sign() < 0
    """)
    plain, varied = project.run(), project.run("--vary")
    found = {n: [v["verdict"] for v in c.pop("variations")] for n, c in varied.cases.items()}
    assert found == {
        "test_fragile": ["supported", "refuted", "error"],
        "test_sturdy": ["supported", "supported", "error"],
        "test_untouched": [None, None, "error"],
        "test_known": ["refuted", "supported", "error"],
    }
    assert (varied.status, varied.record) == (0, plain.record)
    assert re.findall(r"fragile +(.*)", varied.table) == ["It is positive", "It is negative"]
    assert "flips from supported to refuted: ablation = zero" in varied.table
    assert re.search(r"n/a +n/a +error +It is untouched", varied.table)


def test_an_estimate_made_before_the_rerun_is_untested(project):
    project.with_lab()
    project.claims("""
        from pytest_claims.errors import Untested
        from pytest_claims.judging import Origin
        imported = estimate(range(30), origin=Origin("loss"))

        @pytest.fixture
        def early(sign): return estimate(high.values * sign())

        @claim("Wholly")
        def test_wholly(early): assert early > 0

        @claim("Partly")
        def test_partly(early, sign): assert early * sign() > 0

        @claim("Through its values")
        def test_values(early): assert estimate(early.values) > 0

        @claim("At import")
        def test_import(sign): assert imported * sign() > 0

        @claim("Refused")
        def test_refused(sign):
            if sign() != 1:
                raise Untested("its hooks count tokens")
            assert high > 0
    """)
    run = project.run("--vary")
    for case in run.cases.values():
        assert [(v["verdict"], v["untested"]) for v in case["variations"][:2]] == [(None, True)] * 2
    assert "fragile" not in run.table
    assert re.search(r"untested +untested +error +Partly", run.table)
    for view in (run.table, *(p.read_text() for p in project.stored.parent.glob("claims.*"))):
        for reason in ("made in a fixture", "loss was made at import", "its hooks count tokens"):
            assert reason in view
