"""From a real pytest run to the post as the report shows it."""

import re

import pytest

from pytest_claims.record.schema import Binding
from pytest_claims.report import write_report
from tests.helpers.made import case, record

POST = """# Results

The loss is 0.50 here. The gain is 3.00 there. They report 7.7% for it. We also saw 12.5% of
`<b>` tags &lt;script&gt;.

| model | score |
|---|---|
| small | 9.25% |
"""
CLAIMS = """
from pytest_claims import claim, estimate, waive

waive("They report {x} for it", post="post.md", reason="quoted from the paper")

@claim("The loss is {loss} here", post="post.md")
def test_loss(said):
    assert estimate([0.4, 0.6] * 10) == said.loss

@claim("The gain is {gain} there", post="post.md")
def test_gain(said):
    assert estimate([0.9, 1.1] * 10) == said.gain
"""


@pytest.fixture
def run(pytester):
    def run(post, *options):
        pytester.path.joinpath("post.md").write_text(post)
        pytester.makepyfile(test_claims=CLAIMS)
        pytester.runpytest_subprocess(*options)
        folder = pytester.path / "reports" / "latest"
        return [
            (folder / name).read_text(encoding="utf-8") for name in ("claims.html", "claims.md")
        ]

    return run


def test_each_figure_is_marked_and_a_wrong_one_blocks_the_post(run):
    page, comment = run(POST)
    assert re.findall(r'<a class="figure (\w+)"[^>]* id=[^>]*>([^<]+)', page) == [
        ("checked", "0.50"),
        ("wrong", "3.00"),
        ("waived", "7.7%"),
        ("unchecked", "12.5%"),
        ("unchecked", "9.25%"),
    ]
    assert "may not be published" in page and "may not be published" in comment
    assert "The gain is 3.00 there.</a></h3>" in page
    assert "quoted from the paper" in page
    assert "<script" not in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def test_a_true_post_may_be_published(run):
    page, comment = run("The loss is 0.50 here. The gain is 1.00 there. They report 7.7% for it.")
    assert "may be published" in page and "post.md may be published, with 1 waiver" in comment
    assert "may not be published" not in page + comment


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("post.md", "# Spare *heads*\n\n## One\n\n## Two", "Spare heads"),
        ("post.md", "---\ntitle: Spare heads\n---\n\n# One\n\n# Two", "Spare heads"),
        ("post.md", "## Method\n\nText\n\n## Results", "post.md"),
        ("post.html", "<title>Spare heads</title><h1>One</h1><h1>Two</h1>", "Spare heads"),
        (
            "post.tex",
            r"\title{Spare heads}\begin{document}\section{One}\end{document}",
            "Spare heads",
        ),
    ],
)
def test_a_post_goes_by_its_title(tmp_path, name, text, title):
    (tmp_path / name).write_text(text)
    write_report(record(case(binding=Binding(post=name))), tmp_path / "report", root=tmp_path)
    assert f"<h1>{title}</h1>" in (tmp_path / "report/claims.html").read_text(encoding="utf-8")
