"""The page names its repository and commit, and the record does not depend on them."""

import subprocess

import pytest

from pytest_claims import cli
from pytest_claims.record.provenance import public_address

CLAIMS = """
from pytest_claims import claim, estimate

@claim("It is high")
def test_it():
    assert estimate([9, 11] * 15) > 0
"""
TOKEN = "s3cr3t" * 3


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:ann/heads.git", "github.com/ann/heads"),
        ("ssh://git@gitlab.com:22/lab/ann/heads.git/", "gitlab.com/lab/ann/heads"),
        (f"https://ann:{TOKEN}@github.com/ann/heads", "github.com/ann/heads"),
        (f"https://{TOKEN}@example.org:8443/heads?key={TOKEN}#{TOKEN}", "example.org:8443/heads"),
        (f"https://ann:12/{TOKEN}@example.org/heads", ""),
        (f"https://ann:x{TOKEN}/x@example.org/heads", ""),
        (f"https://example.org/{'ghp_' + 'a1' * 18}/heads", ""),
        ('https://example.org/"><b>', ""),
        ("javascript://example.org/x", ""),
        ("/home/ann/heads", ""),
        ("file:///home/ann/heads", ""),
        ("C:/Users/ann/heads", ""),
    ],
)
def test_a_remote_is_named_without_what_is_private(remote, address):
    assert public_address(remote) == address


@pytest.fixture
def git(pytester):
    def git(*arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *settings, *arguments], text=True).strip()

    pytester.makepyfile(test_it=CLAIMS)
    pytester.path.joinpath(".gitignore").write_text("__pycache__\n")
    git("init", "-q")
    git("remote", "add", "origin", f"https://ann:{TOKEN}@github.com/ann/heads.git")
    return git


def commit(git):
    git("add", "-A")
    git("commit", "-qm", "More")
    return git("rev-parse", "HEAD")


def run(pytester):
    assert pytester.runpytest_inprocess().ret == 0
    folder = pytester.path / "reports/latest"
    return [(folder / name).read_text(encoding="utf-8") for name in ("claims.json", "claims.html")]


def test_committing_changes_the_record_never_and_the_page_only_with_the_code(pytester, git):
    record, page = run(pytester)
    assert "not committed to git" in page
    first = commit(git)
    again, page = run(pytester)
    assert again == record and TOKEN not in page and "not committed" not in page
    assert f'href="https://github.com/ann/heads/commit/{first}"' in page
    assert f'href="https://github.com/ann/heads/blob/{first}/test_it.py#L3"' in page
    assert commit(git) != first
    assert run(pytester) == [record, page]


@pytest.mark.parametrize("name", ["test_it", "test_new"])
def test_a_run_of_edited_or_new_code_says_so_and_links_to_no_line(pytester, git, name):
    first = commit(git)
    pytester.makepyfile(**{name: CLAIMS.replace("> 0", "> 1")})
    _, page = run(pytester)
    assert first in page and "with changes that were not committed" in page
    assert "/blob/" not in page


def test_a_page_drawn_after_the_code_changed_names_no_commit(pytester, git):
    run(pytester)
    pytester.makepyfile(test_it=CLAIMS.replace("> 0", "> 1"))
    later = commit(git)
    assert cli.main(["merge", "reports/latest", "--into", "reports/latest"]) == 0
    page = (pytester.path / "reports/latest/claims.html").read_text(encoding="utf-8")
    assert later[:12] not in page and "changed since the run" in page
