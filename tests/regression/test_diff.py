import numpy as np
import pytest

from pytest_claims.cli import main
from pytest_claims.record import store
from pytest_claims.record.schema import HeatMap
from pytest_claims.regression.diff import compare
from pytest_claims.views.diff_text import lines
from tests.helpers.made import FILE, PROMPTS, VALUES, case, check, measurement, not_run, record

BASE = np.array(VALUES)
OTHER = "claims/test_other.py"


def measured(values, **protocol):
    return record(case(measurements=[measurement(values, **protocol)]))


def told(old, new):
    return "\n".join(lines(compare(old, new)))


def test_float_noise_passes_and_five_percent_does_not():
    noise = np.random.default_rng(0).normal(0, 3e-5, len(BASE))
    assert not compare(record(), measured(BASE + noise, engine="reference")).moved
    assert compare(record(), measured(BASE * 1.05)).moved


def test_values_that_move_around_an_unchanged_mean_are_caught():
    values = BASE.copy()
    values[[7, 9]] += [0.5, -0.5]
    text = told(record(), measured(values))
    assert "2 of 40 values moved" in text
    assert PROMPTS[7] in text and PROMPTS[9] in text and PROMPTS[8] not in text


def test_the_prompts_that_moved_most_come_first():
    values = BASE + 0.1
    values[[30, 20]] += [2, 1]
    [shift] = compare(record(), measured(values)).movements[0].shifts
    assert [value.label for value in shift.worst[:2]] == [PROMPTS[30], PROMPTS[20]]


def test_a_users_own_small_numbers_are_compared_at_their_own_scale():
    def own(values):
        made = measured(values)
        made.claims[0].measurements[0].protocol = {}
        return made

    assert compare(own(BASE * 1e-8), own(BASE * 1.05e-8)).moved
    assert not compare(own(BASE * 1e8), own(BASE * 1.000001e8)).moved


def test_a_models_noise_about_zero_passes():
    assert not compare(measured(BASE * 0), measured(BASE * 1e-6)).moved


def test_half_precision_has_more_room_unless_the_other_run_was_float32():
    half, noisy = measured(BASE, dtype="float16"), measured(BASE + 0.02, dtype="float16")
    assert not compare(half, noisy).moved
    assert compare(record(), noisy).moved
    assert compare(noisy, record()).moved


def test_a_drift_too_small_for_any_one_half_precision_value_shows_in_the_mean():
    half = measured(BASE, dtype="float16")
    assert "drifted one way" in told(half, measured(BASE * 1.05, dtype="float16"))
    assert not compare(half, measured(BASE + 0.15 * (-1) ** np.arange(40), dtype="float16")).moved


def test_a_tolerance_replaces_the_default_in_both_directions():
    assert not compare(record(), measured(BASE * 1.05), tolerance=0.1).moved
    assert compare(record(), measured(BASE + 1e-4), tolerance=1e-5).moved


def test_storing_a_record_is_no_move_even_with_no_tolerance(tmp_path):
    made = measured([*np.zeros(999), 10.0000049])
    store.save(made, tmp_path)
    assert not compare(store.load(tmp_path), made, tolerance=0).moved


@pytest.mark.parametrize(
    ("change", "cause", "detail"),
    [
        ({"tokens": "bb22", "bos": True}, "tokenisation", "bos False -> True"),
        ({"tokens": "bb22"}, "tokenisation", "token ids aa11 -> bb22"),
        ({"circuit": "9.10 9.7", "name": "renamed"}, "protocol", "9.9 9.6 -> 9.10 9.7"),
        ({"task": {"name": "IOI", "n": 40, "seed": 1}}, "protocol", "task.seed none -> 1"),
        ({"revision": "fffffff"}, "weights", "revision 607a30d -> fffffff"),
        ({"dtype": "float16"}, "arithmetic", "dtype float32 -> float16"),
        ({"device": "cuda"}, "arithmetic", "device cpu -> cuda"),
        ({}, "arithmetic", "token ids and the protocol are the same"),
    ],
)
def test_a_move_is_caught_and_explained_whatever_it_changed(change, cause, detail):
    new = measured(BASE + 0.1, **change)
    assert compare(record(), new).movements[0].cause == cause
    assert detail in told(record(), new)


def test_other_prompts_are_not_blamed_on_the_tokenizer():
    new = measured(BASE + 0.1, tokens="bb22")
    new.samples = {"ioi": PROMPTS[::-1]}
    assert compare(record(), new).movements[0].cause == "prompts"


def test_it_names_the_packages_and_the_code_that_differ():
    new = record(case(code="edited", verdict="refuted"), packages={"torch": "3.0"})
    new.inputs[FILE] = "def"
    text = told(record(), new)
    for expected in ("supported -> refuted", "torch 2.13.0 -> 3.0", "claim's code", "was edited"):
        assert expected in text


