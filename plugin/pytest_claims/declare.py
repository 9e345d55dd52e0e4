"""`claim` and `waive`: what a claims file declares."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.packages import OURS

__tracebackhide__ = True

_DECLARED = "__claims__"
_FINDINGS = ("refuted", "inconclusive")


@dataclass(frozen=True)
class Claim:
    """The argument of the `claim` mark. Paths are relative to the test file."""

    sentence: str
    post: str | Path | None = None
    known: str | Mapping[str, str] | None = None
    source: bool = False
    each_row: bool = False
    data: tuple[str | Path, ...] = ()
    line: int = field(default=0, compare=False)
    grow: bool = True
    also: tuple[str, ...] = ()


@dataclass(frozen=True)
class Waive:
    sentence: str
    post: str | Path
    reason: str
    source: bool
    rows: tuple[str, ...]
    models: tuple[str, ...]
    line: int


def claim(
    sentence: str,
    post: str | Path | None = None,
    known: str | Mapping[str, str] | None = None,
    *,
    source: bool = False,
    each_row: bool = False,
    also: str | Iterable[str] = (),
    data: str | Path | Iterable[str | Path] = (),
    grow: bool = True,
) -> pytest.MarkDecorator:
    """Make a test a claim: it ends with a verdict, and goes into the record.

        @claim("The treatment helps")
        def test_helps():
            assert estimate(range(1, 30)) > 0

    `post` is the file that prints `sentence`, and `also` are other sentences of it that the same
    test checks. `data` names files that the result rests on and that Python does not open itself.
    Paths are relative to the test file. `known` is "refuted" or "inconclusive", or a dict of
    these by model: the run is then green only while the claim ends that way. With `grow=False`,
    an undecided claim is not run again on more prompts or controls.
    """
    if callable(sentence):
        raise ClaimsError('@claim needs the sentence that it checks: write @claim("...")')
    _require_text(sentence, "claim", "a sentence")
    if post is not None:
        _require_path(post, "claim(post=)")
    else:
        for option, given in {
            "each_row=True": each_row,
            "source=True": source,
            "also=": also,
        }.items():
            if given:
                raise ClaimsError(f"claim({option}) looks in a post: name it with post=")
    others = _several(also)
    for other in others:
        _require_text(other, "claim", "each sentence of also=")
    if others and each_row:
        raise ClaimsError("claim(also=) cannot go with each_row=True: quote the one row instead")
    if known is not None:
        _require_findings(known)
    if not isinstance(grow, bool):
        raise ClaimsError(f"claim(grow=) takes True or False, not {grow!r}")
    files = _several(data)
    for file in files:
        _require_path(file, "claim(data=)")
    caller = sys._getframe(1)
    made = Claim(sentence, post, known, source, each_row, files, caller.f_lineno, grow, others)
    _declare(made, caller)
    return pytest.mark.claim(made)


def waive(
    sentence: str,
    post: str | Path,
    reason: str,
    *,
    source: bool = False,
    rows: str | int | Iterable[str | int] | None = None,
    models: str | Iterable[str] | None = None,
) -> None:
    """Let the gate excuse a sentence's unchecked figures, and its cases that were not run.

        waive("Wang et al. report {ld}", post="ioi.md", reason="quoted from the paper")

    `rows` (first cells, or numbers from 0) and `models` narrow the waiver.
    """
    caller = sys._getframe(1)
    if caller.f_code.co_name != "<module>" or Path(caller.f_code.co_filename).stem == "conftest":
        raise ClaimsError("waive() belongs at the top level of a claims file")
    _require_text(sentence, "waive", "a sentence")
    _require_text(reason, "waive", "a reason")
    _require_path(post, "waive(post=)")
    narrowed = _names(rows, "rows"), _names(models, "models")
    _declare(Waive(sentence, post, reason, source, *narrowed, caller.f_lineno), caller)


def marks_of(node: pytest.Item) -> list[pytest.Mark]:
    """A test's `claim` marks. In a file that uses nothing of ours, they are the project's own."""
    marks = list(node.iter_markers("claim"))
    if marks and not claim_of(node) and not any("post" in mark.kwargs for mark in marks):
        names = vars(getattr(node, "module", node)).values()
        homes = (getattr(each, "__module__", getattr(each, "__name__", "")) for each in names)
        if not any(str(home).startswith(OURS) for home in homes):
            return []
    return marks


def claim_of(node: pytest.Item) -> Claim | None:
    mark = node.get_closest_marker("claim")
    return mark.args[0] if mark and mark.args and isinstance(mark.args[0], Claim) else None


def declared_in(module: object) -> list[Claim | Waive]:
    """What a module's own code has declared, whether or not it reached a test."""
    return list(getattr(module, "__dict__", {}).get(_DECLARED, ()))


def _declare(made: Claim | Waive, caller: FrameType) -> None:
    caller.f_globals.setdefault(_DECLARED, []).append(made)


def _several(given: Any) -> tuple[Any, ...]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(given if many else [given])


def _names(given: object, option: str) -> tuple[str, ...]:
    if given is None:
        return ()
    names = _several(given)
    if not names or not all(isinstance(name, str | int) for name in names):
        raise ClaimsError(f"waive({option}=) takes a name or a list of names, not {given!r}")
    return tuple(map(str, names))


def _require_text(given: object, function: str, what: str) -> None:
    if not isinstance(given, str) or not given.strip():
        raise ClaimsError(f"{function}() needs {what} in words, not {given!r}")


def _require_path(given: object, option: str) -> None:
    if not isinstance(given, str | Path) or not given:
        raise ClaimsError(f"{option} takes a path from the test file's folder, not {given!r}")


def _require_findings(known: object) -> None:
    by_model = known if isinstance(known, Mapping) else {"": known}
    if not all(isinstance(model, str) and end in _FINDINGS for model, end in by_model.items()):
        raise ClaimsError(
            'claim(known=) takes "refuted", "inconclusive" or a dict of these by model, '
            f"not {known!r}"
        )
