import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_claims.errors import ClaimsError
from tests.helpers.posts import post_of, results, said, values


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("−0.70", [(-0.7, 0.01)]),
        ("–0.70", [(-0.7, 0.01)]),
        ("$-0.70$", [(-0.7, 0.01)]),
        ("$- 0.70$", [(-0.7, 0.01)]),
        ("$-$0.70", [(-0.7, 0.01)]),
        ("&minus;0.70", [(-0.7, 0.01)]),
        ("-**0.70**", [(-0.7, 0.01)]),
        ("+17%", [(0.17, 0.01)]),
        ("+3", [(3, 1)]),
        (r"87\%", [(0.87, 0.01)]),
        ("17 %", [(0.17, 0.01)]),
        ("17\u202f%", [(0.17, 0.01)]),
        ("17 percent", [(0.17, 0.01)]),
        ("99.3%", [(0.993, 0.001)]),
        (".59", [(0.59, 0.01)]),
        ("~30%", [(0.3, 0.01)]),
        (r"$\sim 95\%$", [(0.95, 0.01)]),
        ("5.6×", [(5.6, 0.1)]),
        ("3x", [(3, 1)]),
        (r"29$\times$", [(29, 1)]),
        ("1,024.5", [(1024.5, 0.1)]),
        ("1.2e-3", [(0.0012, 0.0001)]),
        (r"$1.2 \times 10^{-3}$", [(0.0012, 0.0001)]),
        ("1.2×10<sup>−3</sup>", [(0.0012, 0.0001)]),
        ("10⁻³", [(0.001, 0.001)]),
        ("0.70<sup>1</sup>", [(0.7, 0.01)]),
        ("4.04 ± 1.63", [(4.04, 0.01), (1.63, 0.01)]),
        ("4.04 +/- 1.63", [(4.04, 0.01), (1.63, 0.01)]),
        ("17 ± 2%", [(0.17, 0.01), (0.02, 0.01)]),
        ("1.02–1.06", [(1.02, 0.01), (1.06, 0.01)]),
        (r"40--85\%", [(0.4, 0.01), (0.85, 0.01)]),
        ("40%-85%", [(0.4, 0.01), (0.85, 0.01)]),
        ("from 85 to 40%", [(0.85, 0.01), (0.4, 0.01)]),
        ("at K=12 to 97%", [(0.97, 0.01)]),
        ("+17%→-30%", [(0.17, 0.01), (-0.3, 0.01)]),
        ("[0.12,0.08]", [(0.12, 0.01), (0.08, 0.01)]),
        ("`0.70`", [(0.7, 0.01)]),
        ("覆盖率为0.17", [(0.17, 0.01)]),
    ],
)
def test_a_figure_has_its_value_and_its_last_digit(printed, expected):
    post = post_of(f"It was {printed} in all.")
    assert [(number.value, number.step) for number in results(post)] == expected


def test_a_count_can_be_captured_but_need_not_be():
    post = post_of("We drew 32,000 prompts of 16 × 64 tokens for the top-8 heads.")
    assert values(post) == []
    sentence = "drew {n} prompts of {rows} × {width} tokens for the top-{k} heads"
    assert said(post, sentence) == {"n": 32000, "rows": 16, "width": 64, "k": 8}


