import pytest

from pytest_claims.cli import main
from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.schema import Binding, Captured, Variation, Waiver
from pytest_claims.regression.diff import compare
from pytest_claims.regression.merge import merge
from tests.helpers.made import FILE, VALUES, case, measurement, not_run, record

LAPTOP = record(case(), not_run(model="gpt2-xl"))
CLUSTER = record(not_run(), case(model="gpt2-xl", verdict="refuted"), packages={"torch": "2.6"})


@pytest.mark.parametrize("order", [1, -1])
def test_each_case_keeps_its_result_and_the_versions_that_made_it(order):
    merged = merge(dict([("laptop", LAPTOP), ("cluster", CLUSTER)][::order]))
    again = merge({"other": record(not_run(), packages={"torch": "9"}), "merged": merged})
    for result in (merged, again):
        made = {(c.verdict, result.environment_of(c).packages["torch"]) for c in result.claims}
        assert made == {("supported", "2.13.0"), ("refuted", "2.6")}
        assert compare(CLUSTER, result).underneath == ()


def test_a_case_that_skipped_itself_is_not_turned_into_one_left_out():
    merged = merge({"a": record(not_run()), "b": record(not_run(left_out=False))})
    assert not merged.claims[0].left_out


def test_files_waivers_and_prompts_are_joined():
    waiver = Waiver(sentence="s", post="post.md", reason="quoted")
    other = "claims/test_other.py"
    a = record(waivers=[waiver], uncollected=[other, "broken.py"])
    merged = merge({"a": a, "b": record(case(file=other), waivers=[waiver], samples={"b": ["x"]})})
    assert merged.collected == sorted(merged.inputs) == [FILE, other]
    assert (merged.waivers, merged.uncollected) == ([waiver], ["broken.py"])
    assert merged.samples.keys() == {"ioi", "b"}


def test_the_same_case_within_float_noise_is_no_conflict():
    noisy = record(case(measurements=[measurement([value + 1e-5 for value in VALUES])]))
    assert merge({"a": record(), "b": noisy}) == record()


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (record(case(verdict="refuted")), "supported in one and refuted"),
        (record(case(verdict="error")), "supported in one and error"),
        (record(case(measurements=[measurement([v + 0.1 for v in VALUES])])), "values differ"),
        (record(case(checks=[])), "values differ"),
        (record(not_run(sentence="Another")), "sentences differ"),
        (
            record(case(binding=Binding(post="p", captured=[Captured(name="x", text="1")]))),
            "figures in the post",
        ),
        (record(not_run(), inputs={FILE: "edited"}), f"differ in {FILE}"),
        (record(not_run(), level=0.99), "--claims-level"),
        (record(case("test_b"), inputs={}), "does not record its inputs"),
        (record(not_run(), samples={"ioi": ["other"]}), "sample keys"),
    ],
)
def test_conflicting_records_are_refused_in_either_order(other, cause):
    with pytest.raises(ClaimsError, match=cause):
        merge({"a": record(), "b": other})
    with pytest.raises(ClaimsError):
        merge({"b": other, "a": record()})


def test_the_command_writes_a_whole_report_or_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, made in {"a": LAPTOP, "b": CLUSTER, "c": record(case(verdict="refuted"))}.items():
        store.save(made, tmp_path / name)
    assert main(["merge", "a", "b", "--into", "a"]) == 0
    merged = store.load("a")
    assert all(each.ran for each in merged.claims)
    assert "2.6" in (tmp_path / "a" / "claims.html").read_text(encoding="utf-8")
    assert main(["merge", "a", "c", "--into", "a"]) == 2
    assert "a and c disagree" in capsys.readouterr().err
    assert store.load("a") == merged


def test_a_run_with_variations_is_kept_over_one_without():
    varied = record(case(variations=[Variation(choice="bos", label="on", verdict="refuted")]))
    assert merge({"a": record(), "b": varied}) == merge({"b": varied, "a": record()}) == varied


def test_two_half_runs_open_the_gate_only_together_and_from_the_same_code(pytester):
    pytester.makeini("[pytest]")
    pytester.makefile(".md", post="The loss is low. The gain is high.")
    claims = pytester.makepyfile(
        test_claims="""
        from pytest_claims import claim, estimate

        @claim("The loss is low", post="post.md")
        def test_loss():
            assert estimate([0.4, 0.6] * 10) < 1

        @claim("The gain is high", post="post.md")
        def test_gain():
            assert estimate([4, 6] * 10) > 1
        """
    )
    for half in ("loss", "gain"):
        pytester.runpytest("-k", half, f"--claims-report={half}")
        assert main(["gate", "post.md", "--report", half]) == 1
    assert main(["merge", "loss", "gain", "--into", "both"]) == 0
    assert main(["gate", "post.md", "--report", "both"]) == 0
    claims.write_text(claims.read_text().replace("< 1", "< 0.1"))
    pytester.runpytest("-k", "gain", "--claims-report=gain")
    assert main(["merge", "loss", "gain", "--into", "both"]) == 2
    assert main(["gate", "post.md", "--report", "both"]) == 1
