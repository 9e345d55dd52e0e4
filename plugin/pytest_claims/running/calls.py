"""Calling a claim's test function: once for each look, under a tracer or as a search."""

import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

from pytest_claims.declare import Claim
from pytest_claims.judging.growth import Looks
from pytest_claims.record.inputs import relative
from pytest_claims.running.loops import LoopTracer
from pytest_claims.running.outcome import Attempt, Ending

__tracebackhide__ = True


def is_search(item: pytest.Function) -> bool:
    hypothesis = sys.modules.get("hypothesis")  # A test that uses it has imported it.
    return hypothesis is not None and bool(hypothesis.is_hypothesis_test(item.obj))


def looks_of(item: pytest.Function, claim: Claim) -> Looks:
    if not claim.grow:
        return Looks("it has grow=False")
    if "subtests" in item.fixturenames or isinstance(item.instance, unittest.TestCase):
        return Looks("subtests and unittest report a failure before it can be judged again")
    return Looks()


def grown(
    item: pytest.Function,
    attempt: Attempt,
    goes_on: Callable[[BaseException | None], bool],
    raised: list[BaseException],
) -> BaseException | None:
    """Take the looks that follow a first one, and give what the last raised."""
    while goes_on(error := next(iter(raised), None)):
        raised = run_again(item, attempt)
    return error


def run_again(item: pytest.Function, attempt: Attempt) -> list[BaseException]:
    with caught() as raised, calling(item, attempt):
        item.runtest()
    return raised


@contextmanager
def calling(item: pytest.Function, attempt: Attempt) -> Iterator[None]:
    if not is_search(item):
        loops = LoopTracer(item.function)
        with loops.tracing():
            yield
        if idle := loops.idle:
            attempt.fault = Ending(
                "error",
                "this loop ran no times, so its assert checked nothing.\n"
                "Look for an empty list, a filter that nothing passes or a used-up generator.",
                f"{relative(idle.file, attempt.root)}:{idle.line}",
            )
        return
    from pytest_claims.running import hypothesis_support

    with hypothesis_support.searching(item, attempt):
        yield


@contextmanager
def caught() -> Iterator[list[BaseException]]:
    """Keep any failure but a wish to stop the whole run."""
    errors: list[BaseException] = []
    try:
        yield errors
    except (KeyboardInterrupt, pytest.exit.Exception):
        raise
    except BaseException as error:
        errors.append(error)
