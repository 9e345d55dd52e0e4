"""Each edit, and chains of them, against plain torch hooks. Prompts and answers vary in length."""

from functools import cache

import numpy as np
import pytest

from claimlab import IOI, Circuit, Experiment, Model, Prompts, Resample, Zero
from claimlab.models import loading
from pytest_claims import Figure
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.edits import CLEAN, EDITS, Vectors, task
from tests.helpers.oracle import oracle_for
from tests.helpers.plain import build, close


def assert_agree(model, oracle, prompts, name, tolerance):
    experiment, vectors = Experiment(model, prompts, Resample("corrupt")), Vectors(model.shape)
    ours, expected = (
        EDITS[name](experiment, vectors).logit_diff,
        EDITS[name](oracle, vectors).logit_diff,
    )
    np.testing.assert_allclose(ours.values, expected, atol=tolerance)
    assert np.abs(expected - experiment.clean.logit_diff.values).max() > tolerance
    is_planned = name != "patterns" and model.engine == "auto"
    assert ours.origins[0].protocol["engine"] == ("planner" if is_planned else "reference")


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize(
    ("architecture", "engine"), [("gpt2", "auto"), ("llama", "auto"), ("llama", "reference")]
)
def test_on_tiny_models(architecture, engine, name):
    module, model = build(architecture, engine)
    prompts = task(bos=architecture == "llama")
    assert_agree(model, oracle_for(module, plain.TOKENIZER, prompts), prompts, name, 2e-4)


# Pythia's logits are near 1,000, where float32 has steps of 0.0001.
REAL = {
    "openai-community/gpt2": 2e-4,
    "EleutherAI/pythia-70m": 5e-3,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 2e-4,
}


@cache
def real_task():
    return task(right=(" Mary Kate", " Paul"), wrong=(" John", " Sam Adam"))


@pytest.fixture(scope="module", params=REAL)
def real(request):
    module, tokenizer = plain.published(request.param)
    return Model(request.param, device="cpu"), oracle_for(module, tokenizer, real_task())


@pytest.mark.gpt2
@pytest.mark.parametrize("name", EDITS)
def test_on_real_models(real, name):
    model, oracle = real
    assert_agree(model, oracle, real_task(), name, REAL[model.name])


@pytest.fixture(params=["auto", "reference"])
def pair(request):
    module, model = build("gpt2", request.param)
    prompts = task(right=(" Mary", " Paul"))
    return Experiment(model, prompts, Resample("corrupt")), oracle_for(
        module, plain.TOKENIZER, prompts
    )


def test_a_token_at_two_positions_is_edited_once(pair):
    experiment, oracle = pair
    close(
        experiment.scale("resid1@WHO* resid1@FIRST", 2).logit_diff,
        oracle.scale("resid1@WHO*", 2).logit_diff,
    )


def test_prob_rank_and_entropy(pair):
    experiment, oracle = pair
    ours, theirs = experiment.scale("m1", 2).logit_lens(2), oracle.scale("m1", 2).logit_lens(2)
    logits = theirs.logits()
    right = logits[range(2), [prompt.right[0] for prompt in oracle.prompts]]
    np.testing.assert_allclose(ours.prob.values, theirs.prob, rtol=1e-3)
    close(ours.rank, 1 + (logits > right[:, None]).sum(1))
    close(ours.entropy, -(logits.softmax(1) * logits.log_softmax(1)).sum(1))
    close(experiment.logit_lens(3).logit_diff, oracle.logit_diff)


def test_a_set_of_answers_has_its_best_rank_and_a_long_answer_has_none():
    model = build("gpt2", "auto")[1]
    mary, tom, both = (
        Experiment(model, Prompts(CLEAN, [answers, " Anna"])).clean.rank.values
        for answers in (" Mary", " Tom", [" Mary", " Tom"])
    )
    assert mary[0] != tom[0]
    close(both, np.minimum(mary, tom))
    with pytest.raises(ClaimsError, match=r"prompt 0 .* several tokens"):
        _ = Experiment(model, task()).clean.rank


def test_with_equal_logits_no_answer_ranks_first():
    model = build("llama", "auto")[1]
    flat = Experiment(model, Prompts(CLEAN, [" Mary", " Tom"])).scale("resid3", 0)
    close(flat.rank, [(model.shape.vocab + 1) / 2] * 2)


@pytest.mark.parametrize("site", ["resid0@FIRST", "resid3", "1.2", "m1@WHO", "m2.5", "1.2<k>@WHO"])
def test_activations_are_read_after_the_edits(pair, site):
    ours, theirs = (run.scale("resid0 1.2 m2.5", 2).activations(site) for run in pair)
    close(ours, theirs)


