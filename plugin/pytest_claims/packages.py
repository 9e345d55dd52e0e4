"""Whose code a frame is running."""

from types import FrameType

OURS = ("pytest_claims", "claimlab")
PYTEST = ("_pytest", "pluggy")


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]
