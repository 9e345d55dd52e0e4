"""What the gate demands of a post: which numbers are results, their scale, and what is unread."""

# ruff: noqa: E501

import pytest

from pytest_claims.posts.post import Post
from tests.helpers.posts import post_of, said, values

BESIDE = {
    "nums.sty": r"\newcommand{\acc}{91.2\%}\renewcommand{\small}{\@setfontsize{9.5}{10.5}}",
    "sec/part.tex": r"\input{inner}",
    "sec/inner.tex": r"Accuracy is 91.2\%.",
    "res.csv": "m,acc\nA,0.912\n",
    "_part.qmd": "---\ndate: 1.5\n---\nAccuracy is 91.2%.",
    "_includes/part.md": "Accuracy is 91.2%.",
}


@pytest.fixture
def read(tmp_path):
    for name, text in BESIDE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def read(suffix, text):
        (tmp_path / f"post{suffix}").write_text(text, encoding="utf-8")
        return Post(f"post{suffix}", tmp_path)

    return read


@pytest.mark.parametrize(
    ("suffix", "text", "expected"),
    [
        (".md", "The gap is 12.5% (95% CI [8.1, 16.9]).", [0.125, 0.081, 0.169]),
        (".md", "Recovery is 85% (CI [51, 150]).", [0.85, 0.51, 1.5]),
        (".md", "It is 85% [80, 90], where others have 87% [12, 13].", [0.85, 0.8, 0.9, 0.87]),
        (".md", "It is 85% (95% CI 0.80 to 0.90).", [0.85, 0.8, 0.9]),
        (".md", "It rises by 4.5 percentage points, or 4.5 pp.", [0.045, 0.045]),
        (".md", "It keeps 3.2k latents, in 1.5–2.5K steps.", [3200, 1500, 2500]),
        (".md", "It has 3.25 million rows.", [3250000]),
        (".tex", r"$(3.1 \pm 0.2) \times 10^{-3}$, $(81.2 \pm 0.4)\%$", [31e-4, 2e-4, 0.812, 0.004]),
        (".tex", r"$3.1 \pm 0.2 \times 10^{-3}$ and 0.512 ± 2e-3", [31e-4, 2e-4, 0.512, 0.002]),
        (".tex", r"$3e^{-4}$, $3\mathrm{e}{-4}$, $3e{-}4$", [0.0003] * 3),
        (".tex", r"\num{2.31(4)} \num{2.31 +- 0.04}", [2.31, 0.04] * 2),
        (".tex", r"\num[round-mode=places,round-precision=2]{2.31872}", [2.32]),
        (".tex", r"\sisetup{round-mode=figures,round-precision=2}\tablenum{0.03187}", [0.032]),
        (".md", "Scores: F1-0.91, AUC-7.5.", [0.91, 7.5]),
        (".md", "It solves 26 of 144 prompts, and 21/25 agree, or 3 out of the 4.", [26, 144, 21, 25, 3, 4]),
        (".md", "Part 1 of 3: about 1/2 of layer 5 of 12, on 3/4/2024.", []),
        (".md", "Accuracy (%) by model:\n\n| M | Dev | Loss | n |\n|-|-|-|-|\n| A | 91 | 2.5 | 40 |", [0.91, 2.5]),
        (".md", "It keeps most (%).\n\n| M | Dev |\n|-|-|\n| A | 91 |", []),
        (".md", "| M | KL (×10⁻³) | Rows (k) |\n|-|-|-|\n| A | 2.5 | 1.5 |", [0.0025, 1500]),
        (
            ".tex",
            r"\begin{tabular}{lrr} & \multicolumn{2}{c}{Acc (\%)} \\ M & Dev & Test \\"
            r"\cmidrule(l{0.5em}r{0.5em}){1-2} \midrule A & 91 & 88 \end{tabular}",
            [0.91, 0.88],
        ),
        (
            ".html",
            "<figure><table><tr><th>M<th>Dev<tr><td>A<td>91</table>"
            "<figcaption>Accuracy, in %</figcaption></figure>",
            [0.91],
        ),
        (".jsx", "const D = {layers: [1, 2], solved: [238, 12], top: {value: 7}}", [238, 12, 7]),
    ],
)  # fmt: skip
def test_a_scale_or_a_total_applies_wherever_it_stands(read, suffix, text, expected):
    assert values(read(suffix, text)) == pytest.approx(expected)


@pytest.mark.parametrize("sentence", ["keeps {x} of", "keeps {x}k of"])
def test_a_sentence_may_spell_the_scale_out_or_not(sentence):
    assert said(post_of("It keeps 3.2k of them."), sentence) == {"x": 3200}


