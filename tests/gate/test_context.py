"""The record vouches for the text that it saw: which edits need a new run, and which do not."""

import json

import pytest

POST = """\
---
title: Four heads
---
## Results on GPT-2

In GPT-2 the score falls once we ablate them, and ends at 0.30. Clean accuracy is 80%.
Steering helps on evry template. An earlier paper reports 87% on its own prompts.

With the mean, we measure this. The loss is 2.10.
With zero, it is worse. The gap is 0.40.

Table 1: Accuracy (higher is better)

| Method | Before | After |
|---|---|---|
| Ours | 0.50 | 0.90 |
| Base | 0.50 | 0.60 |

| Probe | Test | Errors |
|---|---|---|
| linear | 0.70 | 12 |

{% include more.md %}

## Outlook

Nothing more.
"""
PAPER = r"""\documentclass{article}
\usepackage{numbers}
\begin{document}
\section{Results}
\begin{table}\caption{Accuracy ($\uparrow$)}
\begin{tabular}{llrr}\toprule
Model & Method & Before & After \\ \midrule
\multirow{2}{*}{Small} & Ours & 0.50 & \textbf{0.90} \\
 & Base & 0.51 & 0.60 \\ \midrule
\multirow{2}{*}{Large} & Ours & 0.70 & \textbf{0.95} \\
 & Base & 0.71 & 0.80 \\ \bottomrule
\end{tabular}\end{table}
The best probe scores \best.

\csvautotabular{all.csv}
\end{document}
"""
CLAIMS = r"""
    PAPER = "../paper.tex"
    ROWS = {"Small Ours": (.5, .9), "Small Base": (.51, .6), "Large Ours": (.7, .95),
            "Large Base": (.71, .8), "Ours": (.5, .9), "Base": (.5, .6)}

    @claim("and ends at {x}", post=POST)
    def test_part(said): assert 0.3 == said.x

    @claim("Clean accuracy is {x}.", post=POST)
    def test_whole(said): assert 0.8 == said.x

    @claim("The loss is {x}.", post=POST)
    def test_loss(said): assert 2.1 == said.x

    @claim("The gap is {x}.", post=POST)
    def test_gap(said): assert 0.4 == said.x

    @claim("Method :: {method:text} | {a} | {b}", post=POST, each_row=True)
    def test_rows(said):
        assert ROWS[said.method][0] == said.a and ROWS[said.method][1] == said.b

    @claim("linear | {x}", post=POST)
    def test_probe(said): assert 0.7 == said.x

    waive("An earlier paper reports {x}", post=POST, reason="quoted")

    @claim("{size:text} | {method:text} | {a} | {b}", post=PAPER, each_row=True)
    def test_groups(said):
        a, b = ROWS[f"{said.size} {said.method}"]
        assert a == said.a and b == said.b

    @claim("probe scores {x}", post=PAPER)
    def test_best(said): assert 0.91 == said.x

    waive(r"\csvautotabular{all.csv}", post=PAPER, reason="the raw results")
"""
FILES = {
    "post.md": POST,
    "more.md": "The rest changes nothing.",
    "paper.tex": PAPER,
    "numbers.sty": r"\newcommand{\best}{0.91}",
    "all.csv": "a\n0.5\n",
}
CLEAN = "Clean accuracy is 80%."
OURS, BASE = "| Ours | 0.50 | 0.90 |\n", "| Base | 0.50 | 0.60 |\n"


@pytest.fixture
def edited(project):
    for name, text in FILES.items():
        project.write(name, text)
    project.claims(CLAIMS)
    assert project.run().ret == 0

    def edited(name, old, new, swap=False):
        for each, text in FILES.items():
            project.write(each, text)
        assert old in FILES[name]
        parts = (part.replace(new, old) if swap else part for part in FILES[name].split(old))
        project.write(name, new.join(parts))
        return project.gate("post.md" if name.endswith(".md") else "paper.tex")

    return edited


