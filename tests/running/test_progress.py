"""What a slow run shows while it runs."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

HURRIED = """
from pytest_claims.running import progress
progress.TICK = progress.FIRST_DRAWN = progress.FIRST_LOGGED = progress.LONGEST_SILENCE = 0.02
"""
CLAIMS = """
    import time
    from pytest_claims import ledger

    @claim("It is quick")
    def test_quick(): assert high > 0

    @claim("It is slow")
    def test_slow():
        ledger.current().work = "4 of 9 runs"
        time.sleep(0.7)
        assert high > 0
"""
SLOW = r"\[2 of 2, 0:\d\d, 4 of 9 runs\] It is slow"


def test_a_quick_run_shows_nothing(project):
    project.claims(CLAIMS)
    assert "2 of 2" not in project.run("-k", "quick", apart=True).out


@pytest.mark.parametrize(
    ("workers", "line"),
    [([], SLOW), (["-n", "1"], r"\[2 of 2, 0:\d\d\] It is slow")],
    ids=["alone", "xdist"],
)
def test_a_log_gets_the_claim_and_the_count(project, workers, line):
    project.write("conftest.py", HURRIED)
    project.claims(CLAIMS)
    out = project.run(*workers, apart=True).out
    assert re.search(f"^{line}$", out, re.M)
    assert "\x1b" not in out


def test_a_terminal_gets_one_line_that_is_erased(project):
    pty = pytest.importorskip("pty")
    project.write("conftest.py", HURRIED)
    project.claims(CLAIMS)
    reader, screen = pty.openpty()
    command, env = [sys.executable, "-m", "pytest"], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=screen, stderr=screen, env=env) as process:
        os.close(screen)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(reader, 4096):
                shown += more
    os.close(reader)
    _, *between, after = re.split(SLOW, shown.decode())
    assert process.returncode == 0
    assert "\n" not in "".join(between)
    assert after.index("\x1b[J") < after.index("100%")
