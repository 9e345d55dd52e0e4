import pytest

from pytest_claims import ledger
from tests.helpers import spelling


@pytest.fixture(params=spelling.KINDS)
def any_tokenizer(request):
    return spelling.tokenizer(request.param)


@pytest.fixture
def tokenizer():
    return spelling.tokenizer()


@pytest.fixture(autouse=True)
def files_read(monkeypatch):
    """The run's inputs, kept apart from those of other tests."""
    read = set()
    monkeypatch.setattr(ledger, "read", read.add)
    return lambda: read


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        return path

    return save
