import numpy as np
import pytest
from scipy import stats

from pytest_claims import (
    about,
    at_least,
    beats,
    decreasing,
    estimate,
    increasing,
    largest,
    ledger,
)
from pytest_claims.errors import ClaimsError
from pytest_claims.judging import Inconclusive, Origin, all_of, evidence, independent
from tests.helpers.data import at, noise, right


def test_only_a_decided_verdict_is_true_or_false():
    assert at(5) > 0
    assert not at(-5) > 0
    assert np.float64(0) < at(5) < 9
    with pytest.raises(Inconclusive):
        assert not at(-1) > 0
    with pytest.raises(Inconclusive):
        assert -9 < at(-1) < 0


def test_a_verdict_gives_estimate_interval_threshold_and_n():
    e = estimate(noise() + 0.25).named("coverage")
    assert str(e > 0.9) == (
        f"refuted: coverage 0.25 [{e.low:.2f}, {e.high:.2f}] > 0.9 (n = 28, 95% interval)"
    )


def test_advice_never_suggests_adding_to_the_same_sample():
    advice = (at(1) > 0).check.advice
    assert "fresh sample" in advice
    assert "sample_size()" in advice


def test_the_advised_number_of_prompts_is_about_right():
    def verdict(n):
        return estimate(noise(n) + 0.1) > 0

    advised = int(verdict(100).check.advice.split()[1])
    assert verdict(int(advised * 1.3)).status == "supported"
    assert verdict(int(advised * 0.7)).status == "inconclusive"
    assert "About 350 prompts" in str(right(28, 28) > 0.99)
    assert "state a margin" in str(right(14, 28) > 0.5)


@pytest.mark.parametrize(
    "pick",
    [
        lambda es: any(e > 0 for e in es),
        lambda es: es[0] > 0 or es[1] > 0,
        lambda es: max(es),
        lambda es: sorted(es),
    ],
)
def test_picking_by_hand_points_to_the_corrected_forms(pick):
    with pytest.raises(Inconclusive, match=r"at_least.*largest"):
        pick([at(1), at(0.5, seed=1)])


def test_a_plain_comparison_gets_no_such_hint():
    with pytest.raises(Inconclusive) as raised:
        assert at(1) > 0
    assert "at_least" not in str(raised.value)


@pytest.mark.parametrize(
    ("target", "margin", "status"),
    [
        (0, 0.5, "supported"),
        (0, 0.2, "inconclusive"),
        (0.6, 0.5, "inconclusive"),
        (1, 0.5, "refuted"),
    ],
)
def test_about_needs_the_whole_interval_inside_or_outside(target, margin, status):
    assert (at(0) == about(target, within=margin)).status == status
    assert (about(-target, within=margin) == at(0)).status == status
    assert (np.float64(target) == about(at(0), within=margin)).status == status


def test_about_another_estimate_is_paired():
    near = noise() + 0.01 * noise(seed=1)
    assert estimate(near, "s") == about(estimate(noise(), "s"), within=0.01)
    assert (estimate(near) == about(estimate(noise()), within=0.01)).status == "inconclusive"


@pytest.mark.parametrize(
    ("higher", "n", "status"),
    [
        (0, 36, "supported"),
        (0, 35, "inconclusive"),
        (3, 100, "supported"),
        (5, 100, "inconclusive"),
        (16, 100, "inconclusive"),
        (17, 100, "refuted"),
    ],
)
def test_beats_reads_the_exact_interval_of_the_share_beaten(higher, n, status):
    verdict = beats(at(5), (at(10 if k < higher else 0) for k in range(n)))
    assert verdict.status == status
    assert "higher than 90% of random controls" in str(verdict)
    share = stats.binomtest(n - higher, n).proportion_ci()
    assert (verdict.check.beaten.low, verdict.check.beaten.high) == pytest.approx(share)


def test_the_quantile_is_part_of_the_claim():
    controls = [at(10)] * 20 + [at(0)] * 80
    assert beats(at(5), controls, quantile=0.5)
    assert not beats(at(5), controls, quantile=0.9)
    with pytest.raises(ClaimsError, match="between 0 and 1"):
        beats(at(5), controls, quantile=90)


@pytest.mark.parametrize("luck", [1.5, -1.5])
def test_a_noisy_subject_neither_wins_nor_loses_by_luck(luck):
    quiet = [estimate(0.1 * noise(seed=k), "s") for k in range(1, 101)]
    assert beats(at(luck, sample="s"), quiet).status == "inconclusive"
    assert bool(beats(at(3 * luck, sample="s"), quiet)) == (luck > 0)


def test_a_control_is_compared_on_the_same_prompts():
    controls = [estimate(noise() - 0.01 + 0.001 * noise(seed=k), "s") for k in range(1, 40)]
    assert beats(estimate(noise(), "s"), controls)
    assert beats(estimate(noise()), controls).status == "inconclusive"


def test_a_certain_tie_counts_for_the_control():
    assert not beats(at(5, sample="s"), [at(5, sample="s")] * 39)
    assert not beats(at(5) * 0 + 0.1 + 0.2, [0.3] * 39)
    assert beats(right(28, 28), [right(28, 28)] * 39).status == "inconclusive"


def test_beats_says_what_it_lacks():
    assert "About 37 controls" in str(beats(at(5), [at(0)] * 4))
    assert "39 of the controls cannot be told" in str(beats(at(1), [at(0)] * 39))
    assert "at least 10" in str(beats(at(5, n=5), [at(0)] * 39))