@pytest.mark.parametrize(
    "text",
    [
        r"Let $h_{\ell-1}$, $x_{t+1}$, $W^{-1}$ and $a \in [-1, 1]$, $b\in(0,1]$, $\{0,1\}^n$.",
        r"$L = \frac{1}{2} x^2 + 0.1 \lambda$ with $y = -1$, $z \sim N(0, 0.5)$ and $x_{0.5}$",
        r"$$\sum_{i=1}^{n-1} (1 - p_i)^{1/3}$$",
        "We use a learning rate of 1e-4, weight decay 0.01, β = (0.9, 0.999) and temperature 0.7.",
        r"We take an 80\%/20\% split, set the noise to 0.3, and try $\alpha \in \{0.1, 0.5\}$.",
        r"At $\lambda = 0.1$ we vary q on a grid from 0.5 to 0.99.",
        r"We give 95\% Wilson intervals and 95\% bootstrap CIs, at the 5\% significance level.",
    ],
)
@pytest.mark.parametrize("suffix", [".md", ".tex"])
def test_formulas_settings_and_levels_are_no_results(read, suffix, text):
    assert values(read(suffix, text)) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$r = 0.93$, $p < 0.05$, $R^2 = .76$ and $\Delta_{t-1} = -3$", [0.93, 0.05, 0.76, -3]),
        (r"$\mathbf{0.91}_{\pm 0.02}$, $\Delta 0.3$, $3.2\sigma$", [0.91, 0.02, 0.3, 3.2]),
        (r"$\text{acc}(x) = 21/25$ and $f(x) + 17\%$", [21, 25, 0.17]),
        (r"The fitted exponent is $\alpha = 0.76$, and the best threshold of 0.43.", [0.76, 0.43]),
        (r"The decay is $\gamma = 0.9$. It is significant at $q = 0.03$.", [0.9, 0.03]),
        (r"With a learning rate of 0.01, 0.91 is reached. Dropout 5\% higher.", [0.91, 0.05]),
        (r"\newcommand{\x}{0.5}$\x y$ is a term." + "\n\n" + r"It keeps \x.", [0.5]),
    ],
)
def test_a_result_in_maths_or_beside_a_setting_is_still_one(read, text, expected):
    assert values(read(".tex", text)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".tex", r"\usepackage[final]{amsmath, nums}\begin{document}\small It is \acc."),
        (".tex", r"\NewDocumentCommand{\acc}{O{\%} m}{#2#1} It is \acc{91.2}."),
        (".tex", r"\def\x{91.2}\edef\y{\x\%}\def\x{5}\let\z\y It is \z."),
        (".tex", r"\expandafter\def\csname r@a\endcsname{91.2\%}\def\r#1{\csname r@#1\endcsname}\r{a}"),
        (".tex", r"\import{sec/}{part}"),
        (".tex", r"\InputIfFileExists{sec/inner}{}{} \InputIfFileExists{gone}{}{}"),
        (".tex", r"\icmltitle{A 91.2\% probe}\begin{document}\maketitle"),
        (".tex", r"\begin{tcolorbox}[colback=red!5.5, title=Keeps 91.2\%] x \end{tcolorbox}"),
        (".tex", r"\begin{tikzpicture}\node at (0.5,0) {\textbf{91.2\%}};\end{tikzpicture}"),
        (".qmd", "{{< include _part.qmd >}}\n\n```\n{{< include gone.qmd >}}\n```"),
        (".md", "{% include part.md %}\n\n{% highlight python %}\ny[-1] * 0.5\n{% endhighlight %}"),
        (".md", "{{< note >}}91.2%{{< /note >}} [a]({{ site.baseurl }}/a) `{{ code }}`"),
        (".md", "```{list-table}\n* - Model\n  - Acc\n* - A\n  - 0.912\n```"),
        (".md", ":::tip It keeps 91.2%\nText.\n:::"),
        (".md", "```math\n\\Delta_{t-1} = 0.912\n```"),
        (".qmd", "Results:\n\n  Layer     Effect\n-------     ------\n     12     0.912\n"),
        (".qmd", "--------------\nLayer   Effect\n------  ------\n  1     a\n\n  2     0.912\n--------------"),
        (".qmd", "```{=html}\n<p>It keeps 91.2%.</p>\n```"),
        (".qmd", '```{python}\n#| fig-subcap:\n#|   - "Keeps 91.2%"\nplot(0.5)\n```'),
        (".Rmd", '```{r, fig.width=2.5, fig.cap="Keeps 91.2%"}\nplot()\n```'),
        (".qmd", "Term\n\n:   First.\n\n    It keeps 91.2%.\n"),
        (".jsx", "const R = [{v: 0.912}]; <ul>{R.map((r, i) => <li>{i + 1}: {r.v}</li>)}</ul>"),
    ],
)  # fmt: skip
def test_a_result_is_read_from_where_it_is_defined(read, suffix, text):
    post = read(suffix, text)
    assert (values(post), post.unread) == ([0.912], [])


