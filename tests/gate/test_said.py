import json

TABLE = """\
| model | coverage |
|---|---|
| gpt2 | 17% |
| gpt2-xl | — |
| big | 5% |
"""


def verdicts(project):
    cases = json.loads(project.read("reports/latest/claims.json"))["claims"]
    return {case["id"].partition("::")[2]: case["verdict"] for case in cases}


def test_said_hands_over_figures_text_and_lists(project):
    project.write("post.md", "Intro.\n\nThe mean keeps\n+17% over steps 3.5, 2.1.")
    project.claims("""
        @claim("The {kind:text} keeps {share} over steps {steps:list}", post=POST)
        @pytest.mark.parametrize("share", [0.171, 0.176, 0.3])
        def test_it(said, share):
            assert (said.share.value, said.share.text, said.share.line) == (0.17, "+17%", 4)
            assert said.kind == "mean"
            for measured, printed in zip([3.46, 2.1], said.steps, strict=True):
                assert measured == printed
            assert near(share, spread=0.05) == said.share
    """)
    project.run()
    assert verdicts(project) == {
        "test_it[0.171]": "supported",
        "test_it[0.176]": "inconclusive",
        "test_it[0.3]": "refuted",
    }


def test_a_claim_that_cannot_be_bound_or_leaves_a_figure_unchecked_is_an_error(project):
    project.write("post.md", "It is 0.5 and then 0.7.")
    project.claims("""
        @pytest.fixture
        def heavy():
            raise SystemExit("a fixture ran")

        @claim("It was {a} and then {b}", post=POST)
        def test_missing(heavy): ...

        @claim("It is {a}", post="post.md")
        def test_no_post(heavy): ...

        @claim("{model} is {a}", post=POST)
        def test_model_without_rows(heavy): ...

        @claim("{model} | {a}", post=POST, each_row=True)
        def test_no_table(heavy): ...

        @claim("It is {a} and then {b}", post=POST)
        def test_unchecked(said):
            assert 0.5 == said.a

        @claim("It is {a}", post=POST)
        def test_misspelt(said):
            assert 0.5 == said.b
    """)
    output = project.run().stdout.str()
    assert list(verdicts(project).values()) == ["error"] * 6
    for message in [
        "nearest text",
        "no post claims/post.md",
        "{model:text}",
        "no table",
        "{b} (0.7)",
        "its fields: {a}",
    ]:
        assert message in output


def test_each_row_makes_a_case_of_every_row_and_sets_the_model(project):
    project.write("post.md", TABLE + "| odd | n/a |\n")
    project.claims("""
        @pytest.fixture
        def model(request):
            return request.param

        @claim("{model} | {coverage}", post=POST, each_row=True)
        def test_row(model, said):
            assert model == said.model
            if model == "gpt2-xl":
                assert said.coverage is None
                assert near(1) > 0
            else:
                assert near(0.17) == said.coverage
    """)
    assert 'post.md:6: the row "odd | n/a" does not fit' in project.run().stdout.str()
    assert verdicts(project) == {
        "test_row[gpt2]": "supported",
        "test_row[gpt2-xl]": "supported",
        "test_row[big]": "refuted",
        "test_row[odd]": "error",
    }
