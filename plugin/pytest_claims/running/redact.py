"""Keeps this machine's paths and secrets out of a record that will be published."""

import re
from pathlib import Path
from typing import Any

import msgspec

from pytest_claims.masking import masked, secrets

_STARTS_A_PATH = r"(?:(?<![\w./\\:~<)\]}*])|(?<=file://))"
_TOP = r"(?:/|[A-Za-z]:[\\/]+)"
_NAME = r"[\w.@+~-]+"
_SPACED_NAME = r"[\w@+~-][\w@+~'’,&-]*\.?(?: [\w@+~'’,&().-]+){1,5}"
_FOLDERS = re.compile(
    rf"{_STARTS_A_PATH}{_TOP}{_NAME}[\\/]+(?:(?:{_NAME}|{_SPACED_NAME})[\\/]+)*"
    rf"|{_STARTS_A_PATH}[A-Za-z]:[\\/]+(?:(?:{_NAME}|{_SPACED_NAME})[\\/]+)+"
)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")

# The gate looks for these in the post, and a diff compares the prompts: they stay as they are.
_QUOTED = {"sentence", "captured", "also", "contexts", "rows", "samples", "texts"}


class Redactor:
    def __init__(self, root: Path) -> None:
        self._secrets = secrets()
        self._folders = [
            (re.compile(_STARTS_A_PATH + re.escape(str(folder)) + r"(?![\w.-])"), short)
            for folder, short in ((root, "."), (root.resolve(), "."), (Path.home(), "~"))
            if folder.name
        ]

    def text(self, text: str, *, quoted: bool = False) -> str:
        """Text with no secret and, unless it is quoted, no absolute path or memory address."""
        text = self._secrets.sub(masked, text.encode(errors="replace").decode())
        if quoted:
            return text
        for folder, short in self._folders:
            text = folder.sub(short, text)
        return _ADDRESS.sub("", _FOLDERS.sub(".../", text))

    def all_of[T](self, part: T) -> T:
        """A copy of a part of the record, in plain values, with all its text scrubbed."""
        plain = msgspec.to_builtins(part, enc_hook=_plain, str_keys=True)
        return msgspec.convert(self._walk(plain, quoted=False), type(part))

    def _walk(self, value: Any, *, quoted: bool) -> Any:
        if isinstance(value, str):
            return self.text(value, quoted=quoted)
        if isinstance(value, dict):
            return {
                self._secrets.sub(masked, key): self._walk(member, quoted=quoted or key in _QUOTED)
                for key, member in value.items()
            }
        if isinstance(value, list | tuple):
            return [v if type(v) is float else self._walk(v, quoted=quoted) for v in value]
        return value


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
