import unicodedata
from itertools import pairwise

import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.post import Post
from tests.helpers.formats import POSTS
from tests.helpers.posts import post_of, results, said, values

SENTENCE = "the naïve circuit's score falls to {ld}, or {share} of it"
ROW = "{model} | {coverage} ± {sd}"
SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "nbsp": lambda text: text.replace("falls to ", "falls\xa0to\xa0").replace("gpt2 ", "gpt2\xa0"),
    "curly": lambda text: text.replace("'s", "’s"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("suffix", POSTS)
def test_every_format_says_the_same(suffix, saved_as):
    text = SAVED_AS[saved_as](POSTS[suffix])
    post = post_of(text, suffix)
    assert said(post, SENTENCE) == {"ld": -0.7, "share": 0.17}
    rows = [{c.name: c.value for c in post.captured(match)} for _, match in post.rows(ROW)]
    assert [(row["coverage"], row["sd"]) for row in rows] == [(0.31, 0.01), (None, None)]
    assert sorted(values(post)) == [-0.7, 0.01, 0.17, 0.25, 0.31, 0.5]
    for number in results(post):
        assert number.digits.text in text.splitlines()[post.document.line(number.origin) - 1]
        assert text[number.digits.origins[0] : number.origin + 1] == number.digits.text


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".md", "---\ndate: 1.5\ntitle: >\n  Only 17% left\n---\nText"),
        (".md", '+++\ndescription = "Only 17% left"\nweight = 1.5\n+++\nText'),
        (".md", "---\nOnly 17% left\n\n---\n"),
        (".md", "![Only 17% left](a.png)"),
        (".md", '[text](a.png "Only 17% left")'),
        (".md", "<details><summary>Only 17% left</summary></details>"),
        (".md", '{{< figure src="a.png" width="50%" caption="Only 17% left" >}}'),
        (".md", "!!! note\n\n    Only 17% left\n"),
        (".md", "```{note}\n:width: 50%\nOnly 17% left\n```"),
        (".md", "> - Only\n>   17% left"),
        (".md", "[@wang2022, who find 17%]"),
        (".md", "$$\nx = 17\\%\n$$"),
        (".md", "$x_{acc=0.17}$"),
        (".qmd", '```{python}\n#| fig-cap: "Only 17% left"\nx = 1.5\n```'),
        (".mdx", "export const data = [0.17]\n\nText"),
        (".mdx", "<Chart\n  data={[{ name: 'a', value: 0.17 }]}\n  opacity={0.5}\n/>"),
        (".html", '<meta name="description" content="Only 17% left">'),
        (".html", "<table><caption>Only 17% left</caption><tr><td>a</table>"),
        (".html", "<p>if a < b then 17%"),
        (".html", '<svg><rect x="1.5"/><text y="2.5">17%</text></svg>'),
        (".jsx", "const points = [0.17]"),
        (".jsx", "const rows = [{ from: 'a', to: 0.17, color: 'rgba(0,0,0,0.5)' }]"),
        (".jsx", "const rows = [row('gpt2', 0.17)]; scroll(0.5 * x)"),
        (".jsx", "<Chart options={{ tension: 0.4, series: [{ data: [0.17] }] }} />"),
        (".jsx", "<Plot layout={{ x: 0.5, annotations: [{ y: 2.5, text: 'a<br>17%' }] }} />"),
        (".jsx", "<Stat value={0.17} />"),
        (".jsx", "<p>{wide && <b>17%</b>}</p>"),
        (".jsx", "<p>{`${name} has 17%`}</p>"),
        (".tsx", "const Box = styled.div`width: 50%`; const d = [0.17] as const"),
        (".tex", r"\title{Only 17\% left}\begin{document}\end{document}"),
        (".tex", r"\section*{Only 17\% left}"),
        (".tex", r"\begin{figure}\caption[short]{Only 17\% left}\end{figure}"),
        (".tex", r"\SI{17}{\percent}"),
        (".tex", r"\url{https://a.org/%20} has 17\%"),
        (".tex", r"\newcommand{\be}{\begin{equation}}\be 0.17 \end{equation}"),
        (".tex", r"\begin{tikzpicture}[scale=1.5]\addplot coordinates {(a, 0.17)};"),
        (".tex", "a } b\n\n\\unknown{17\\%}"),
    ],
)
def test_a_figure_is_found_wherever_a_reader_meets_it(suffix, text):
    assert values(post_of(text, suffix)) == [0.17]


def test_an_input_file_is_part_of_the_post():
    post = post_of("It is\n\\input{part} here.\n%\\input{gone}", ".tex", part="\nonly 17\\%")
    assert said(post, "it is only {x} here") == {"x": 0.17}
    assert post.document.where(results(post)[0].origin) == "part.tex:2"


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".tex", "\n\\input{gone}", r"post.tex:2: cannot find the included file gone"),
        (".tex", r"\input{post}", "includes itself"),
        (".tex", "{" * 5000, "more than 100 deep"),
        (".jsx", "<b>" * 500 + "</b>" * 500, "more than 100 deep"),
        (".html", "<table><td>" * 500, "more than 100 deep"),
        (".jsx", "const a = <p>It is 0.70 > 0.5<b></p>", "post.jsx:1: this does not parse"),
        (".mdx", "a\n\n{ 0.70", "post.mdx:3: no } closes"),
        (".ipynb", '{"cells": [', "not a notebook"),
        (".md", "a" * 4_000_001, "limit of 4 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(suffix, text, message):
    with pytest.raises(ClaimsError, match=message):
        post_of(text, suffix)


def test_macros_that_double_without_end_are_refused():
    names = "abcdefghijklmnopqrstuvwxyz"
    doubling = "".join(rf"\def\{a}{{\{b}\{b} {' ' * 999}}}" for a, b in pairwise(names))
    with pytest.raises(ClaimsError, match="expand past the limit"):
        post_of(doubling + r"\a", ".tex")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    text = "It is 17%" + "±" * (encoding == "cp1252")
    (tmp_path / "post.md").write_bytes(text.encode(encoding))
    with pytest.raises(ClaimsError, match=r"post.md:1: the file's encoding is not UTF-8"):
        Post("post.md", tmp_path)
