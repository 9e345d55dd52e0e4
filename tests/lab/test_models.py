"""Finding and loading models, from folders and from a mock of the hub."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download
from safetensors.torch import load, load_file, save, save_file

from claimlab import Experiment, Model, Prompts, Zero
from claimlab.models import checkpoint, loading
from claimlab.support import cache, memory
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.lab_runs import TRUE, record

COMMIT, TOKEN = "1" * 40, "hf_" + "s3cret" * 6
FLAKY = {"one": 429, "model.safetensors": 503}


def damage_weights(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:5000])


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["transformer.h.1.mlp.c_fc.weight"]
    save_file(weights, folder / "model.safetensors")


def configure(**changes):
    def change(folder):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))
        (folder / "theirs.py").write_text("raise SystemExit('remote code ran')")

    return change


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda f: (f / "config.json").unlink(), "no folder with a config.json"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "never opened"),
        (lambda f: [t.unlink() for t in f.glob("tokenizer*")], "no tokenizer"),
        (damage_weights, "cannot load model mine: .* save or download them again"),
        (drop_a_weight, "lacks 1 of its weights"),
        (configure(model_type="bert"), "no causal language model"),
        (configure(model_type="new", auto_map={"AutoConfig": "theirs.C"}), "we never run"),
    ],
    ids=["no config", "pickle", "no tokenizer", "cut short", "a weight", "bert", "remote code"],
)
def test_a_bad_folder_is_one_clear_error(folders, tmp_path, spoil, said):
    spoil(folder := shutil.copytree(folders / "one", tmp_path / "mine"))
    with pytest.raises(ClaimsError, match=said) as raised:
        _ = Experiment(Model(folder), plain.task(), Zero()).clean.nll
    assert str(tmp_path) not in str(raised.value)


@pytest.mark.parametrize(("share", "said"), [(3, "--model-dtype bfloat16"), (1, "No dtype fits")])
def test_a_model_that_will_not_fit_is_refused(folders, monkeypatch, share, said):
    model = Model(folders / "two")
    monkeypatch.setattr(memory, "free_bytes", lambda _: share * model.shape.parameters)
    with pytest.raises(ClaimsError, match=f"two needs .* GB in float32.*{said}"):
        _ = model.lens


@pytest.fixture
def hub(folders, tmp_path, monkeypatch):
    """A hub on loopback with one model, `org/one`. `.fault` makes it misbehave."""
    files = {file.name: file.read_bytes() for file in (folders / "one").iterdir()}
    silence = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name, status, headers = path.rpartition("/")[2], 200, {}
            server.asked.append(path)
            if server.fault == "silent":
                silence.wait()
                return
            if server.fault == "busy" and server.asked.count(path) == 1 and name in FLAKY:
                status, body = FLAKY[name], b""
            elif server.fault == "down":
                status, body = 403, b""
            elif "/org/one" not in path:
                code = "GatedRepo" if "/org/gated" in path else "RepoNotFound"
                status, body, headers = 401, b"", {"X-Error-Code": code}
            elif path.startswith("/api/"):
                siblings = [{"rfilename": n} for n in files]
                body = json.dumps({"id": "org/one", "sha": COMMIT, "siblings": siblings}).encode()
            elif name not in files:
                status, body = 404, b""
                headers = {"X-Repo-Commit": COMMIT, "X-Error-Code": "EntryNotFound"}
            else:
                body = files[name]
                digest = hashlib.sha256 if name.endswith(".safetensors") else hashlib.sha1
                headers = {"X-Repo-Commit": COMMIT, "ETag": digest(body).hexdigest()}
            if server.fault == "cut" and name == "model.safetensors" and self.command == "GET":
                body = body[:1000]
            self.send_response(status)
            for header, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(header, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.asked, server.files = None, [], files
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        silence.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "fault", "said"),
    [
        ("org/typo", None, "no such model"),
        ("org/gated", None, "is gated"),
        ("org/one", "down", "403"),
        ("gpt2-small", None, "Write its hub id, gpt2"),
    ],
)
def test_a_model_that_cannot_be_had_is_reported_once(project, hub, name, fault, said):
    hub.fault = fault
    pytester = project(TRUE + TRUE.replace("test_true", "test_also"))
    result = pytester.runpytest_subprocess(f"--model={name}", "-rN")
    assert result.ret == 1
    assert result.stdout.str().count(f"cannot download model {name}") == 1
    assert said in record(pytester)["claims"][0]["message"]
    assert len([path for path in hub.asked if name in path]) == 1
    assert TOKEN not in result.stdout.str() + result.stderr.str() + json.dumps(record(pytester))


def test_a_download_cut_short_is_an_error_then_heals_then_needs_no_network(project, hub):
    pytester = project(f"import time\ntime.sleep = lambda between_retries: None\n{TRUE}")
    hub.fault = "cut"
    assert pytester.runpytest_subprocess("--model=org/one").ret == 1
    assert "cannot download model org/one" in record(pytester)["claims"][0]["message"]
    hub.fault = None
    assert pytester.runpytest_subprocess("--model=org/one").ret == 0
    assert record(pytester)["claims"][0]["measurements"][0]["protocol"]["revision"] == COMMIT
    hub.asked.clear()
    assert pytester.runpytest_subprocess("--model=org/one").ret == 0
    assert hub.asked == []


@pytest.fixture
def measure(hub, tmp_path, monkeypatch):
    """Measure `org/one` as a new process would, with one result cache throughout."""
    # The hub's client reads the environment when it is imported.
    endpoint = os.environ["HF_ENDPOINT"]
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("claimlab.models.hub.failures", None)

    def run():
        loading.unload()
        checkpoint._on_hub.cache_clear()
        monkeypatch.setattr(cache, "current", cache.Cache(tmp_path / "results"))
        return Experiment(Model("org/one"), plain.task(), Zero()).clean.logit_diff.values

    run.snapshot = tmp_path / "hub/models--org--one/snapshots" / COMMIT
    run.expected = plain.logit_diffs(plain.network())
    yield run
    checkpoint._on_hub.cache_clear()


def test_a_hub_that_never_answers_is_given_up_on(hub, measure, monkeypatch):
    hub.fault = "silent"
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.1)
    monkeypatch.setattr("claimlab.models.hub.RETRIES", 0)
    with pytest.raises(ClaimsError, match=r"did not answer in time.*HF_HUB_ETAG_TIMEOUT"):
        measure()


def test_a_time_limit_of_years_is_no_error(hub, measure, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**10)
    plain.close(measure(), measure.expected)


def test_a_busy_hub_is_asked_again(hub, measure):
    hub.fault = "busy"
    plain.close(measure(), measure.expected)


@pytest.mark.parametrize("missing", ["tokenizer*", "tokenizer.json", "tokenizer_config.json"])
def test_weights_that_were_cached_without_their_tokenizer_get_it(hub, measure, missing):
    measure()
    for file in measure.snapshot.glob(missing):
        file.unlink()
    hub.fault = "down"
    with pytest.raises(ClaimsError, match="cannot download"):
        measure()
    hub.fault = None
    plain.close(measure(), measure.expected)
    assert len(list(measure.snapshot.glob("tokenizer*"))) == 2


def test_a_file_that_the_model_never_had_is_not_asked_for_again(hub, measure):
    del hub.files["tokenizer_config.json"]
    first = checkpoint.locate("org/one", None)
    checkpoint._on_hub.cache_clear()
    hub.asked.clear()
    assert (checkpoint.locate("org/one", None), hub.asked) == (first, [])


@pytest.mark.parametrize("left_out", [False, True])
def test_a_chat_template_and_the_ends_come_from_the_hub(hub, measure, left_out):
    hub.files["chat_template.jinja"] = b"Q: {{ messages[0].content }}"
    hub.files["generation_config.json"] = b'{"eos_token_id": [5, 6]}'
    measure()
    if left_out:  # By another program, or by an earlier release.
        for name in ("chat_template.jinja", "generation_config.json"):
            (measure.snapshot / name).unlink()
    hub.asked.clear()
    measure()
    assert hub.asked == []
    checkpoint._download_turn_settings.cache_clear()
    tokenizer = Model("org/one").tokenizer
    [example] = Prompts(["Who?"], chat=True).examples(tokenizer)
    assert (tokenizer.decode(example.clean), tokenizer.ends) == ("Q: Who?", (0, 5, 6))
    assert bool(hub.asked) == left_out


def test_shards_may_have_any_name_but_must_be_safetensors(hub, measure):
    weights = load(hub.files.pop("model.safetensors"))
    where = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(weights)}
    for shard in set(where.values()):
        hub.files[shard] = save({name: weights[name] for name in weights if where[name] == shard})
    index = json.dumps({"metadata": {}, "weight_map": where})
    hub.files["model.safetensors.index.json"] = index.encode()
    plain.close(measure(), measure.expected)
    folder = shutil.copytree(measure.snapshot, measure.snapshot.with_name("copy"))
    (folder / "part-0.safetensors").rename(folder / "part-0.bin")
    with pytest.raises(ClaimsError, match=r"lacks its file part-0\.safetensors"):
        _ = Model(folder).shape
    (folder / "model.safetensors.index.json").write_text(index.replace("0.safetensors", "0.bin"))
    with pytest.raises(ClaimsError, match="never opened"):
        _ = Model(folder).shape


def spoiled(content):
    third = len(content) // 3
    return content[:third] + bytes(len(content) - third)


def test_weights_that_were_damaged_in_the_hubs_cache_are_refused(hub, measure):
    checkpoint.locate("org/one", None).fetch_weights()
    file = measure.snapshot / "model.safetensors"
    file.write_bytes(spoiled(file.read_bytes()))
    with pytest.raises(ClaimsError, match=r"is damaged.*--force-download"):
        measure()
    hf_hub_download("org/one", file.name, force_download=True)
    plain.close(measure(), measure.expected)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", spoiled),
        ("config.json", lambda content: content.replace(b"1e-05", b"1e-01")),
    ],
)
def test_damage_that_cannot_be_proved_does_not_outlast_its_repair(hub, measure, name, damage):
    checkpoint.locate("org/one", None).fetch_weights()
    file = measure.snapshot / name
    file.unlink()  # As where the hub's cache has copies, and no links.
    file.write_bytes(damage(hub.files[name]))
    assert abs(measure() - measure.expected).max() > 0.01
    file.unlink()
    plain.close(measure(), measure.expected)
