"""The names of runs, circuits and directions."""

from claimlab import Circuit, Experiment, Zero
from claimlab.support.progress import Passes
from pytest_claims import ledger
from tests.helpers import plain


def experiment():
    return Experiment(plain.build("gpt2", "auto")[1], plain.task(), Zero())


def test_a_circuit_says_what_its_members_are_and_where():
    assert Circuit("m0 m1 m2 m3", at="SUBJECT").brief == "4 MLPs at SUBJECT"
    assert Circuit("0.0 0.1 1.0 1.1").brief == "4 heads"
    assert Circuit("0.0@END 0.1@S2 1.0 1.1").brief == "4 heads at their positions"


def test_a_control_says_that_it_is_one():
    ioi, circuit = experiment(), Circuit("0.0 0.1 1.0 1.1")
    (control,) = ioi.random_circuits(like=circuit, n=1)
    assert ioi.only(circuit).nll.name == "nll, only 4 heads"
    assert ioi.only(control).nll.name == "nll, only 4 random heads"
    assert "random" not in (control | circuit).brief


def test_a_long_chain_of_edits_has_a_short_name():
    run = experiment().without("0.0")
    for factor in range(2, 12):
        run = run.scale("m1", factor)
    assert run.nll.name == "nll, without 0.0, 9 more edits, scale m1 by 11"


def test_the_authors_name_goes_before_ours():
    ioi = experiment()
    kept = ioi.coverage("0.0")
    own = ioi.clean.estimate(range(5), "length")
    assert [(kept > 0).check.name, (own > 0).check.name] == ["kept", "length, clean"]


def test_runs_that_are_asked_for_together_are_counted_for_the_plugin():
    passes = Passes()
    with ledger.opened(ledger.Ledger()) as book:
        passes.expect(2)
        passes.step()
        assert book.work == "1 of 2 runs"
        passes.step()
        assert book.work == ""
