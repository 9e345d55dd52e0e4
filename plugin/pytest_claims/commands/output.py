"""Printing, for every command: a post's text and a test's name stay text, and no secret shows."""

import sys
from typing import TextIO

from pytest_claims.masking import inert, masked, secrets


def say(*lines: str, file: TextIO | None = None) -> None:
    pattern = secrets()
    for line in lines:
        print(inert(pattern.sub(masked, line)), file=file or sys.stdout)
