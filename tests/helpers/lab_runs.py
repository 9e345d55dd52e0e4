"""Claims to run on the tiny saved models, and what such a run recorded."""

import json

LOSS = """
def loss(model):
    return Experiment(model, IOI(n=30), Zero()).without("0.1").nll
"""
TRUE = f"""{LOSS}
@claim("The loss is positive")
def test_true(model):
    assert loss(model) > 0
"""


def record(pytester):
    return json.loads((pytester.path / "reports/latest/claims.json").read_text())


def verdicts(pytester):
    return {case["id"].partition("::")[2]: case["verdict"] for case in record(pytester)["claims"]}
