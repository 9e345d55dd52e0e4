"""Tasks and controls that grow, as a user meets them."""

import json
import math

import pytest

from benchmarks.calibration.real import BOUNDS
from claimlab import IOI, Circuit, Experiment, Model, Zero
from claimlab.experiments.metrics import metric_named
from claimlab.runtime.engines import Engines
from claimlab.tasks.ioi import NAMES
from pytest_claims import ledger

# No data can decide this: the threshold is the estimate itself.
UNDECIDED = """
def undecided(e):
    return e > e.value
"""


def case_of(pytester, *arguments):
    pytester.runpytest("--model=./one", *arguments)
    (case,) = json.loads((pytester.path / "reports/latest/claims.json").read_text())["claims"]
    return case


@pytest.fixture
def rows_run(monkeypatch):
    """The number of prompts in each pass under an edit that reached an engine."""
    counts, run = [], Engines.run

    def counted(self, jobs, setting):
        counts.extend(len(job.rows) for job in jobs if job.edits)
        return run(self, jobs, setting)

    monkeypatch.setattr(Engines, "run", counted)
    return counts


@pytest.mark.parametrize(
    ("task", "ablation", "blocks"),
    [
        ("IOI(n=12)", "TemplateMean()", [12, 36, 144]),
        ("Induction(corpus, n=12, length=4)", "Resample('next')", [12, 36, 144]),
        ("Prompts.load('met.csv', n=12)", "Resample('next')", [12, 36, 52]),
    ],
)
def test_a_task_grows_and_no_prompt_is_run_twice(project, rows_run, task, ablation, blocks):
    pytester = project(f"""{UNDECIDED}
@pytest.fixture
def experiment(model, corpus):
    return Experiment(model, {task}, {ablation})

@claim("It grows")
def test_it(experiment):
    assert undecided(experiment.without("0.1").nll)
""")
    lines = [f"When {a} and {b} met, park" for a in NAMES[:10] for b in NAMES[10:20]]
    (pytester.path / "met.csv").write_text("\n".join(["clean,answers", *lines]))
    case = case_of(pytester)
    assert (case["verdict"], case["checks"][0]["look"]) == ("inconclusive", 3)
    assert rows_run == blocks
    source = pytester.path / "test_it.py"
    source.write_text(source.read_text().replace('grows"', 'grows", grow=False'))
    (first,) = case_of(pytester)["measurements"]
    assert first["values"] == case["measurements"][0]["values"][:12]
    assert rows_run == blocks


def test_the_prompts_that_rank_heads_do_not_grow(project):
    case = case_of(
        project(f"""{UNDECIDED}
@claim("It grows")
def test_it(model):
    scores = Experiment(model, IOI(n=12, seed=1)).clean.direct_effects()
    assert scores["0.0"].n == 12
    assert undecided(Experiment(model, IOI(n=12), Zero()).without(Circuit.top(scores, 2)).nll)
""")
    )
    assert (case["verdict"], case["checks"][0]["n"]) == ("inconclusive", 192)


def test_controls_grow_and_keep_the_first_ones(project):
    case = case_of(
        project("""
drawn = []

@claim("It beats controls that score 0")
def test_it(model):
    experiment = Experiment(model, IOI(n=12), Zero())
    drawn.append(experiment.random_circuits(like="0.1 1.1", n=20))
    assert drawn[-1][:20] == drawn[0]
    assert beats(experiment.clean.nll, [0 for _ in drawn[-1]])
""")
    )
    (check,) = case["checks"]
    assert (case["verdict"], check["n"], len(check["controls"])) == ("supported", 12, 80)


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("with_hooks([('blocks.0.attn.hook_z', lambda z, hook: 2 * z)])", "its hooks"),
        ("add('resid1', np.ones((12, model.shape.d_model)))", "12 vectors for 48 prompts"),
    ],
)
def test_a_run_that_is_written_for_its_prompts_says_that_it_cannot_grow(project, run, reason):
    case = case_of(
        project(f"""{UNDECIDED}
import numpy as np

@claim("It cannot grow")
def test_it(model):
    assert undecided(Experiment(model, IOI(n=12)).{run}.nll)
""")
    )
    assert (case["verdict"], case["checks"][0]["n"]) == ("inconclusive", 12)
    assert reason in case["message"]


def test_growth_is_no_effect_of_a_variation(project):
    pytester = project(f"""{UNDECIDED}
@claim("It grows")
def test_it(model):
    assert undecided(Experiment(model, IOI(n=12)).clean.nll)
""")
    varied = case_of(pytester, "--vary=seed,corpus")["variations"]
    assert [each["verdict"] for each in varied] == ["inconclusive", None]
    assert "look 3" in varied[0]["message"]


def test_the_best_of_a_sweep_is_corrected_and_a_named_head_is_not(folders):
    experiment = Experiment(Model(folders / "one"), IOI(n=12), Zero())
    changes = experiment.sweep()
    assert "pick" not in str(changes["0.1"] > 0)
    best = max(changes, key=lambda head: changes[head].value)
    assert f"{len(changes)} ways to pick" in str(changes[best] > 0)
    again = experiment.sweep()
    assert "ways to pick" in str(again[str(Circuit.top(again, 1))] > 0)


def test_metrics_declare_their_bounds(folders):
    experiment = Experiment(Model(folders / "one"), IOI(n=28), Zero())
    assert experiment.clean.kl < 0.1
    assert len(experiment.random_circuits(like="0.1")) == 100
    for name in BOUNDS.keys() - {"attention", "direct"}:
        assert metric_named(name).bounds == BOUNDS[name]


def test_the_record_has_the_models_noise(folders):
    with ledger.opened(ledger.Ledger()):
        (origin,) = Experiment(Model(folders / "one"), IOI(n=12)).clean.nll.origins
    assert -9 < math.log10(origin.protocol["noise"]) < -4


def test_each_prompt_keeps_its_own_vector_as_the_task_grows(project):
    case = case_of(
        project(f"""{UNDECIDED}
@claim("It grows")
def test_it(model):
    ioi = Experiment(model, IOI(n=12))
    doubled = ioi.add("resid1@END", ioi.clean.activations("resid1")).nll
    assert doubled.values == pytest.approx(ioi.scale("resid1@END", 2).nll.values, abs=1e-4)
    assert undecided(doubled)
""")
    )
    assert (case["verdict"], case["checks"][0]["n"]) == ("inconclusive", 192)
