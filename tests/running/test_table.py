"""The table of claims that closes a run."""

import re
from types import SimpleNamespace

import pytest

from pytest_claims.record import store
from pytest_claims.views import terminal
from tests.helpers import manual

CLAIMS = """
    @claim("It is positive")
    def test_true():
        kept = high / 100
        assert kept > 0

    @claim("It is under 5%", known="refuted")
    def test_known():
        kept = high / 100
        assert kept < 0.05

    @claim("It beats each threshold")
    @pytest.mark.parametrize("threshold", [0, 9, 5])
    def test_several(threshold): assert high - threshold > 0

    @claim("Noise is positive")
    def test_open(): assert noise > 0
"""


def lines_of(run):
    return run.table.partition("\n\n")[0].splitlines()[1:]


def test_a_claim_has_one_aligned_line_and_only_a_failure_has_details(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "90")
    project.claims(CLAIMS)
    assert lines_of(project.run()) == [
        "supported     It is positive                                 kept 0.1100 [0.1068, 0.1132]",
        "refuted*      It is under 5%                                 kept 11.00% [10.68%, 11.32%]",
        "supported     It beats each threshold (3 cases)  high - threshold = 2.00 [1.68, 2.32]",
        "inconclusive  Noise is positive                               noise 0.00 [-0.37, 0.37]",
        "                noise 0.00 [-0.37, 0.37] > 0 (n = 30, 95% interval)",
    ]


def test_verbose_shows_every_case_and_check(project):
    project.claims(CLAIMS)
    table = project.run("-v").table
    assert re.findall(r"\[(\d)\] high - threshold = .* > 0 \(n = 30", table) == ["0", "9", "5"]
    assert "kept 11.00% [10.68%, 11.32%] < 5% (n = 30" in table
    assert "no number of prompts is likely to decide it" in " ".join(table.split())


def test_each_row_of_a_post_has_its_own_words_and_unit(project):
    project.write("post.md", "| Run | Kept |\n|---|---|\n| first | 11.000% |\n| second | 0.34 |\n")
    project.claims("""
        @claim("{run:text} | {kept}", post="post.md", each_row=True, known={"second": "refuted"})
        def test_it(said):
            kept = high / 100
            assert kept == said.kept
    """)
    first, second = (" ".join(line.split()) for line in lines_of(project.run()))
    assert re.fullmatch(r"supported first \| 11.000% kept 11.000% \[10.\d{3}%, 11.\d{3}%]", first)
    assert second.startswith("refuted* second | 0.34 kept 0.1100 [")


def test_a_figure_inside_all_of_is_shown_before_another_assert(project):
    project.write("post.md", "It rises to 11.0 over 2.0 steps.\n")
    project.claims("""
        from pytest_claims import all_of, increasing

        @claim("It rises to {top} over {steps} steps", post="post.md")
        def test_it(said):
            assert increasing([noise, high])
            assert all_of([2 == said.steps, high == said.top])
    """)
    (line,) = lines_of(project.run())
    assert re.search(r"steps +high 11\.0", line)


def test_the_number_of_a_combined_verdict_is_that_of_its_culprit(project):
    project.claims("""
        from pytest_claims import all_of, beats

        @claim("Both hold", known="refuted")
        def test_both(): assert all_of([high > 0, noise > 5])

        @claim("It beats its controls")
        def test_beats(): assert beats(high, [0.0] * 100)
    """)
    both, beating = lines_of(project.run())
    assert re.search(r"Both hold +noise 0.00 \[", both)
    assert re.search(r"controls beaten 100.0% \[96.4%, 100.0%]", beating)


@pytest.mark.parametrize(("claims", "columns", "rows"), [(30, 100, 30), (30, 80, 60), (3, 100, 6)])
def test_a_long_sentence_is_cut_only_in_a_long_and_wide_table(
    project, monkeypatch, claims, columns, rows
):
    monkeypatch.setenv("COLUMNS", str(columns))
    sentence = "Without its S-inhibition heads, 模型 loses well over half of its logit difference"
    source = "@claim({!r})\ndef test_{}(): assert high > 0\n"
    project.claims("".join(source.format(sentence, number) for number in range(claims)))
    lines = lines_of(project.run())
    assert len(lines) == rows
    assert max(map(terminal.lines.cells, lines)) < columns
    assert ("…" in lines[0]) == (rows == claims)


@pytest.mark.parametrize("ending", ["does not matter", "doesn't matter", "is halved"])
def test_a_sentence_is_not_cut_where_it_would_lose_its_sense_or_read_as_another(
    project, monkeypatch, ending
):
    monkeypatch.setenv("COLUMNS", "100")
    start = "Without its S-inhibition heads and the name movers that follow them, the logit gap"
    other = f"{start} is doubled" if ending == "is halved" else f"Again: {start} is doubled"
    sentences = [other] * 29 + [f"{start} {ending}"]
    source = "@claim({!r})\ndef test_{}(): assert high > 0\n"
    project.claims("".join(source.format(text, number) for number, text in enumerate(sentences)))
    lines = lines_of(project.run())
    assert len(lines) == 31
    assert lines[-1].endswith(ending)


def test_left_out_cases_take_three_lines_at_most(project):
    project.with_lab()
    project.claims("""
        @claim("It holds")
        @pytest.mark.models("small", *(f"big-model-{size}" for size in range(30)))
        def test_it(model): assert high > 0

        @claim("It holds too")
        def test_other(): assert high > 0
    """)
    lines = lines_of(project.run("-k", "not other"))
    assert len(lines) == 4
    assert re.match(r"not run +31 cases: not selected.* leaves out big-model-0, ", lines[1])
    assert project.run("-k", "not other", "-v").table.count("$ pytest ") == 31


def test_the_showcase_leaves_room_for_pytests_own_lines():
    """Those are 20, and a slow run's progress in a log is some 12 more."""
    record, written = store.load(manual.ROOT / "reports/baseline"), []
    for case in record.claims:
        if case.models != ["gpt2"]:
            case.verdict, case.left_out, case.as_known = "not run", True, False
            case.message = f"--model leaves out {', '.join(case.models)}"
    config = SimpleNamespace(get_verbosity=lambda: 0, getoption=lambda name: None)
    reporter = SimpleNamespace(
        config=config, section=str, write=lambda text, **markup: written.append(text)
    )
    terminal.show(reporter, record, [])
    lines = "".join(written).splitlines()
    assert 60 < len(lines) <= 78
    assert max(map(len, lines)) <= 100


def test_the_page_shows_what_its_example_prints(pytester, capsys):
    assert manual.follow(manual.page("docs/reference/terminal.md"), pytester, capsys) == [0]


@pytest.mark.parametrize(
    ("left", "right", "shown"),
    [
        ("gpt2-medium", "distilgpt2-small", "difference"),
        ("loss of the steered model", "loss of the clean model", "Δ loss"),
    ],
)
def test_a_gap_is_called_after_its_sides_only_if_they_name_one_thing(project, left, right, shown):
    project.claims(f"""
        @claim("It is larger")
        def test_it(): assert high.named({left!r}) > noise.named({right!r})
    """)
    (line,) = lines_of(project.run())
    assert re.search(rf"It is larger +{shown} \d", line)
