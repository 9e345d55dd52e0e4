"""`claims.html`: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from functools import cache

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from pytest_claims.record.schema import Case, Environment, Variation
from pytest_claims.views import formatting
from pytest_claims.views.page import anchors, cards, evidence, posts
from pytest_claims.views.templating import MARKUP
from pytest_claims.views.view_model import ViewModel


def render(view_model: ViewModel) -> str:
    groups = cards.groups(view_model)
    by_path = {post.path: posts.PostPart(post) for post in view_model.posts}
    return MARKUP.get_template("page/report.html.jinja").render(
        view_model=view_model,
        record=view_model.record,
        provenance=view_model.provenance,
        groups=groups,
        parts={p.case.id: p for group in groups for card in group.cards for p in card.parts},
        posts=by_path,
        title=_title(view_model, list(by_path.values()), groups),
        marks=posts.MARKS,
        models=_models(view_model.cases),
        environments=_environments(view_model),
        grid=_grid(view_model.cases),
        anchors=anchors,
        evidence=evidence,
        highlighted=cache(_highlighted),
    )


def _title(view_model: ViewModel, shown: list[posts.PostPart], groups: list[cards.Group]) -> str:
    if len(shown) == 1:
        return shown[0].title
    if len(shown) == 2 and sum(len(post.title) for post in shown) < 100:
        return f"The evidence for “{shown[0].title}” and “{shown[1].title}”"
    if shown:
        return f"The evidence for {len(shown)} posts"
    if len(groups) == 1 and groups[0].topic:
        return formatting.clip(groups[0].title, 120)
    name = view_model.provenance.repository.rpartition("/")[2]
    return f"The claims of {name}" if name else "Claims and their evidence"


_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


def _highlighted(code: str) -> Markup:
    """Pygments escapes the code."""
    return Markup(highlight(code, _LEXER, _FORMATTER))


def _models(cases: Sequence[Case]) -> dict[str, list[str]]:
    """The revisions of each model that was measured."""
    found: dict[str, set[str]] = {}
    for protocol in (m.protocol for case in cases for m in case.measurements):
        if protocol.get("model") and protocol.get("revision"):
            found.setdefault(str(protocol["model"]), set()).add(str(protocol["revision"]))
    return {model: sorted(found[model]) for model in sorted(found)}


def _environments(view_model: ViewModel) -> list[tuple[Environment, list[Case]]]:
    found: dict[str, tuple[Environment, list[Case]]] = {}
    for case in view_model.cases:
        if case.ran:
            environment = view_model.record.environment_of(case)
            found.setdefault(repr(environment), (environment, []))[1].append(case)
    return list(found.values())


def _grid(cases: Sequence[Case]) -> dict[tuple[str, str], dict[str, Variation]]:
    """For each choice and what it was changed to, the variation of each case by its id."""
    columns: dict[tuple[str, str], dict[str, Variation]] = {}
    for case in cases:
        for variation in case.variations:
            columns.setdefault((variation.choice, variation.label), {})[case.id] = variation
    choices = list(dict.fromkeys(choice for choice, _ in columns))
    return dict(sorted(columns.items(), key=lambda column: choices.index(column[0][0])))