def test_only_keeps_neurons_among_the_others_of_their_layer(pair):
    experiment, oracle = pair
    heads = " ".join(f"{layer}.{head}" for layer, head in plain.HEADS if (layer, head) != (0, 1))
    neurons = " ".join(f"m1.{index}" for index in range(128) if index != 5)
    close(
        experiment.only("0.1 m1.5 m0").logit_diff,
        oracle.without(f"{heads} {neurons} m2").logit_diff,
    )


def noise(experiment, site, read=None, **options):
    read = read or site
    return experiment.noise(site, **{"sd": 1} | options).activations(
        read
    ) - experiment.clean.activations(read)


def test_noise_depends_only_on_the_seed_the_prompt_and_the_site(pair):
    experiment, oracle = pair
    drawn = noise(experiment, "resid1@WHO")
    others = [
        noise(Experiment(experiment.model, task(bos=True)), "resid1@WHO"),
        noise(experiment, "resid1", read="resid1@WHO"),
        noise(experiment, "resid1@WHO", sd=3) / 3,
    ]
    for same in others:
        close(same, drawn)
    alone = Experiment(experiment.model, Prompts(CLEAN[1:], [" Tom"], positions={"WHO": "Tom"}))
    close(noise(alone, "resid1@WHO"), drawn[1:])
    different = [
        noise(experiment, "resid1@WHO", seed=1),
        noise(experiment, "resid2@WHO"),
        noise(experiment, "resid1@END"),
        drawn[::-1],
    ]
    assert all(np.abs(other - drawn).mean() > 0.5 for other in different)
    close(experiment.noise("resid1@WHO", 1).logit_diff, oracle.add("resid1@WHO", drawn).logit_diff)


def test_noise_has_the_standard_deviation_that_was_asked_for():
    drawn = noise(Experiment(build("gpt2", "auto")[1], IOI(n=60)), "m0@END", sd=0.4)
    assert (drawn.mean(), drawn.std()) == pytest.approx((0, 0.4), abs=0.03)


def test_edges_chain_with_other_edits(pair):
    experiment, oracle = pair
    vector = Vectors(experiment.model.shape).stream
    cut = (
        experiment.add("resid1", vector)
        .scale("2.1", 3)
        .path_patch("2.1", "m2")
        .path_patch("2.1", "logits")
    )
    close(cut.logit_diff, oracle.add("resid1", vector).without("2.1").logit_diff)
    close(
        cut.restore("2.1->m2 2.1->logits").logit_diff,
        oracle.add("resid1", vector).restore("2.1").logit_diff,
    )


def test_a_vector_is_copied_and_tells_runs_apart(pair):
    experiment, oracle = pair
    vector = np.arange(32.0) / 10
    first, expected = (
        experiment.add("resid1", vector),
        oracle.add("resid1", vector.copy()).logit_diff,
    )
    vector[3] += 5
    both = experiment.measure([first, experiment.add("resid1", vector)])
    close(both[0], expected)
    assert np.abs(both[1].values - expected).max() > 0.01


