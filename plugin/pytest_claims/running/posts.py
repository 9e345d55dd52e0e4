"""Posts during a pytest run: a case's place in its post, the fixture `said`, and `each_row`."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from pytest_claims.declare import Claim, Waive
from pytest_claims.errors import ClaimsError
from pytest_claims.gate.waivers import contexts_for
from pytest_claims.posts.captures import composed, figures_of, joined
from pytest_claims.posts.document import Block
from pytest_claims.posts.figures import Printed
from pytest_claims.posts.matcher import Match
from pytest_claims.posts.post import Post, Unbound
from pytest_claims.posts.sentence import parse
from pytest_claims.posts.uses import uses
from pytest_claims.record.inputs import ELSEWHERE, relative
from pytest_claims.record.schema import Binding, Check, Context, Waiver

__tracebackhide__ = True

_ROW = "claim_row"
_POSTS = pytest.StashKey[dict[str, Post | ClaimsError]]()


@dataclass(frozen=True)
class _Place:
    """Where a case stands in its post, or why it stands nowhere."""

    match: Match | None = None
    problem: str = ""
    row: int | None = None
    label: str = ""
    matches: tuple[Match, ...] = ()
    """Every place where one of its sentences stands. `match` has the fields of them all."""


_PLACE = pytest.StashKey[_Place]()


class Said:
    """What the post prints for each field of the claim's sentence: `said.ld` for `{ld}`."""

    def __init__(self, values: dict[str, Any]) -> None:
        vars(self).update(values)

    def __getattr__(self, name: str) -> Any:
        fields = ", ".join(f"{{{field}}}" for field in vars(self)) or "none"
        raise AttributeError(f"the claim's sentence has no {{{name}}}; its fields: {fields}")

    def __repr__(self) -> str:
        return f"said({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def post_path(file: Path, post: str | Path, root: Path) -> str:
    """The name in the record of a post that the test file `file` names."""
    return relative(file.parent / post, root)


def generate_rows(metafunc: pytest.Metafunc, claim: Claim) -> None:
    """Make a case of each body row. If there is no such table, one case reports that."""
    try:
        post = _post(metafunc.definition, claim)
        if claim.source:
            raise Unbound("each_row=True reads a table as it is shown: leave out source=True")
        rows = post.rows(claim.sentence)
    except ClaimsError as error:
        places, labels = [_Place(problem=str(error))], ["table"]
    else:
        places = [_row_place(post, claim, number, *row) for number, row in enumerate(rows)]
        labels = [_label(place, row.text) for place, (row, _) in zip(places, rows, strict=True)]
        places = [replace(p, label=label) for p, label in zip(places, labels, strict=True)]
    # The row is a parameter of the case, whether or not the function asks for it.
    metafunc.fixturenames.append(_ROW)
    if "{model}" in claim.sentence and "model" in metafunc.fixturenames:
        cases = list(zip(places, labels, strict=True))
        metafunc.parametrize([_ROW, "model"], cases, ids=labels, indirect=["model"])
    else:
        metafunc.parametrize(_ROW, places, ids=labels)


def row_label(item: pytest.Item, claim: Claim) -> str:
    return _place(item, claim).label


def binding(item: pytest.Item, claim: Claim) -> Binding:
    place = _place(item, claim)
    return Binding(
        post=post_path(item.path, claim.post or "", item.config.rootpath),
        source=claim.source,
        row=place.row,
        captured=_post(item, claim).captured(place.match) if place.match else [],
        also=list(claim.also),
        contexts=_post(item, claim).contexts_of(place.matches) if place.match else [],
    )


def waived_text(module: pytest.Module, made: Waive, waiver: Waiver) -> list[Context]:
    try:
        return contexts_for(waiver, _post(module, made))
    except ClaimsError:  # The gate will say why the post cannot be read.
        return []


def require(item: pytest.Item, claim: Claim) -> Match:
    place = _place(item, claim)
    if place.match is None:
        raise Unbound(place.problem)
    return place.match


def said(item: pytest.Item, claim: Claim) -> Said:
    from pytest_claims.judging import Figure

    match, document = require(item, claim), _post(item, claim).document

    def figure(name: str, number: Printed) -> Figure:
        assert number.value is not None
        line = document.line(number.origin)
        return Figure(name=name, text=number.text, value=number.value, step=number.step, line=line)

    values: dict[str, Any] = {}
    for name, value in match.values.items():
        if isinstance(value, list):
            values[name] = [figure(f"{name}[{at}]", member) for at, member in enumerate(value)]
        elif isinstance(value, Printed):
            values[name] = figure(name, value)
        else:
            values[name] = value and composed(value)
    return Said(values)


def unchecked(item: pytest.Item, claim: Claim, checks: list[Check]) -> list[str]:
    """The figures that the sentence captured and no check used."""
    match, used = _place(item, claim).match, uses(checks)
    figures = figures_of(match) if match else []
    return [f"{{{name}}} ({number.text})" for name, number in figures if name not in used]


def _post(node: pytest.Item | pytest.Module, claim: Claim | Waive) -> Post:
    """Each post is read once, so every case of a run sees the same text."""
    posts, root = node.config.stash.setdefault(_POSTS, {}), node.config.rootpath
    name = post_path(node.path, claim.post or "", root)
    if name not in posts:
        try:
            path = node.path.parent / (claim.post or "")
            if not Path(os.path.normpath(path)).exists():
                raise ClaimsError(
                    f"there is no post {name}: post= starts at the test file's folder"
                )
            far = name.startswith(ELSEWHERE)
            posts[name] = Post(path.name, path.parent) if far else Post(name, root)
        except ClaimsError as error:
            posts[name] = error
    if isinstance(post := posts[name], ClaimsError):
        raise ClaimsError(str(post))
    return post


def _place(item: pytest.Item, claim: Claim) -> _Place:
    row = getattr(getattr(item, "callspec", None), "params", {}).get(_ROW)
    if isinstance(row, _Place):
        return row
    if _PLACE not in item.stash:
        try:
            if claim.each_row:
                raise Unbound("each_row=True needs a test function that pytest can parametrise")
            if "{model}" in claim.sentence and "model" in parse(claim.sentence).names:
                raise Unbound(
                    "{model} picks the model only with each_row=True: for plain text, "
                    "write {model:text}"
                )
            matches = _post(item, claim).bind(claim.sentence, source=claim.source, also=claim.also)
            item.stash[_PLACE] = _Place(joined(matches), matches=tuple(matches))
        except ClaimsError as error:
            item.stash[_PLACE] = _Place(problem=str(error))
    return item.stash[_PLACE]


def _row_place(post: Post, claim: Claim, number: int, row: Block, match: Match | None) -> _Place:
    try:
        match = post.require_fit(claim.sentence, row, match)
        return _Place(match, row=number, matches=(match,))
    except Unbound as error:
        return _Place(problem=str(error), row=number)


def _label(place: _Place, row: str) -> str:
    """The row's model, or else its first cell."""
    model = place.match.values.get("model") if place.match else None
    return (
        composed(model if isinstance(model, str) else row.partition("|")[0].strip()[:40]) or "row"
    )
