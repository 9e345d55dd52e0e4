"""A claim about every input: `@claim` with Hypothesis's `@given`."""

import functools
import hashlib
import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import hypothesis
import pytest
from hypothesis.errors import UnsatisfiedAssumption

from pytest_claims.errors import ClaimsError
from pytest_claims.judging.leaves import Mean
from pytest_claims.record.schema import Measurement, Point, Search
from pytest_claims.running import assert_lint, hypothesis_internals
from pytest_claims.running.outcome import Attempt, Ending

__tracebackhide__ = True

LONGEST_INPUT = 2000
"""The characters of one drawn value that a counterexample keeps."""
LONGEST_LABEL = 200
"""The characters of an input that the record keeps beside each value measured on it."""


def prepare(item: pytest.Function) -> None:
    """Make the search repeatable, and fit for a test that runs a model. Its size is the user's."""
    test: Any = item.function
    settings = hypothesis_internals.settings_of(test)
    changed = hypothesis.settings(
        settings,
        deadline=None,
        database=None,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[phase for phase in settings.phases if phase != hypothesis.Phase.explain],
    )
    hypothesis_internals.replace_settings(test, changed)
    if not hypothesis_internals.has_seed(test):
        hypothesis.seed(item.config.getoption("hypothesis_seed", None) or 0)(test)


@contextmanager
def searching(item: pytest.Function, attempt: Attempt) -> Iterator[None]:
    """Run each input as an attempt of its own, and leave in `attempt` only the one that matters."""
    handle = item.obj.hypothesis
    search = _Search(handle.inner_test, set(item.funcargs) | {"self"}, attempt)

    @functools.wraps(search.test)
    def one_input(*args: Any, **kwargs: Any) -> Any:
        return search.run(*args, **kwargs)

    with pytest.MonkeyPatch.context() as patch, hypothesis_internals.without_local_constants():
        patch.setattr(handle, "inner_test", one_input)
        try:
            yield
        except BaseException as error:
            search.finish(error)
            raise
        search.finish(None)


class _Search:
    def __init__(self, test: Callable[..., Any], fixtures: set[str], whole: Attempt) -> None:
        self.test = test
        self._fixtures = fixtures
        self._whole = whole
        self._tried = 0
        self._asserted = False
        self._kept: Attempt | None = None
        self._failing: list[str] | None = None
        self._at_failure: list[Mean] = []
        self._bad_input: ClaimsError | None = None
        self._means: dict[tuple[str, int], list[tuple[str, Mean]]] = defaultdict(list)
        """By name and by order within an input: each input, and what was measured on it."""

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._bad_input:  # shrinking would try a missing model hundreds of times
            raise self._bad_input
        given = inspect.signature(self.test).bind(*args, **kwargs).arguments
        drawn = [f"{k}={v!r:.{LONGEST_INPUT}}" for k, v in given.items() if k not in self._fixtures]
        attempt = Attempt(self._whole.ledger.level, self._whole.root)
        means: list[Mean] = []
        attempt.ledger.on_estimate = means.append
        if self._failing is None:
            attempt.ledger.on_estimate = functools.partial(self._note, drawn, means, Counter())
        try:
            with attempt.opened():
                result = self.test(*args, **kwargs)
        except UnsatisfiedAssumption:
            raise
        except ClaimsError as error:
            self._bad_input = error
            raise
        except (Exception, pytest.fail.Exception):
            self._count_try()
            # Hypothesis ends by running the shrunk input again, so the last failure is that one.
            self._kept, self._failing, self._at_failure = attempt, drawn, means
            raise
        self._count_try()
        self._kept = self._kept or attempt
        self._asserted = self._asserted or any(truth.asserted for truth in attempt.truths)
        self._whole.fault = self._whole.fault or attempt.misuse()
        return result

    def _count_try(self) -> None:
        """What is run after the first failure only shrinks it."""
        if self._failing is None:
            self._tried += 1

    def _note(self, drawn: list[str], means: list[Mean], names: Counter[str], mean: Mean) -> None:
        means.append(mean)
        name = mean.origin.name if mean.origin else "values"
        names[name] += 1
        label = re.sub(r" at 0x[\da-f]+", "", ", ".join(drawn))[:LONGEST_LABEL]
        self._means[name, names[name]].append((label, mean))

    def _measurements(self) -> Iterator[tuple[Measurement, list[str]]]:
        """One value for each input, so that `diff` sees a move that flips no verdict."""
        for (name, _), found in self._means.items():
            inputs = [label for label, _ in found]
            first, *others = (mean.origin.protocol if mean.origin else {} for _, mean in found)
            shared = {k: v for k, v in first.items() if all(each.get(k) == v for each in others)}
            key = f"inputs-{hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]}"
            values = [float(mean.value) for _, mean in found]
            yield Measurement(name=name, values=values, sample=key, protocol=shared), inputs

    def finish(self, error: BaseException | None) -> None:
        whole = self._whole
        whole.search = Search(tried=self._tried)
        whole.searched = list(self._measurements())
        if self._kept:
            whole.truths += self._kept.truths
            whole.ledger.verdicts += self._kept.ledger.verdicts
            whole.ledger.notes += self._kept.ledger.notes
        if self._failing is not None:
            draws = [note for note in getattr(error, "__notes__", ()) if note.startswith("Draw ")]
            whole.search.counterexample = ", ".join([*self._failing, *draws])
            whole.search.measured = [_value_of(mean) for mean in self._at_failure]
        elif not self._tried:
            whole.fault = Ending("error", "the search tried no input: check its settings")
        elif not self._asserted and not assert_lint.has_assert(self.test):
            whole.fault = whole.fault or Ending(
                "error", "the test asserts nothing, so no input could refute it: add an `assert`"
            )


def _value_of(mean: Mean) -> Point:
    name = mean.origin.name if mean.origin else ""
    return Point(name=name, value=float(mean.value), low=None, high=None, n=len(mean.values))
