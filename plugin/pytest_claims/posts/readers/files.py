"""The text of one of a post's files, exactly as it is, so that `update` can write it back."""

import re
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.source_map import Traced

MAX_BYTES = 4_000_000

_NEWLINE = re.compile(r"\r\n?")


def read_text(root: Path, name: str, limit: int, *, strict: bool) -> str:
    """Without `strict`, as for a journal's old style file, bytes that are not UTF-8 pass."""
    try:
        with (root / name).open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise ClaimsError(f"{name} is over the limit of {limit // 10**6} MB: split it")
        text = data.decode("utf-8", "strict" if strict else "surrogateescape")
    except OSError as error:
        raise ClaimsError(f"cannot read the post {name}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise _not_utf8(name, data, error.start) from None
    if "\0" in text:
        raise _not_utf8(name, data, data.index(0))
    return text


def with_newlines(text: Traced) -> Traced:
    return text.sub(_NEWLINE, "\n")


def _not_utf8(name: str, data: bytes, at: int) -> ClaimsError:
    line = data.count(b"\n", 0, at) + 1
    return ClaimsError(
        f"{name}:{line}: the file's encoding is not UTF-8 (byte 0x{data[at]:02x}): save it as UTF-8"
    )
