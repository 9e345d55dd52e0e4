"""Reading and writing `claims.json`."""

import codecs
import json
import math
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from pytest_claims.errors import ClaimsError
from pytest_claims.record.schema import DIGITS, FORMAT, Record

NAME = "claims.json"
MAX_BYTES = 512 * 2**20
_DRAFTS = ".writing-"


class _Header(msgspec.Struct):
    format: int


def load(folder: str | Path) -> Record:
    """The record in a report folder. The path of the JSON file itself will do too."""
    path = Path(folder) if Path(folder).is_file() else Path(folder, NAME)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ClaimsError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a record")
        data = path.read_bytes()
    except FileNotFoundError:
        raise ClaimsError(
            f"no record at {path}: write one by running pytest with --claims-report={folder}"
        ) from None
    except OSError as error:
        raise ClaimsError(f"cannot read {path}: {error.strerror}") from None
    try:
        return _decode(data.removeprefix(codecs.BOM_UTF8), path)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise ClaimsError(
            f"{path} is damaged, or is not a UTF-8 claims record ({error}): "
            "restore it, or move it away and run the claims again"
        ) from None


def _decode(data: bytes, path: Path) -> Record:
    # The version is read first, because a newer record need not fit this schema.
    version = msgspec.json.decode(data, type=_Header).format
    if version > FORMAT:
        raise ClaimsError(
            f"{path} has format {version}, newer than the format {FORMAT} that this "
            "pytest-claims reads: upgrade pytest-claims"
        )
    if version != FORMAT:
        raise msgspec.ValidationError(f"there is no format {version}")
    record = msgspec.json.decode(data, type=Record)
    for case_id, count in Counter(case.id for case in record.claims).items():
        if count > 1:
            raise msgspec.ValidationError(f"{case_id} is there {count} times")
    return record


def save(record: Record, folder: Path) -> None:
    """Replace the folder's record, but only with one that `load` will accept."""
    path = folder / NAME
    data = encode(record)
    if len(data) > MAX_BYTES:
        raise ClaimsError(
            f"{path} would be over {MAX_BYTES >> 20} MB, the limit for a record: "
            "run fewer claims into each --claims-report folder"
        )
    try:
        _decode(data, path)
    except msgspec.MsgspecError as error:
        raise ClaimsError(f"cannot write {path}: the record is not valid ({error})") from None
    write_atomically(path, data)


def encode(record: Record) -> bytes:
    """The record as strict JSON that depends on its content alone, not on the order of tests."""
    plain = msgspec.to_builtins(record)
    plain["claims"].sort(key=lambda case: case["id"])
    plain["environment"]["packages"] = dict(sorted(record.environment.packages.items()))
    for key in plain.keys() & {"inputs", "samples"}:
        plain[key] = dict(sorted(plain[key].items()))
    for key in plain.keys() & {"waivers", "collected", "uncollected", "scope"}:
        plain[key] = sorted(plain[key], key=str)
    return (_layout(plain, "", "") + "\n").encode(errors="replace")


def _layout(value: Any, key: str, indent: str) -> str:
    """One field a line, so that git shows what changed, but a row of numbers on one line."""
    inner = indent + " "
    if key == "protocol" or (key == "inputs" and isinstance(value, list)):
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    if isinstance(value, dict) and value:
        fields = (f"{inner}{_scalar(k)}: {_layout(v, k, inner)}" for k, v in value.items())
        return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        if isinstance(value[0], dict | list | str):
            items = (inner + _layout(item, key, inner) for item in value)
            return "[\n" + ",\n".join(items) + f"\n{indent}]"
        return "[" + ",".join(map(_digits, value)) + "]"
    return _scalar(value)


def _digits(number: float | None) -> str:
    return "null" if number is None or not math.isfinite(number) else f"{number:.{DIGITS}g}"


def _scalar(value: object) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return json.dumps(value, ensure_ascii=False)


def sweep(folder: Path) -> None:
    """Remove the drafts that killed runs left. The caller holds the folder's lock."""
    for draft in folder.glob(f"{_DRAFTS}*"):
        shutil.rmtree(draft, ignore_errors=True)


def write_atomically(path: Path, data: bytes) -> None:
    """Leave `path` with all of `data` or as it was, whatever interrupts the write."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise ClaimsError(f"cannot write {path}: {error.strerror}") from None
