"""`claimlab.fixtures`, as a user meets it."""

import json
import shlex
import shutil
from importlib import metadata
from pathlib import Path

import pytest

from claimlab import corpus
from claimlab.fixtures import options
from claimlab.models import loading
from claimlab.models.saved import Files
from tests.helpers.lab_runs import LOSS, TRUE, record, verdicts

MARKED = f"""{LOSS}
@claim("The loss is positive")
@pytest.mark.models("./one", "./two")
def test_each(model):
    assert loss(model) > 0

@claim("Both losses are positive")
@pytest.mark.models("./one", "./two")
def test_both(models):
    assert smallest(map(loss, models)) > 0

@claim("The accuracy is below one")
@pytest.mark.models("./one", "./two")
def test_again(model):
    assert Experiment(model, IOI(n=30), Zero()).clean.accuracy < 1
"""


@pytest.fixture
def loads(monkeypatch):
    """The names of the models loaded, each checked to be alone in memory."""
    names, load = [], Files.load

    def counted(self, *args):
        assert loading.current is None
        names.append(self._checkpoint.name)
        return load(self, *args)

    loading.unload()
    monkeypatch.setattr(Files, "load", counted)
    return names


def test_a_true_claim_passes_and_its_record_holds_the_protocol(project, folders):
    pytester = project(TRUE)
    assert pytester.runpytest(f"--model={folders / 'one'}").ret == 0
    (measurement,) = record(pytester)["claims"][0]["measurements"]
    assert len(measurement["values"]) == 30
    assert measurement["protocol"].items() >= {
        "model": "one", "ablation": "zero", "circuit": "0.1", "seed": 0, "bos": False,
        "dtype": "float32", "engine": "planner", "metric": "nll",
    }.items()  # fmt: skip
    assert measurement["protocol"]["revision"].startswith("sha256:")
    assert record(pytester)["environment"]["packages"]["torch"] == metadata.version("torch")
    text = json.dumps(record(pytester), ensure_ascii=False)
    assert str(folders) not in text
    assert str(pytester.path) not in text


def test_a_false_claim_fails_without_our_frames(project):
    pytester = project(TRUE.replace("> 0", "< 0"))
    result = pytester.runpytest("--model=./one")
    assert result.ret == 1
    assert verdicts(pytester) == {"test_true[one]": "refuted"}
    result.stdout.no_fnmatch_line("*claimlab/*.py*")


def test_a_marked_model_outside_the_run_is_not_run(project, loads):
    pytester = project(MARKED)
    result = pytester.runpytest("--model=./one")
    assert result.ret == 0
    assert [name for name, verdict in verdicts(pytester).items() if verdict == "not run"] == [
        "test_again[two]",
        "test_both",
        "test_each[two]",
    ]
    result.stdout.fnmatch_lines(["*--model=./one,./two*"])
    assert loads == ["one"]


@pytest.mark.parametrize("chosen", [["./one,./two"], ["./two", "one"], ["all"]], ids=" ".join)
def test_each_model_loads_once(project, loads, chosen):
    pytester = project(MARKED)
    project(TRUE, "test_a_first")
    assert pytester.runpytest(*(f"--model={name}" for name in chosen)).ret == 0
    assert list(verdicts(pytester).values()) == ["supported"] * 7
    assert sorted(loads) == ["one", "two"]


def test_a_model_that_no_claim_is_about_is_pointed_out_and_passes_nothing(project):
    result = project(MARKED).runpytest("--model=org/typo")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["--model org/typo: no selected claim is about it*one, two"])


@pytest.mark.parametrize("written", ["gpt2", "openai-community/gpt2", "GPT2"])
def test_both_names_of_gpt2_are_one_model(project, written):
    pytester = project("""
        @claim("Names")
        @pytest.mark.models("openai-community/gpt2")
        def test_marked(model):
            assert estimate([len(model.name)] * 9 + [22]) > 10

        @claim("Names")
        def test_unmarked(model):
            assert estimate([len(model.name)] * 9 + [5]) < 10
    """)
    assert pytester.runpytest("--model", written, "--model", "gpt2").ret == 0
    assert list(verdicts(pytester)) == ["test_marked[openai-community/gpt2]", "test_unmarked[gpt2]"]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--model-dtype=int8", "no dtype 'int8': choose*"),
        ("--model-engine=fast", "no engine 'fast': choose*"),
        ("--model-device=tpu", "no device 'tpu': choose*"),
        ("--model-device=cuda:99", "device cuda:99 was asked for, but torch*"),
        ("--corpus=missing.txt", "*missing.txt*"),
        ("--corpus=conftest.py", "*too short*"),
        ("--vary=weather", "cannot vary 'weather'*"),
        ("--model=,", "--model is empty*"),
    ],
)
def test_a_bad_option_stops_the_run_before_any_model_loads(project, loads, option, said):
    result = project(TRUE).runpytest(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {said}"])
    assert loads == []


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (
            'Experiment(model, IOI(), Zero()).only("1.4")',
            "no head 4 in layer 1: one has heads 0 to 3",
        ),
        ('Experiment(model, IOI(), Zero()).only("m3")', "no layer 3 for m3: one has layers 0 to 2"),
        ('Experiment(model, IOI(), Zero()).only("1.1@S3")', "no position 'S3': this task names"),
        ('Experiment(model, Prompts([" Mary" * 97], [" Tom"]), Zero()).clean', "takes at most 96"),
        ('Experiment(model, Text(Corpus()), TemplateMean()).only("")', "has no corrupt prompts"),
        ("Experiment(model, IOI(), Zero).clean", "as its ablation: pass one such as Zero()"),
    ],
    ids=range(6),
)
def test_bad_input_is_one_error_before_the_model_loads(project, loads, run, said):
    pytester = project(f'@claim("It")\ndef test_it(model):\n    assert {run}.nll > 0')
    result = pytester.runpytest("--model=./one")
    assert (result.ret, loads) == (1, [])
    assert said in record(pytester)["claims"][0]["message"]
    result.stdout.no_fnmatch_line("*claimlab/*.py*")