@pytest.mark.parametrize(
    "text",
    [
        "GPT-2, GPT-3.5, Pythia-1.4B, pythia-2.8b, Qwen2.5-0.5B, Llama-3.2-1B and Llama 3.1",
        "a 1.5B model, L10H2, L9.9 and a10.h0",
        "heads 9.9 and 9.6, head 10.7, name movers (9.9, 9.6, 10.0) and heads 5.1, 5.5, and 6.9",
        "layers 10–11, layers 1,2,3 and layer 9",
        "Section 3.1, §4.2, Sections 2.1 and 2.2, Table 2, Fig. 3.2b, Eq. (4.1), Appendix A.2",
        "as shown [12] and [3, 4] by Wang et al. (2022), arXiv:2211.00593",
        "on 2024-01-15, 15.01.2024, March 3, 2025 and 3 March at 12:30",
        "v1.2, v2.27.2, version 0.4, 4.5.0, Python 3.11 and 3.12, torch>=2.6 and CC BY 4.0",
        "https://example.org/a/0.70?x=17%25 and doi:10.1000/1.23",
        "[a link](https://example.org/0.70) and `lr=1e-3`",
        "## 2.3 Progressive ablation",
        "- 2.1 Setup\n- 2.2 Results",
        "```\nloss = 0.70\n```",
        "    loss = 0.70",
        '<div style="width: 50%; opacity: 0.5">0.5em</div>',
        "![](a.png){width=50% #fig-a}",
        "a 95% CI, 99% confidence intervals and the 95% bootstrap confidence interval",
        "| Head | Role |\n|---|---|\n| 9.9 | mover |",
    ],
)
def test_these_are_not_figures(text):
    blocks = post_of(text).document.blocks
    assert [n.text for block in blocks for n in block.numbers if not n.excused_as] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("With all heads 3.56 remains", [3.56]),
        ("Without those heads (2.35) it falls", [2.35]),
        ("The mean per head 0.25", [0.25]),
        ("For heads 9.9 and 9.6, 0.31 is left", [0.31]),
        ("For head 9.9, 3.2 is left", [3.2]),
        ("In Table 2, 3.5 is the mean", [3.5]),
        ("The figure 3.5 is wrong", [3.5]),
        ("In layer 5, 17% is left", [0.17]),
        ("At layer 5 – 85% of it", [0.85]),
        ("GPT-2 0.17 and Llama 0.73", [0.17, 0.73]),
        ("Python 3.11 is 1.25× faster", [1.25]),
        ("# 17% of induction", [0.17]),
        ("# 3.5 logits are left", [3.5]),
        ("- 3.5 Logit difference", [3.5]),
        ("the top-5% of prompts", [0.05]),
        ("In March 17% was left", [0.17]),
        ("(see https://example.org) 0.70", [0.7]),
        ("| No heads | x |\n|---|---|\n| 0.09 | a |", [0.09]),
        ("It answers with 95% confidence", [0.95]),
        ("It keeps 87.95% CI unknown", [0.8795]),
        ("<span>LD</span><span>2.5</span>", [2.5]),
    ],
)
def test_a_result_beside_a_non_figure_is_still_a_result(text, expected):
    assert values(post_of(text)) == expected


@pytest.mark.parametrize("printed", ["0,70", "1.234,5", "0,700", "17,5%", "—0.70", "1e999"])
def test_an_ambiguous_figure_is_named(printed):
    with pytest.raises(ClaimsError, match="ambiguous") as raised:
        post_of(f"Intro.\n\nIt falls to {printed} here.").bind("falls to {ld}")
    assert printed in str(raised.value)
    assert "post.md:3" in str(raised.value)


@given(
    st.integers(-(10**8), 10**8),
    st.integers(0, 4),
    st.sampled_from(["-", "−", "–"]),
    st.sampled_from(["", ","]),
    st.sampled_from(["", "%", " %"]),
)
def test_any_printed_number_reads_back(whole, decimals, minus, comma, unit):
    value = whole / 10**decimals
    printed = f"{value:{comma}.{decimals}f}".replace("-", minus) + unit
    found = said(post_of(f"It is {printed} here."), "it is {x} here")["x"]
    assert found == pytest.approx(value / (100 if unit else 1), rel=1e-12)


@pytest.mark.parametrize(
    ("title", "cell", "expected"),
    [
        ("Kept (%)", "95", [0.95]),
        ("% of clean", "-60.5 ± 2.0", [-0.605, 0.02]),
        ("Kept, percent", "95%", [0.95]),
        ("LD / kept (%)", "3.2 / 95", [3.2, 95]),
        ("Heads in the top 5%", "7", []),
        ("95% CI", "[0.5, 0.7]", [0.5, 0.7]),
    ],
)
def test_a_column_of_percentages(title, cell, expected):
    post = post_of(f"| Run | Note | {title} | n |\n|---|---|---|---|\n| a | | {cell} | 24 |")
    assert [n.value for n in results(post) if n.origin > 30 + len(title)] == expected


def test_a_title_that_is_out_of_line_makes_no_percentage():
    table = (
        "<table><tr><th rowspan=2>Run<th colspan=3>IOI<tr><th>LD<th>KL<th>Kept (%)"
        "<tr><td>a<td>3.2<td>0.5<td>95.0</table>"
    )
    assert values(post_of(table, ".html"))[:2] == [3.2, 0.5]
