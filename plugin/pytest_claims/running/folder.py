"""The report folder before a run: whether it may be written, and that its record is in doubt."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pytest

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store, unfinished
from pytest_claims.record.inputs import relative
from pytest_claims.running.files import claims_files
from pytest_claims.running.state import RunState, report_folder


def begin(state: RunState, cases: list[str]) -> None:
    """Call before these cases run, so that no time is spent on results that cannot be saved."""
    from pytest_claims.report import require_ours

    try:
        require_ours(state.report_folder)
    except OSError as error:
        raise ClaimsError(f"cannot read the report in {state.report_folder}: {error}") from None
    unfinished.begin(state.report_folder, cases)


def note_broken_files(config: pytest.Config, paths: Iterable[Path]) -> None:
    """Put the record in doubt for each of these files, not imported, that has to do with claims."""
    folder, root = report_folder(config), config.rootpath
    if not (folder / store.NAME).exists():
        return
    with suppress(ClaimsError, OSError):
        cases = store.load(folder).claims
        for path in paths:
            place = path.parent if path.name == "conftest.py" else path
            name = relative(place, root)
            if any(case.is_within({name}) for case in cases) or claims_files([place], root):
                unfinished.begin(folder, [name])
