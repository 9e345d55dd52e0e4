"""xdist workers in checkouts of their own. They are started as over ssh, but without it."""

import shutil

import pytest

CLAIM = """
from pytest_claims import claim, estimate

@claim("It holds")
def test_it():
    assert estimate(range(30)) > {threshold}
"""


@pytest.fixture
def there(pytester, tmp_path):
    """A copy of the project."""
    pytester.makeini("[pytest]")
    pytester.makeconftest('pytest_plugins = ["claimlab.fixtures"]')
    pytester.makepyfile(**{"claims/test_it": CLAIM.format(threshold=0)})
    return shutil.copytree(pytester.path, tmp_path / "there")


def run_in(folder, pytester, *arguments):
    worker = f"--tx=popen//chdir={folder}"
    return pytester.runpytest_subprocess(*arguments, "--dist=load", worker, timeout=90)


def test_paths_are_found_there_and_nothing_is_copied(pytester, there):
    result = run_in(there, pytester, "claims", f"{pytester.path}/claims/test_it.py::test_it")
    result.assert_outcomes(passed=1)
    assert result.ret == 0
    assert not (there / "_pytest").exists()


def test_an_older_checkout_cannot_pass_a_false_claim(pytester, there):
    pytester.makepyfile(**{"claims/test_it": CLAIM.format(threshold=100)})
    result = run_in(there, pytester, "claims")
    result.stdout.fnmatch_lines(["*a worker ran another claims/test_it.py*"])
    assert result.ret == pytest.ExitCode.TESTS_FAILED


def test_a_worker_that_cannot_start_is_not_started_again(pytester, there):
    result = run_in(there.with_name("typo"), pytester, "--model=gpt2", "--max-worker-restart=3")
    result.stdout.fnmatch_lines(["*could not start in *typo*unrecognized arguments*"])
    result.stdout.no_fnmatch_line("*replacing crashed worker*")
    assert result.ret == pytest.ExitCode.USAGE_ERROR


def test_restarts_have_a_limit(pytester):
    pytester.makeconftest('pytest_plugins = ["claimlab.fixtures"]')
    config = pytester.parseconfigure("--dist=load", "--tx=popen", "--tx=popen")
    assert config.option.maxworkerrestart == "8"
