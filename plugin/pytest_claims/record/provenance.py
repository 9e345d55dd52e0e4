"""The repository and the commit that a record's results rest on.

They are looked up when a report is drawn, and are no part of the record: committing a record makes
a new commit, so one that named its own would change with every rerun.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlsplit

from pytest_claims.masking import secrets
from pytest_claims.record.inputs import digest, is_outside, relative
from pytest_claims.record.schema import Record, file_and_line

PATIENCE = 20
"""Seconds, for each call of git."""

_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]{2,}):(?!//)(?P<path>.+)")
_BROWSABLE = re.compile(r"(?:github\.com|gitlab\.com|huggingface\.co)/")
"""The hosts whose addresses of commits and files are known."""


@dataclass(frozen=True)
class Provenance:
    repository: str = ""
    """Such as `github.com/ann/circuits`."""
    commit: str = ""
    state: Literal["committed", "uncommitted", "changed"] = "committed"
    """`uncommitted`: the run had changes on top of the commit. `changed`: its inputs have been
    edited since, so no commit can be named."""
    prefix: str = ""
    """The path from the top of the repository to the project's root."""

    @property
    def url(self) -> str:
        """Nothing for a host that is only a name in someone's SSH settings."""
        host = self.repository.partition("/")[0]
        return f"https://{self.repository}" if "." in host else ""

    @property
    def commit_url(self) -> str:
        known = self.commit and _BROWSABLE.match(self.repository)
        return f"{self.url}/commit/{self.commit}" if known else ""

    def url_of(self, where: str) -> str:
        """The address of a `file:line`, if the commit has that file as it was run."""
        file, line = file_and_line(where)
        if is_outside(file) or not (self.commit_url and self.state == "committed" and line):
            return ""
        path = quote(self.prefix + file, errors="replace")
        return f"{self.url}/blob/{self.commit}/{path}#L{line}"


def provenance(record: Record, root: Path, report: Path) -> Provenance:
    """The commit is the newest that changed anything but the `report` folder."""
    prefix = _git(root, "rev-parse", "--show-prefix")
    if prefix is None:
        return Provenance()
    repository = _repository(root)
    paths = [":/"]
    folder = relative(report.absolute(), root)
    if folder != "." and not is_outside(folder):
        paths.append(f":(exclude,literal){folder}")
    inputs = {
        name: sha
        for name, sha in record.inputs.items()
        if name not in record.ignored and not is_outside(name)
    }
    if not all(_is_unchanged(root / name, sha) for name, sha in inputs.items()):
        return Provenance(repository, state="changed")
    commit = _git(root, "rev-list", "--max-count=1", "HEAD", "--", *paths) or ""
    edited = _git(root, "status", "--porcelain", "--untracked-files=no", "--", *paths)
    posts = {case.binding.post for case in record.claims if case.binding}
    new = (_git(root, "ls-files", "--others", "--exclude-standard", "-z") or "").split("\0")
    used = inputs.keys() | posts
    uses_new = any(
        part.as_posix() in used for name in new for part in (Path(name), *Path(name).parents)
    )
    state: Literal["committed", "uncommitted"] = "committed"
    if edited != "" or uses_new or not commit:
        state = "uncommitted"
    return Provenance(repository, commit, state, prefix)


def _is_unchanged(path: Path, sha: str) -> bool:
    try:
        return digest(path) == sha or digest(path, as_text=True) == sha
    except OSError:
        return False


def _repository(root: Path) -> str:
    remotes = (_git(root, "remote") or "").split()
    if not remotes:
        return ""
    name = "origin" if "origin" in remotes else remotes[0]
    return public_address(_git(root, "config", "--get", f"remote.{name}.url") or "")


def public_address(remote: str) -> str:
    """A remote's host and path, with no user, token or query. Nothing for a local folder.

    >>> public_address("git@github.com:ann/circuits.git")
    'github.com/ann/circuits'
    """
    if short := _SCP.fullmatch(remote):
        remote = f"ssh://{short['host']}/{short['path']}"
    try:
        url = urlsplit(remote)
        port = f":{url.port}" if url.port and url.scheme == "https" else ""
    except ValueError:
        return ""
    if url.scheme not in ("https", "http", "ssh", "git", "git+ssh") or not url.hostname:
        return ""
    address = f"{url.hostname}{port}/{url.path.strip('/').removesuffix('.git')}"
    # An `@` that is left belongs to a password with a slash in it.
    plain = "@" not in remote.partition(url.netloc)[2] and re.fullmatch(r"[\w.:/~%+-]+", address)
    return address if plain and not secrets().search(address) else ""


def _git(root: Path, *arguments: str) -> str | None:
    """What it prints, or None if git is missing or fails."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).removesuffix("\n")
