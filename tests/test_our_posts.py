"""The committed baseline stays in step with claims/: it opens one post and blocks the other.

The gate closes on any edit to a claims file, as code can read its own text. Ours does not, so
these tests put up with an edit to its comments or layout, and spare its author a run of the models.
"""

import ast
import shutil
import subprocess

import pytest

from pytest_claims import cli
from pytest_claims.record import store
from pytest_claims.record.inputs import digest
from tests.helpers.manual import ROOT

BASELINE = "reports/baseline"


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True).stdout


def copy_as_run(project, copy):
    """Copy the posts and the baseline's inputs, with the comments as they were in the run."""
    shutil.copytree(project / "claims", copy / "claims")
    shutil.copytree(project / BASELINE, copy / BASELINE)
    for name, recorded in store.load(project / BASELINE).inputs.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(project / name, copy / name)
        if name.endswith(".py") and digest(copy / name) != recorded:
            restore_comments(project, name, recorded, copy / name)


def restore_comments(project, name, recorded, file):
    """Put back the version that was run, if git has it and Python reads the two alike."""
    now = file.read_bytes()
    for commit in git(project, "log", "--format=%H", "--", name).decode().split():
        then = git(project, "show", f"{commit}:./{name}")
        file.write_bytes(then)
        if digest(file) == recorded and ast.dump(ast.parse(then)) == ast.dump(ast.parse(now)):
            return
    file.write_bytes(now)


def gate(project, copy, post):
    copy_as_run(project, copy)
    return cli.main(["gate", str(copy / "claims/posts" / post), f"--report={copy / BASELINE}"])


@pytest.mark.parametrize(
    ("post", "status", "words"),
    [("small-circuits.md", 0, "the gate is open"), ("backup-movers.jsx", 1, "printed 5.6×")],
)
def test_the_gate_on_our_own_posts(tmp_path, capsys, post, status, words):
    assert gate(ROOT, tmp_path, post) == status
    assert words in capsys.readouterr().out


CLAIM = '''
"""About the gain."""
from pytest_claims import claim, estimate

@claim("It gains {gain}", post="posts/post.md")
def test_gain(said):  # The gain.
    assert estimate([1, 2] * 20) == said.gain
'''


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        pytest.param("# The gain.", "# The gain,\n    # reworded.", 0, id="a comment"),
        pytest.param("* 20", "* 21", 1, id="a number"),
        pytest.param("About the", "On the", 1, id="a docstring"),
    ],
)
def test_only_an_edit_to_a_comment_needs_no_run(pytester, tmp_path, old, new, status):
    project, file = pytester.path, pytester.path / "claims/test_gain.py"
    (project / "claims/posts").mkdir(parents=True)
    (project / "claims/posts/post.md").write_text("It gains 1.5.")
    file.write_text(CLAIM)
    pytester.makeini("[pytest]")
    assert pytester.runpytest("claims", f"--claims-report={BASELINE}").ret == 0
    git(project, "init")
    git(project, "add", "claims")
    git(project, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Run")
    file.write_text(CLAIM.replace(old, new))
    assert gate(project, tmp_path, "post.md") == status
    assert cli.main(["gate", "claims/posts/post.md", f"--report={BASELINE}"]) == 1
