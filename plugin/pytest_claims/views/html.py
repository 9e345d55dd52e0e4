"""`claims.html`: one file, with no script and nothing to fetch."""

import hashlib
import math
from collections.abc import Sequence

from pytest_claims.record.schema import Case, Environment, HeatMap, Variation
from pytest_claims.views import forests, plots
from pytest_claims.views.details import details
from pytest_claims.views.templating import MARKUP
from pytest_claims.views.view_model import ViewModel


def render(view_model: ViewModel) -> str:
    return MARKUP.get_template("claims.html.jinja").render(
        view_model=view_model,
        record=view_model.record,
        environments=_environments(view_model),
        grid=_grid(view_model.cases),
        anchor=_anchor,
        shade=_shade,
        details=details,
        forests=forests,
        plots=plots,
    )


def _anchor(name: str) -> str:
    """The same in every run, so that a link to a claim lasts."""
    return "c" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10]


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


def _shade(heat_map: HeatMap) -> list[list[tuple[str, int]]]:
    """Each cell's text, and its distance from the centre from −100 to 100."""

    def offset(value: float | None) -> float:
        return value - heat_map.centre if value is not None and plots.drawable(value) else 0.0

    reach = max((abs(offset(value)) for row in heat_map.values for value in row), default=0) or 1
    places = max(0, 2 - math.floor(math.log10(reach)))

    def text(value: float | None) -> str:
        return "" if value is None else f"{value:z.{places}f}".replace("-", "−")

    return [[(text(v), round(100 * offset(v) / reach)) for v in row] for row in heat_map.values]
