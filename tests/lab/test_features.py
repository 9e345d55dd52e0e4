"""SAE features, with real SAELens objects, against the SAE applied by hand in a plain hook."""

import numpy as np
import pytest
import torch

from claimlab import IOI, Circuit, Corpus, Experiment, Features, Mean, Model, Resample, Text, Zero
from claimlab.models import loading
from claimlab.runtime import dispatch
from claimlab.support import cache, progress
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.edits import task
from tests.helpers.oracle import forward, oracle_for
from tests.helpers.plain import build, close
from tests.helpers.saes import KINDS, SOME, make, with_features

pytestmark = pytest.mark.filterwarnings("ignore:\\nThis SAE has non-empty")


def pair(engine="auto", architecture="gpt2", bos=False, ablation=None):
    module, model = build(architecture, engine)
    return Experiment(model, task(bos), ablation or Zero()), oracle_for(
        module, plain.TOKENIZER, task(bos)
    )


@pytest.mark.parametrize("engine", ["auto", "reference"])
@pytest.mark.parametrize("kind", KINDS)
def test_features_are_read_ablated_scaled_and_added_to(kind, engine):
    (experiment, oracle), sae = pair(engine), make(kind)
    features = Features(sae, "resid2")
    some = features[SOME]
    encoded = sae.encode(torch.tensor(np.array(oracle.activations("resid2@WHO")))).detach()
    close(experiment.clean.activations(Circuit(features, at="WHO")), encoded)
    close(experiment.clean.activations(f"{features[7]}@WHO"), encoded[:, [7]])
    for ours, site, function in [
        (experiment.without(some), "resid2", with_features(sae, torch.zeros_like)),
        (
            experiment.scale(Circuit(some, at="WHO*"), 3),
            "resid2@WHO*",
            with_features(sae, lambda f: 3 * f),
        ),
        (experiment.add(some, [2.0]), "resid2", with_features(sae, lambda f: f + 2)),
        (experiment.reconstruct(features), "resid2", lambda x: sae.decode(sae.encode(x))),
    ]:
        expected = oracle.recode(site, function).logit_diff
        close(ours.logit_diff, expected)
        assert np.abs(expected - oracle.logit_diff).max() > 1e-3
        assert ours.nll.origins[0].protocol["engine"] == {"auto": "planner"}.get(engine, engine)


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_a_features_stand_in_is_its_own_mean_or_its_value_on_the_twin(engine):
    sae, corpus, module = make(), Corpus(chunks=2, width=8), build("gpt2", engine)[0]
    some, (experiment, oracle) = Features(sae, "m1")[SOME], pair(engine, ablation=Mean(corpus))
    outputs = [
        forward(module, list(row))[1]["mlp", 1][:, 0]
        for row in corpus.rows(experiment.model.tokenizer)
    ]
    mean = sae.encode(torch.cat(outputs)).mean(0)[SOME]
    close(
        experiment.without(some).logit_diff,
        oracle.recode("m1", with_features(sae, lambda f: mean)).logit_diff,
    )

    def patched(x, index, theirs):
        return with_features(sae, lambda f: sae.encode(theirs)[:, SOME])(x)

    close(
        experiment.corrupt(some).logit_diff,
        oracle._then("m1", patched, oracle.corrupted).logit_diff,
    )


def test_features_at_overlapping_positions_change_together():
    (experiment, oracle), sae = pair(), make()
    features = Features(sae, "resid1")
    sites = features[3, 7] | Circuit(features[11, 20], at="WHO*")
    expected = oracle.recode("resid1@WHO", with_features(sae, torch.zeros_like))
    close(experiment.without(sites).activations("resid1@WHO"), expected.activations("resid1@WHO"))


def test_only_coverage_controls_and_sweeps_take_features():
    ioi = Experiment(build("gpt2", "auto")[1], IOI(n=4), Resample("corrupt"))
    features = Features(make(), "resid2")
    kept, rest = features[range(40)], features[range(40, 48)]
    only, floor, clean = (
        ioi.without(rest).logit_diff,
        ioi.without(features).logit_diff,
        ioi.clean.logit_diff,
    )
    close(ioi.only(kept).logit_diff, only.values)
    assert ioi.coverage(kept).value == pytest.approx(
        ((only - floor) / (clean - floor)).value, abs=1e-3
    )
    controls = ioi.random_circuits(like=Circuit(rest, at="END"), n=5)
    assert len(set(controls)) == 5
    assert all(len(control) == 8 and control in Circuit(features, at="END") for control in controls)
    swept = ioi.sweep(features[3, 7], positions=["END"])
    close(
        swept[Circuit(features[7], at="END")],
        (ioi.without(f"{features[7]}@END").logit_diff - clean).values,
    )
    assert Circuit.top(swept, 1) in features[3, 7]


