"""A post, and the claims that open its gate."""

POST = """\
# Results

With the mean, the score
falls to −0.70 for 26 heads. The circuit matters.

| model | coverage |
|---|---|
| gpt2 | +17% |
| gpt2-medium | +7% |

Others report 87% in all.

That is teh end.
"""
CLAIMS = """
    @claim("the score falls to {ld}", post=POST)
    def test_score(said):
        assert near(-0.7) == said.ld

    @claim("The circuit {verb:text}.", post=POST)
    def test_matters(said):
        assert near(1) > 0

    @claim("{model} | {coverage}", post=POST, each_row=True)
    def test_row(said):
        assert near({"gpt2": 0.17, "gpt2-medium": 0.07}[said.model]) == said.coverage

    waive("Others report {x}", post=POST, reason="quoted")
"""
