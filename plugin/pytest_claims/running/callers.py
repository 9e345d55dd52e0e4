"""Whose code is opening a file, and whether it could keep the content for a later claim."""

import dis
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType

from pytest_claims.packages import PYTEST, package_of
from pytest_claims.running.files import is_installed, is_ours

_TOOLS = {*PYTEST, "pytest_claims", "hypothesis", "coverage", "xdist"}
_SOURCE_READERS = {"linecache", "tokenize", "importlib._bootstrap_external"}
_STORES = {"STORE_GLOBAL", "STORE_ATTR"}
_CONSTANTS = (str, bytes, int, float, PurePath, range, frozenset, type(None))
_CODE = (FunctionType, BuiltinFunctionType, ModuleType, type)


@cache
def _is_own(file: str) -> bool:
    return not is_installed(file)


class Callers:
    """The stack at an audit event, as far out as pytest."""

    def __init__(self, frame: FrameType | None) -> None:
        self.own: list[FrameType] = []
        """The user's frames."""
        self.is_tooling = False
        """Whether pytest, a traceback or we ourselves opened the file."""
        self.opened_it_itself = False
        """Whether nothing but Python's own library lies between the user's code and the file."""
        self.through_an_object = False
        """Whether the user's code called a library's method, whose object may keep the content."""
        direct, inner = True, None
        while frame:
            package, own = package_of(frame), _is_own(frame.f_code.co_filename)
            if own and not self.own and inner:
                self.through_an_object = _is_library_method(inner)
            if own:
                self.own.append(frame)
            elif package not in sys.stdlib_module_names:
                inner = frame
            if direct and frame.f_globals.get("__name__") in _SOURCE_READERS:
                self.is_tooling |= str(frame.f_locals.get("path", ".py")).endswith(".py")
            if direct and (own or package not in sys.stdlib_module_names):
                self.is_tooling |= not own and package in _TOOLS
                self.opened_it_itself, direct = own, False
            # pytest also imports the modules whose asserts it rewrites, for whoever asked.
            if package == "pluggy":
                break
            frame = frame.f_back

    def keepers(self) -> set[Path]:
        """The source files whose code here could hand the content out again with no new read."""
        return {Path(frame.f_code.co_filename) for frame in self.own if _may_keep(frame)}


def _is_library_method(frame: FrameType) -> bool:
    """Our own objects call `ledger.read` for each claim that uses them."""
    return frame.f_code.co_varnames[:1] == ("self",) and not is_ours(frame.f_code.co_filename)


def _may_keep(frame: FrameType) -> bool:
    """True unless it is a plain function that touches nothing which outlives the call."""
    code, names = frame.f_code, frame.f_globals
    if code.co_name in ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>"):
        return False
    function = names.get(code.co_name)
    if not isinstance(function, FunctionType) or function.__code__ is not code:
        return True  # A module, a method, a closure, a fixture or whatever a decorator made.
    stores, used = _scan(code)
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    held = (*defaults, *(names[name] for name in used if name in names))
    return stores or not all(map(_is_fixed, held)) or function in wrapped_in(names)


@cache
def _scan(code: CodeType) -> tuple[bool, frozenset[str]]:
    """Whether the code assigns to a global or an attribute, and which globals it reads."""
    steps = list(dis.get_instructions(code))
    used = frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL")
    return any(step.opname in _STORES for step in steps), used


def _is_fixed(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_fixed, value))
    return isinstance(value, _CONSTANTS + _CODE)


def wrapped_in(names: dict[str, object]) -> Iterator[object]:
    """The functions that a module holds behind `functools.cache` or `lru_cache`."""
    for value in list(names.values()):
        if hasattr(type(value), "cache_info"):
            yield getattr(value, "__wrapped__", None)
