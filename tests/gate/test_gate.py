import shutil
import subprocess
import sys

import pytest

from pytest_claims.gate.decide import Gate
from pytest_claims.record.store import load
from tests.helpers import manual
from tests.helpers.gated_post import CLAIMS, POST

ROWS = "| gpt2 | +17% |\n", "| gpt2-medium | +7% |\n"
FALSE = """
    @claim("Results", post=POST)
    def test_false():
        assert near(1) < 0
"""


@pytest.fixture
def passing(project):
    project.write("post.md", POST)
    project.claims(CLAIMS)
    project.run().assert_outcomes(passed=4)
    return project


def test_a_true_post_goes_out_and_its_waivers_are_printed(passing):
    printed = passing.opens()
    assert 'waived "Others report {x}"' in printed
    assert "reason: quoted" in printed
    assert "3 checked, 1 waived" in printed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("teh", "the"),
        ("# Results\n", "# Results\n\nA new paragraph on GPT-2, from 2025.\n"),
        ("−0.70", "**-0.70**"),
        ("score\nfalls", "score falls"),
        ("".join(ROWS), "".join(ROWS[::-1])),
        ("\n", "\r\n"),
    ],
)
def test_edits_that_change_no_claim_need_no_new_run(passing, old, new):
    passing.edit(old, new)
    passing.opens()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("−0.70", "−0.80", "post.md:4: the post has changed"),
        ("−0.70", "0.70", "{ld} is now 0.70, and was −0.70"),
        ("−0.70", "−0.7", "is now −0.7,"),
        ("−0.70", "−0.70%", "is now −0.70%"),
        ("−0.70", "−0,70", "ambiguous"),
        ("+17%", "+17", "post.md:8: the post has changed"),
        ("matters", "does nothing", "{verb} is now does nothing"),
        ("falls", "rises", "nearest text"),
        ("The circuit matters.", "<!-- The circuit matters. -->", "does not have the sentence"),
        ("Others", "So the score falls to −0.90. Others", "two places"),
        ("| gpt2 | +17% |\n", "", "no longer has this row"),
        ("| gpt2 | +17% |\n", "| gpt2 | +17% |\n" * 2, "no case for this row"),
        ("+7% |\n", "+7% |\n| gpt2-xl | 1 |\n", "post.md:10: the run has no case"),
        ("+7% |\n", "+7% |\n| gpt2-xl | n/a |\n", "no case for this row"),
        ("gpt2-medium", "gpt2-large", "no case for this row"),
        ("+17% |\n| gpt2-medium | +7%", "+7% |\n| gpt2-medium | +17%", "is now +7%"),
    ],
)
def test_any_edit_to_what_was_checked_closes_the_gate(passing, old, new, message):
    passing.edit(old, new)
    assert message in passing.closed("post.md", "--allow-unchecked")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("That is", "# Outlook: 99%\n\nThat is"),
        ("matters.", "matters.[^1]\n\n[^1]: By 99%."),
        ("in all", "in all. We find 99%"),
    ],
)
def test_a_figure_that_no_claim_checks_closes_the_gate_unless_allowed(passing, old, new):
    passing.edit(old, new)
    assert "unchecked figure 99%" in passing.closed()
    passing.opens("post.md", "--allow-unchecked")


def test_a_figure_that_is_skipped_taken_as_text_or_written_out_is_unchecked(project):
    project.write("post.md", "It is 1.5, then 2.5, then 3.5, then 4.5.")
    project.claims("""
        @claim("It is {...}, then {words:text}, then 3.5, then {x}", post=POST)
        def test_it(said):
            assert 4.5 == said.x
    """)
    project.run().assert_outcomes(passed=1)
    assert "unchecked figures 1.5, 2.5, 3.5\n" in project.closed()


def test_a_refusal_gives_the_place_the_sentence_both_values_and_the_next_step(project, monkeypatch):
    project.write("post.md", "Intro.\n\nSo. It keeps\n34% of it.")
    project.claims("""
        @claim("It keeps {share}", post=POST, known="refuted")
        def test_it(said):
            assert near(0.88) == said.share

        waive("It keeps {share}", post=POST, reason="no waiver covers a refutation")
    """)
    assert project.run().ret == 0
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    printed = project.closed("post.md", "--allow-unchecked")
    for part in [
        "post.md:4: the claim is refuted",
        '"It keeps 34% of it."',
        "printed 34%, measured 88.00% [87.",
        "next: correct the figure (`pytest-claims update post.md`)",
        "it excuses nothing",
        "::error file=post.md,line=4,title=pytest-claims::the claim is refuted, as known%0A",
        "printed 34%25",
    ]:
        assert part in printed


