"""The pytest entry point. Every pytest run loads it, so it imports the rest only for a claim."""

import argparse
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

import pytest

from pytest_claims import hookspecs, ledger
from pytest_claims.declare import claim_of
from pytest_claims.errors import ClaimsError
from pytest_claims.ledger import DEFAULT_LEVEL
from pytest_claims.running.reads import Reads
from pytest_claims.running.session import ClaimsSession

_READS = pytest.StashKey[Reads]()


def _level(text: str) -> float:
    try:
        if DEFAULT_LEVEL <= float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(
        f"the level is at least {DEFAULT_LEVEL} and below 1, such as 0.99, not {text}"
    )


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("claims", "checking written claims")
    group.addoption(
        "--claims-report",
        metavar="DIR",
        type=Path,
        help="where to write the record and its views (default: reports/latest under the rootdir)",
    )
    group.addoption(
        "--claims-level",
        metavar="LEVEL",
        type=_level,
        default=DEFAULT_LEVEL,
        help=f"raise the confidence level of every interval (default: {DEFAULT_LEVEL})",
    )
    group.addoption(
        "--claims-baseline",
        metavar="DIR",
        type=Path,
        help="fail if a verdict or a per-prompt value has moved since the report in DIR",
    )
    group.addoption(
        "--claims-tolerance",
        metavar="T",
        type=float,
        help="how far a per-prompt value may move from the baseline (default: set by the dtype)",
    )


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    _reads(early_config)
    try:
        return (yield)
    except Exception as error:
        if conftest := getattr(error, "path", None):
            from pytest_claims.running.folder import note_broken_files

            note_broken_files(early_config, [conftest])
        raise


def _reads(config: pytest.Config) -> Reads:
    """Watching starts before the first conftest, unless it is a conftest that loads the plugin."""
    if _READS not in config.stash:
        config.stash[_READS] = Reads(config)
    return config.stash[_READS]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a test made a claim by pytest_claims.claim")
    config.addinivalue_line("markers", "models(*names): the models that a claim is about")
    config.pluginmanager.register(ClaimsSession(config, _reads(config)), "claims-session")
    if (level := config.getoption("claims_level")) != DEFAULT_LEVEL:
        # For verdicts made outside any claim, at import or in a shared fixture.
        run = ExitStack()
        run.enter_context(ledger.opened(ledger.Ledger(level=level)))
        config.add_cleanup(run.close)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    claim = claim_of(metafunc.definition)
    if claim and claim.each_row:
        from pytest_claims.running import posts

        posts.generate_rows(metafunc, claim)


@pytest.fixture
def said(request: pytest.FixtureRequest) -> object:
    """What the post prints for each `{name}` of the claim's sentence, as `said.name`."""
    claim = claim_of(request.node)
    if claim is None or claim.post is None:
        raise ClaimsError('the fixture `said` reads a post: use @claim("...", post="post.md")')
    from pytest_claims.running import posts

    return posts.said(request.node, claim)
