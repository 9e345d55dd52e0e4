"""Models that are spread, offloaded, quantised or adapted give the numbers of plain hooks."""

import copy
import re
import warnings

import accelerate
import numpy as np
import peft
import pytest
import torch
import transformers

from claimlab import Experiment, Model, Resample, Zero
from claimlab.models import hardware, loading, placement, room
from claimlab.support import memory
from pytest_claims.errors import ClaimsError
from tests.helpers import plain, pretend_gpu
from tests.helpers.every_site import TASK, refusals
from tests.helpers.lab_runs import TRUE
from tests.helpers.oracle import oracle_for
from tests.helpers.pretend_gpu import FIRST, SECOND

FOUR_BITS = {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4"}
EIGHT_BITS = {"load_in_8bit": True, "llm_int8_threshold": 2.0}


@pytest.fixture
def pretend(monkeypatch):
    """The pretend devices, which have no float64, and which `Model` is made to accept."""
    monkeypatch.setattr(hardware, "_DEVICE", re.compile(".*"))
    monkeypatch.setattr(hardware, "_ask_torch", str.encode)
    with pretend_gpu.running(has_float64=False) as counts:
        yield counts
        loading.unload()


def spread(module, first, rest, folder=None):
    """With its embeddings and layer 0 on `first`."""
    places = {}
    for name, part in module.base_model.named_children():
        path = f"{module.base_model_prefix}.{name}"
        if isinstance(part, torch.nn.ModuleList):
            places |= {f"{path}.0": first, f"{path}.1": rest, f"{path}.2": rest}
        else:
            places[path] = rest if name in ("norm", "ln_f") else first
    places["lm_head"] = first if module.config.tie_word_embeddings else rest
    return accelerate.dispatch_model(copy.deepcopy(module), places, offload_dir=folder)


def saved(module, folder):
    module.save_pretrained(folder)
    plain.TOKENIZER.save_pretrained(folder)
    return folder


def quantised(folder, settings, architecture="llama"):
    sizes = {"hidden_size": 64, "intermediate_size": 64}  # The smallest that can be packed.
    return transformers.AutoModelForCausalLM.from_pretrained(
        saved(plain.network(architecture, **sizes), folder),
        quantization_config=transformers.BitsAndBytesConfig(**settings),
        device_map="cpu",
        attn_implementation="eager",
    )


def ablated(model):
    return Experiment(model, TASK, Resample("corrupt")).without("0.1 1.2@END m2").logit_diff


def ablated_by_hooks(module):
    return oracle_for(module, plain.TOKENIZER, TASK).without("0.1 1.2@END m2").logit_diff


def protocol(estimate):
    return estimate.origins[0].protocol


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_a_model_that_is_offloaded_to_disk(architecture, tmp_path):
    module = plain.network(architecture)
    offloaded = spread(module, "cpu", "disk", tmp_path)
    assert refusals(plain.wrapped(offloaded), module) == []
    for kept in (offloaded, loading.current.module):
        assert all(weight.is_meta for weight in plain.blocks(kept)[2].parameters())


def test_offloaded_weights_are_part_of_the_revision_and_an_edit_to_them_counts():
    module = plain.network("llama")
    weights = copy.deepcopy(module.state_dict())
    model = plain.wrapped(accelerate.cpu_offload(copy.deepcopy(module), "cpu", state_dict=weights))
    before = ablated(model)
    for table in (weights, module.state_dict()):
        table["model.layers.1.mlp.up_proj.weight"].mul_(3)
    after = ablated(model)
    plain.close(after, ablated_by_hooks(module))
    assert protocol(before)["revision"] != protocol(after)["revision"]
    assert "altered" not in protocol(after)["revision"]


@pytest.mark.parametrize("patched_first", [True, False])
def test_a_patched_forward_is_seen_beside_accelerates(patched_first, tmp_path):
    def silence(model):
        plain.blocks(model)[1].mlp.forward = torch.zeros_like
        return model

    module = plain.network("llama")
    if patched_first:
        offloaded = spread(silence(module), "cpu", "disk", tmp_path)
    else:
        offloaded = silence(spread(module, "cpu", "disk", tmp_path))
    found = Experiment(plain.wrapped(offloaded), TASK).clean.logit_diff
    plain.close(found, oracle_for(silence(module), plain.TOKENIZER, TASK).logit_diff)
    assert protocol(found)["revision"].endswith("+altered")


def test_an_offloaded_model_in_half_precision_is_measured_in_float32(tmp_path):
    module = plain.network("llama").bfloat16()
    found = ablated(plain.wrapped(spread(module, "cpu", "disk", tmp_path)))
    plain.close(found, ablated_by_hooks(module.float()))


@pytest.mark.parametrize("rest", [SECOND, "cpu"])
def test_a_wrapped_model_stays_on_its_devices(pretend, rest):
    module = plain.network("llama")
    theirs = spread(module, FIRST, rest)
    model = plain.wrapped(theirs)
    if rest == SECOND:  # These join activations of several layers.
        assert refusals(model, module, only=["Logit lens", "Direct effects"]) == []
        ours, on_host = (Experiment(m, TASK, Zero()) for m in (model, plain.wrapped(module)))
        plain.close(ours.without("0.1->2.1<k>").kl, on_host.without("0.1->2.1<k>").kl.values)
    plain.close(ablated(model), ablated_by_hooks(module))
    ours = loading.loaded(model).module
    assert [w.device for w in ours.parameters()] == [w.device for w in theirs.parameters()]
    assert len({weight.device for weight in ours.parameters()}) == 2


def test_a_spread_model_is_gathered_if_a_device_is_named(pretend):
    module = plain.network("llama")
    found = ablated(plain.wrapped(spread(module, FIRST, SECOND), device="cpu"))
    plain.close(found, ablated_by_hooks(module))
    assert protocol(found)["engine"] == "planner"


def test_kl_needs_no_float64(pretend):
    def kl(module):
        model = plain.wrapped(module, engine="reference")
        return Experiment(model, TASK, Zero()).without("1.1").kl.values

    expected = kl(plain.network())
    assert expected.min() > 1e-4
    np.testing.assert_allclose(kl(pretend_gpu.move(plain.network())), expected, rtol=1e-3)


@pytest.mark.parametrize(("share", "engine"), [(10, "planner"), (3, "reference")])
def test_auto_offloads_what_does_not_fit(tmp_path, monkeypatch, share, engine):
    module = plain.network("llama", seed=share)
    model = Model(saved(module, tmp_path), device="auto")
    monkeypatch.setattr(room, "_free", lambda _: share * model.shape.parameters)
    found = ablated(model)
    plain.close(found, ablated_by_hooks(module))
    assert (protocol(found)["engine"], protocol(found)["device"]) == (engine, "cpu")
    assert placement.is_offloaded(loading.current.module) == (engine == "reference")


def test_auto_is_an_option_and_a_refusal_points_to_it(project, monkeypatch):
    monkeypatch.setattr(room, "_free", lambda _: 100_000)
    loading.unload()
    refused = project(TRUE).runpytest("--model=./one")
    refused.stdout.fnmatch_lines(["*--model-device=auto*"])
    assert refused.ret == 1
    project(TRUE).runpytest("--model=./one", "--model-device=auto").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("gpus", "worker", "workers", "expected"),
    [
        (4, 0, 1, {0: 800, 1: 800, 2: 800, 3: 800, "cpu": 800}),
        (4, 1, 2, {1: 800, 3: 800, "cpu": 400}),
        (2, 2, 4, {0: 400, "cpu": 200}),
    ],
)
def test_workers_do_not_spread_over_the_same_memory(monkeypatch, gpus, worker, workers, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(memory, "free_bytes", lambda _: 1000)
    monkeypatch.setattr(hardware, "share", hardware.Share(worker, workers))
    assert room.for_spreading("cuda:auto") == expected


def test_the_hosts_memory_is_checked_too(pretend, folders, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda device: 10 if device == "cpu" else 10**12)
    with pytest.raises(ClaimsError, match=r"the host's memory.* has 0.0 GB free"):
        ablated(Model(folders / "one", device=FIRST))


def test_a_copy_that_will_not_fit_is_refused(monkeypatch):
    module = plain.network().bfloat16()
    monkeypatch.setattr(room, "_free", lambda _: 10)
    with pytest.raises(ClaimsError, match=r'float32 copy.*dtype="bfloat16"'):
        ablated(plain.wrapped(module))
    assert ablated(plain.wrapped(module, dtype="bfloat16")).n == 2


def test_a_failed_move_is_our_own_error(pretend, folders, monkeypatch):
    with pytest.raises(ClaimsError, match="cannot put one on npu:0 in float64: Cannot convert"):
        ablated(Model(folders / "one", device=FIRST, dtype="float64"))

    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    monkeypatch.setattr(torch.nn.Module, "to", fail)
    with pytest.raises(ClaimsError, match=r"cannot put one on npu:0.*20.00 MiB. Free some memory"):
        ablated(Model(folders / "one", device=FIRST))


@pytest.mark.parametrize("settings", [FOUR_BITS, EIGHT_BITS], ids=["4 bits", "8 bits"])
def test_a_quantised_model(tmp_path, settings):
    module = quantised(tmp_path / "full", settings)
    model = plain.wrapped(module)
    revision = model.source.revision
    experiment = Experiment(model, plain.task(), Zero())  # Some of these prompts share a batch.
    plain.close(experiment.clean.logit_diff, plain.logit_diffs(module))
    found = ablated(model)
    plain.close(found, ablated_by_hooks(module))
    assert (protocol(found)["engine"], protocol(found)["revision"]) == ("reference", revision)
    plain.close(ablated(Model(saved(module, tmp_path / "small"))), ablated_by_hooks(module))


def test_a_fused_quantised_projection_is_refused_with_a_remedy_that_works(tmp_path):
    with pytest.raises(ClaimsError, match="llm_int8_skip_modules"):
        ablated(plain.wrapped(quantised(tmp_path, FOUR_BITS, "gpt2")))
    spared = FOUR_BITS | {"llm_int8_skip_modules": ["c_attn", "lm_head"]}
    module = quantised(tmp_path, spared, "gpt2")
    assert placement.is_quantised(module)
    plain.close(ablated(plain.wrapped(module)), ablated_by_hooks(module))


@pytest.mark.parametrize("base", ["plain", "quantised", "offloaded"])
def test_lora(tmp_path, base):
    module = quantised(tmp_path, FOUR_BITS) if base == "quantised" else plain.network("llama")
    torch.manual_seed(0)
    without = ablated_by_hooks(module)
    config = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False)
    with warnings.catch_warnings(action="ignore"):
        adapted = peft.get_peft_model(module, config).eval()
    expected = ablated_by_hooks(module)
    assert np.abs(expected - without).min() > 1e-3
    if base == "offloaded":
        accelerate.cpu_offload(adapted, "cpu")
    found = ablated(plain.wrapped(adapted))
    plain.close(found, expected)
    assert protocol(found)["engine"] == "reference"


def test_what_cannot_be_moved_or_converted_says_so(tmp_path):
    with pytest.raises(ClaimsError, match="is quantised, and runs as it is"):
        plain.wrapped(quantised(tmp_path, FOUR_BITS), dtype="float16")
    with pytest.raises(ClaimsError, match="is offloaded, and stays where it is"):
        plain.wrapped(accelerate.cpu_offload(plain.network(), "cpu"), device="cpu")
    with pytest.raises(ClaimsError, match="already in memory"):
        plain.wrapped(plain.network(), device="auto")


def test_an_adapter_on_the_unembedding_is_part_of_an_answers_vector():
    def vectors(module):
        return Experiment(plain.wrapped(module), TASK).answer_directions

    module = plain.network("llama")
    without = vectors(module)
    config = peft.LoraConfig(target_modules=["lm_head"], init_lora_weights=False)
    adapted = peft.get_peft_model(module, config).eval()
    found, merged = vectors(adapted), vectors(copy.deepcopy(adapted).merge_and_unload())
    np.testing.assert_allclose(found, merged, atol=1e-5)
    assert not np.allclose(found, without, atol=1e-3)
