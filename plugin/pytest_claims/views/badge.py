"""`badge.svg`, for a README or the top of a post."""

from pytest_claims.views import formatting
from pytest_claims.views.templating import MARKUP
from pytest_claims.views.view_model import Outline

GREEN, AMBER, RED, GREY = "#1a7f4b", "#946200", "#c0362c", "#666"


def render(outline: Outline) -> str:
    """Green only when every case that ran is supported. Known findings make it amber."""
    ran = [case for case in outline.cases if case.ran]
    message = formatting.summary(outline.cases)
    moved = outline.comparison is not None and outline.comparison.moved
    if moved:
        message += ", differs from baseline"
    if outline.unexpected or moved:
        colour = RED
    elif ran:
        colour = AMBER if any(case.as_known for case in ran) else GREEN
    else:
        colour = GREY
    return MARKUP.get_template("badge.svg.jinja").render(message=message, colour=colour)