def test_a_rerun_imports_no_torch_and_gives_the_same_record(project):
    pytester = project(TRUE)
    assert pytester.runpytest("--model=./one").ret == 0
    first = record(pytester)
    pytester.makepyfile(
        no_torch="""
        import sys

        class Refuse:
            def find_spec(name, path=None, target=None):
                if name in ("torch", "transformers"):
                    raise ImportError(f"{name} is not to be imported")

        sys.meta_path.insert(0, Refuse)
        """
    )
    assert pytester.runpytest_subprocess("--model=./one", "-p", "no_torch").ret == 0
    assert record(pytester)["claims"] == first["claims"]
    assert (
        pytester.runpytest_subprocess("--model=./one", "-pno_torch", "--model-cache=off").ret == 1
    )


def test_changed_weights_or_settings_are_measured_again(project, folders, loads):
    pytester = project(TRUE)
    shutil.copytree(folders / "one", pytester.path / "mine")

    def values(*options):
        loads.clear()
        assert pytester.runpytest("--model=./mine", *options).ret == 0
        return record(pytester)["claims"][0]["measurements"][0]["values"], len(loads)

    first, _ = values()
    assert values() == (first, 0)
    assert values("--model-engine=reference")[1] == values("--model-dtype=bfloat16")[1] == 1
    shutil.copy2(folders / "two/model.safetensors", pytester.path / "mine")
    assert values()[0] != first


def test_xdist_keeps_a_model_on_one_worker_and_writes_one_record(project):
    pytester = project(MARKED)
    assert pytester.runpytest("--model=all").ret == 0
    serial = record(pytester)["claims"]
    result = pytester.runpytest_subprocess("--model=all", "-n2", "-v")
    assert result.ret == 0
    assert record(pytester)["claims"] == serial
    for name in ("one", "two"):
        lines = [line for line in result.outlines if f"[{name}]" in line and line.startswith("[gw")]
        assert len(lines) == 2
        assert len({line.split()[0] for line in lines}) == 1


def test_a_case_that_crashes_its_worker_is_an_error_and_its_models_others_still_run(project):
    pytester = project("""
        import os

        @claim("It holds")
        @pytest.mark.parametrize("crash", [False, True, None])
        def test_it(model, crash):
            if crash:
                os._exit(1)
            assert estimate(range(30)) > 0
    """)
    pytester.runpytest_subprocess("--model=./one", "-n1").assert_outcomes(passed=2, failed=1)
    assert verdicts(pytester) == {
        "test_it[False-one]": "supported",
        "test_it[True-one]": "error",
        "test_it[None-one]": "supported",
    }


def test_vary_names_the_claim_that_flips_and_changes_no_verdict(project):
    pytester = project("""
        @claim("An ablated MLP writes nothing")
        def test_fragile(model):
            task = Prompts(*zip(*PROMPTS), corrupt=TWINS)
            run = Experiment(model, task, Zero()).only("", mlps=True)
            assert run.estimate(abs(run.output("m0")).sum(1) + NOISE) < 0.5

        @claim("The loss is positive")
        def test_clean(model):
            assert Experiment(model, IOI(n=30), Zero()).clean.nll > 0

        @claim("Two ablations are compared")
        def test_two(model, corpus):
            a, b = (Experiment(model, IOI(n=30), x).only("").nll for x in (Zero(), Mean(corpus)))
            assert abs(a - b) < 100

        NAMES = "Mary John Alice Tom Sarah David Emma James Laura Paul".split()
        PROMPTS = [(f"When {name} met", " Mary") for name in NAMES]
        TWINS = ["When Ben met"] * 10
        NOISE = [0.01 * i for i in range(10)]
    """)
    result = pytester.runpytest("--model=./one", "--vary=seed,ablation,bos,corpus")
    assert result.ret == 0
    clean, fragile, two = (
        {f"{v['choice']} {v['label']}": v["verdict"] for v in case["variations"] if v["verdict"]}
        for case in record(pytester)["claims"]
    )
    assert clean == {"seed +1000": "supported", "bos flipped": "supported"}
    assert fragile == {
        "ablation corpus mean": "refuted",
        "ablation template mean": "refuted",
        "ablation resample": "refuted",
        "bos flipped": "supported",
    }
    assert list(two) == ["seed +1000", "bos flipped", "corpus other text"]


def test_the_rerun_command_has_a_far_corpus_as_typed_and_the_record_does_not(project, monkeypatch):
    pytester = project(MARKED)
    far = Path(corpus.OTHER_TEXT)
    monkeypatch.setattr(options, "relative", lambda path, root: f"(elsewhere)/{path.name}")
    result = pytester.runpytest("--model=./one", f"--corpus={far}", "-k", "each", "-v")
    assert f" {shlex.quote(f'--corpus={far}')}" in result.stdout.str()
    assert str(far.parent) not in json.dumps(record(pytester))
