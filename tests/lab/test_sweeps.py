"""Any edit can be swept into a heat map, cached, and varied."""

import numpy as np
import pytest

from claimlab import IOI, Experiment, Zero
from pytest_claims import ledger
from pytest_claims.errors import ClaimsError
from tests.helpers.lab_runs import record
from tests.helpers.plain import build, close

PUSH = np.linspace(-1, 1, 32)


def experiment(**options):
    return Experiment(build("gpt2", "auto")[1], IOI(**options), Zero())


def test_a_sweep_is_each_single_knockout_and_a_heat_map():
    ioi = experiment(n=12)
    with ledger.opened(ledger.Ledger()) as claim:
        swept = ioi.sweep("0.1 1.2", positions=["S2", "END"])
    alone = ioi.without("0.1@S2").logit_diff - ioi.clean.logit_diff
    assert swept["0.1@S2"].value == pytest.approx(alone.value, abs=1e-5)
    (drawn,) = claim.maps
    assert (drawn.rows, drawn.columns) == (["0.1", "1.2"], ["S2", "END"])
    assert drawn.values[1][0] == swept["1.2@S2"].value != swept["0.1@S2"].value


@pytest.mark.parametrize(
    ("intervention", "arguments", "site"),
    [
        ("restore", {}, "resid1"),
        ("corrupt", {}, "1.1<k>"),
        ("only", {}, "1.1"),
        ("add", {"vector": PUSH, "scale": 2}, "resid1"),
        ("project_out", {"vector": PUSH}, "m1"),
        ("scale", {"factor": -2}, "m1.3"),
        ("noise", {"sd": 1, "seed": 3}, "resid2"),
        ("path_patch", {"receivers": "2.1", "into": "v", "through": "mlps"}, "1.1"),
    ],
)
def test_a_sweep_of_a_run_is_set_against_that_run(intervention, arguments, site):
    start = experiment(n=4).noise("resid0@IO", 1)
    swept = start.sweep(
        site, positions=["S2"], intervention=intervention, metric="nll", **arguments
    )
    expected = getattr(start, intervention)(f"{site}@S2", **arguments).nll - start.nll
    close(swept[f"{site}@S2"], expected.values)
    assert np.abs(expected.values).max() > 1e-3


def test_a_sweeps_keys_are_sites_in_any_spelling():
    ioi = experiment(n=4)
    swept = ioi.sweep(
        "resid*", positions=[-1, "s2"], intervention=lambda run, site: run.scale(site, 0)
    )
    assert list(swept)[:3] == ["resid0@-1", "resid0@s2", "resid1@-1"]
    assert swept["resid3@END"] is swept["resid3@-1"]
    for key, change in swept.items():
        close(change, (ioi.without(key).logit_diff - ioi.clean.logit_diff).values)
    assert "resid3@END" in swept
    with pytest.raises(KeyError):
        swept["resid3@IO"]


def test_senders_after_the_receivers_are_left_out_of_a_sweep_of_paths():
    swept = experiment(n=2).sweep(intervention="path_patch", receivers="1.0", into="q")
    assert list(swept) == ["0.0", "0.1", "0.2", "0.3"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"intervention": "steer"}, "cannot sweep 'steer'"),
        ({"intervention": "add"}, "missing a required argument: 'vector'"),
        ({"position": "END"}, "unexpected keyword argument 'position'"),
        ({"intervention": lambda run, site: None}, "must return an edit"),
        ({"positions": []}, "nothing to sweep"),
    ],
)
def test_a_sweep_that_cannot_be_made_is_refused(arguments, said):
    with pytest.raises(ClaimsError, match=said):
        experiment(n=2).sweep("m1", **arguments)


def test_a_map_of_the_stream_reruns_from_the_cache_with_no_torch(project):
    pytester = project(
        """
        import os, sys
        @claim("Restoring the last stream restores everything")
        def test_map(model):
            ioi = Experiment(model, IOI(n=12))
            changes = ioi.sweep("resid*", positions=["S2", "END"], intervention="restore")
            steered = ioi.add("resid1", range(32)).noise("m0", 1).scale("1.1<q>", 2)
            assert steered.activations("m2.3").shape == (12, 1)
            assert ("torch" in sys.modules) != os.path.exists("warm")
            whole = ioi.clean.logit_diff - ioi.corrupted.logit_diff
            assert changes["resid3@END"] - whole == about(0, within=0.001)
        """
    )
    assert pytester.runpytest("--model=./one").ret == 0
    (first,) = record(pytester)["claims"][0]["maps"]
    assert (first["rows"], first["columns"]) == ([f"resid{n}" for n in range(4)], ["S2", "END"])
    (pytester.path / "warm").touch()
    assert pytester.runpytest_subprocess("--model=./one").ret == 0
    assert record(pytester)["claims"][0]["maps"] == [first]


def test_edits_vary_and_hooks_are_said_to_be_untested_without_their_bos(project):
    pytester = project(
        """
        TASK = Prompts([f"When {n} met" for n in "ABCDEFGHIJKL"], [" Mary"] * 12)
        @claim("Noise leaves a loss")
        def test_noise(model):
            assert Experiment(model, TASK).noise("resid0", 1).nll > 0
        @claim("So does a hook")
        def test_hook(model):
            def first(x, hook):
                x[:, 0] = 0
            assert Experiment(model, TASK).with_hooks([("blocks.1.hook_in", first)]).nll > 0
        """
    )
    assert pytester.runpytest("--model=./one", "--vary=seed,bos").ret == 0
    cases = {case["sentence"]: case["variations"] for case in record(pytester)["claims"]}
    assert [v["verdict"] for v in cases["Noise leaves a loss"]] == ["supported", "supported"]
    seed, bos = cases["So does a hook"]
    assert (seed["verdict"], seed.get("untested"), bos["verdict"]) == (None, None, None)
    assert bos["untested"]
    assert "index tokens by number" in bos["message"]


def test_what_was_made_for_other_prompts_or_another_ablation_is_untested(project):
    pytester = project(
        """
        @pytest.fixture
        def toward(model):
            return Experiment(model, IOI(n=30)).answer_directions
        def gain(model, vectors):
            ioi = Experiment(model, IOI(n=30))
            return ioi.add("resid3@END", vectors, 10).logit_diff - ioi.clean.logit_diff
        @claim("From a fixture", grow=False)
        def test_fixture(model, toward):
            assert gain(model, toward) > 0
        @claim("Made here", grow=False)
        def test_inline(model):
            assert gain(model, Experiment(model, IOI(n=30)).answer_directions) > 0
        @claim("A pattern", grow=False)
        def test_pattern(model):
            task = Prompts([f"When {n} met" for n in "ABCDEFGHIJKL"], [" Tom"] * 12)
            assert Experiment(model, task, Zero()).without("1.1<pattern>").nll > 0
        """
    )
    assert pytester.runpytest("--model=./one", "--vary=seed,ablation").ret == 0
    untested = {
        case["sentence"]: [v["label"] for v in case["variations"] if v.get("untested")]
        for case in record(pytester)["claims"]
    }
    assert untested == {"From a fixture": ["+1000"], "Made here": [], "A pattern": ["corpus mean"]}