def test_a_trend_needs_every_step():
    assert decreasing(at(k, seed=k) for k in (20, 10, 0))
    assert increasing(at(k, seed=k) for k in (0, 10, 20))
    assert not decreasing(at(k, seed=k) for k in (20, 0, 10))
    assert decreasing(at(k, seed=k) for k in (20, 1, 0)).status == "inconclusive"


def test_at_least_judges_its_parts_again_at_the_corrected_levels():
    barely, nulls = at(2.5), [at(0)] * 9
    assert barely > 0
    assert at_least(1, (e > 0 for e in [barely, *nulls])).status == "inconclusive"
    assert at_least(1, (e > 0 for e in [at(5), *nulls]))
    assert all_of(barely > 0 for _ in range(10))

    assert all_of(e > 0 for e in [-barely, *nulls]).status == "inconclusive"
    assert not all_of(e > 0 for e in [*nulls, at(-5)])
    assert not at_least(1, (-barely > 0 for _ in range(10)))


def test_at_least_counts():
    heads = [at(9), at(9), at(0), at(-9)]
    statuses = [at_least(k, (e > 0 for e in heads)).status for k in (1, 2, 3, 4)]
    assert statuses == ["supported", "supported", "inconclusive", "refuted"]


def test_corrections_compound_when_nested():
    inner = at_least(1, [at(2.5) > 0])
    assert inner.status == "supported"
    assert at_least(1, [inner, *(at(0) > 0 for _ in range(9))]).status == "inconclusive"


def test_at_least_refuses_what_is_true_by_default():
    for k, verdicts in ((0, [at(1) > 0]), (2, [at(1) > 0]), (1, [])):
        with pytest.raises(ClaimsError):
            at_least(k, verdicts)
    with pytest.raises(TypeError, match="takes verdicts"):
        at_least(1, [at(1).value > 0])


def paired(a, b, within=0.3):
    return independent(estimate(a, "s"), estimate(b, "s"), within=within)


def test_independence_is_refuted_by_dependence_of_any_shape():
    x = noise(240)
    assert not paired(x, x**2 + 0.5 * noise(240, seed=1))
    assert paired(x, noise(240, seed=1))
    assert paired(x, np.full(240, 0.5))


def test_the_margin_governs_the_refutation_of_independence_too():
    x = noise(3000)
    slight = 0.13 * x + noise(3000, seed=1)
    assert paired(x, slight, within=0.3)
    assert not paired(x, slight, within=0.03)


def test_finding_no_dependence_is_not_support():
    verdict = paired(noise(20), noise(20, seed=1))
    assert verdict.status == "inconclusive"
    assert "prompts would decide" in str(verdict)
    rare = np.arange(240) < 3
    assert paired(rare, rare[::-1]).status == "inconclusive"


def test_repeated_prompts_do_not_fake_dependence():
    labels = np.repeat(np.arange(20), 12)
    a, b = (estimate(noise(20, seed)[labels], "s", labels) for seed in (0, 1))
    assert independent(a, b, within=0.3).status == "inconclusive"


def test_independence_needs_pairs():
    with pytest.raises(ClaimsError, match="same sample"):
        independent(at(0), at(0), within=0.3)


def test_the_ledger_knows_which_verdicts_were_used():
    with ledger.opened(ledger.Ledger()) as book:
        forgotten, asserted, part = (at(5) > x for x in (0, 0.1, 0.2))
        assert asserted
        whole = at_least(1, [part])
    assert book.verdicts == [forgotten, asserted, part, whole]
    assert [v.used for v in book.verdicts] == [False, True, True, False]
    assert [v.nested for v in book.verdicts] == [False, False, True, False]
    assert forgotten.where[0] == __file__


def test_evidence_stores_each_measurement_once():
    def run(name, shift):
        origin = Origin("nll", {"circuit": name}, [f"prompt {k}" for k in range(28)])
        return estimate(noise(seed=shift) + shift, "s", origin=origin)

    with ledger.opened(ledger.Ledger(level=0.99)) as book:
        assert decreasing([run("empty", 9), run("circuit", 5), run("clean", 1)])
        assert largest([run("circuit", 5), run("clean", 1)]) < 7
    (trend, bound), measurements, prompts = evidence(book.verdicts, lambda file: "claims.py")

    assert [each.protocol["circuit"] for each in measurements] == ["empty", "circuit", "clean"]
    assert [part.measurements for part in trend.parts] == [[0, 1], [1, 2]]
    assert [point.value for point in trend.series] == pytest.approx([9, 5, 1])
    assert trend.parts[0].difference.value == pytest.approx(4)
    assert (bound.threshold, len(bound.series), len(prompts["s"])) == (7, 2, 28)
    assert bound.where.startswith("claims.py:")
    assert "99% interval" in bound.text


def test_an_unbounded_side_is_recorded_as_none():
    (check,), _, _ = evidence([at(1, n=3) > 0], str)
    assert (check.low, check.high, check.n) == (None, None, 3)


def test_a_recorded_difference_names_both_sides():
    a, b = (estimate(range(20), "prompts").named(name) for name in "ab")
    assert (a > b).check.difference.name == "a - b"
    assert (a > b + 1).check.difference.name == "a - (b + 1)"