def test_a_run_has_a_name_and_a_protocol():
    ioi = Experiment(build("gpt2", "auto")[1], IOI(n=2), Zero())
    run = (
        ioi.corrupted.add("resid1@s2", np.ones(32), 2)
        .noise("m0", 0.5)
        .without("m1.3")
        .logit_lens(2)
    )
    (origin,) = run.prob.origins
    assert origin.name == (
        "prob, corrupted, add 2 × a vector to resid1@S2, noise of sd 0.5 on m0, without m1.3, "
        "logit lens at resid2"
    )
    vector = origin.protocol["edits"][1].pop("vector")
    assert (vector["shape"], vector["norm"]) == ([32], 5.657)
    assert origin.protocol["edits"] == [
        {"edit": "corrupted"},
        {"edit": "add", "sites": "resid1@S2", "scale": 2},
        {"edit": "noise", "sites": "m0", "sd": 0.5, "seed": 0},
        {"edit": "without", "sites": "m1.3"},
        {"edit": "logit_lens", "layer": 2},
    ]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda e: e.scale("residual1", 2), "'residual1' is no head or other site"),
        (lambda e: e.scale("resid4", 2), "no resid4: one has resid0 to resid3"),
        (lambda e: e.scale("m1.128", 2), "no neuron 128 in layer 1: one has neurons 0 to 127"),
        (lambda e: e.scale("1.4<q>", 2), "no head 4 in layer 1"),
        (lambda e: e.scale("m1@WHOM", 2), "no position 'WHOM': this task names END, WHO, FIRST"),
        (lambda e: e.scale("m1@END*", 2), "END is one token"),
        (lambda e: e.scale("m1", float("nan")), "factor must be a finite number"),
        (
            lambda e: e.scale("m1", Figure(name="times", text="4x", value=4.0, step=1.0)),
            "factor is the post's figure 4x: pass said.times.value, and assert",
        ),
        (lambda e: e.scale("m0->m1", 2), "an edge has none"),
        (lambda e: e.add("resid1", np.ones(31)), "width 31, and resid1 of one has width 32"),
        (lambda e: e.add("1.1", np.ones(32)), "width 32, and 1.1 of one has width 8"),
        (lambda e: e.add("resid1", np.ones((3, 32))), "3 vectors for 2 prompts"),
        (lambda e: e.add("resid1", np.ones((2, 1, 32))), r"shape \[2, 1, 32\]"),
        (lambda e: e.add("resid1", [1, np.nan]), r"a NaN at \[1\]"),
        (lambda e: e.add("resid1", [1e300]), "an infinity"),
        (lambda e: e.add("resid1", "sentiment"), "array of real numbers"),
        (lambda e: e.add("1.1<pattern>", [1]), "as wide as its prompt"),
        (lambda e: e.project_out("resid1", np.zeros(32)), "has no direction"),
        (lambda e: e.noise("resid1", -1), "cannot be -1"),
        (lambda e: e.without("1.1"), "has no ablation"),
        (lambda e: e.only("resid1"), "resid1 has no others"),
        (lambda e: e.path_patch("0.1", "1.1"), "into=None is no input"),
        (lambda e: e.path_patch("m0.1", "logits"), "no path starts at m0.1"),
        (lambda e: e.path_patch("0.1", "logits", through="heads"), 'through is "mlps"'),
        (lambda e: e.logit_lens(4), "no logit lens at layer 4"),
        (lambda e: e.corrupt("0.1->logits").restore("resid2"), "passes through resid2"),
        (lambda e: e.scale("resid2", 2).direct_effect("1.1"), "no longer goes straight"),
        (lambda e: e.corrupt("1.1->logits").direct_effect("1.1"), "no longer goes straight"),
        (lambda e: e.clean.activations("resid*"), "one site at one position, not 4"),
        (lambda e: e.clean.activations("resid1@WHO*"), "may be several tokens"),
    ],
)
def test_bad_input_is_one_clear_error_before_the_weights_load(folders, make, said):
    loading.unload()
    experiment = Experiment(
        Model(folders / "one"), task(right=(" Mary", " Paul"), wrong=(" Tom", " Tom"))
    )
    with pytest.raises(ClaimsError, match=said):
        _ = make(experiment).logit_diff
    assert loading.current is None


def test_controls_for_neurons_stay_in_their_layer_and_the_stream_has_none():
    ioi = Experiment(build("gpt2", "auto")[1], IOI(n=2))
    controls = ioi.random_circuits(like="m1.3@END m1.4@END 0.1<q> 0.1<k>", n=30)
    assert len(set(controls)) == 30
    for control in map(str, controls):
        assert (control.count("m1."), control.count("@END")) == (2, 2)
        assert len({word.partition("<")[0] for word in control.split() if "<" in word}) == 1
    with pytest.raises(ClaimsError, match="one stream"):
        ioi.random_circuits(like=Circuit("resid1"), n=3)


def test_zeroing_every_neuron_leaves_the_bias_that_zeroing_the_mlp_does_not():
    module = plain.network()
    experiment = Experiment(plain.wrapped(module), task(), Zero())
    oracle, neurons = (
        oracle_for(module, plain.TOKENIZER, task()),
        " ".join(f"m1.{i}" for i in range(128)),
    )
    for sites in ("m1", neurons):
        close(experiment.without(sites).logit_diff, oracle.scale(sites, 0).logit_diff)


@pytest.mark.parametrize("through", [None, "mlps"])
def test_a_path_into_a_value_at_a_position_is_at_that_position(pair, through):
    experiment = pair[0]
    here = experiment.path_patch("m0", "2.1<v>@FIRST", through=through).logit_diff
    close(
        here, experiment.path_patch("m0@FIRST", "2.1@END", "v", through=through).logit_diff.values
    )
    anywhere = experiment.path_patch("m0", "2.1<v>", through=through).logit_diff
    assert np.abs(here.values - anywhere.values).max() > 1e-3


def test_an_edited_pattern_may_pass_one(pair):
    clean, scaled = (
        run.attention("1.1", key="END")
        for run in (pair[0].clean, pair[0].scale("1.1<pattern>", 300))
    )
    np.testing.assert_allclose(scaled.values, 300 * clean.values, rtol=1e-4)
    assert scaled.value > 1
