"""The models that are timed: real ones by name, and some with random weights."""

import shutil
import tempfile
from functools import partial
from multiprocessing.util import Finalize

import torch
import transformers

from benchmarks.ablation.workloads import reviews
from claimlab import Corpus, Model
from claimlab.runtime import dispatch
from claimlab.tasks import ioi
from tests.helpers.tiny import tiny_tokenizer

_TINY = {"initializer_range": 0.2, "vocab_size": 4000, "bos_token_id": 0, "eos_token_id": 0}
RANDOM = {
    "random:gpt2": partial(transformers.GPT2Config),
    "random:gpt2-large": partial(transformers.GPT2Config, n_embd=1280, n_layer=36, n_head=20),
    "random:smollm2": partial(
        transformers.LlamaConfig,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
        hidden_size=576,
        intermediate_size=1536,
        vocab_size=49152,
    ),
    "random:tiny": partial(transformers.GPT2Config, n_embd=32, n_layer=4, n_head=4, **_TINY),
    "random:tiny-llama": partial(
        transformers.LlamaConfig,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=2,
        hidden_size=32,
        intermediate_size=48,
        **_TINY,
    ),
    "random:narrow": partial(transformers.GPT2Config, n_embd=12, **_TINY),
}


def model_named(name: str, device: str) -> Model:
    if name not in RANDOM:
        return Model(name, device=device)
    torch.manual_seed(0)
    module = transformers.AutoModelForCausalLM.from_config(RANDOM[name]())
    words = " ".join(["", *ioi.TEMPLATES, *ioi.NAMES, *ioi.PLACES, *ioi.THINGS]) + reviews.WORDS
    # From a folder, as under `--model`. A wrapped model's weights are read again for each question.
    folder = tempfile.mkdtemp()
    # Unlike `atexit`, this also runs at the end of an engine's own process.
    Finalize(None, shutil.rmtree, args=(folder,), exitpriority=0)
    module.save_pretrained(folder)
    tiny_tokenizer(Corpus().text + 9 * words).save_pretrained(folder)
    return Model(folder, device=device)


def forget(model: Model) -> None:
    """Drop all results and stored activations. Loading the tokenizer again is not timed."""
    dispatch.forget()
    _ = model.tokenizer
