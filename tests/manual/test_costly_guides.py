"""The guides whose examples take hundreds of runs are run on a tiny model of GPT-2's shape.

Its weights are random, so each comparison is made, and its verdict is not held against it.
"""

import re

import pytest

from claimlab import Model
from claimlab.tasks import ioi
from pytest_claims import Verdict
from tests.helpers import manual
from tests.helpers.tiny import tiny_model, tiny_tokenizer


@pytest.mark.parametrize("guide", ["experiments", "circuits"])
def test_each_example_of_a_guide_reaches_a_verdict(guide):
    tokenizer = tiny_tokenizer(" ".join(["", *ioi.NAMES, *ioi.PLACES, *ioi.THINGS, *ioi.TEMPLATES]))
    shape = {"num_hidden_layers": 12, "num_attention_heads": 12, "hidden_size": 24}
    model = Model.wrap(tiny_model(vocab_size=len(tokenizer), **shape), tokenizer)
    code = "\n".join(manual.programs(manual.page(f"docs/guides/{guide}.md")))
    names = {"model": model, "verdicts": []}
    exec(re.sub(r"^assert (.*)", r"verdicts.append(\1)", code, flags=re.M), names)
    assert len(names["verdicts"]) == code.count("assert ") > 0
    assert all(isinstance(verdict, Verdict) for verdict in names["verdicts"])