@pytest.mark.parametrize(
    ("suffix", "text", "unread"),
    [
        (".tex", r"\usepackage{elsewhere} It is \acc. \centering\newpage", r"\acc"),
        (".tex", r"It is \result{acc} \highlight{in all}.", r"\result{acc}"),
        (".tex", r"It is $r = \corr$, for $\vx \in \RR$.", r"\corr"),
        (".tex", r"It is \csname r@gone\endcsname.", r"\csname r@gone\endcsname"),
        (".tex", r"\def\pct#1{\fpeval{100*#1}\%} It is \pct{0.912}.", r"\fpeval{100*0.912}"),
        (".tex", r"\csvautotabular{res.csv}", r"\csvautotabular{res.csv}"),
        (".tex", r"\begin{tikzpicture}\addplot table {res.csv};", "table {res.csv}"),
        (".qmd", "It is `{python} acc`, with `r = 1`.", "`{python} acc`"),
        (".qmd", "It is {{< var acc >}}.", "{{< var acc >}}"),
        (".qmd", "{{< include gone.qmd >}}", "{{< include gone.qmd >}}"),
        (".qmd", "```{python}\nprint(acc)\n```", "{python} print(acc)"),
        (".md", "It is {{ site.data.acc | round: 1.5 }}%.", "{{ site.data.acc | round: 1.5 }}"),
        (".md", "{% include table.html rows=site.data.res %}", "{% include table.html"),
        (".html", "<p>It is {{ .Params.acc }}", "{{ .Params.acc }}"),
        (".rst", r"It is :math:`2 \times 10^{-5}`.", ":math:"),
        (".typ", "Of $x$ and 3 $y$ it is $minus 0.3$.", "$minus 0.3$"),
        (".jsx", "const a = 1; <p>It is {(a * 100).toFixed(1)}%</p>", "(a * 100).toFixed(1)"),
        (".jsx", "import r from './r.json'; <Chart data={r.rows} />", "<Chart data={r.rows} />"),
        (".mdx", "import {acc} from './r.js'\n\nIt is {acc}.", "acc"),
    ],
)
def test_what_cannot_be_read_is_named(read, suffix, text, unread):
    post = read(suffix, text)
    ((_, found),) = post.unread
    assert found.text.startswith(unread)
    assert values(post) == []
    if suffix in (".md", ".rst", ".typ"):
        assert "built HTML" in found.remedy


def test_xspace_keeps_its_space():
    post = post_of(r"\newcommand{\m}{\textsc{Toy}\xspace}Then \m scores 0.91, unlike \m.", ".tex")
    assert said(post, "Then Toy scores {x}, unlike Toy.") == {"x": 0.91}


@pytest.mark.parametrize(
    ("suffix", "table"),
    [
        (".tex", r"\multirow{2}{*}{S} & a & 0.1 \\ & b & 0.2 \\ L & a & 0.3"),
        (".tex", r"& a & 0.1 \\ \multirow[c]{-2}{*}{S} & b & 0.2 \\ L & a & 0.3"),
        (".html", "<td rowspan=2>S<td>a<td>0.1<tr><td>b<td>0.2<tr><td>L<td>a<td>0.3"),
    ],
)
def test_a_row_knows_the_cell_that_spans_it(suffix, table):
    text = {
        ".tex": r"\begin{tabular}{llr} Size & Run & Loss \\ \midrule %s \end{tabular}",
        ".html": "<table><tr><th>Size<th>Run<th>Loss<tr>%s</table>",
    }[suffix] % table
    rows = post_of(text, suffix).rows("{size:text} | {run:text} | {x}")
    assert [row.text for row, _ in rows] == ["S | a | 0.1", "S | b | 0.2", "L | a | 0.3"]


def test_a_scope_names_a_group_a_heading_or_a_place():
    table = "| Run | Loss |\n|-|-|\n| **Small** | |\n| a | 0.1 |\n| **Large** | |\n| a | 0.2 |"
    post = post_of(f"# One\n\nIt is 0.3.\n\n# Two\n\nIt is 0.4.\n\n{table}")
    assert said(post, "Large :: a | {x}") == {"x": 0.2}
    assert len(post.rows("{run:text} | {x}")) == 2
    assert said(post, "Two :: it is {x}") == said(post, "#2 :: it is {x}") == {"x": 0.4}