def test_an_upgrade_that_moves_nothing_is_named_and_passes():
    comparison = compare(record(), record(packages={"torch": "3.0"}))
    assert not comparison.moved
    assert [d.name for d in comparison.underneath] == ["torch"]


@pytest.mark.parametrize(("engine", "named"), [("reference", ["engine"]), (None, [])])
def test_another_engine_is_named_and_an_unknown_one_is_not(engine, named):
    old, new = (record(case(measurements=[measurement(engine=e)])) for e in ("planner", engine))
    assert [d.name for d in compare(old, new).underneath] == named


def test_measurements_are_matched_by_design_before_order():
    a, b = measurement(), measurement(BASE * 2, circuit="1.1")
    old, new = (record(case(checks=[], measurements=ms)) for ms in ([a, b], [b, a]))
    assert not compare(old, new).moved


HEAT = {"title": "t", "row_axis": "layer", "column_axis": "head", "rows": ["9"], "columns": ["6"]}
FULL = {
    "measurements": [measurement(), measurement(name="nll")],
    "checks": [check(), check(26, low=26, high=26, measurements=[], name="size")],
    "maps": [HeatMap(**HEAT, values=[[1.0]])],
}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"verdict": "error", "message": "no such hook"}, "supported -> error (no such hook)"),
        ({"verdict": "not run"}, "supported -> not run"),
        ({"measurements": [measurement()]}, "nll is no longer measured"),
        ({"measurements": [measurement(), measurement(VALUES[:30], "nll")]}, "now has 30"),
        ({"checks": [check()]}, "no longer made"),
        ({"checks": [check(), check(25, measurements=[], name="size")]}, "was 26 and is now 25"),
        ({"checks": [check(3.2), FULL["checks"][1]]}, "was 3 and is now 3.2"),
        ({"checks": [check(verdict="refuted"), FULL["checks"][1]]}, "is now refuted"),
        ({"maps": [HeatMap(**HEAT, values=[[1.1]])]}, "1 -> 1.1 for layer 9, head 6"),
        ({"maps": []}, "heat map t is gone"),
    ],
)
def test_moves_that_per_prompt_values_alone_would_miss(change, said):
    old, new = record(case(**FULL)), record(case(**FULL | change))
    assert not compare(old, old).moved
    assert compare(old, new).moved
    assert said in told(old, new)


def test_heat_maps_of_one_title_are_each_compared():
    old, new = (
        record(case(maps=[HeatMap(**HEAT, values=[[value]]) for value in (first, 1.0)]))
        for first in (1.0, 1.1)
    )
    assert compare(old, new).moved


def test_a_part_of_a_combined_verdict_is_compared():
    old, new = (record(case(checks=[check(parts=[check(value)])])) for value in (1.0, 1.1))
    assert compare(old, new).moved


@pytest.mark.parametrize(
    ("gone", "run", "vanished"),
    [
        pytest.param(case("test_b"), {}, True, id="function deleted"),
        pytest.param(not_run("test_b"), {}, True, id="deleted and never run"),
        pytest.param(case("test_b", "gpt2-xl"), {}, True, id="deleted, on another model"),
        pytest.param(case(model="k=2", models=["gpt2"]), {}, True, id="parameter dropped"),
        pytest.param(case(model="gpt2-xl"), {}, False, id="model not asked for"),
        pytest.param(case(file=OTHER), {}, True, id="file deleted"),
        pytest.param(case(file=OTHER), {"scope": ["."]}, True, id="file deleted, whole root"),
        pytest.param(case(file=OTHER), {"scope": [FILE]}, False, id="file not asked for"),
        pytest.param(
            case(file=OTHER), {"scope": [], "uncollected": [OTHER]}, True, id="import failed"
        ),
        pytest.param(
            case(file=OTHER), {"scope": [], "collected": [], "inputs": {}}, True, id="bare record"
        ),
    ],
)
def test_a_missing_case_has_vanished_unless_the_run_left_it_out(gone, run, vanished):
    comparison = compare(record(case(), gone), record(**run))
    assert comparison.moved == vanished
    assert (comparison.vanished if vanished else comparison.left_out) == (gone.id,)


def test_left_out_and_new_cases_are_listed_and_are_no_move():
    old = record(case(), case("test_b"), not_run("test_c"))
    new = record(case(), not_run("test_b"), case("test_c"))
    assert not compare(old, new).moved
    assert "not compared:\n    claims/test_ioi.py::test_b" in told(old, new)
    assert "baseline:\n    claims/test_ioi.py::test_c" in told(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [(case(), not_run()), (not_run(), case()), (case(verdict="error"), case(verdict="error"))],
)
def test_comparing_nothing_fails(old, new):
    assert compare(record(old), record(new)).moved
    assert "Nothing was compared" in told(record(old), record(new))


