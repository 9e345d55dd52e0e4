"""The peers: whole forward passes, as quick as each library makes them.

All of them batch prompts by length, compute stand-ins once, hook only the layers that change and
unembed only the positions that are scored. They keep keys and values only while they generate.
"""

from benchmarks.ablation.peers.base import Peer
from benchmarks.ablation.peers.hooks import HuggingFace, InterpEngine, NNsight
from benchmarks.ablation.peers.lens import TransformerLens

PEERS: dict[str, type[Peer]] = {
    "hf": HuggingFace,
    "lens": TransformerLens,
    "nnsight": NNsight,
    "interp": InterpEngine,
}
