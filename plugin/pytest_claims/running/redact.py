"""Keeps this machine's paths and secrets out of a record that will be published."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_SECRET_NAME = re.compile(r"TOKEN(?!I[SZ]ER)|SECRET|PASSWORD|API_?KEY|ACCESS_KEY", re.IGNORECASE)
_SECRET = re.compile(
    r"\b(?:hf_|api_org_|gh[opsu]_)[A-Za-z0-9]{16,}"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?<=://)[^\s/@]{1,500}(?=@)"
    r"|(?:(?<=[?&]token=)|(?<=_token=)|(?<=Signature=))[\w.%~+/=-]{8,}"
)
_STARTS_A_PATH = r"(?:(?<![\w./\\:~<)\]}*])|(?<=file://))"
_FOLDERS = re.compile(_STARTS_A_PATH + r"(?:/|[A-Za-z]:[\\/]+)(?:[\w.@+-]+[\\/]+)+")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")

# The gate looks for these in the post, and a diff compares the prompts: they stay as they are.
_QUOTED = {"sentence", "captured", "rows", "samples"}


class Redactor:
    def __init__(self, root: Path) -> None:
        self._secrets = [
            value
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value) >= 12 and not Path(value).is_absolute()
        ]
        self._folders = [
            (re.compile(_STARTS_A_PATH + re.escape(str(folder)) + r"(?![\w.-])"), short)
            for folder, short in ((root, "."), (root.resolve(), "."), (Path.home(), "~"))
            if folder.name
        ]

    def text(self, text: str, *, quoted: bool = False) -> str:
        """Text with no secret and, unless it is quoted, no absolute path or memory address."""
        text = text.encode(errors="replace").decode()
        for secret in self._secrets:
            text = text.replace(secret, "***")
        text = _SECRET.sub("***", text)
        if quoted:
            return text
        for folder, short in self._folders:
            text = folder.sub(short, text)
        return _ADDRESS.sub("", _FOLDERS.sub(".../", text))

    def all_of(self, part: T) -> T:
        """A copy of a part of the record, in plain values, with all its text scrubbed."""
        plain = msgspec.to_builtins(part, enc_hook=_plain, str_keys=True)
        return msgspec.convert(self._walk(plain, quoted=False), type(part))

    def _walk(self, value: Any, *, quoted: bool) -> Any:
        if isinstance(value, str):
            return self.text(value, quoted=quoted)
        if isinstance(value, dict):
            return {k: self._walk(v, quoted=quoted or k in _QUOTED) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [v if type(v) is float else self._walk(v, quoted=quoted) for v in value]
        return value


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