def test_a_figure_may_be_a_bound_that_is_not_passed(project):
    project.write("post.md", "It never exceeds 30%.")
    project.claims("""
        @claim("never exceeds {x}", post=POST)
        def test_it(said):
            assert not near(0.1) > said.x
    """)
    project.run()
    assert "1 checked" in project.opens()


def test_the_example_in_the_manual_prints_what_the_manual_shows(project):
    post, claims, shown = [
        block.text for block in manual.blocks(manual.page("docs/guides/posts.md"))[:3]
    ]
    project.write("post.md", post)
    project.write("claims/test_post.py", claims)
    project.run()
    assert project.closed() == shown.partition("gate post.md\n")[2]
    project.command("update", "post.md")
    project.run()
    project.opens()


def test_a_wrong_figure_inside_a_passing_test_closes_the_gate(project):
    project.write("post.md", "It is 1.5 and 2.5.")
    project.claims("""
        @claim("It is {a} and {b}", post=POST)
        def test_it(said):
            assert at_least(1, [near(1.5) == said.a, near(9) == said.b])
    """)
    project.run().assert_outcomes(passed=1)
    assert "printed 2.5, measured 9.00" in project.closed()


@pytest.mark.parametrize(
    "narrowing",
    [
        ["claims", "-k", "not false"],
        ["claims", "--deselect", "claims/test_z.py::test_false"],
        ["claims/test_post.py"],
        ["claims", "--ignore", "claims/test_z.py"],
        ["claims/test_post.py", "claims/test_z.py::test_true"],
    ],
)
def test_a_narrowed_run_hides_no_claim(project, narrowing):
    project.write("post.md", POST)
    project.claims(CLAIMS)
    project.claims(FALSE + FALSE.replace("false", "true").replace("<", ">"), "test_z.py")
    assert project.run(*narrowing).ret == 0
    assert "test_z.py" in project.closed()


def test_rerunning_only_the_failures_or_stopping_early_hides_no_claim(project):
    project.write("post.md", POST)
    project.claims(FALSE, "test_a.py")
    project.claims(CLAIMS)
    project.run("claims", "-x")
    assert "not run" in project.closed()
    project.edit("< 0", "> 0", "claims/test_a.py")
    assert project.run("claims", "--lf").ret == 0
    assert "test_post.py" in project.closed()
    project.run()
    project.opens()


NEW = "\n@claim('Results', post={})\ndef test_new(): ..."
HEAD = "from pytest_claims import claim"


@pytest.mark.parametrize(
    ("name", "code", "closes"),
    [
        ("claims/test_new.py", HEAD + NEW.format("'../post.md'"), True),
        ("claims/check_new.py", HEAD + NEW.format("'../post.md'"), True),
        ("claims/test_new.py", HEAD + NEW.format("HERE.parent / 'post.md'"), True),
        ("claims/test_new.py", HEAD + "\nname = 'post'" + NEW.format("f'../{name}.md'"), True),
        ("claims/test_new.py", HEAD + "\nfrom common import WHERE" + NEW.format("WHERE"), True),
        ("claims/test_new.py", HEAD + NEW.format("'../post.md'") + "(", True),
        ("claims/test_new.py", HEAD + NEW.format("'../other/post.md'"), False),
        ("other/test_new.py", HEAD + NEW.format("'post.md'"), False),
        ("claims/test_new.py", HEAD + "  # post.md" + NEW.format("None"), False),
        ("claims/test_new.py", "import ours\n@ours.in_post('Results')\ndef test_new(): ...", True),
        ("tests/test_site.py", "def test_builds(): open('post.md')", False),
    ],
)
def test_a_file_written_since_the_run_closes_the_gate_if_it_names_the_post(
    passing, name, code, closes
):
    passing.write("other/post.md", "Another post.")
    passing.write("claims/common.py", "WHERE = '../post.md'")
    passing.write("claims/ours.py", "from pytest_claims import claim\nP = '../post.md'")
    passing.write(name, code)
    assert name in passing.closed() if closes else passing.opens()


