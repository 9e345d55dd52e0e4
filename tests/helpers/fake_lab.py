"""The smallest measuring plugin: models are names, and the protocol is one sign."""

from contextlib import contextmanager
from functools import partial

import pytest

from pytest_claims.errors import ClaimsError, Unavailable
from pytest_claims.hookspecs import Alternative, Subject

protocol = {"sign": 1, "read": False}


def pytest_addoption(parser):
    parser.addoption("--model", default="small")
    parser.addoption("--vary", action="store_true")


def pytest_configure(config):
    config.addinivalue_line("markers", "models: the models that a claim is about")


def pytest_generate_tests(metafunc):
    if "model" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("models")
        names = mark.args if mark else metafunc.config.getoption("model").split(",")
        grouped = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names]
        metafunc.parametrize("model", grouped, indirect=True)


@pytest.fixture
def model(request):
    if request.param == "offline":
        raise Unavailable("cannot reach the model offline")
    return request.param


@pytest.fixture
def sign():
    def read():
        protocol["read"] = True
        return protocol["sign"]

    return read


def pytest_claims_subject(item):
    if "model" not in item.fixturenames:
        return None
    name = item.callspec.params["model"]
    wanted = name in item.config.getoption("model").split(",")
    left_out = None if wanted else f"needs {name}"
    return Subject((name,), (f"org/{name}",), (f"--model={name}",), left_out)


@contextmanager
def changed(sign):
    if sign is None:
        raise ClaimsError("no such corpus")
    protocol.update(sign=sign, read=False)
    try:
        yield lambda: protocol["read"]
    finally:
        protocol["sign"] = 1


def pytest_claims_alternatives(item):
    changes = [("seed", "1", 2), ("ablation", "zero", -1), ("corpus", "other", None)]
    offered = [Alternative(choice, label, partial(changed, s)) for choice, label, s in changes]
    return offered if item.config.getoption("vary") else []


def pytest_claims_packages():
    return ["pytest-xdist", "not-installed"]
