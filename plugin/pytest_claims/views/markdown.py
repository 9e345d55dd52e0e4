"""`claims.md`, which fits a pull-request comment."""

from pytest_claims.views.templating import MARKDOWN
from pytest_claims.views.view_model import ViewModel

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is left for whatever posts the comment."""


def render(view_model: ViewModel) -> str:
    template = MARKDOWN.get_template("claims.md.jinja")
    expected = [case for case in view_model.cases if not case.fails_the_run]
    # Rows are cut from the cases that went as expected before any that needs attention.
    rows = 1000
    while True:
        spare = max(0, rows - len(view_model.unexpected))
        text = template.render(view_model=view_model, expected=expected, rows=rows, spare=spare)
        size = len(text.encode(errors="replace"))
        if size <= MAX_BYTES or not rows:
            return text
        rows = int(rows * 0.95 * MAX_BYTES / size)