def test_a_changed_or_missing_input_closes_the_gate(passing):
    passing.edit("near(-0.7)", "near(-0.9)", "claims/test_post.py")
    assert "claims/test_post.py: this input of the run has changed" in passing.closed()
    assert "checked" not in passing.command("figures", "post.md").text.split()
    (passing.path / "claims/test_post.py").unlink()
    passing.closed()


def test_a_file_whose_cases_are_only_partly_recorded_closes_the_gate(project):
    project.write("post.md", "It is 0.0.")
    project.claims("""
        @claim("It is {x}", post="../" + "tsop"[::-1] + ".md")
        def test_it(said):
            assert 0 == said.x
    """)
    project.edit('POST = "../post.md"', "", "claims/test_post.py")
    project.run()
    record = load(project.path / "reports/latest")
    assert Gate(record, project.path).decide("post.md").open
    record.collected.clear()
    assert not Gate(record, project.path).decide("post.md").open


def test_a_post_is_known_by_its_path_from_the_root(passing, monkeypatch):
    passing.write("drafts/post.md", POST)
    assert "no claim about this post" in passing.closed("drafts/post.md", "--allow-unchecked")
    shutil.copytree(passing.path / "reports", passing.path / "drafts/reports")
    monkeypatch.chdir(passing.path / "drafts")
    passing.closed("post.md")
    passing.opens("../post.md")
    passing.closed("../post.md", "post.md")


def test_the_record_works_in_a_clone_and_vouches_only_for_that_clone(
    passing, tmp_path, monkeypatch
):
    clone = tmp_path / "café clone"
    shutil.copytree(passing.path, clone)
    for name in ("post.md", "claims/test_post.py", "reports/latest/claims.json"):
        (clone / name).write_bytes((clone / name).read_bytes().replace(b"\n", b"\r\n"))
    elsewhere = shutil.move(clone / "reports/latest", tmp_path / "downloaded")
    passing.opens(clone / "post.md", "--report", elsewhere)
    (clone / "claims/test_post.py").write_text("# emptied")
    passing.closed(clone / "post.md", "--report", passing.path / "reports/latest")
    shutil.rmtree(clone / "claims")
    passing.closed(clone / "post.md", "--report", passing.path / "reports/latest")


def test_a_wrong_call_exits_2_and_points_to_the_baseline(passing):
    assert passing.gate("missing.md").status == 2
    shutil.move(passing.path / "reports/latest", passing.path / "reports/baseline")
    printed = passing.gate()
    assert (printed.status, "--report reports/baseline" in printed.text) == (2, True)
    passing.opens("post.md", "--report", "reports/baseline")


def test_the_decision_gives_the_post_with_each_figure_marked(passing):
    decision = Gate(load(passing.path / "reports/latest"), passing.path).decide("post.md")
    assert [(figure.text, figure.line, figure.status) for figure in decision.figures] == [
        ("−0.70", 4, "checked"),
        ("26", 4, "plain"),
        ("+17%", 8, "checked"),
        ("+7%", 9, "checked"),
        ("87%", 11, "waived"),
    ]
    row = next(passage for passage in decision.passages() if passage.kind == "row")
    cells = [[(piece.text, bool(piece.figure)) for piece in cell] for cell in row.cells]
    assert cells == [[("gpt2", False)], [("+17%", True)]]


def test_the_gate_imports_neither_the_claims_nor_anything_heavy(passing):
    code = (
        "import sys; from pytest_claims.cli import main; assert main(['gate', 'post.md']) == 0;"
        "assert not {'numpy', 'pytest', 'torch', 'jinja2', 'test_post'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=passing.path, check=True)


def test_a_figure_added_to_a_list_is_named(project):
    project.write("post.md", "It falls: 0.9, 0.5.")
    project.claims("""
        @claim("It falls: {steps:list}", post=POST)
        def test_it(said): assert 0.9 == said.steps[0] and 0.5 == said.steps[1]
    """)
    project.run()
    project.opens()
    project.edit("0.5", "0.5, 0.1")
    assert "{steps[2]} is now 0.1, and was not there" in project.closed()
