import json
from collections import Counter
from contextlib import nullcontext, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimlab import IOI, Circuit, Experiment, Zero
from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from tests.helpers.plain import build

parts = st.builds(
    str.format,
    st.sampled_from(["{}.{}", "m{}.{}", "{}.{}<q>", "{}.{}<pattern>", "m{}", "resid{}"]),
    st.integers(0, 2),
    st.integers(0, 11),
)
members = st.builds(str.__add__, parts, st.sampled_from(["", "@END", "@3", "@-2", "@who*"]))
circuits = st.lists(members, max_size=8).map(Circuit)


def test_every_spelling_names_the_same_head():
    assert Circuit("9.10 L9H10, a9.h10 l9.h10") == Circuit([(9, 10)]) != Circuit("9.1")
    assert len(Circuit("9.10 m8 MLP8")) == 2
    assert len(Circuit("")) == 0


@pytest.mark.parametrize("bad", ["9", "9.x", "-1.2", "9.9.9", 9.1, "0.1 0.1->m1", [(1, -1)]])
def test_what_is_no_circuit_is_refused(bad):
    with pytest.raises(ClaimsError):
        Circuit(bad)


def test_members_keep_their_positions():
    joined = Circuit("9.9 9.6", at="END") | Circuit("9.9 5.5", at="S2") | "9.6"
    assert str(joined) == "5.5@S2 9.6 9.9@END 9.9@S2"
    assert len(joined) == 3
    assert str(joined - "9.9") == "5.5@S2 9.6"
    assert str(joined - "9.9@S2 5.5") == "9.6 9.9@END"
    with pytest.raises(ClaimsError, match="at every position"):
        joined - "9.6@END"


def test_a_position_has_one_spelling():
    assert not Circuit("9.9", at="END") - "9.9@end"
    assert Circuit("9.9@-1") == Circuit("9.9", at=-1) == Circuit("9.9", at="End")
    assert Circuit("9.9", at="3") == Circuit("9.9@3") != Circuit("9.9@-3")
    assert str(Circuit("9.9@END") - "9.9@S2") == "9.9@END"
    for taken in ("9.9@14", "9.9@END*"):
        with pytest.raises(ClaimsError, match="may share a token"):
            Circuit("9.9@END") - taken


def test_a_head_its_query_and_a_neuron_with_the_same_numbers_differ():
    assert len(Circuit("1.0 1.0<q> 1.0<k> m1.0 m1 resid1")) == 6


def test_every_stream_holds_each_one():
    assert "resid3@END" in Circuit("resid*")
    assert str(Circuit("resid1 resid2 m1") - "resid*") == "m1"
    with pytest.raises(ClaimsError, match="list those that you want"):
        Circuit("resid*") - "resid0"


@given(st.text("0123456789.@*<>-+ ,lhamqkvresid٣²", max_size=16))
def test_any_text_is_a_circuit_that_reads_back_or_our_own_error(text):
    with suppress(ClaimsError):
        assert Circuit(str(Circuit(text))) == Circuit(text)


def test_a_file_for_another_model_is_refused(tmp_path):
    for layers, refused in (
        (3, nullcontext()),
        (12, pytest.raises(ClaimsError, match="n_layers = 12")),
    ):
        (tmp_path / "c.json").write_text(
            json.dumps({"cfg": {"n_layers": layers}, "edges": ["m0->logits"]})
        )
        with refused:
            assert experiment(n=2).only(Circuit.load(tmp_path / "c.json") | "input->m0").nll.n == 2


@given(circuits, circuits)
def test_circuits_behave_as_sets(a, b):
    assert Circuit(str(a)) == Circuit(list(a)) == a
    assert a | b == b | a
    assert a in a | b
    assert (a | b) - b.everywhere == a - b.everywhere


def experiment(**options):
    return Experiment(build("gpt2", "auto")[1], IOI(**options), Zero())


def test_random_circuits_match_in_size_and_position_and_favour_no_head():
    like = Circuit("0.0 0.1", at="END") | "1.1 m0"
    drawn = experiment().random_circuits(like=like, n=1200)
    assert drawn[:5] == experiment().random_circuits(like=like, n=5)
    assert drawn[:5] != experiment().random_circuits(like=like, n=5, seed=1)
    assert {(len(c), str(c).count("@END"), str(c).count("m")) for c in drawn} == {(4, 2, 1)}
    counts = Counter(str(head) for c in drawn for head in c.everywhere if not head.has_mlps)
    assert len(counts) == 12
    assert 240 < min(counts.values()) <= max(counts.values()) < 360


def test_top_takes_the_highest_scores():
    assert Circuit.top({"0.1": 1, (0, 2): 3, "L0H3": 2}, 2) == Circuit("0.2 0.3")
    with pytest.raises(ClaimsError, match="NaN"):
        Circuit.top({"0.1": float("nan")}, 1)


def test_a_ranking_cannot_be_scored_on_its_own_prompts():
    scores = experiment(n=12).sweep()
    top = Circuit.top(scores, 2)
    for tainted in (top, top | "0.0", top - "0.0", Circuit(top, at="END"), next(iter(top))):
        with pytest.raises(ClaimsError, match="chose this circuit on 12 of the 30 prompts"):
            experiment(n=30).coverage(tainted)
    with ledger.opened(ledger.Ledger()) as claim:
        assert experiment(n=12, seed=1).coverage(top).n == 12
        assert claim.notes == []
        assert experiment(n=12).coverage(Circuit.top(scores, 2, same_prompts=True)).n == 12
        assert "also chose it" in claim.notes[0]
