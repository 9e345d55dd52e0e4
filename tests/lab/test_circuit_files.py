"""Circuits as EAP-IG's `to_json` writes them."""

import json

import pytest

from claimlab import Circuit
from claimlab.circuits import files
from pytest_claims.errors import ClaimsError

CFG = {"n_layers": 2, "n_heads": 1, "parallel_attn_mlp": False, "d_model": 4}
NODES = ["input", "a0.h0", "m0", "a1.h0", "m1"]
EDGES = ["input->a0.h0<q>", "a0.h0->a1.h0<v>", "m0->logits", "a1.h0->logits"]


@pytest.fixture
def saved(tmp_path):
    def save(kept=EDGES[1::2], node=None, **changes):
        graph = {
            "cfg": CFG,
            "nodes": dict.fromkeys(NODES, node or {"in_graph": False}),
            "edges": {name: {"score": 0.5, "in_graph": name in kept} for name in EDGES},
        }
        (tmp_path / "graph.json").write_text(json.dumps(graph | changes))
        return tmp_path / "graph.json"

    return save


@pytest.mark.parametrize("node", [{"in_graph": False}, {"in_graph": True}, {"score": 0.1}])
def test_the_kept_edges_are_the_circuit_whatever_the_nodes_say(saved, node):
    assert str(Circuit.load(saved(node=node))) == "0.0->1.0<v> 1.0->logits"


def test_the_nodes_are_the_circuit_if_no_edge_is_listed(saved):
    dropped = {"in_graph": False, "neurons": [0, 0]}
    assert str(Circuit.load(saved(edges={}, nodes={"m0": True, "m1": dropped}))) == "m0"


def test_the_models_shape_is_read_where_it_is_given(saved):
    assert files.read(saved()).shape == {"n_layers": 2, "n_heads": 1, "d_model": 4}
    assert files.read(saved(cfg={"n_layers": 2})).shape == {"n_layers": 2}
    assert files.read(saved(cfg=None)).shape == {}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"kept": []}, "keeps nothing, as when only scores were saved"),
        ({"kept": [], "node": {"in_graph": True}}, "keeps nothing"),
        ({"edges": {}, "node": {"in_graph": False, "score": 1.5}}, "keeps nothing"),
        ({"edges": {EDGES[0]: {"score": 0.5}}}, "threshold the scores"),
        ({"edges": {EDGES[0]: 0.5}}, "threshold the scores"),
        ({"node": {"in_graph": True, "neurons": [1, 0]}}, "only some neurons"),
        ({"cfg": {"n_layers": "two"}}, "no count"),
        ({"cfg": [2, 1]}, "must be an object"),
    ],
)
def test_a_file_that_names_no_circuit_is_refused(saved, changes, said):
    with pytest.raises(ClaimsError, match=f"cannot load the circuit graph.json: .*{said}"):
        Circuit.load(saved(**changes))
