"""A loop over controls or layers reaches the engine in one go, and gets the same numbers."""

import numpy as np
import pytest

from claimlab import Experiment, Zero
from claimlab.experiments import lookahead, recent_controls
from claimlab.runtime import dispatch, engines
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.tiny import N_HEADS, N_LAYERS

N = 6
TASK = plain.task(labels=[0, 1, 0, 1, 1])


@pytest.fixture
def calls(monkeypatch):
    """The jobs of each call that reached an engine."""
    found, run = [], engines.Engines.run

    def counted(self, jobs, setting):
        found.append(jobs)
        return run(self, jobs, setting)

    monkeypatch.setattr(engines.Engines, "run", counted)
    dispatch.forget()
    return found


def sizes(calls):
    return [len(jobs) for jobs in calls]


@pytest.fixture
def experiment():
    return Experiment(plain.build("gpt2", "auto")[1], TASK, Zero())


def directions(experiment):
    return experiment.clean.direction("resid2@END").random(n=N)


def circuits(experiment):
    return experiment.random_circuits(like="0.1 1.2@END 2.0", n=N)


@pytest.mark.parametrize(
    ("controls", "ask"),
    [
        (directions, lambda e, d: e.add("resid1@END", d, scale=2).logit_diff),
        (directions, lambda e, d: e.without("0.1").add("resid1", -1.5 * d).kl),
        (directions, lambda e, d: e.add("resid1", d.vector).nll),
        (directions, lambda e, d: e.project_out("resid*", d).logit_diff),
        (directions, lambda e, d: e.add("resid1", 5 * d).generate(2).score(len)),
        (circuits, lambda e, c: e.without(c).logit_diff),
        (circuits, lambda e, c: e.restore(c).prob),
        (circuits, lambda e, c: e.coverage(c)),
    ],
)
def test_the_second_control_brings_the_rest(experiment, calls, controls, ask):
    drawn = controls(experiment)
    calls.clear()
    together = [ask(experiment, control).value for control in drawn]
    assert sizes(calls)[1:] == [N - 1]

    dispatch.forget()
    recent_controls.circuits.clear()
    recent_controls.directions.clear()
    alone = [ask(experiment, control).value for control in drawn]
    assert sizes(calls)[3:] == [1] * (N - 1)
    np.testing.assert_allclose(together, alone, rtol=1e-4, atol=1e-5)


def test_one_control_costs_one_run_whatever_is_asked_of_it(experiment, calls):
    first, second, *_ = circuits(experiment)
    _ = experiment.without(first).logit_diff, experiment.only(first).logit_diff
    _ = experiment.corrupt(second).logit_diff, experiment.without(second).entropy
    assert sizes(calls) == [1, 1, 1, 1]


def test_a_long_loop_is_measured_in_parts(experiment, calls, monkeypatch):
    monkeypatch.setattr(lookahead, "MOST_CONTROLS", 2)
    _ = [experiment.without(control).nll for control in circuits(experiment)]
    assert sizes(calls) == [1, 3, 2]


def test_a_models_own_hooks_see_only_what_was_asked_for(calls):
    module = plain.network()
    module.transformer.h[0].register_forward_hook(lambda *_: None)
    experiment = Experiment(plain.wrapped(module), TASK, Zero())
    _ = [experiment.without(control).nll for control in circuits(experiment)[:3]]
    assert sizes(calls) == [1, 1, 1]


def test_a_fault_in_a_guess_is_not_the_users(experiment, calls, monkeypatch):
    measure = dispatch.measure

    def refusing_many(model, jobs):
        if len(jobs) > 1:
            raise ClaimsError("too many")
        return measure(model, jobs)

    monkeypatch.setattr(dispatch, "measure", refusing_many)
    assert [experiment.without(control).nll.n for control in circuits(experiment)] == [5] * N


@pytest.mark.parametrize(
    "sites",
    [
        [f"resid{layer}" for layer in range(N_LAYERS + 1)],
        [f"m{layer}@FIRST" for layer in reversed(range(N_LAYERS))],
        [f"{layer}.{head}" for layer in range(N_LAYERS) for head in range(N_HEADS)],
    ],
)
def test_the_second_layer_brings_the_rest(experiment, calls, sites):
    run = experiment.without("0.1")
    together = [run.activations(site) for site in sites]
    assert [len(job.reads) for (job,) in calls] == [1, len(sites) - 1]
    for site, found in zip(sites, together, strict=True):
        dispatch.forget()
        np.testing.assert_allclose(found, run.activations(site), atol=1e-5)


def test_a_changed_lens_is_reported_also_at_a_loops_second_step():
    experiment = Experiment(plain.wrapped(plain.network()), TASK, Zero())
    first, second, *_ = circuits(experiment)
    assert experiment.without(first).nll.n == 5
    experiment.model.lens.add_hook("blocks.0.attn.hook_z", lambda z, hook: 0 * z)
    with pytest.raises(ClaimsError, match="were changed"):
        _ = experiment.without(second).nll
