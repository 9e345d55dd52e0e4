"""Claims that take their sizes from `sample_size`."""

import json
import re
import textwrap

import pytest

from pytest_claims import ClaimsError, sample_size

HELPERS = """
import functools
import numpy as np
from pytest_claims import *
from pytest_claims.judging import Origin

def values(n, mean, seed=0):
    '''Any first 4, 8, 12... of them have this mean, and a standard deviation near 1.'''
    signs = np.resize([1, -1], n)
    return mean + signs * np.repeat(np.random.default_rng(seed).uniform(0.5, 1.5, n), 2)[:n]

def size(name, *arguments, **options):
    n = sample_size(*arguments, **options)
    with open("sizes.txt", "a") as log:
        print(name, n, file=log)
    return n
"""


@pytest.fixture
def grow(project):
    def run(source, *arguments, **options):
        project.claims(HELPERS + textwrap.dedent(source))
        log = project.write("sizes.txt", "")
        done = project.run(*arguments, **options)
        done.sizes = {}
        for name, n in map(str.split, log.read_text().splitlines()):
            done.sizes.setdefault(name, []).append(int(n))
        return done

    return run


def last_check(run, name="test_it"):
    return run.cases[name]["checks"][-1]


@pytest.mark.parametrize(
    ("mean", "verdict", "sizes", "level"),
    [
        (3, "supported", [28], 0.95),
        (-3, "refuted", [28], 0.95),
        (0.6, "supported", [28, 112], 0.998),  # Decided at first, but not past the guard.
        (0.2, "supported", [28, 112, 448], 0.998),
        (-0.2, "refuted", [28, 112, 448], 0.998),
        (0.12, "inconclusive", [28, 112, 448], 0.998),  # At 95% it would be supported.
    ],
)
def test_an_undecided_claim_grows(grow, project, mean, verdict, sizes, level):
    run = grow(f"""
        @claim("It is positive")
        def test_it(): assert estimate(values(size("n", 28), {mean})) > 0
    """)
    check = last_check(run)
    assert (run.verdicts["test_it"], run.sizes["n"]) == (verdict, sizes)
    assert run.status == (verdict != "supported")
    assert (check["look"], check["level"], check["n"]) == (len(sizes), level, sizes[-1])
    assert len(run.cases["test_it"]["checks"]) == len(run.cases["test_it"]["measurements"]) == 1
    said = f"n = {sizes[-1]}, {100 * level:g}% interval, look {len(sizes)} of 3"
    for view in (project.run("-v").table, project.stored.with_name("claims.html").read_text()):
        assert said in " ".join(view.split())


def test_the_last_look_is_final(grow):
    run = grow("""
        @claim("It is positive", known="inconclusive")
        def test_it(): assert estimate(values(size("n", 28), 0.05)) > 0
    """)
    message = run.cases["test_it"]["message"]
    assert run.status == 0
    assert re.search(r"final.*threshold of 0: at most 0\.1\d* below it and 0\.2\d* above", message)
    assert not re.search("would decide|more|fresh|again", message)


@pytest.mark.parametrize(
    ("options", "sizes"),
    [("28, at_most=200", [28, 112, 200]), ("28, 60", [28, 60]), ("2", [2, 32])],
)
def test_a_look_that_cannot_decide_is_skipped(grow, options, sizes):
    run = grow(f"""
        @claim("It is positive")
        def test_it(): assert estimate(values(size("n", {options}), 0)) > 0

        @claim("It is nearly always right")
        def test_perfect(): assert estimate([True] * size("right", 50)) > 0.99
    """)
    assert run.sizes == {"n": sizes, "right": [50, 800]}
    assert run.verdicts == {"test_it": "inconclusive", "test_perfect": "supported"}


def test_what_cannot_grow_keeps_its_one_look(grow):
    run = grow("""
        @pytest.fixture
        def early(): return estimate(values(size("fixture", 28), 0.2))

        @functools.cache
        def cached(): return estimate(values(sample_size(28), 0.6))

        @claim("Asked not to", grow=False)
        def test_off(): assert estimate(values(size("off", 28), 0.6)) > 0

        @claim("Asked not to, undecided", grow=False)
        def test_off_undecided(): assert estimate(values(sample_size(28), 0.2)) > 0

        @claim("In a fixture")
        def test_fixture(early): assert early > 0

        @claim("From a cache")
        @pytest.mark.parametrize("turn", [1, 2])
        def test_cached(turn): assert cached() > 0

        @claim("With no more to be had")
        def test_all(): assert estimate(values(size("all", 28, at_most=28), 0.6)) > 0
    """)
    assert run.sizes == {"off": [28], "fixture": [28], "all": [28]}
    assert {case["checks"][0]["level"] for case in run.cases.values()} == {0.95}
    assert list(run.verdicts.values()).count("supported") == 4
    assert "grow=False" in run.cases["test_off_undecided"]["message"]
    assert "made before the test began" in run.cases["test_fixture"]["message"]


