import ast
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_claims.gate.scaffold import scaffold
from pytest_claims.gate.update import rewrite
from pytest_claims.posts.captures import figures_of
from pytest_claims.record.schema import Binding, Case, Check, Environment, FigureUse, Record
from tests.helpers.formats import PIECES, POSTS
from tests.helpers.posts import notebook, post_of, results


def measuring(post, sentence, value):
    """The record of a run in which `value == said.x` was refuted."""
    equal = [FigureUse(name="x", role="equal")]
    case = Case(
        id="test.py::test",
        sentence=sentence,
        verdict="refuted",
        known=None,
        checks=[Check(verdict="refuted", value=value, low=value, high=value, figures=equal)],
        binding=Binding(post=post.name, captured=post.captured(post.bind(sentence)[0])),
    )
    return Record(format=1, environment=Environment(packages={}), claims=[case])


def updated(text, suffix, value, sentence="it is {x}"):
    post = post_of(text, suffix)
    result = rewrite(post, measuring(post, sentence, value))
    return next(iter(result.texts.values()), text), result.left


@pytest.mark.parametrize(
    ("suffix", "before", "value", "after"),
    [
        (".md", "**−0.70**", -1.234, "**−1.23**"),
        (".md", "~+17 %", 1.046, "~+105 %"),
        (".md", ".59", 0.614, ".61"),
        (".md", "320,000", 1234567, "1,234,567"),
        (".md", "1.2e-3", 0.00341, "3.4e-3"),
        (".md", "40–85%", 0.35, "35–85%"),
        (".md", "3.2k", 4512, "4.5k"),
        (".md", "4.5 pp", 0.061, "6.1 pp"),
        (".tex", r"$3.1e^{-4}$", 0.00052, r"$5.2e^{-4}$"),
        (".html", "&minus;<b>5.6</b>&times;", -12.04, "&minus;<b>12.0</b>&times;"),
        (".tex", r"$32{,}000$", 4096, r"$4{,}096$"),
        (".tex", r"32\,000", 4096, r"4\,096"),
    ],
)
def test_update_keeps_the_style_and_every_other_byte(suffix, before, value, after):
    frame = "\ufeffCafe\u0301 🎉 \r\n\r\nIt is {} here.  \r\n"
    assert updated(frame.format(before), suffix, value) == (frame.format(after), [])


@pytest.mark.parametrize(
    ("before", "value", "reason"),
    [
        ("0.70", -0.5, "other sign"),
        ("−0.70", 0.5, "other sign"),
        ("0.**70**", 0.5, "by hand"),
        ("95.0", 0.949, "hundredfold"),
        ("95%", 94.9, "hundredfold"),
        ("0.003", 0.00002, "would print as zero"),
        ("+1%", -0.002, "would print as zero"),
        ("3.2", 3200, "tenfold"),
        ("0.1", 0.97, "tenfold"),
        ("40 to 85%", 0.9, "read another way"),
    ],
)
def test_update_leaves_what_needs_the_author(before, value, reason):
    text, left = updated(f"It is {before}.", ".md", value)
    assert text == f"It is {before}."
    assert reason in left[0]


SCALES = {
    "{}": 1,
    "{}%": 0.01,
    "{} %": 0.01,
    "{} percentage points": 0.01,
    "{} pp": 0.01,
    "{}×": 1,
    "{}k": 1e3,
    "{}M": 1e6,
    "{} billion": 1e9,
    "{}e-3": 1e-3,
    "{} × 10⁻⁵": 1e-5,
    "({} ± 0.2) × 10⁻³": 1e-3,
    "({} ± 0.2)%": 0.01,
    "{} ± 2%": 0.01,
}
FRAMES = {
    ".md": "é\r\n\r\n> It *is*\r\n> HOLE here",
    ".html": "<p>é It is <b>HOLE</b> here",
    ".jsx": "<p>é It is{' '}HOLE here</p>",
    ".tex": "é It is \\textbf{HOLE} here",
    ".ipynb": notebook("é\n", "It is\nHOLE here", ensure_ascii=False),
}


