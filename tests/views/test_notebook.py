"""Estimates and verdicts, as a notebook shows them."""

import numpy as np
import pytest

from pytest_claims import (
    at_least,
    average,
    beats,
    estimate,
    exact,
    increasing,
    largest,
    ledger,
    statistic,
)
from tests.helpers.screen import cut_off, middle

NOISE = np.resize([-1.0, 1.0], 40)


def around(mean):
    return estimate(mean + NOISE)


@pytest.fixture
def show(visit, tmp_path):
    def show(thing, **options):
        file = tmp_path / "output.html"
        host = "<!doctype html><meta charset=utf-8><p class='quiet key' id=host>The notebook</p>"
        file.write_text(host + thing._repr_html_(), encoding="utf-8")
        return visit(file, **options)

    return show


def test_an_estimate_is_drawn_with_its_interval_and_its_values(show):
    page = show(around(3).named("<b>gain</b>"), width=390, unfold=True)
    assert "<b>gain</b>" in page.inner_text(".quantity")
    assert "Measured 3.00 [2.68, 3.32] n = 40, 95% interval" in page.inner_text(".numbers")
    assert page.locator(".bars").is_visible() and not cut_off(page)
    assert page.locator("#host").evaluate("p => getComputedStyle(p).fontSize") == "16px"


def test_a_verdict_is_drawn_against_its_threshold(show):
    page = show(around(3) < 1)
    assert page.inner_text(".chip").endswith("refuted")
    assert middle(page.locator(".estimate")) > middle(page.locator(".threshold"))
    assert "would decide it" in show(around(0.2) > 0).inner_text(".remark")


@pytest.mark.parametrize(
    ("make", "mark"),
    [
        (lambda: exact(26), "exact"),
        (lambda: estimate([1.0]), "unbounded"),
        (lambda: around(3) / around(4), 'class="interval"'),
        (lambda: average([0.9, 0.91, 0.92]), 'class="interval"'),
        (lambda: statistic(np.median, np.arange(40)), 'class="interval"'),
        (lambda: increasing([around(1), around(3)]), 'class="band"'),
        (lambda: largest([around(1), around(3)]) > 2, "largest of these 2"),
        (lambda: beats(around(5), [around(i / 50) for i in range(40)]), 'class="controls"'),
        (lambda: at_least(1, [around(3) > 0, around(0) > 0]), "at least 1 of these 2"),
    ],
)
def test_each_kind_of_result_has_its_picture(make, mark):
    assert mark in make()._repr_html_().partition("</style>")[2]


def test_looking_neither_uses_a_verdict_nor_counts_as_picking():
    with ledger.opened(ledger.Ledger()) as book:
        estimates = [around(mean) for mean in range(5)]
        for each in estimates:
            each._repr_html_()
        verdict = estimates[-1] > 0
        verdict._repr_html_()
    assert book.verdicts == [verdict] and not book.scans
    assert not verdict.used and verdict.chances == 1