def test_only_what_an_undecided_verdict_rests_on_grows(grow):
    run = grow("""
        def measure(name, mean):
            n = size(name, 28, key=name)
            return estimate(values(n, mean), origin=Origin(name, draw=name))

        @claim("All are positive")
        def test_it():
            assert measure("ranking", 0).value < 1
            assert measure("slight", 0.2) > 0
            assert measure("clear", 3) > 0
            assert measure("last", 0.2) > 0
    """)
    assert run.verdicts["test_it"] == "supported"
    grown, same = [28, 112, 448], [28] * 3
    assert run.sizes == {"ranking": same, "slight": grown, "clear": same, "last": grown}


def test_a_fixed_sample_keeps_the_first_looks_level_while_another_grows(grow):
    run = grow("""
        @claim("Both are positive")
        def test_it():
            assert estimate(values(sample_size(28), 0.2)) > 0
            assert estimate(values(40, 0.4)) > 0  # Too slight for a later look's level.
    """)
    assert (run.verdicts["test_it"], last_check(run)["level"]) == ("supported", 0.95)


def test_a_filtered_sample_grows_and_so_do_the_parts_of_a_verdict(grow):
    run = grow("""
        @claim("The filtered ones are positive")
        def test_filtered(): assert estimate(values(size("some", 32), 0.2)[4:]) > 0

        @claim("One is positive")
        def test_one():
            n = size("one", 28)
            assert at_least(1, [estimate(values(n, mean)) > 0 for mean in (3, 0)])

        @claim("They fall")
        def test_it(): assert decreasing(estimate(values(sample_size(28), m)) for m in (9, 0.3, 0))

        @claim("The median is positive")
        def test_median(): assert statistic(np.median, np.linspace(-0.6, 1, size("rows", 40))) > 0
    """)
    assert set(run.verdicts.values()) == {"supported"}
    assert run.sizes == {"some": [32, 128, 512], "one": [28], "rows": [40, 160, 640]}
    assert last_check(run)["look"] == 3


@pytest.mark.parametrize(
    ("subject", "better", "prompts", "controls"),
    [(9, 20, [28] * 3, [40, 160, 640]), (0.4, 10**6, [28, 112, 448], [100] * 3)],
)
def test_beats_grows_whichever_limits_it(grow, subject, better, prompts, controls):
    run = grow(f"""
        @claim("It beats random ones")
        def test_it():
            n = size("prompts", 28)
            numbers = range(1, size("controls", {controls[0]}) + 1)
            rivals = [estimate(values(n, 0 if k % {better} else 20)) for k in numbers]
            assert beats(estimate(values(n, {subject})), rivals)
    """)
    assert run.verdicts["test_it"] == "supported"
    assert run.sizes == {"prompts": prompts, "controls": controls}


def test_more_controls_are_not_drawn_when_none_can_be_told_from_the_subject(grow):
    run = grow("""
        @claim("It beats random ones")
        def test_it():
            n, count = size("prompts", 28), size("controls", 50)
            rivals = [estimate(values(n, k / count / 100)) for k in range(count)]
            assert beats(estimate(values(n, 0.009)), rivals)
    """)
    assert run.sizes == {"prompts": [28, 112, 448], "controls": [50] * 3}


def test_39_fixed_controls_are_enough_at_a_later_look_too(grow):
    run = grow("""
        @claim("It beats random ones")
        def test_it():
            n = size("prompts", 28)
            assert beats(estimate(values(n, 1)), [estimate(values(n, 0)) for _ in range(39)])

        @claim("It beats five, which more prompts cannot show")
        def test_few(): assert beats(estimate(values(size("few", 28), 1)), [0] * 5)
    """)
    assert run.verdicts == {"test_it": "supported", "test_few": "inconclusive"}
    assert run.sizes == {"prompts": [28, 112], "few": [28]}


def test_an_average_grows_its_members_and_not_their_prompts(grow):
    run = grow("""
        @claim("Controls are positive on average")
        def test_it():
            n = size("prompts", 400)
            means = 9 * values(size("sets", 12), 0.4)
            assert average(estimate(values(n, mean), "s") for mean in means) > 0
    """)
    assert run.verdicts["test_it"] == "supported"
    assert run.sizes == {"prompts": [400] * 3, "sets": [12, 48, 192]}


@pytest.mark.parametrize(("printed", "verdict"), [("0.40", "supported"), ("0.21", "inconclusive")])
def test_a_figure_is_checked_at_the_first_size(grow, project, printed, verdict):
    project.write("post.md", f"On 28 prompts the mean is {printed}, which is positive.")
    run = grow("""
        @claim("On {n} prompts the mean is {mean}", post="post.md")
        def test_it(said):
            n = size("n", 28)
            e = estimate(values(n, 0.2) + 0.2 * (np.arange(n) < 28))
            assert e > 0.02
            assert n == said.n
            assert e == said.mean
    """)
    assert (run.verdicts["test_it"], run.sizes["n"]) == (verdict, [28, 112, 448])
    assert (last_check(run)["n"], last_check(run)["value"]) == (28, pytest.approx(0.4))