def test_a_prompt_cannot_send_codes_to_the_terminal():
    new = measured(BASE + 1)
    new.samples = {"ioi": ["\x1b[2J\nclear"] * 40}
    assert r"for \x1b[2J clear" in told(record(), new)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("old old", 0),
        ("old new", 1),
        ("old new --tolerance 0.5", 0),
        ("old new --tolerance nan", 2),
        ("old new --tolerance=-1", 2),
        ("old missing", 2),
    ],
)
def test_the_commands_exit_status(tmp_path, monkeypatch, arguments, status):
    monkeypatch.chdir(tmp_path)
    store.save(record(), tmp_path / "old")
    store.save(measured(BASE * 1.05), tmp_path / "new")
    assert main(["diff", *arguments.split()]) == status


def test_an_edited_claim_is_not_blamed_on_the_arithmetic():
    new = record(case(code="edited", measurements=[measurement(BASE * 2)]))
    assert compare(record(), new).movements[0].cause == "code"


def test_a_model_that_appears_only_in_left_out_cases_was_not_asked_for():
    new = record(case(), not_run("test_marked", "gpt2-xl"))
    assert not compare(record(case(), case(model="gpt2-xl")), new).moved


def test_another_confidence_level_is_named():
    assert "level 0.95 -> 0.99" in told(record(), record(level=0.99))


def valued(value, **fields):
    made = check(**fields)
    made.value = value
    return record(case(checks=[made]))


@pytest.mark.parametrize(
    ("old", "new", "moved"),
    [
        pytest.param(valued(3.0), valued(None), True, id="no longer defined"),
        pytest.param(valued(9e5, high=None), valued(-4e5, high=None), False, id="ratio over zero"),
        pytest.param(valued(3.0, high=100), valued(3.05, high=100), False, id="wide interval"),
        pytest.param(
            valued(3.0, parts=[check()]),
            valued(3.0, parts=[check(verdict="inconclusive")]),
            False,
            id="borderline part",
        ),
    ],
)
def test_derived_values_where_the_per_prompt_values_agree(old, new, moved):
    assert compare(old, new).moved == moved


def test_the_measurement_that_moved_furthest_comes_first_even_when_reordered():
    old = record(case(checks=[], measurements=[measurement(name="a"), measurement(BASE + 5, "b")]))
    moved = [measurement(BASE + 7, "b", bos=True), measurement(BASE + 0.1, "a", bos=True)]
    [movement] = compare(old, record(case(checks=[], measurements=moved))).movements
    assert [(s.name, round(s.largest, 3)) for s in movement.shifts] == [("b", 2), ("a", 0.1)]


def test_the_mean_of_one_value_has_that_values_tolerance():
    assert not compare(measured([3.0]), measured([3.002])).moved
    assert compare(measured([3.0] * 40), measured([2.998] * 40)).moved


def test_of_a_long_circuit_only_the_heads_that_differ_are_printed():
    heads = " ".join(f"{layer}.{head}" for layer in range(9) for head in range(9))
    new = measured(BASE + 1, circuit=heads.replace("7.3", "7.10"))
    assert "circuit ... 7.3 ... -> ... 7.10 ..." in told(measured(BASE, circuit=heads), new)


def differences(old, new):
    cases = (case(measurements=[measurement(**protocol)]) for protocol in (old, new))
    before, after = map(record, cases)
    after.claims[0].measurements[0].values[0] += 1
    (moved,) = compare(before, after).movements
    return {each.name: (each.old, each.new) for each in moved.differences}


def test_a_field_inside_a_task_or_an_edit_is_named():
    add = {"edit": "add", "sites": "resid6", "scale": 2}
    old = {"task": {"name": "IOI", "order": "both"}, "edits": [add]}
    new = {"task": {"name": "IOI", "order": "abba"}, "edits": [add | {"scale": 3}, {"edit": "x"}]}
    assert differences(old, new) == {
        "task.order": ("both", "abba"),
        "edits[0].scale": ("2", "3"),
        "edits[1]": ("none", "(edit=x)"),
    }


def test_the_first_releases_form_of_a_protocol_is_no_change():
    old = {"task": "Induction(corpus=(file=a, b.txt, chunks=16), n=40, length=22)", "ablation": "a"}
    task = {"name": "Induction", "corpus": {"file": "a, b.txt", "chunks": 16}, "n": 40, "more": 1}
    new = {"task": task | {"length": 22}, "edits": [{"edit": "only"}], "ablation": "b"}
    assert differences(old, new) == {"ablation": ("a", "b")}
    assert differences(new | {"task": task | {"length": 9}}, old) == {
        "ablation": ("b", "a"),
        "task.length": ("9", "22"),
    }


def test_the_tolerance_follows_the_noise_measured_for_a_model():
    def moved(by, **protocol):
        values = [VALUES[0] + by, *VALUES[1:]]
        old, new = (case(measurements=[measurement(v, **protocol)]) for v in (VALUES, values))
        return compare(record(old), record(new)).moved

    assert moved(0.01)
    assert moved(0.01, noise=2e-5)
    assert not moved(0.01, noise=1e-3)
    assert moved(0.1, noise=1e-3)
