"""Which claim a slow run is on, and how far it has got.

A terminal gets one line under pytest's dots, which is redrawn and in the end erased. A log gets a
line now and then. A thread writes them, since a claim may be inside one forward pass for minutes.
"""

import os
import shutil
import threading
import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import TextIO

import pytest

from pytest_claims import ledger

TICK = 1.0
FIRST_DRAWN = 2.0
FIRST_LOGGED = 10.0
LONGEST_SILENCE = 480.0
"""All in seconds. A log's silences grow threefold up to the longest, so that it stays short."""

# Index and reverse index make sure of a line below, and keep the column that the dots have reached.
_BELOW = "\x1bD\x1bM\x1b7\x1b[B\r\x1b[2K\x1b[?7l{}\x1b[?7h\x1b8"
_ERASE_BELOW = "\x1b[J"


class Progress:
    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._sentences: dict[str, str] = {}
        self._running: list[str] = []
        self._done = 0
        self._started = time.monotonic()
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._stream: TextIO | None = None
        self._is_drawn = False
        self._at_line_start = True
        session.config.pluginmanager.register(self, "claims-progress")

    def learn(self, sentences: Mapping[str, str]) -> None:
        """Take in claims by their node ids. Until there is one, nothing is shown."""
        self._sentences.update(sentences)
        self._start_if_ready()

    def _start_if_ready(self) -> None:
        if self._sentences and self._stream and self._thread is None:
            self._thread = threading.Thread(target=self._watch, args=[self._stream], daemon=True)
            self._thread.start()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if not self._session.config.pluginmanager.has_plugin("terminalreporter"):
            return (yield)
        with suppress(OSError):
            # Capturing is suspended now, so this is the real standard error.
            self._stream = os.fdopen(os.dup(2), "w", errors="replace")
        self._started = time.monotonic()
        self._start_if_ready()
        try:
            return (yield)
        finally:
            self._stop()

    def pytest_enter_pdb(self) -> None:
        self._stop()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str) -> Generator[None, None, None]:
        self._running.append(nodeid)
        return (yield from self._out_of_the_way())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        # A worker that crashes reports its test with no phase.
        if report.when not in ("setup", "call") and report.nodeid in self._running:
            with self._lock:
                self._running.remove(report.nodeid)
                self._done += 1
        return (yield from self._out_of_the_way())

    def _out_of_the_way(self) -> Generator[None, None, None]:
        """While pytest writes."""
        with self._lock:
            self._erase()
            self._at_line_start = False
            return (yield)

    def _watch(self, stream: TextIO) -> None:
        option = self._session.config.option
        # What a test prints past the capture would run into a line that is redrawn.
        has_own_output = getattr(option, "capture", "no") in ("no", "tee-sys")
        draws = stream.isatty() and os.environ.get("TERM") != "dumb" and not has_own_output
        due, silence = FIRST_DRAWN if draws else FIRST_LOGGED, FIRST_LOGGED
        while not self._ended.wait(TICK):
            elapsed = time.monotonic() - self._started
            with self._lock, suppress(OSError):
                if elapsed < due or not (line := self._line(elapsed, _width(stream))):
                    continue
                if draws:
                    stream.write(_BELOW.format(line))
                    self._is_drawn = True
                else:
                    stream.write(f"{line}\n" if self._at_line_start else f"\n{line}\n")
                    self._at_line_start = True
                    silence = min(3 * silence, LONGEST_SILENCE)
                    due = elapsed + silence
                stream.flush()

    def _line(self, elapsed: float, width: int) -> str:
        """Such as `[12 of 143, 1:05, look 2, 40 of 101 runs] The circuit beats its control`."""
        from pytest_claims.views import formatting

        claims = [self._sentences[each] for each in self._running if each in self._sentences]
        if not claims:
            return ""
        minutes, seconds = divmod(int(elapsed), 60)
        facts = [f"{self._done + 1} of {self._session.testscollected}", f"{minutes}:{seconds:02}"]
        book = ledger.current()
        if (looks := book.looks) and looks.run > 1:
            facts.append(f"look {looks.run}")
        if book.work:
            facts.append(book.work)
        if len(claims) > 1:
            facts.append(f"beside {len(claims) - 1} more")
        return formatting.clip(f"[{', '.join(facts)}] {claims[0]}", max(width - 1, 20))

    def _erase(self) -> None:
        if self._is_drawn and self._stream:
            self._is_drawn = False
            with suppress(OSError):
                self._stream.write(_ERASE_BELOW)
                self._stream.flush()

    def _stop(self) -> None:
        self._ended.set()
        if self._thread:
            self._thread.join()
        self._erase()
        if self._stream:
            with suppress(OSError):
                self._stream.close()
            self._stream = None


def _width(stream: TextIO) -> int:
    """While a test runs, standard output is captured and no longer knows the terminal's."""
    on_terminal = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    return on_terminal or shutil.get_terminal_size((100, 24)).columns