@settings(max_examples=400)
@given(
    whole=st.integers(1, 10**6),
    places=st.integers(0, 4),
    style=st.sampled_from(["", ",", "bare point"]),
    sign=st.sampled_from(["", "+", "−", "-"]),
    form=st.sampled_from(list(SCALES)),
    suffix=st.sampled_from(list(FRAMES)),
    steps_off=st.floats(-0.49, 0.49) | st.none(),
    ratio=st.floats(0.2, 5) | st.floats(1e-6, 1e6) | st.floats(-2, 0),
)
def test_update_leaves_a_right_figure_and_writes_only_what_reads_back(
    whole, places, style, sign, form, suffix, steps_off, ratio
):
    digits = f"{whole / 10**places:{',' if style == ',' else ''}.{places}f}"
    printed = form.format(sign + (digits.lstrip("0") if style == "bare point" else digits))
    text = FRAMES[suffix].replace(
        "HOLE", printed.replace("%", r"\%") if suffix == ".tex" else printed
    )
    sentence = {"(": "it is ({x}", "M": "it is {x}M"}.get(form.replace("{}", "")[:1], "it is {x}")
    # What the figure means is worked out here, with no help from the reader.
    step = SCALES[form] / 10**places
    meant = whole * step * (-1 if sign in ("−", "-") else 1)
    value = meant * ratio if steps_off is None else meant + steps_off * step

    new, left = updated(text, suffix, value, sentence)
    if steps_off is not None:
        assert (new, left) == (text, [])
    elif left:
        assert new == text
        assert not 0.5 <= ratio <= 5
    else:
        ((_, number),) = figures_of(post_of(new, suffix).bind(sentence)[0])
        assert number.step == pytest.approx(step)
        assert abs(number.value - value) <= step / 2 * (1 + 1e-6)
        assert 0.1 < number.value / meant < 10
        assert updated(new, suffix, value, sentence) == (new, [])
        rest = str.maketrans("", "", "0123456789,")
        assert new.translate(rest) == text.translate(rest)


def test_update_then_a_run_opens_the_gate(project):
    project.write("post.tex", "It is $-0.90$.\n\\input{table}")
    project.write("table.tex", r"\begin{tabular}{ll} a & 10\% \\ b & 7\% \end{tabular}")
    project.claims("""
        @claim("It is {x}", post="../post.tex")
        def test_it(said):
            assert near(-0.7) == said.x

        @claim("{name:text} | {x}", post="../post.tex", each_row=True)
        def test_row(said):
            assert near({"a": 0.17, "b": 0.07}[said.name]) == said.x
    """)
    project.run().assert_outcomes(failed=2, passed=1)
    assert "+It is $-0.70$." in project.command("update", "post.tex", "--dry-run").text
    assert "-0.90" in project.read("post.tex")
    assert project.command("update", "post.tex").status == 0
    assert r"a & 17\% \\ b & 7\%" in project.read("table.tex")
    assert "no figure" in project.command("update", "post.tex").text
    project.closed("post.tex")
    project.run().assert_outcomes(passed=3)
    project.opens("post.tex")


def test_update_keeps_a_column_of_percentages_in_percent(project):
    project.write("post.tex", r"\begin{tabular}{ll} Run & Kept (\%) \\ a & 90.0 \end{tabular}")
    project.claims("""
        @claim("a | {kept}", post="../post.tex")
        def test_row(said):
            assert near(0.949) == said.kept
    """)
    project.run()
    assert project.command("update", "post.tex").status == 0
    assert "a & 94.9 " in project.read("post.tex")
    project.run()
    project.opens("post.tex")


def test_whole_percentages_in_a_chart_close_the_gate(project):
    project.write("post.jsx", "const D = {layers: [1, 2], kept_pct: [100, 66]};\n<p>It is 0.5</p>")
    project.claims("""
        @claim("It is {x}", post="../post.jsx")
        def test_it(said):
            assert near(0.5) == said.x
    """)
    project.run()
    assert "post.jsx:1: unchecked figures 100, 66\n" in project.closed("post.jsx")


def test_update_never_moves_a_bound_an_about_or_a_disputed_figure(project):
    text = "Above 0.9. Near 0.9. Both 0.9. Twice 0.9. At K=4 it is 0.9."
    project.write("post.md", text)
    project.claims("""
        @claim("Above {x}", post=POST)
        def test_bound(said):
            assert near(0.5) > said.x

        @claim("Near {x}", post=POST)
        def test_about(said):
            assert near(0.5) == about(said.x, within=0.1)

        @claim("Twice {x}", post=POST)
        def test_twice(said):
            assert near(0.5) < said.x
            assert near(0.5) == said.x

        @claim("Both {x}", post=POST)
        @pytest.mark.parametrize("value", [0.5, 0.9])
        def test_both(said, value):
            assert near(value) == said.x

        @claim("At K={k} it is {x}", post=POST)
        def test_steered(said):
            assert said.k > 0
            assert near(said.k.value / 10) == said.x
    """)
    project.run()
    project.edit("K=4", "K=8")
    printed = project.command("update", "post.md")
    assert (printed.status, project.read()) == (1, text.replace("K=4", "K=8"))
    assert printed.text.count("stays") == 4
    assert "{k} has changed" in printed.text
    project.edit("0.5", "0.6", "claims/test_post.py")
    assert "changed since the run" in project.command("update", "post.md").text


def test_figures_lists_them_with_and_without_a_record(project):
    project.write("post.md", "GPT-2 keeps +17%\nand 0,70.")
    listed = json.loads(project.command("figures", "post.md", "--json").text)
    assert [(f["text"], f["value"], f["line"]) for f in listed] == [
        ("+17%", 0.17, 1),
        ("0,70", None, 2),
    ]
    project.claims("""
        @claim("keeps {x}", post=POST)
        def test_it(said):
            assert near(0.17) == said.x
    """)
    project.run()
    lines = project.command("figures", "post.md").text.splitlines()
    assert [line.split()[:3] for line in lines] == [
        ["post.md:1", "+17%", "checked"],
        ["post.md:2", "0,70", "unchecked"],
    ]
    assert project.command("figures", "missing.md").status == 2


