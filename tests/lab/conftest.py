import sys

import pytest

from claimlab import Experiment, Model, Zero
from tests.helpers import plain

CLAIMS = """
import pytest
from claimlab import *
from pytest_claims import *
"""


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Two saved models, `one` and `two`."""
    root = tmp_path_factory.mktemp("modèles à tester")
    for seed, name in enumerate(("one", "two")):
        plain.network(seed=seed).save_pretrained(root / name)
        plain.TOKENIZER.save_pretrained(root / name)
    # pytester forgets the modules that a run imports, which torch's cannot survive.
    for engine in ("auto", "reference"):
        assert Experiment(Model(root / "one", engine=engine), plain.task(), Zero()).clean.nll.n == 5
    assert "transformer_lens" in sys.modules
    return root


@pytest.fixture
def project(pytester, folders):
    """A project with the models `./one` and `./two`. Call it with the source of its claims."""
    pytester.makeconftest('pytest_plugins = ["claimlab.fixtures"]')
    for name in ("one", "two"):
        (pytester.path / name).symlink_to(folders / name)

    def write(source, name="test_it"):
        body = pytester.makepyfile(**{name: source})
        body.write_text(CLAIMS + body.read_text() + "\n")
        return pytester

    return write
