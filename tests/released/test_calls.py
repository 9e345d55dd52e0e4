"""Each call that the tables of release 0.1.0's manual show still gives what they say it gives.

This file passes on that release too. Do not change a call here to suit a change to the code.
"""

import json
import math

import numpy as np
import pytest

import claimlab
import pytest_claims
from claimlab import IOI, Corpus, Experiment, Model, Resample, corpus, strategies
from claimlab.tasks import ioi as words
from pytest_claims import Estimate, Verdict, estimate
from tests.helpers.tiny import tiny_model, tiny_tokenizer

ESTIMATES = [
    *(f"ioi.clean.{metric}" for metric in ("logit_diff", "prob_diff", "nll", "accuracy")),
    "ioi.corrupted.kl",
    "ioi.only('0.1 1.2').logit_diff",
    "ioi.only('0.1 m0', mlps=False).logit_diff",
    "ioi.only('input->0.1<v> 0.1->logits').logit_diff",
    "ioi.without('L1H2 a2.h0 m0 0.1@END').logit_diff",
    "ioi.without(Circuit('1.1', at=3)).logit_diff",
    "ioi.without('').logit_diff",
    "ioi.corrupt(Circuit('0.1', at='S2')).logit_diff",
    "ioi.restore('m0@S1+1').logit_diff",
    "ioi.path_patch('0.1', '2.0 2.1', into='q').logit_diff",
    "ioi.without(Circuit.paths('0.1', 'logits')).logit_diff",
    "ioi.without(Circuit.paths('0.1', '1.0', into='k')).logit_diff",
    "ioi.with_hooks([('blocks.1.attn.hook_z', lambda z, hook: 2 * z)]).nll",
    "ioi.clean.attention('2.2', query='END', key='IO')",
    "ioi.clean.direct_effect('2.0 m2')",
    "largest(ioi.clean.direct_effects().values())",
    "ioi.clean.estimate(ioi.clean.logits(at='END')[:, 5], 'a logit')",
    "ioi.clean.estimate((ioi.clean.output('2.0', at='END') * ioi.answer_directions).sum(1), 'dot')",
    "ioi.coverage('0.1 1.2')",
    "ioi.coverages(['0.1', '1.2'])[1]",
    "ioi.measure([ioi.clean, ioi.without('0.1')], 'nll')[1]",
    "ioi.without(ioi.random_circuits(like=Circuit('0.1 m1'), n=2, seed=0)[1]).nll",
    "largest(ioi.sweep().values())",
    "smallest(ioi.sweep('0.1 m1', positions=['S2', 'END'], metric='nll').values())",
    "smallest(ioi.sweep('0.1 m1', intervention='restore').values())",
    "ioi.without(Circuit.top(ioi.clean.direct_effects(), 2, same_prompts=True)).nll",
    "Experiment(model, IOI(n=12, order='ABBA', seed=1, bos=True), Zero()).without('0.1').nll",
    "Experiment(model, IOI(n=12), Mean(text)).without('0.1').nll",
    "Experiment(model, IOI(n=30), TemplateMean()).without('0.1').nll",
    "Experiment(model, Text(text), Zero()).without('m0').nll",
    "induction.without('0.1').nll",
    "induction.clean.induction_score('1.0')",
    "induction.clean.previous_token_score('1.0')",
    "largest(induction.clean.induction_scores().values())",
    "largest(induction.clean.previous_token_scores().values())",
    "induction.only(find_induction_circuit(model, Induction(text, n=12, seed=1))).nll",
    "Experiment(model, Induction(text, n=12, length=5, vocabulary='uniform'), Zero()).clean.nll",
    "Experiment(model, Prompts.load(files / 'table.csv', n=2, bos=True), Zero()).clean.logit_diff",
    "Experiment(model, Prompts.load(files / 'lines.jsonl'), Zero()).without('0.1@S2').nll",
    "Experiment(model, Prompts(['un'], ['happy'], continues_word=True), Zero()).clean.nll",
    "ioi.only(Circuit.load(files / 'circuit.json')).nll",
    "estimate(range(40), clusters=[k // 2 for k in range(40)])",
    "abs(counting - 3) / (counting + 2 * counting)",
    "combine(math.log, counting).named('its logarithm')",
    "average([counting, 2 * counting, counting + 1])",
    "sum([counting, counting + 1]) / 2",
]
VERDICTS = {
    "after > before": "supported",
    "after <= before": "refuted",
    "after > 6": "inconclusive",
    "after - before == about(1, within=1)": "supported",
    "beats(after + 100, [before - k for k in range(39)])": "supported",
    "at_least(1, [after > 0, after < 0])": "supported",
    "all_of([after > 0, after < 0])": "refuted",
    "increasing([before, after, after + before])": "supported",
    "decreasing([before, after])": "refuted",
    "independent(counting, counting + 1, within=0.3)": "refuted",
}
STANDARD_TESTS = [
    "ioi.equivalence('0.1 1.2', within=0.1)",
    "ioi.independence('0.1 1.2', within=0.3)",
    "ioi.minimality('0.1 1.2', n=30, quantile=0.9)",
    "ioi.sufficiency('0.1 1.2', n=30, quantile=0.9)",
    "ioi.partial_necessity('0.1 1.2', n=30, quantile=0.9)",
]
TRUTHS = [
    "(model.n_layers, model.n_heads, model.name) == (3, 4, 'tiny') and model.lens",
    "Model('gpt2', device='cpu', dtype='float32', revision='main', engine='reference').name",
    "len(Circuit('0.1 1.2') | '2.3') == 3 and '0.1' in Circuit('0.1 1.2') - '1.2'",
    "[str(each) for each in Circuit('0.1 1.2', at='END').everywhere] == ['0.1', '1.2']",
    "after.low < after.value < after.high and after.n == len(after.values) == 10 and after.sd",
    "f'{after:.1%}' == '620.0%' and '[' in f'{after}'",
    "Corpus(corpus.OTHER_TEXT, chunks=2, width=8) != text",
    "GreaterThan(n=240, seed=0).metric == 'prob_diff'",
    "strategies.ioi(order='both', bos=False).validate() is None",
    "strategies.greater_than(bos=False).validate() is None",
    "strategies.induction(corpus=None, min_length=8, max_length=22, bos=False).validate() is None",
]
FILES = {
    "table.csv": (
        "clean,answer,wrong_answer,position S2\n"
        '"When Mary and John left, John gave a book to", Mary, John,John#2\n'
        "Kate met Ben and Ben waved to, Kate, Ben,4\n"
    ),
    "lines.jsonl": json.dumps(
        {
            "clean": "Kate met Ben and Ben waved to",
            "answers": [" Kate"],
            "positions": {"S2": "Ben#2"},
        }
    ),
    "circuit.json": json.dumps({"nodes": {"a0.h1": {"in_graph": True}, "m1": {"in_graph": True}}}),
}


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    files = tmp_path_factory.mktemp("files")
    for name, text in FILES.items():
        (files / name).write_text(text)
    tokenizer = tiny_tokenizer(" " + " ".join([*words.NAMES, *words.PLACES, *words.THINGS]))
    model = Model.wrap(tiny_model(vocab_size=len(tokenizer)), tokenizer, name="tiny")
    text = Corpus(chunks=12, width=16)
    probes = claimlab.Induction(text, n=12, length=5)
    return {
        **{name: getattr(claimlab, name) for name in claimlab.__all__},
        **{name: getattr(pytest_claims, name) for name in pytest_claims.__all__},
        "math": math,
        "corpus": corpus,
        "strategies": strategies,
        "files": files,
        "model": model,
        "text": text,
        "ioi": Experiment(model, IOI(n=12), Resample("corrupt")),
        "induction": Experiment(model, probes, Resample("next")),
        "counting": estimate(range(60), sample="counting"),
        "before": estimate([3, 5, 4, 8, 2, 6, 7, 1, 9, 5], sample="probes"),
        "after": estimate([4, 7, 5, 9, 4, 7, 9, 2, 9, 6], sample="probes"),
    }


@pytest.mark.parametrize("call", ESTIMATES)
def test_an_estimate(names, call):
    found = eval(call, names)
    assert isinstance(found, Estimate)
    assert np.isfinite(found.value)


@pytest.mark.parametrize("call", VERDICTS)
def test_a_verdict(names, call):
    assert eval(call, names).status == VERDICTS[call]


@pytest.mark.parametrize("call", STANDARD_TESTS)
def test_a_standard_test(names, call):
    assert isinstance(eval(call, names), Verdict)


@pytest.mark.parametrize("call", TRUTHS)
def test_anything_else(names, call):
    assert eval(call, names)
