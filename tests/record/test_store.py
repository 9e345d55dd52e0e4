import codecs
import errno
import json
import math
import os
import sys
from pathlib import Path

import jsonschema
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.schema import Record
from tests.helpers.made import case, check, measurement, record, showcase

SCHEMA = Path(__file__).parents[2] / "docs" / "claims.schema.json"
VERSION_1 = Path(__file__).with_name("version-1.json")


def unordered(schema):
    """Releases of msgspec list the alternatives of a field in different orders."""
    if "anyOf" in schema:
        schema["anyOf"].sort(key=str)
    return schema


def test_the_published_schema_is_the_codes():
    published, made = (
        json.loads(text, object_hook=unordered)
        for text in (SCHEMA.read_bytes(), json.dumps(msgspec.json.schema(Record)))
    )
    assert published == made, "see docs/reference/record.md"


@pytest.mark.parametrize(
    "data", [VERSION_1.read_bytes(), store.encode(showcase())], ids=["1", "now"]
)
def test_records_fit_the_published_schema(data):
    schema, plain = json.loads(SCHEMA.read_bytes()), json.loads(data)
    jsonschema.validate(plain, schema)
    plain["claims"][0]["verdict"] = "passed"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(plain, schema)


def test_a_version_1_record_loses_no_field_on_loading():
    assert json.loads(store.encode(store.load(VERSION_1))) == json.loads(VERSION_1.read_bytes())


def test_a_record_with_only_the_required_fields_loads(tmp_path):
    (tmp_path / "claims.json").write_text(
        """{"format": 1, "environment": {"packages": {}}, "claims": [
        {"id": "a.py::t", "sentence": "s", "verdict": "supported", "known": null,
         "checks": [{"verdict": "supported", "value": -0.7, "low": -0.94, "high": -0.46}]}]}"""
    )
    assert store.load(tmp_path).claims[0].checks[0].low == -0.94


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    data = VERSION_1.read_bytes()
    (tmp_path / "claims.json").write_bytes(codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"))
    assert store.load(tmp_path) == store.load(VERSION_1)


def test_the_file_does_not_depend_on_the_order_of_tests():
    cases = [case(file="claims/test_b.py"), case("test_z"), case()]
    forwards, backwards = record(*cases), record(*reversed(cases))
    backwards.inputs = dict(reversed(backwards.inputs.items()))
    backwards.collected.reverse()
    assert store.encode(forwards) == store.encode(backwards)


def test_a_measurement_is_one_line_of_seven_digit_values():
    text = store.encode(record(case(measurements=[measurement([1 / 3, -2e-9, 5])]))).decode()
    assert '"values": [0.3333333,-2e-09,5],\n' in text


@settings(derandomize=True, max_examples=50, database=None)
@given(st.text(), st.lists(st.floats(-1e300, 1e300, allow_subnormal=False)))
def test_any_text_and_values_come_back(text, values):
    made = record(case(sentence=text, measurements=[measurement(values, circuit=text)]))
    [back] = msgspec.json.decode(store.encode(made), type=Record).claims
    assert back.sentence == back.measurements[0].protocol["circuit"] == text
    assert back.measurements[0].values == pytest.approx(values, rel=1e-6, abs=0)


def test_an_infinite_bound_is_null_because_json_has_no_infinity(tmp_path):
    store.save(record(case(checks=[check(high=math.inf)])), tmp_path)
    assert store.load(tmp_path).claims[0].checks[0].high is None


GOOD = store.encode(record())
TWICE = store.encode(record(case(), case()))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (GOOD[: len(GOOD) // 2], "damaged.*truncated"),
        (b"[]", "damaged"),
        (b"<<<<<<< HEAD\n" + GOOD, "damaged"),
        (GOOD.decode().encode("utf-16"), "not a UTF-8"),
        (GOOD.replace(b"Ann", b"\xe9"), "not a UTF-8"),
        (GOOD.replace(b'"supported"', b'"fine"'), r"damaged.*claims\[0\]"),
        (GOOD.replace(b'"format": 1', b'"format": 0'), "no format 0"),
        (TWICE, "2 times"),
        (b'{"x":' + b"[" * 10**6, "damaged"),
        (b'{"format": 2, "claims": {}}', "format 2, newer.*upgrade"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_an_error_that_names_the_file(tmp_path, data, cause):
    (tmp_path / "claims.json").write_bytes(data)
    with pytest.raises(ClaimsError, match=f"claims.json .*{cause}"):
        store.load(tmp_path)


def test_a_missing_record_says_how_to_make_one(tmp_path):
    with pytest.raises(ClaimsError, match=r"no record at .*--claims-report"):
        store.load(tmp_path / "nowhere")


def test_a_record_past_the_limit_is_neither_read_nor_written(tmp_path, monkeypatch):
    store.save(record(), tmp_path)
    monkeypatch.setattr(store, "MAX_BYTES", 100)
    with pytest.raises(ClaimsError, match="limit"):
        store.load(tmp_path)
    with pytest.raises(ClaimsError, match="limit"):
        store.save(showcase(), tmp_path)
    assert (tmp_path / "claims.json").read_bytes() == GOOD


def test_a_record_that_could_not_be_loaded_never_replaces_a_good_one(tmp_path):
    store.save(record(), tmp_path)
    with pytest.raises(ClaimsError, match="not valid"):
        store.save(record(case(measurements=[measurement([math.nan])])), tmp_path)
    assert (tmp_path / "claims.json").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ClaimsError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_the_last_record_and_no_litter(
    tmp_path, monkeypatch, failure, raised
):
    def fail(_):
        raise failure

    store.save(record(), tmp_path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        store.save(showcase(), tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [GOOD]


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ClaimsError, match=r"cannot write .*claims\.json"):
        store.save(record(), tmp_path / "file" / "reports")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes and links")
def test_rewriting_a_file_keeps_its_mode_and_its_links(tmp_path):
    post, link = tmp_path / "post.md", tmp_path / "link.md"
    post.touch(mode=0o600)
    link.symlink_to(post)
    store.write_atomically(link, b"new")
    assert (post.read_bytes(), post.stat().st_mode & 0o777) == (b"new", 0o600)
