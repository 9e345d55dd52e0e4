"""The cases that the command line left out, and the commands that run them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pytest

from pytest_claims.record.inputs import ELSEWHERE
from pytest_claims.record.schema import Case
from pytest_claims.views import formatting
from pytest_claims.views.formatting import counted, grouped
from pytest_claims.views.terminal.lines import Line
from pytest_claims.views.terminal.table import one_line


def in_brief(cases: Sequence[Case], config: pytest.Config) -> Iterator[Line]:
    """Two or three lines, however many cases there are."""
    if not cases:
        return
    by_reason = grouped(cases, lambda case: case.message)
    text = one_line(f"{counted(len(cases), 'case')}: {'; '.join(_reasons(by_reason))}")
    yield Line(text, "not run", "yellow", brief=True)
    if len(by_reason) == 1:
        yield _command(cases, config)
    else:
        yield Line("-v lists them, with the commands that run them", indented=True)


def in_full(cases: Sequence[Case], config: pytest.Config) -> Iterator[Line]:
    for reason, group in grouped(cases, lambda case: case.message).items():
        yield Line(one_line(f"{counted(len(group), 'case')}: {reason}"), "not run", "yellow")
        for sentence in dict.fromkeys(map(formatting.sentence, group)):
            yield Line(one_line(sentence), indented=True)
        yield _command(group, config)


def _reasons(by_reason: dict[str, list[Case]]) -> list[str]:
    """The reasons that each name some models, as one; then the others."""
    models: dict[str, None] = {}
    of_models, others = [], []
    for reason, cases in by_reason.items():
        named = [[model for model in case.models if model in _words(reason)] for case in cases]
        if all(named):
            of_models.append(reason)
            models |= dict.fromkeys(model for each in named for model in each)
        else:
            others.append(reason)
    if len(of_models) > 1:
        return [*others, f"this run leaves out {', '.join(models)}"]
    return others + of_models


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _command(cases: Sequence[Case], config: pytest.Config) -> Line:
    """What runs these cases, with the paths that the record hides put back as they were typed."""
    words = shlex.split(cases[0].command)
    if len(cases) > 1:
        options = _widest(word for case in cases for word in shlex.split(case.command)[2:])
        words = ["pytest", *dict.fromkeys(case.file for case in cases), *options]
    typed = (path for word in config.invocation_params.args for path in re.split("[=,]", str(word)))
    by_name = {Path(path).name: path for path in typed}
    hidden = re.compile(rf"(?:\./)?{re.escape(ELSEWHERE)}([^,]+)")
    command = shlex.join(hidden.sub(lambda m: by_name.get(m[1], m[0]), word) for word in words)
    return Line(f"$ {command}", indented=True, whole=True)


def _widest(options: Iterable[str]) -> list[str]:
    """Each option once, and no `--model=a` beside `--model=a,b`."""
    parts = {option: set(re.split("[=,]", option)) for option in options}
    return [option for option, own in parts.items() if not any(own < p for p in parts.values())]
