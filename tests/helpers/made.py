"""Records made by hand, with every field that a test does not name left ordinary."""

import numpy as np

from pytest_claims.record.schema import (
    FORMAT,
    Case,
    Check,
    Environment,
    HeatMap,
    Measurement,
    Point,
    Record,
    Variation,
)

FILE = "claims/test_ioi.py"
VALUES = np.random.default_rng(0).normal(3, 1, 40).tolist()
PROMPTS = [f"When Ann and Bo met on day {i}, Bo waved to" for i in range(40)]
PROTOCOL = {
    "model": "gpt2",
    "revision": "607a30d",
    "task": {"name": "IOI", "n": 40},
    "circuit": "9.9 9.6",
    "bos": False,
    "tokens": "aa11",
    "dtype": "float32",
    "device": "cpu",
    "engine": "auto",
}


def measurement(values=VALUES, name="logit_diff", sample="ioi", **protocol):
    values = [float(value) for value in values]
    return Measurement(name=name, values=values, sample=sample, protocol=PROTOCOL | protocol)


def check(value=3.0, verdict="supported", **fields):
    usual = {
        "low": value - 0.3,
        "high": value + 0.3,
        "n": 40,
        "name": "logit_diff",
        "text": f"logit_diff {value:.2f} > 0",
        "relation": ">",
        "threshold": 0.0,
        "where": f"{FILE}:12",
        "measurements": [0],
    }
    return Check(value=value, verdict=verdict, **usual | fields)


def case(name="test_a", model="gpt2", *, file=FILE, **fields):
    usual = {
        "sentence": "The model prefers the indirect object",
        "verdict": "supported",
        "known": None,
        "checks": [check()],
        "measurements": [measurement()],
        "models": [model],
        "where": f"{file}:10",
        "command": f"pytest '{file}::{name}[{model}]' --model={model}",
        "code": f"def {name}(model):\n    assert logit_diff(model) > 0\n",
    }
    return Case(id=f"{file}::{name}[{model}]", **usual | fields)


def not_run(name="test_a", model="gpt2", *, left_out=True, **fields):
    return case(
        name, model, verdict="not run", checks=[], measurements=[], left_out=left_out, **fields
    )


def record(*cases, packages=None, **fields):
    cases = list(cases or [case()])
    files = sorted({each.file for each in cases})
    usual = {
        "inputs": dict.fromkeys(files, "abc"),
        "collected": files,
        "scope": ["claims"],
        "samples": {"ioi": PROMPTS},
    }
    environment = Environment(packages=packages or {"torch": "2.13.0"}, python="3.11.9")
    return Record(format=FORMAT, environment=environment, claims=cases, **usual | fields)


def showcase(text="The model prefers the indirect object"):
    """One case of every shape, with `text` wherever a user's words can go."""
    rng = np.random.default_rng(1)
    steps = [
        Point(value=v, low=v - 0.03, high=v + 0.03, n=28, name=name)
        for v, name in [(0.17, "gpt2"), (0.07, "gpt2-medium"), (0.0, text)]
    ]
    heat = HeatMap(
        title=text,
        row_axis="layer",
        column_axis=text,
        rows=["0", "1", text],
        columns=[str(head) for head in range(12)],
        values=[*rng.normal(size=(2, 12)).tolist(), [None] * 12],
    )
    varied = [
        Variation(choice="ablation", label=text, verdict="refuted", message=text),
        Variation(choice="seed", label="1", verdict="supported"),
        Variation(choice="bos", label="on", verdict=None),
    ]
    controls = rng.normal(0.02, 0.04, 39).tolist()
    beats = check(0.17, kind="beats", low=0.14, high=0.2, threshold=None, controls=controls)
    return record(
        case(
            sentence=text,
            variations=varied,
            notes=[text],
            code=text,
            command=text,
            checks=[check(text=text)],
            measurements=[measurement(name=text, circuit=text)],
        ),
        case(model=text, sentence=text, position=1, verdict="refuted", message=text,
             checks=[check(-0.7, "refuted", name=text)]),
        case(model="gpt2-large", sentence=text, position=2, verdict="inconclusive",
             checks=[check(0.1, "inconclusive", advice=text, high=None)]),
        not_run(model="gpt2-xl", sentence=text, position=3),
        case("test_trend", checks=[check(0.1, kind="trend", series=steps)]),
        case("test_beats", checks=[beats], maps=[heat]),
        case("test_known", verdict="refuted", known="refuted", as_known=True,
             checks=[check(2.0, "refuted", kind="about", relation="==", threshold=3, margin=0.3)]),
        case("test_error", verdict="error", message=text, checks=[], measurements=[]),
        samples={"ioi": [f"{text} {i}" for i in range(40)]},
    )  # fmt: skip
