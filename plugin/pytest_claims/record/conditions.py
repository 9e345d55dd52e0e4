"""What a set of results was measured on: the models, the dtypes and the corpora."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_claims.record.schema import Case

_CORPUS_IN_TEXT = re.compile(r"corpus[ =]\(file=([^,)]+)")


@dataclass(frozen=True)
class Conditions:
    models: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    corpora: tuple[str, ...] = ()


def conditions(cases: Iterable[Case]) -> Conditions:
    """Those of the cases that ran, by their protocols or, with no measurement, their commands."""
    models: set[str] = set()
    dtypes: set[str] = set()
    corpora: set[str] = set()
    for case in cases:
        if not case.ran:
            continue
        models.update(case.models)
        protocols = [m.protocol for m in case.measurements if m.protocol]
        for protocol in protocols:
            if (model := protocol.get("model")) and model not in case.aliases:
                models.add(str(model))
            if dtype := protocol.get("dtype"):
                dtypes.add(str(dtype))
            corpora.update(_corpora(protocol))
        if not protocols:
            dtypes.update(_option(case, "--model-dtype"))
            corpora.update(PurePosixPath(path).name for path in _option(case, "--corpus"))
    return Conditions(tuple(sorted(models)), tuple(sorted(dtypes)), tuple(sorted(corpora)))


def _option(case: Case, name: str) -> list[str]:
    """The values that the case's command gives this option."""
    try:
        words = shlex.split(case.command)
    except ValueError:  # Masking a secret may have taken a quote with it.
        words = case.command.split()
    return [word.removeprefix(f"{name}=") for word in words if word.startswith(f"{name}=")]


def _corpora(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from _CORPUS_IN_TEXT.findall(value)
    elif isinstance(value, list):
        for member in value:
            yield from _corpora(member)
    elif isinstance(value, dict):
        corpus = value.get("corpus")
        if isinstance(corpus, dict) and "file" in corpus:
            yield str(corpus["file"])
        elif isinstance(corpus, str):
            yield corpus
        yield from _corpora(list(value.values()))