def test_an_sae_of_all_a_layers_heads():
    sae = make(settings={"reshape_activations": "hook_z"}, hook_name="blocks.1.attn.hook_z")
    (experiment, oracle), features = pair(), Features(sae, "1.0 1.1 1.2 1.3")
    z = torch.tensor(np.array([oracle.activations(f"1.{head}") for head in range(4)])).transpose(
        0, 1
    )
    close(
        experiment.reconstruct(features).activations("1.2"),
        sae.decode(sae.encode(z))[:, 2].detach(),
    )


class Lossy:
    """No module and no metadata. It keeps the first `k` coordinates."""

    def __init__(self, k):
        self.k = k

    def encode(self, x):
        return x * (torch.arange(32) < self.k)

    def decode(self, features):
        return features


def test_loss_recovered_runs_from_nothing_to_everything():
    text = Experiment(build("gpt2", "auto")[1], Text(Corpus(chunks=3, width=8)), Zero())
    found = [text.loss_recovered(Features(Lossy(k), "resid1")).value for k in (0, 32)]
    assert found == pytest.approx([0, 1], abs=1e-3)


def test_a_centred_sae_gets_a_centred_stream():
    sae = make(model_from_pretrained_kwargs={"center_writing_weights": True})
    experiment, oracle = pair()

    def centred(x):
        return sae.decode(sae.encode(x - x.mean(-1, keepdim=True)))

    expected = oracle.recode("resid2", centred).logit_diff
    close(experiment.reconstruct(Features(sae, "resid2")).logit_diff, expected)
    raw = experiment.reconstruct(Features(sae, "resid2", centred=False)).logit_diff
    assert np.abs(raw.values - expected).max() > 1e-3


def test_a_bos_that_the_sae_never_saw_is_left_alone():
    sae, (experiment, oracle) = make(prepend_bos=True, exclude_special_tokens=True), pair(bos=True)
    expected = oracle.recode("resid1", lambda x: torch.cat([x[:1], sae.decode(sae.encode(x[1:]))]))
    close(experiment.reconstruct(Features(sae, "resid1")).logit_diff, expected.logit_diff)


@pytest.mark.parametrize(
    ("architecture", "sae", "site", "said"),
    [
        (
            "gpt2",
            {"hook_name": "blocks.1.hook_resid_post"},
            "resid1",
            "which is resid2, and not resid1",
        ),
        ("gpt2", {"hook_name": "transformer.h.0.mlp"}, "resid1", "which is m0"),
        ("gpt2", {"hook_name": "blocks.1.hook_resid_mid"}, "resid1", "none of our sites"),
        ("gpt2", {"prepend_bos": True}, "resid1", "give the task bos=True"),
        ("gpt2", {"hook_name_out": "blocks.1.hook_mlp_out"}, "resid1", "transcoder"),
        (
            "gpt2",
            {"settings": {"normalize_activations": "expected_average_only_in"}},
            "m1",
            "scaled by",
        ),
        ("gpt2", {"width": 16}, "resid1", r"fails on activations of shape \[4, 32\]"),
        ("gpt2", {}, "resid1@END", "A position goes with its features"),
        ("gpt2", {}, "resid9", "no resid9"),
        ("gemma2", {"hook_name": "blocks.1.hook_mlp_out"}, "m1", "comes after a norm"),
        (
            "llama",
            {"model_from_pretrained_kwargs": {"center_writing_weights": True}},
            "resid1",
            "do not subtract the mean",
        ),
    ],
)
def test_an_sae_of_another_convention_is_refused(architecture, sae, site, said):
    with pytest.raises(ClaimsError, match=said):
        _ = pair(architecture=architecture)[0].reconstruct(Features(make(**sae), site)).nll


@pytest.mark.parametrize(
    ("hook", "site"), [("blocks.1.hook_resid_post", "resid2"), ("blocks.1.hook_mlp_out", "m1")]
)
def test_an_sae_of_our_convention_is_taken_and_its_features_are_counted(hook, site):
    experiment, features = pair()[0], Features(make(hook_name=hook, prepend_bos=False), site)
    assert experiment.without(features[47]).nll.n == 2
    with pytest.raises(ClaimsError, match="no feature 48"):
        _ = experiment.without(features[48]).nll


