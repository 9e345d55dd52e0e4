"""`@claim` with `@given`."""

import pytest

IMPORTS = """
        from hypothesis import Phase, assume, example, given, settings, strategies as st
"""


def test_a_search_reports_its_inputs_or_its_counterexample(project):
    project.with_lab()
    project.claims(
        IMPORTS
        + """
        @claim("holds")
        @settings(max_examples=17)
        @given(st.integers())
        def test_holds(model, x): assert x * x >= 0

        @given(x=st.integers())
        @claim("falls")
        def test_falls(model, x): assert x < 1000

        @claim("known", known="refuted")
        @given(st.data())
        def test_known(data): assert data.draw(st.integers()) < 7

        @claim("verdicts")
        @settings(max_examples=10)
        @given(st.integers(0, 1000))
        def test_verdicts(x): assert high > -x

        @claim("one verdict")
        @given(st.integers(0, 1000))
        def test_one_verdict(x): assert high > 50 * x
        """
    )
    run = project.run()
    holds, falls = run.cases["test_holds[small]"], run.cases["test_falls[small]"]
    assert (holds["verdict"], holds["search"]) == ("supported", {"tried": 17})
    assert (falls["verdict"], falls["search"]["counterexample"]) == ("refuted", "x=1000")
    assert run.cases["test_known"]["as_known"]
    assert run.cases["test_known"]["search"]["counterexample"].endswith("7")
    assert run.verdicts["test_verdicts"] == "supported"
    assert run.cases["test_verdicts"]["checks"] == []
    assert len(run.cases["test_one_verdict"]["checks"]) == 1
    assert "no counterexample in 17 inputs" in run.table
    assert "counterexample: x=1000" in run.table
    assert not (project.root / ".hypothesis/examples").exists()


def test_a_search_that_shows_nothing_is_no_pass(project):
    project.claims(
        IMPORTS
        + """
        import threading

        @claim("a")
        @given(st.integers())
        def test_rejects_all(x): assume(False); assert x

        @claim("a")
        @settings(phases=[Phase.shrink])
        @given(st.integers())
        def test_no_phase(x): assert x

        @claim("a")
        @given(st.integers())
        def test_no_assert(x): x > 0

        @claim("a")
        @given(st.integers())
        def test_swallowed(x):
            try:
                assert x > 0
            except AssertionError:
                pass

        class Timer:
            def __enter__(self): pass
            def __exit__(self, *error): return True

        @claim("a")
        @given(st.integers())
        def test_swallowed_by_a_manager(x):
            with Timer():
                assert x > 0

        @claim("a")
        @settings(max_examples=3)
        @given(st.integers())
        def test_unused(x): high < 0; assert x == x

        @claim("a", known="refuted")
        @given(st.integers())
        def test_bug(x): assert 1 / 0

        @claim("a", known="refuted")
        @given(st.integers())
        def test_library_assert(x): threading.Thread(group=1)
        """
    )
    run = project.run()
    assert run.verdicts.pop("test_no_phase") in ("not run", "error")
    assert {v for name, v in run.verdicts.items() if name != "test_no_phase"} == {"error"}
    assert "passed" not in run.out.splitlines()[-1]


def test_the_inputs_do_not_depend_on_what_else_is_imported(project):
    project.write("other.py", "NUMBERS = 123456, 654321, 777777")
    project.claims(
        IMPORTS
        + """
        @claim("a")
        @settings(max_examples=200)
        @given(st.integers())
        def test_it(x):
            print("drew", x)
            assert x == x
        """
    )

    def drawn():
        return [line for line in project.run("-s").out.splitlines() if "drew" in line]

    first = drawn()
    project.write("conftest.py", "import other")
    assert len(first) == 200
    assert drawn() == first


def test_bad_input_is_not_shrunk(project):
    project.claims(
        IMPORTS
        + """
        from pytest_claims.errors import ClaimsError

        @claim("a")
        @given(st.integers())
        def test_it(x):
            print("loading")
            raise ClaimsError("no such model")
        """
    )
    run = project.run("-s")
    assert run.cases["test_it"]["message"] == "no such model"
    assert run.out.count("loading") == 1


def test_a_move_that_flips_no_verdict_of_a_search_is_seen(project):
    source = """
        from hypothesis import given, settings, strategies as st

        @claim("It is always positive")
        @settings(max_examples={})
        @given(x=st.integers(1, 1000))
        def test_it(x): assert estimate([x * {}]).value > 0
    """
    project.claims(source.format(20, 1))
    project.run("--claims-report=old")
    project.claims(source.format(30, 1.0))
    assert project.run("--claims-baseline=old").status == 0
    project.claims(source.format(20, 100))
    run = project.run("--claims-baseline=old")
    assert run.status == 1
    assert "20 of 20 values moved" in run.out


def test_other_clusters_are_a_move(project):
    source = "@claim('a')\ndef test_it(): assert estimate(range(60), clusters={}) > 0"
    project.claims(source.format("[k // 2 for k in range(60)]"))
    project.run("--claims-report=old")
    assert project.run("--claims-baseline=old").status == 0
    for clusters in ("None", "[k % 30 for k in range(60)]"):
        project.claims(source.format(clusters))
        assert "the interval's lower end" in project.run("--claims-baseline=old").out


SEARCH = """
        @claim("a")
        @given(st.integers())
        def test_it(x): assert x == x
"""


def assert_the_release_is_blamed(project):
    case = project.run().cases["test_it"]
    assert case["verdict"] == "error"
    assert 'pip install "hypothesis==' in case["message"]


@pytest.mark.parametrize("name", ["seed", "settings"])
def test_a_hypothesis_that_keeps_a_tests_options_elsewhere_is_named(project, name):
    project.claims(f"{IMPORTS}{SEARCH}        del test_it._hypothesis_internal_use_{name}")
    assert_the_release_is_blamed(project)


def test_a_hypothesis_that_keeps_its_constants_elsewhere_is_named(project, monkeypatch):
    monkeypatch.delattr("hypothesis.internal.conjecture.providers.CONSTANTS_CACHE")
    project.claims(IMPORTS + SEARCH)
    assert_the_release_is_blamed(project)
