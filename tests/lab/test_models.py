"""Finding and loading models, from folders and from a mock of the hub."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from safetensors.torch import load_file, save_file

from claimlab import Experiment, Model, Zero
from claimlab.support import memory
from pytest_claims.errors import ClaimsError
from tests.lab import plain
from tests.lab.test_fixtures import TRUE, record

COMMIT, TOKEN = "1" * 40, "hf_" + "s3cret" * 6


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
    tags = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name, status, headers = path.rpartition("/")[2], 200, {}
            server.asked.append(path)
            if server.fault == "down":
                status, body = 403, b""
            elif "/org/one" not in path:
                code = "GatedRepo" if "/org/gated" in path else "RepoNotFound"
                status, body, headers = 401, b"", {"X-Error-Code": code}
            elif "/tree/" in path:
                tree = [
                    {"type": "file", "path": n, "size": len(files[n]), "oid": tags[n]}
                    for n in files
                ]
                body = json.dumps(tree).encode()
            elif path.startswith("/api/"):
                siblings = [{"rfilename": n} for n in files]
                body = json.dumps({"id": "org/one", "sha": COMMIT, "siblings": siblings}).encode()
            else:
                body, headers = files[name], {"X-Repo-Commit": COMMIT, "ETag": tags[name]}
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
        server.fault, server.asked = None, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "fault", "said"),
    [
        ("org/typo", None, "no such model"),
        ("org/gated", None, "is gated"),
        ("org/one", "down", "403"),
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
    pytester = project(TRUE)
    hub.fault = "cut"
    assert pytester.runpytest_subprocess("--model=org/one").ret == 1
    assert "cannot download model org/one" in record(pytester)["claims"][0]["message"]
    hub.fault = None
    assert pytester.runpytest_subprocess("--model=org/one").ret == 0
    assert record(pytester)["claims"][0]["measurements"][0]["protocol"]["revision"] == COMMIT
    hub.asked.clear()
    assert pytester.runpytest_subprocess("--model=org/one").ret == 0
    assert hub.asked == []