@pytest.mark.parametrize("suffix", [".md", ".tex", ".tsx"])
def test_init_writes_skeletons_that_bind_and_fail(project, suffix):
    project.write("post" + suffix, POSTS[suffix])
    assert project.command("init", "post" + suffix).status == 0
    output = project.run()
    output.assert_outcomes(failed=5)
    assert "nothing measures this yet" in output.stdout.str()
    assert "unchecked figure" not in project.closed("post" + suffix)


def test_a_filled_in_starter_needs_one_update(project):
    post = (
        "const D = {{kept: [{0}, {0}]}};\n<div><p>From {0} to {0} (95% CI).</p><table>"
        "<tr><th>Layer</th><th>LD</th><th>KL</th></tr>"
        "<tr><td>3</td><td>{0}</td><td>{0}</td></tr><tr><td>4</td><td>{0}</td><td>—</td></tr>"
        "</table></div>"
    )
    project.write("post.jsx", post.format("0.9"))
    project.command("init", "post.jsx")
    filled = re.sub(r" *pytest.fail.*\n", "", project.read("claims/test_post.py"))
    project.claims(filled.replace("zip(...", "zip([near(0.5)] * 2").replace("...", "near(0.5)"))
    project.run().assert_outcomes(failed=4)
    assert "7 wrong" in project.closed("post.jsx")
    assert project.command("update", "post.jsx").status == 0
    assert project.read("post.jsx") == post.format("0.5")
    project.run().assert_outcomes(passed=4)
    project.opens("post.jsx")


def test_init_binds_a_first_column_of_whole_and_decimal_figures(project):
    project.write("post.md", "| Dose | LD |\n|---|---|\n| 0 | 3.2 |\n| 0.5 | 1.6 |")
    project.command("init", "post.md")
    assert '"Dose | LD :: {dose} | {ld}"' in project.read("claims/test_post.py")


def test_init_keeps_an_existing_file(project):
    project.write("post.md", "It is 0.5.")
    project.write("claims/test_post.py", "mine")
    assert project.command("init", "post.md").status == 2
    assert project.read("claims/test_post.py") == "mine"


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*PIECES, '"""', "{x}", "\u2028", " 0.5 ", " :: "]), max_size=15))
def test_the_text_of_a_post_stays_text_in_the_starter(pieces):
    post = post_of("".join(pieces) + " is 1.5", ".txt")
    tree = ast.parse(scaffold(post, 'a"b.txt')[0])
    tests = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    assert len(tree.body) == 4 + len(tests)
    covered = set()
    for test in tests:
        sentence = ast.literal_eval(test.decorator_list[0].args[0])
        matches = post.bind(sentence)
        covered |= {number for match in matches for _, number in figures_of(match)}
    assert covered >= {number for number in results(post) if not number.ambiguity}


def test_a_long_sentence_is_quoted_from_word_to_word(project):
    project.write("post.md", "It is 0.5. " + "characterized " * 20 + "0.7" + " interference" * 20)
    project.claims("""
        @claim("It is {x}", post=POST)
        def test_it(said):
            assert near(0.5) == said.x
    """)
    project.run()
    assert re.search(r'"\.\.\.characterized .* 0.7 .* interference\.\.\."', project.closed())


def test_all_that_init_writes_for_an_awkward_paper_binds(project):
    table = r"""\begin{tabular}{llr} Size & Run & Loss \\ \midrule
        \multirow{2}{*}{Small} & Ours & %s \\ & Base & 0.2 \\
        \multicolumn{3}{l}{With noise} \\ Large & Ours & 0.3 \\ & Base & 0.4 %s \end{tabular}"""
    project.write(
        "post.tex",
        r"""\newcommand{\m}{GPT-2 medium\xspace}\section{On \m}
        With $h_{t-1} = |x|$, \m scores 0.5 [see](this). It is 0.6. It is 0.7. It is 0,8 or \acc.
        """
        + "".join(table % fill for fill in [("0.1", ""), ("0.9", ""), ("0.5", r"$\pm$ 0.1")]),
    )
    printed = project.command("init", "post.tex").text
    assert "0,8 has no claim" in printed
    assert r"\acc is unread" in printed
    written = project.read("claims/test_post.py")
    assert written.count('@pytest.mark.models("gpt2-medium")') == written.count("@claim(")
    project.run("claims", "--strict-markers")
    cases = json.loads(project.read("reports/latest/claims.json"))["claims"]
    assert all("nothing measures this yet" in case["message"] for case in cases)
    assert re.findall("unchecked figure.*", project.closed("post.tex")) == ["unchecked figure 0,8"]