@pytest.mark.parametrize(
    ("name", "old", "new", "shown"),
    [
        (
            "post.md",
            "falls",
            "rises",
            ["score falls", "score rises", "test at claims/test_post.py:"],
        ),
        ("post.md", "In GPT-2", "In Llama-3", ["In GPT-2", "In Llama-3"]),
        ("post.md", "on GPT-2", "on GPT-3", ["Results on GPT-2", "Results on GPT-3", "1 reason "]),
        ("post.md", "Four heads", "No heads", ["Four heads", "No heads"]),
        ("post.md", CLEAN, f"It is false that {CLEAN}", ["It is false that"]),
        ("post.md", CLEAN, f"~~{CLEAN}~~", ["struck out"]),
        ("post.md", "ablate them", "<del>ablate them</del>", ["struck out: ablate them"]),
        ("post.md", CLEAN, f"\n\n> {CLEAN}\n\n", ["in a block quote"]),
        ("post.md", "Nothing more.", CLEAN, ["Outlook"]),
        ("post.md", "at 0.30", "at 0.30 standard deviations", ["standard deviations"]),
        ("post.md", "After |", "After (in thousands) |", ["in thousands"]),
        ("post.md", "Accuracy (higher", "Error (higher", ["caption was", "Error (higher"]),
        ("post.md", "| 12 |", "| 2 |", ["linear | 0.70 | 12", "linear | 0.70 | 2"]),
        ("post.md", "Nothing more.", "It solves 98 of 100.", ["unchecked figures 98, 100"]),
        ("post.md", "87%", "17%", ["reports 87%", "reports 17%", "read the waiver"]),
        ("post.md", "Nothing more.", "An earlier paper reports 5% too.", ["reports 5%"]),
        ("more.md", "nothing", "5%", ["more.md:1: unchecked figure 5%"]),
        ("paper.tex", "uparrow", "downarrow", ["↑", "↓"]),
        ("paper.tex", "probe scores", r"\sout{probe} scores", ["struck out"]),
        ("numbers.sty", "0.91", "0.99", ["is now 0.99"]),
        ("all.csv", "0.5", "0.6", ["showing a file"]),
    ],
)
def test_an_edit_to_what_a_figure_means_closes_the_gate_and_shows_both_texts(
    edited, name, old, new, shown
):
    printed = edited(name, old, new)
    assert printed.status == 1
    for text in shown:
        assert text in printed.text


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("post.md", "The loss is 2.10.", "The gap is 0.40."),
        ("post.md", "Before", "After"),
        ("paper.tex", "Before", "After"),
        ("paper.tex", "Small", "Large"),
        ("paper.tex", "0.51 & 0.60", "0.71 & 0.80"),
    ],
)
def test_things_that_change_places_close_the_gate(edited, name, one, other):
    assert edited(name, one, other, swap=True).status == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("post.md", "evry", "every"),
        ("post.md", "we measure this", "we measured this"),
        ("post.md", "this. The loss", "this. It took long. The loss"),
        ("post.md", "this. The loss", "this.\n\nThe loss"),
        ("post.md", "falls once we", "*falls*\nonce  we"),
        ("post.md", OURS + BASE, BASE + OURS),
        ("post.md", "## Outlook", "## What comes next"),
        ("post.md", "\n", "\r\n"),
        ("more.md", "rest", "remainder"),
        ("paper.tex", r"\textbf{0.90}", "0.90"),
    ],
)
def test_other_edits_need_no_new_run(edited, name, old, new):
    printed = edited(name, old, new)
    assert printed.status == 0, printed.text


def test_update_writes_nothing_under_a_header_that_has_changed(project):
    project.write("post.md", "| Run | Before | After |\n|-|-|-|\n| a | 0.9 | 0.5 |")
    project.claims("""
        @claim("a | {before} | {after}", post=POST)
        def test_it(said):
            assert at_least(2, [0.5 == said.before, 0.9 == said.after])
    """)
    project.run()
    project.edit("Before | After", "After | Before")
    printed = project.command("update", "post.md")
    assert (printed.status, "the header has changed" in printed.text) == (1, True)
    assert "0.9 | 0.5" in project.read()


def test_a_record_with_no_contexts_gates_as_it_did(project, edited):
    record = json.loads(project.read("reports/latest/claims.json"))
    for part in [*record["claims"], *record["waivers"]]:
        del part["inputs"], part.get("binding", part)["contexts"]
    project.write("reports/latest/claims.json", json.dumps(record))
    assert edited("post.md", "falls", "rises").status == 0
    assert edited("post.md", "87%", "17%").status == 0
    assert edited("post.md", "0.30", "0.31").status == 1


def test_one_test_checks_a_figure_in_several_sentences(project):
    post = (
        "# Abstract\n\nIt keeps 80%.\n\n# Body\n\nWe get 80%, or 80.2%.\n\n# End\n\nSo 80% stays."
    )
    project.write("post.md", post)
    project.claims("""
        @claim("It keeps {x}", post=POST, also=["We get {x}, or {fine}", "So {x} stays"])
        def test_it(said):
            assert at_least(2, [0.871 == said.x, 0.871 == said.fine])
    """)
    project.run().assert_outcomes(failed=1)
    assert project.command("update", "post.md").status == 0
    assert project.read() == post.replace("80%", "87%").replace("80.2", "87.1")
    project.run().assert_outcomes(passed=1)
    assert "4 checked" in project.opens()
    project.edit("So 87% stays", "So 87% stays away")
    assert "post.md:11: the text around" in project.closed()
    project.edit("So 87%", "So 78%")
    assert "{x} differs between two sentences" in project.closed()
    assert "{x} differs between two sentences" in project.run().stdout.str()


@pytest.mark.parametrize(
    ("name", "text", "waiver"),
    [
        ("post.md", "Accuracy is {{ site.acc }}%.", '"{{ site.acc }}"'),
        ("post.md", "Accuracy is {{ site.acc }}%.", '"Accuracy is {...}"'),
        ("post.qmd", "Accuracy is `{python} acc`.", '"`{python} acc`"'),
        ("post.qmd", "Accuracy is `{python} acc`.", '"Accuracy is {...}"'),
        ("post.tex", r"Accuracy is \acc.", r'r"\acc"'),
        ("post.tex", r"Accuracy is \acc.", r'r"is \acc", source=True'),
    ],
)
def test_what_is_unread_closes_the_gate_until_it_is_waived(project, name, text, waiver):
    project.write(name, f"It is 0.5. Others have 0.7, we hear. {text}")
    claims = f"""
        @claim("It is {{x}}", post="../{name}")
        def test_it(said): assert 0.5 == said.x

        waive("Others have {{x}}", post="../{name}", reason="quoted")
    """
    project.claims(claims)
    project.run()
    assert f"{name}:1: unread" in project.closed(name)
    listed = json.loads(project.command("figures", name, "--json").text)
    assert (listed[-1]["status"], listed[-1]["value"]) == ("unread", None)
    project.claims(
        f'{claims}    waive({waiver}, post="../{name}", reason="built from the results")'
    )
    project.run()
    assert "2 waived" in project.opens(name)
    project.edit("acc", "loss", name)
    project.closed(name)
