import errno
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_claims import report
from pytest_claims.errors import ClaimsError
from pytest_claims.record import store
from pytest_claims.record.lock import locked
from pytest_claims.record.schema import Binding
from pytest_claims.report import write_report
from tests.helpers.made import case, record, showcase


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def test_the_same_cases_in_any_order_give_the_same_four_files(tmp_path):
    made = showcase()
    write_report(made, tmp_path / "a", root=tmp_path)
    made.claims.reverse()
    write_report(made, tmp_path / "b", root=tmp_path)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert sorted(contents(tmp_path / "a")) == [
        "badge.svg",
        "claims.html",
        "claims.json",
        "claims.md",
    ]


@pytest.mark.parametrize("failure", [ZeroDivisionError(), OSError(errno.ENOSPC, "No space")])
def test_a_failing_view_keeps_the_record_and_leaves_no_stale_page(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    write_report(record(), tmp_path, root=tmp_path)
    monkeypatch.setitem(report.VIEWS, "claims.html", fail)
    with pytest.raises(ClaimsError, match=r"wrote .*claims\.json but not claims\.html"):
        write_report(record(case(verdict="refuted")), tmp_path, root=tmp_path)
    assert store.load(tmp_path).claims[0].verdict == "refuted"
    assert not (tmp_path / "claims.html").exists()


def test_a_record_that_cannot_be_written_leaves_the_last_report_whole(tmp_path):
    write_report(record(), tmp_path, root=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ClaimsError):
        write_report(record(case(), case()), tmp_path, root=tmp_path)
    assert contents(tmp_path) == before


def test_a_second_run_waits_until_the_first_has_written_its_views(tmp_path, monkeypatch):
    render, second = report.VIEWS["claims.md"], []

    def interrupted(outline):
        if outline.cases[0].sentence == "First":
            made = record(case(sentence="Second"))
            second.append(pool.submit(write_report, made, tmp_path, root=tmp_path))
            with pytest.raises(TimeoutError):
                second[0].result(timeout=0.5)
        return render(outline)

    monkeypatch.setitem(report.VIEWS, "claims.md", interrupted)
    with ThreadPoolExecutor() as pool:
        write_report(record(case(sentence="First")), tmp_path, root=tmp_path)
        second[0].result()
    for name in ("claims.json", "claims.md", "claims.html"):
        assert b"Second" in contents(tmp_path)[name]


def test_a_post_that_is_gone_is_reported_without_naming_local_folders(tmp_path):
    write_report(record(case(binding=Binding(post="gone.md"))), tmp_path, root=tmp_path)
    for name in ("claims.md", "claims.html"):
        assert b"may not be published" in contents(tmp_path)[name]
        assert bytes(tmp_path) not in contents(tmp_path)[name]


def test_a_secret_that_an_older_record_holds_is_not_written_again(tmp_path):
    key = "AKIA" + "Q2" * 8
    write_report(record(case(code=f"connect({key!r})", message=key)), tmp_path, root=tmp_path)
    assert not any(key.encode() in data for data in contents(tmp_path).values())


def test_writers_take_turns_and_leave_one_file_for_all_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    count = tmp_path / "count"
    count.write_text("0")

    def add_one(_):
        with locked():
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(400)))
    assert count.read_text() == "400"
    write_report(record(), tmp_path / "report", root=tmp_path)
    with pytest.raises(ClaimsError):
        write_report(record(case(), case()), tmp_path / "report", root=tmp_path)
    write_report(record(), tmp_path / "another", root=tmp_path)
    locks = set(tmp_path.glob("pytest-claims-*.lock"))
    assert len(locks) <= 1  # Some versions of filelock remove it.
    left = sorted(path.name for path in set(tmp_path.iterdir()) - locks)
    assert left == ["another", "count", "report"]
