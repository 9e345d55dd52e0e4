"""`badge.svg`, for a README or the top of a post."""

from pytest_claims.views import formatting
from pytest_claims.views.templating import MARKUP
from pytest_claims.views.view_model import ViewModel

GREEN, AMBER, RED, GREY = "#1a7f4b", "#946200", "#c0362c", "#666"


def render(view_model: ViewModel) -> str:
    """Green only when every case that ran is supported. Known findings make it amber."""
    ran = [case for case in view_model.cases if case.ran]
    message = formatting.summary(view_model.cases)
    moved = view_model.comparison is not None and view_model.comparison.moved
    if moved:
        message += ", differs from baseline"
    if unchecked := view_model.record.unchecked:
        message += f", {formatting.counted(len(unchecked), 'file')} not checked"
    if view_model.unexpected or moved or unchecked:
        colour = RED
    elif ran:
        colour = AMBER if any(case.as_known for case in ran) else GREEN
    else:
        colour = GREY
    template = MARKUP.get_template("badge.svg.jinja")
    return template.render(message=message, colour=colour, measured_on=view_model.measured_on)
