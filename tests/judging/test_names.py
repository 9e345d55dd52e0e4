"""What a quantity is called."""

import math
import operator

import numpy as np
import pytest

from pytest_claims import about, beats, combine, decreasing, estimate, exact, largest, statistic
from pytest_claims.judging import Figure, Origin, evidence

VALUES = np.linspace(1, 2, 30)
HALF = 0.5


def measured(name, shift=0.0, **protocol):
    """As a library makes it: with a label, which is not the author's."""
    return estimate(VALUES + shift, sample="prompts", origin=Origin(name, protocol))


clean, ablated = measured("logit_diff, clean", 1), measured("logit_diff, without 5 heads")
kept, gains, runs = ablated / clean, list(VALUES), {"clean": clean, "ablated": ablated}
given = kept.named("share kept")
figure = Figure(name="share", text="60%", value=0.6, step=0.01)
figures = [figure]


@pytest.mark.parametrize(
    ("verdict", "name"),
    [
        (lambda: kept < 0.5, "kept"),
        (lambda: HALF > kept, "kept"),  # noqa: SIM300
        (lambda: np.float64(0.5) > kept, "kept"),
        (lambda: 0 < kept < 1, "kept"),
        (lambda: math.log(1) < runs.get("clean") < math.exp(2), "runs.get('clean')"),
        (lambda: ablated / clean.named("all") > 0, "ablated / all"),
        (lambda: kept == about(0.6, within=0.1), "kept"),
        (lambda: about(0.6, within=0.1) == kept, "kept"),
        (lambda: kept == figure, "kept"),
        (lambda: figures[0] == runs["ablated"] / clean, "runs['ablated'] / clean"),
        (lambda: figure > kept, "kept"),
        (lambda: len(gains) == figure, "len(gains)"),
        (lambda: ablated / clean < 0.5, "ablated / clean"),
        (lambda: clean > 0, "clean"),
        (lambda: given < 0.5, "share kept"),
        (lambda: abs(given) < 0.5, "|share kept|"),
        (lambda: estimate(gains, sample="a") > 0, "gains"),
        (lambda: estimate([math.log(gain) for gain in gains]) > 0, "math.log(gain)"),
        (lambda: estimate([1, 2, 3]) > 0, "estimate"),
        (lambda: exact(HALF) > 0, "HALF"),
        (lambda: statistic(np.median, gains) > 0, "np.median(gains)"),
        (lambda: combine(math.log, kept) < 0, "math.log(kept)"),
        (lambda: largest(runs.values()) > 0, "largest(runs.values())"),
        (lambda: beats(kept, [0.1, 0.2]), "kept"),
        # With no comparison in the source, there is still a name, and it is no formula.
        (lambda: operator.lt(ablated / clean, 1), "ratio of logit_diff"),
        (lambda: operator.lt(ablated - clean, 1), "difference in logit_diff"),
        (lambda: operator.lt(clean, 1), "logit_diff, clean"),
        (lambda: eval("estimate(gains) > 0"), "estimate"),
    ],
)
def test_a_quantity_is_called_as_its_author_has_it(verdict, name):
    check = verdict().check
    assert check.name == name
    assert check.text.startswith(f"{name} ")


def test_both_sides_and_their_difference_are_named():
    check = (ablated < clean + 1).check
    assert check.text.startswith("ablated 1.50 [1.38, 1.61] < clean + 1 = 3.50 [")
    assert check.difference.name == "ablated - (clean + 1)"


def test_the_members_of_a_loop_are_told_apart():
    assert [(run > 0).check.name for run in runs.values()] == [clean.name, ablated.name]
    shares = {"a": kept, "b": kept * 2}
    assert [(e > 0).check.name for k, e in shares.items()] == ["e for k='a'", "e for k='b'"]
    assert [(runs[key] / 2 > 0).check.name for key in runs] == [
        "runs['clean'] / 2",
        "runs['ablated'] / 2",
    ]


def test_the_steps_of_a_trend_are_told_apart():
    steps = [estimate(VALUES + 1), estimate(VALUES)]
    for trend, names in [
        (decreasing([clean, ablated]), ["clean", "ablated"]),
        (decreasing(steps), ["steps[0]", "steps[1]"]),
        (decreasing(step.named("loss") for step in steps), ["loss, step 1", "loss, step 2"]),
    ]:
        assert [point.name for point in trend.check.series] == names


def test_a_long_name_has_a_short_one():
    check = (runs["ablated"] / runs["clean"] > 0).check
    assert (check.name, check.short_name) == ("runs['ablated'] / runs['clean']", "logit_diff ratio")


def test_numbers_are_in_the_figures_unit():
    text = (kept == about(figure, within=0.05)).check.text
    assert text.startswith("kept 60.0% [58.")
    assert "within 5 points of 60%" in text


def test_an_exact_number_does_not_read_as_the_threshold_that_it_misses():
    cosine = exact(0.49999999)
    assert str(cosine >= 0.5) == "refuted: cosine 0.49999999 >= 0.5 (exact)"


def test_measurements_of_one_name_are_told_apart():
    mean, zero = (measured("nll", shift, ablation=a) for shift, a in enumerate(["mean", "zero"]))
    seeds = [measured("kl", seed, seed=seed) for seed in (0, 1)]
    _, measurements, _ = evidence([mean < zero, seeds[0] < seeds[1]], str)
    assert [each.name for each in measurements] == ["nll (mean)", "nll (zero)", "kl #1", "kl #2"]
