"""Directions and probes, and the guard against scoring them on the prompts that made them."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from claimlab import Circuit, Experiment, Prompts
from claimlab.tasks.ioi import NAMES
from pytest_claims import beats, estimate, ledger, statistic
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.oracle import forward
from tests.helpers.plain import build, close

SITE = "resid2@END"


def task(names, labels=None, **options):
    """The label is the place, unless others are given."""
    texts = [f"When {name} met at the {place} to" for name in names for place in ("park", "store")]
    labels = [0, 1] * len(names) if labels is None else labels
    return Prompts(texts, [" Mary"] * len(texts), labels=labels, **options)


TRAIN, TEST = task(NAMES[:30]), task(NAMES[30:70])


def on(prompts):
    return Experiment(build("gpt2", "auto")[1], prompts)


def by_hand(prompts):
    module = build("gpt2", "auto")[0]
    return np.array([forward(module, plain.ids(t))[1]["resid", 2][-1, 0] for t in prompts.clean])


def test_a_direction_is_the_difference_of_the_means_and_steers_as_its_vector():
    direction, rows = on(TRAIN).clean.direction(SITE), by_hand(TRAIN)
    expected = rows[1::2].mean(0) - rows[::2].mean(0)
    np.testing.assert_allclose(direction.vector, expected, atol=1e-4)
    close(
        on(TEST).add("resid2", -direction, 2).nll, on(TEST).add("resid2", expected, -2).nll.values
    )
    assert np.abs(on(TEST).project_out(SITE, direction).activations(SITE) @ expected).max() < 1e-3
    assert on(TEST).add("m1", direction).nll.name == "nll, add the direction at resid2@END to m1"


def test_random_directions_have_its_norm_favour_no_side_and_keep_their_order():
    direction = on(TRAIN).clean.direction(SITE)
    drawn = np.array([each.vector for each in direction.random(n=2000)])
    unit = drawn / np.linalg.norm(direction.vector)
    close(np.linalg.norm(unit, axis=1), 1)
    assert np.abs(unit.mean(0)).max() < 0.02
    assert np.array([each.vector for each in direction.random()]).tolist() == drawn[:100].tolist()
    assert direction.random(n=1, seed=1)[0].vector.tolist() != drawn[0].tolist()


def test_a_true_direction_beats_random_ones_and_a_random_one_does_not():
    direction, test = on(TRAIN).clean.direction(SITE), on(TEST)
    probe = on(TRAIN).clean.probe("resid3@END")

    def push(along):
        run = test.add(SITE, along)
        return run.estimate(run.activations("resid3") @ probe.direction.vector)

    controls = [push(each) for each in direction.random(n=40)]
    assert beats(push(direction), controls).status == "supported"
    assert beats(push(-direction), controls).status == "refuted"


def test_a_probe_is_scikit_learns_on_held_out_prompts():
    noisy = task(NAMES[:30], labels=np.array([0, 1] * 30) ^ (np.arange(60) % 7 == 0))
    probe, run, labels = on(noisy).clean.probe(SITE), on(TEST).clean, [0, 1] * 40
    fit = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=1000)).fit(
        by_hand(noisy).astype(float), noisy.labels
    )
    close(probe.accuracy(run), fit.predict(by_hand(TEST)) == labels)
    assert probe.auc(run).value == pytest.approx(
        roc_auc_score(labels, fit.decision_function(by_hand(TEST))), abs=2e-3
    )
    np.testing.assert_allclose(probe.direction.vector, fit[1].coef_[0] / fit[0].scale_, atol=5e-3)


def test_a_probe_finds_what_is_there_and_its_control_does_not():
    probe, run = on(TRAIN).clean.probe(SITE), on(TEST).clean
    assert (probe.accuracy(run) > 0.7).status == "supported"
    assert (probe.auc(run) > 0.7).status == "supported"
    assert np.mean(
        [probe.control(seed).accuracy(run).value for seed in range(20)]
    ) == pytest.approx(0.5, abs=0.1)
    assert (
        probe.control(1).accuracy(run).values.tolist()
        == probe.control(1).accuracy(run).values.tolist()
    )


def test_a_probe_of_coin_flips_is_refused_on_its_own_prompts_and_refuted_on_others():
    coins = np.random.default_rng(0).integers(2, size=200)
    train, test = task(NAMES[:10], coins[:20]), task(NAMES[10:], coins[20:])
    probe = on(train).clean.probe(SITE)
    with pytest.raises(ClaimsError, match="probe on 20 of the 20 prompts"):
        probe.accuracy(on(train).clean)
    assert (probe.accuracy(on(test).clean) > 0.7).status == "refuted"


def direction(**options):
    return on(TRAIN).clean.direction(SITE, **options)


def probe(**options):
    return on(TRAIN).clean.probe(SITE, **options)


def top(**options):
    return Circuit.top(on(TRAIN).sweep("m1.0 m1.1", intervention="scale", factor=0), 1, **options)


def adding(given):
    def hook(stream, hook):
        return stream + torch.tensor(getattr(given, "vector", given))

    return [("blocks.1.hook_resid_pre", hook)]


LEAKS = {
    "in a hook": lambda e, o: e.with_hooks(adding(direction(**o))).nll,
    "its vector in a hook": lambda e, o: e.with_hooks(adding(direction(**o).vector)).nll,
    "adding": lambda e, o: e.add("resid1", direction(**o)).nll,
    "projecting": lambda e, o: e.project_out("resid1", 2 * direction(**o)).scale("m1", 2).prob,
    "its vector": lambda e, o: (
        e.add("resid1", -(v := direction(**o).vector) / np.linalg.norm(v)).nll
    ),
    "a projection": lambda e, o: e.clean.estimate(
        e.clean.activations(SITE) @ direction(**o).vector
    ),
    "np.dot": lambda e, o: e.clean.estimate(
        np.dot(e.clean.activations(SITE), direction(**o).vector)
    ),
    "the dot method": lambda e, o: e.clean.estimate(
        e.clean.activations(SITE).dot(direction(**o).vector)
    ),
    "np.einsum and np.where": lambda e, o: e.clean.estimate(
        np.where(np.einsum("pw,w", e.clean.activations(SITE), direction(**o).vector) > 0, 2, 3)
    ),
    "np.stack": lambda e, o: e.add("m1", np.stack([np.ones(32), direction(**o).vector]).sum(0)).nll,
    "a list of vectors": lambda e, o: e.add("m1", [direction(**o).vector]).nll,
    "steered logits": lambda e, o: e.clean.estimate(e.add("m1", direction(**o)).logits()[:, 0]),
    "a ranked neuron": lambda e, o: e.clean.estimate(e.clean.activations(top(**o))[:, 0]),
    "a ranked head's output": lambda e, o: e.clean.estimate(
        e.clean.output(Circuit.top(on(TRAIN).clean.direct_effects(), 1, **o))[:, 0]
    ),
    "an own metric": lambda e, o: (r := e.add("m1", direction(**o))).estimate(r.logits()[:, 0]),
    "generating": lambda e, o: e.add("resid1", direction(**o)).generate(1).score(len),
    "a sweep": lambda e, o: e.sweep("m1", intervention="add", vector=direction(**o)),
    "accuracy": lambda e, o: probe(**o).accuracy(e.clean),
    "a control": lambda e, o: probe(**o).control().auc(e.clean),
    "a probe's direction": lambda e, o: e.add("resid1", probe(**o).direction).nll,
    "a second direction": lambda e, o: (
        e.add("m1", on(task(NAMES[90:])).project_out("resid1", direction(**o)).direction(SITE)).nll
    ),
    "a ranking": lambda e, o: e.scale(top(**o), 2).nll,
}


@pytest.mark.parametrize("score", LEAKS.values(), ids=LEAKS)
def test_one_shared_prompt_is_refused_and_honest_use_passes(score):
    overlapping = on(task(NAMES[29:40]))
    with pytest.raises(ClaimsError, match="on 2 of the 22 prompts that now score it"):
        score(overlapping, {})
    with ledger.opened(ledger.Ledger()) as claim:
        score(on(task(NAMES[30:40])), {})
        assert claim.notes == []
        score(overlapping, {"same_prompts": True})
        assert "prompts that also chose it" in claim.notes[0]


@pytest.mark.parametrize("judge", [estimate, lambda values: statistic(np.median, values)])
def test_an_array_whose_prompts_are_not_known_to_be_held_out_must_go_through_its_run(judge):
    run = on(TEST).clean
    projections = run.activations(SITE) @ direction().vector
    for values in (projections, on(TRAIN).add("m1", direction()).logits()[:, 0]):
        with pytest.raises(ClaimsError, match=r"run\.estimate"):
            judge(values)
    assert statistic(np.median, run.estimate(projections)).value == np.median(projections)
    assert judge(on(TEST).add("m1", direction()).logits()[:, 0]).n == 80


def test_a_twin_that_is_the_others_prompt_is_refused_only_where_it_is_run():
    twinned = task(NAMES[30:60], corrupt=TRAIN.clean)
    assert probe().accuracy(on(twinned).clean).n == 60
    with pytest.raises(ClaimsError, match="on 60 of the 60 prompts"):
        probe().accuracy(on(twinned).corrupted)
    assert on(twinned).clean.probe(SITE).accuracy(on(TRAIN).clean).n == 60
    with pytest.raises(ClaimsError, match="on 60 of the 60 prompts"):
        on(twinned).corrupted.probe(SITE).accuracy(on(TRAIN).clean)


def test_reading_is_not_scoring():
    run = on(TRAIN).add("resid1", direction())
    assert run.activations(SITE).shape == (60, 32)
    assert len(run.generate(1).texts) == 60


def test_a_shared_cluster_is_refused_and_a_split_shares_none():
    names = NAMES[:20]
    train, test = task(names, clusters=np.repeat(names, 2)).split()
    fitted = on(train).clean.probe(SITE)
    assert fitted.accuracy(on(test).clean).n == 20
    reworded = Prompts(
        [f"Then {name} met to" for name in names], labels=[0, 1] * 10, clusters=names
    )
    with pytest.raises(ClaimsError, match=r"on 10 of the 20 prompts .* clusters"):
        fitted.accuracy(on(reworded).clean)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (
            lambda: on(task(NAMES[:3], [1] * 6)).clean.direction(SITE),
            "all 6 prompts are labelled 1",
        ),
        (lambda: on(task(NAMES[:3], [0] * 6)).clean.probe(SITE), "all 6 prompts are labelled 0"),
        (lambda: probe().accuracy(on(task(NAMES[40:43], [1] * 6)).clean), "needs both 0 and 1"),
        (lambda: on(plain.task()).clean.direction(SITE), "labels"),
        (lambda: on(TRAIN).clean.direction("resid2@1"), "same mean in both classes"),
        (lambda: probe().accuracy(on(TEST)), "is scored on a run"),
    ],
)
def test_what_cannot_be_fitted_or_scored_is_named(make, said):
    with pytest.raises(ClaimsError, match=said):
        make()


def test_directions_add_and_scale_and_keep_their_prompts():
    found = on(TRAIN).clean.direction(SITE)
    (other,) = found.random(n=1)
    ours, theirs = np.array(found.vector), np.array(other.vector)
    for made, wanted in [
        (found + other, ours + theirs),
        (theirs - found, theirs - ours),
        (sum([other, found]) / 2, (ours + theirs) / 2),
        (np.float32(2) * found - torch.tensor(theirs), 2 * ours - theirs),
    ]:
        np.testing.assert_allclose(made.vector, wanted, atol=1e-6)
        with pytest.raises(ClaimsError, match="prompts"):
            _ = on(TRAIN).add(SITE, made).nll


def test_a_product_with_a_direction_is_that_with_its_vector():
    found = on(TRAIN).clean.direction(SITE)
    held_out, seen = (on(each).clean.activations(SITE) for each in (TEST, TRAIN))
    np.testing.assert_array_equal(held_out @ found, held_out @ found.vector)
    assert found @ found == pytest.approx(np.linalg.norm(found.vector) ** 2)
    assert on(TEST).clean.estimate(held_out @ found).n == len(held_out)
    with pytest.raises(ClaimsError, match="prompts"):
        on(TRAIN).clean.estimate(seen @ found)


@pytest.mark.parametrize(
    "misuse",
    [lambda d: d + 1, lambda d: d * d, lambda d: d + np.ones(3), np.linalg.norm, lambda d: d / "2"],
)
def test_other_arithmetic_on_a_direction_points_to_its_vector(misuse):
    with pytest.raises((ClaimsError, TypeError), match=r"take \.vector"):
        misuse(on(TRAIN).clean.direction(SITE))