def test_a_test_that_needs_one_size_keeps_it_and_is_told_so(grow):
    run = grow("""
        @claim("It is positive")
        @pytest.mark.parametrize("mean", [0, 0.6])
        def test_it(mean): assert estimate(values(sample_size(28), mean) + np.zeros(28)) > 0

        @claim("It is small")
        def test_plain():
            e = estimate(values(sample_size(28), 0.2))
            assert e.n == 28
            assert e > 0
    """)
    assert run.verdicts == {
        "test_it[0]": "inconclusive",
        "test_it[0.6]": "supported",
        "test_plain": "refuted",
    }
    assert "on more data the test fails (ValueError" in run.cases["test_it[0]"]["message"]
    assert "judged at one size only" in run.cases["test_it[0.6]"]["notes"][0]
    assert "claim(grow=False)" in run.cases["test_plain"]["message"]


SEVERAL = """
    @claim("It is positive")
    @pytest.mark.parametrize("mean", [3, 0.6, 0.2, 0])
    def test_it(mean, sign): assert estimate(values(sample_size(28), mean) * sign()) > 0
"""


def test_growth_is_the_same_under_selection_workers_and_variations(grow, project):
    project.with_lab()
    whole = grow(SEVERAL).cases
    assert grow(SEVERAL, "-k", "0.2").cases["test_it[0.2]"] == whole["test_it[0.2]"]
    assert grow(SEVERAL, "-n", "2", apart=True).cases == whole
    varied = grow(SEVERAL, "--vary").cases
    found = {name: [v["verdict"] for v in c.pop("variations")[:2]] for name, c in varied.items()}
    assert varied == whole
    assert found["test_it[0.2]"] == ["supported", "refuted"]


def test_stopping_at_another_look_is_not_a_move(grow, project):
    source = """
        @claim("It is positive")
        def test_it(): assert estimate(values(sample_size(28), 3) * {}) > {}
    """
    for first, then in ((0, 2.8), (2.8, 0)):
        grow(source.format(1, first), "--claims-report=old")
        assert grow(source.format(1, then), "--claims-baseline=old").status == 0
        moved = grow(source.format(1.01, then), "--claims-baseline=old")
        assert "28 of 28 values moved" in moved.out
    old = json.loads((project.root / "old/claims.json").read_text())
    assert old["claims"][0]["checks"][0]["look"] == 3


@pytest.mark.parametrize("arguments", [(0,), (2.5,), ("28",), (True,), (28, 0)])
def test_a_size_is_a_whole_number(arguments):
    with pytest.raises(ClaimsError, match="whole number"):
        sample_size(*arguments)


@pytest.mark.parametrize(("at_most", "look"), [(28, 0), (29, 1)])
def test_a_sample_that_is_all_there_is_has_no_looks(grow, at_most, look):
    run = grow(f"""
        from pytest_claims import sample_size

        @claim("It is positive")
        def test_it(): assert estimate(values(sample_size(28, at_most={at_most}), 3)) > 0
    """)
    assert last_check(run).get("look", 0) == look
    assert ("look 1 of 3" in last_check(run)["text"]) == bool(look)


def test_numbers_that_change_with_another_sample_are_judged_as_a_later_look(grow):
    run = grow("""
        @claim("Both are positive")
        def test_it():
            n = size("slight", 28)
            assert estimate(values(n, 0.6)) > 0
            assert estimate(values(size("clear", 40), 3, seed=n)) > 0
    """)
    assert run.sizes == {"slight": [28, 112], "clear": [40, 40]}
    assert (last_check(run)["look"], last_check(run)["level"]) == (2, 0.998)


@pytest.mark.parametrize(("at_most", "sizes"), [(55, [28]), (56, [28, 56])])
def test_the_guard_waits_only_for_twice_the_data(grow, at_most, sizes):
    run = grow(f"""
        @claim("It is positive")
        def test_it(): assert estimate(values(size("n", 28, {at_most}), 0.6)) > 0
    """)
    assert (run.verdicts["test_it"], run.sizes["n"]) == ("supported", sizes)


def test_the_guard_holds_for_controls_too(grow):
    run = grow("""
        @claim("Controls are positive on average")
        def test_it():
            means = 9 * values(size("sets", 12), 1.2)
            assert average(estimate(values(400, mean), "s") for mean in means) > 0
    """)
    assert (run.verdicts["test_it"], run.sizes["sets"]) == ("supported", [12, 48])


def test_prompts_that_are_paired_with_an_earlier_estimate_keep_their_number(grow):
    run = grow("""
        before = estimate(values(28, 0, seed=1), "probes")

        @claim("It rises, and another measure on those prompts is positive")
        def test_it():
            n = size("n", 28)
            assert estimate(values(n, 9), "probes") > before
            assert estimate(values(n, 0.6)) > 0
    """)
    assert (run.verdicts["test_it"], run.sizes["n"]) == ("supported", [28])


def test_a_look_is_taken_if_it_could_decide_any_of_the_comparisons(grow):
    run = grow("""
        @claim("It is positive, and nearly always right")
        def test_it():
            n = size("n", 50)
            assert estimate(values(n, 0.2)) > 0
            assert estimate([True] * n) > 0.99
    """)
    assert (run.verdicts["test_it"], run.sizes["n"]) == ("supported", [50, 200, 800])
