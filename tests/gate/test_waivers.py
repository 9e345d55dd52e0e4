"""What a waiver excuses, and what it does not."""

import pytest

from tests.helpers.gated_post import CLAIMS, POST


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("assert near(0.56, spread=0.5) == said.x", "inconclusive"),
        ("assert near(0.1) > said.x", "printed 0.5, measured 0.10"),
        ("assert near(0.5) == said.x; assert False", "refuted"),
        ("raise OSError('no disk')", "no disk"),
    ],
)
def test_no_waiver_excuses_a_case_that_ran(project, body, message):
    project.write("post.md", "It is 0.5.")
    project.claims(f"""
        @claim("It is {{x}}", post=POST)
        def test_it(said):
            {body}

        waive("It is {{x}}", post=POST, reason="please")
    """)
    project.run()
    assert message in project.closed("post.md", "--allow-unchecked")


@pytest.mark.parametrize(
    ("waiver", "opens"),
    [
        ('"{model} | {coverage}"', True),
        ('"{model} | {coverage}", rows=["gpt2-medium"]', True),
        ('"{model} | {coverage}", rows=[1]', True),
        ('"{model} | {coverage}", models=["org/gpt2-medium"]', True),
        ('"gpt2-medium | {...}"', True),
        ('"{model} | {coverage}", rows=["gpt2"]', False),
        ('"{model} | {coverage}", models=["gpt2"]', False),
        ('"+7%"', False),
        ('"Some other words"', False),
    ],
)
def test_a_waiver_excuses_only_the_cases_that_it_reaches(project, waiver, opens):
    project.write("post.md", POST)
    project.claims(CLAIMS + f"\n    waive({waiver}, post=POST, reason='too big')")
    project.run("claims", "-k", "not medium")
    assert "too big" in (project.opens() if opens else project.closed())


def test_a_waiver_for_one_model_excuses_no_other(project):
    project.write("post.md", "It holds at 0.5.")
    project.claims("""
        @claim("It holds at {x}", post=POST)
        @pytest.mark.parametrize("name", ["small", "big"])
        def test_it(said, name):
            assert 0.5 == said.x

        waive("It holds", post=POST, reason="too big", models="big")
        waive("It holds at {x}", post="../other.md", reason="another post")
    """)
    project.write("other.md", "It holds at 0.5.")
    project.write(
        "conftest.py",
        "from pytest_claims.hookspecs import Subject\n"
        "def pytest_claims_subject(item): return Subject((item.callspec.params['name'],))",
    )
    project.run("claims", "-k", "small")
    project.opens()
    project.run("claims", "-k", "big", "--claims-report=big")
    assert "test_it[small]" in project.closed("post.md", "--report=big")


def test_a_narrowed_waiver_leaves_the_other_rows_unchecked(project):
    project.write("post.md", POST)
    project.claims("""
        @claim("The circuit matters", post=POST)
        def test_matters():
            assert near(1) > 0

        waive("{model} | {coverage}", post=POST, reason="too big", models="gpt2-medium")
    """)
    project.run()
    printed = project.closed()
    assert "unchecked figure +17%" in printed
    assert "+7%" not in printed


def test_a_waiver_that_has_been_withdrawn_excuses_nothing(project):
    project.write("post.md", POST)
    claims, _, waiver = CLAIMS.partition("waive(")
    project.claims(claims)
    project.claims(f"waive({waiver}", "test_waivers.py")
    project.run()
    project.opens()
    project.claims("", "test_waivers.py")
    assert "claims/test_waivers.py: this input of the run has changed" in project.closed()


def test_a_waiver_of_one_of_a_claims_sentences_does_not_excuse_the_others(project):
    project.write("post.md", "The circuit matters.\n\nIt keeps 80%.\n\nIt loses 20%.")
    project.claims("""
        @claim("The circuit matters", post=POST)
        def test_matters(): assert near(1) > 0

        @claim("It keeps {kept}", post=POST, also="It loses {lost}")
        def test_shares(said): assert 0.8 == said.kept and 0.2 == said.lost

        waive("It keeps {kept}", post=POST, reason="too big")
    """)
    project.run("claims", "-k", "matters")
    assert "the claim was not run" in project.closed()


@pytest.mark.parametrize(("between", "opens"), [(" (", True), (". ", False)])
def test_a_waiver_reaches_what_is_unread_only_in_its_own_sentence(project, between, opens):
    project.write("post.md", f"The circuit matters. Others have 0.7{between}{{{{ site.ours }}}}")
    project.claims("""
        @claim("The circuit matters", post=POST)
        def test_matters(): assert near(1) > 0

        waive("Others have {x}", post=POST, reason="quoted")
    """)
    project.run()
    assert project.opens() if opens else "unread" in project.closed()