def test_an_saes_weights_and_settings_are_in_the_cache_key_and_the_protocol(
    folders, tmp_path, monkeypatch
):
    def measured(sae):
        loading.unload()
        monkeypatch.setattr(cache, "current", cache.Cache(tmp_path))
        monkeypatch.setattr(progress, "passes", progress.Passes())
        found = Experiment(Model(folders / "one"), task()).reconstruct(Features(sae, "resid1")).nll
        return progress.passes.done, found.origins[0].protocol["edits"][0]["saes"][0]["weights"]

    sae = make("TopK")
    (first, weights), (again, same) = measured(sae), measured(make("TopK"))
    assert (first, again, same) == (1, 0, weights)
    assert measured(make("TopK", settings={"k": 5}))[0] == 1
    sae.W_dec.data[5, 5] += 1
    passes, changed = measured(sae)
    assert passes == 1
    assert changed != weights


class Bent(torch.nn.Module):
    """An SAE with a function between its features and its decoder's matrix."""

    def __init__(self, bend):
        super().__init__()
        self.inner, self.bend, self.encoded = make(), bend, 0

    def encode(self, x):
        self.encoded += len(x)
        return self.inner.encode(x)

    def decode(self, features):
        return self.inner.decode(self.bend(features))


def largest_five(features):
    return features * (features >= features.topk(5).values[:, -1:])


@pytest.mark.parametrize(
    ("bend", "is_affine"),
    [
        (torch.clone, True),
        (torch.relu, False),
        (torch.tanh, False),
        (largest_five, False),
        (lambda features: features.clamp(max=1000), False),
    ],
)
def test_only_an_affine_decoder_is_taken_for_its_rows(bend, is_affine):
    (experiment, oracle), sae = pair(), Bent(bend)
    features = Features(sae, "resid2")
    assert features.dictionary.try_out((32,)).is_affine == is_affine
    expected = oracle.recode("resid2", with_features(sae, lambda f: -2 * f)).logit_diff
    close(experiment.scale(features[SOME], -2).logit_diff, expected)


@pytest.mark.parametrize("site", ["resid2", "m1", "1.0 1.2", "m1.3 m1.9"])
@pytest.mark.parametrize("intervention", ["without", "restore"])
def test_runs_that_share_an_encoding_get_the_references_numbers(site, intervention):
    width = {"1.0 1.2": 16, "m1.3 m1.9": 2}.get(site, 32)
    features, found = Features(make(width=width), site), []
    for engine in ("auto", "reference"):
        experiment = pair(engine)[0]
        swept = experiment.sweep(
            features[SOME], positions=["WHO", "END"], intervention=intervention
        )
        before = [experiment.clean, experiment.scale(site, 2), experiment.without("0.1 1.0")]
        runs = [getattr(run, intervention)(features[SOME]) for run in before]
        runs.append(experiment.scale(features[3], 4).scale(features[3, 7], -1))
        found.append([each.values for each in (*swept.values(), *experiment.measure(runs))])
    close(np.array(found[0]), np.array(found[1]))


def test_a_sweep_encodes_each_token_once_however_many_features_it_has():
    counts = []
    for n in (2, 12):
        sae, experiment = Bent(torch.clone), pair()[0]
        dispatch.forget()
        experiment.sweep(Features(sae, "resid2")[range(n)])
        counts.append(sae.encoded)
    assert counts[0] == counts[1]


class MostlySilent:
    """Of its 200 features, only the first 32 ever fire."""

    def encode(self, x):
        return torch.nn.functional.pad(x.abs(), (0, 168))

    def decode(self, features):
        return features[:, :32]


@pytest.mark.parametrize("at", [None, "END"])
def test_controls_are_features_that_fire_so_a_dull_one_does_not_beat_them(at):
    ioi = Experiment(build("gpt2", "auto")[1], IOI(n=12), Zero())
    features = Features(MostlySilent(), "resid2")
    harms = ioi.sweep(features[range(32)], metric="kl")
    dull = sorted(harms, key=lambda site: harms[site].value)[8]
    controls = ioi.random_circuits(like=Circuit(dull, at=at), n=40)
    assert all(control.everywhere in features[range(32)] for control in controls)
    assert len(set(controls)) > 15
    ours, *others = ioi.measure(map(ioi.without, [Circuit(dull, at=at), *controls]), "kl")
    assert sum(other.value > ours.value for other in others) > 10


def test_silent_features_make_up_a_control_when_too_few_fire():
    ioi = Experiment(build("gpt2", "auto")[1], IOI(n=4), Zero())
    features = Features(MostlySilent(), "resid2")
    (control,) = ioi.random_circuits(like=features[range(100, 140)], n=1)
    assert len(control) == 40
    assert features[range(32)] in control
