"""What a run leaves in the record, however it is narrowed, spread or cut short."""

import json
import shutil

import pytest

from pytest_claims.record import inputs, store

CLAIMS = """
    @claim("first")
    def test_a(): assert high < 0

    @claim("second")
    @pytest.mark.parametrize("bound", [0, 1])
    def test_b(bound): assert high > bound

    class TestMore:
        @claim("third")
        @pytest.mark.filterwarnings("default")
        def test_c(self): assert high > 0
"""
EVERY = {"test_a", "test_b[0]", "test_b[1]", "TestMore::test_c"}
TRUE = "@claim('a')\ndef test_it(): assert high > 0\n"


def ran(run):
    assert set(run.cases) == EVERY
    for case in run.cases.values():
        assert case.get("left_out", False) == (case["verdict"] == "not run")
    return {name for name, verdict in run.verdicts.items() if verdict != "not run"}


def changed(project):
    record = store.load(project.stored)
    return inputs.Inputs(record, project.root).stale(record.claims)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-k", "test_b"], {"test_b[0]", "test_b[1]"}),
        (["-m", "filterwarnings"], {"TestMore::test_c"}),
        (["--deselect=test_it.py::test_a"], EVERY - {"test_a"}),
        (["test_it.py::test_b[1]"], {"test_b[1]"}),
        (["test_it.py::test_a", "test_it.py::TestMore"], {"test_a", "TestMore::test_c"}),
        (["-x"], {"test_a"}),
        (["--sw"], {"test_a"}),
        (["-x", "-n1"], {"test_a"}),
    ],
)
def test_a_narrowed_run_hides_no_case(project, arguments, expected):
    project.claims(CLAIMS)
    run = project.run(*arguments)
    assert ran(run) == expected
    assert run.record["collected"] == ["test_it.py"]


def test_last_failed_lists_only_the_files_that_it_read(project):
    project.claims(CLAIMS)
    project.claims(TRUE, "test_other.py")
    assert project.run().record["collected"] == ["test_it.py", "test_other.py"]
    project.stored.unlink()
    run = project.run("--lf")
    assert ran(run) == {"test_a"}
    assert run.record["collected"] == ["test_it.py"]
    assert "scope" not in run.record


def test_a_file_that_did_not_import_is_not_collected(project):
    project.claims(TRUE)
    project.claims("1 / 0", "test_broken.py")
    project.claims("pytest.importorskip('no_such_module')", "test_skipped.py")
    record = project.run("--continue-on-collection-errors").record
    assert record["collected"] == ["test_it.py"]
    assert record["uncollected"] == ["test_broken.py", "test_skipped.py"]


@pytest.mark.parametrize(
    ("skipper", "arguments", "status"),
    [
        ("claims/test_heavy.py", [], 1),
        ("claims/test_heavy.py", ["-n1"], 1),
        ("claims/test_heavy.py", ["-m", "claim"], 1),
        ("claims/test_heavy.py", ["--ignore=test_it.py"], 1),
        ("claims/conftest.py", [], 1),
        ("claims/test_heavy.py", ["--ignore=claims"], 0),
        ("claims/test_heavy.py", ["-m", "not claim"], 0),
        ("test_unit.py", [], 0),
    ],
)
def test_a_claims_file_that_skips_itself_fails_the_run(project, skipper, arguments, status):
    project.claims(TRUE)
    project.claims(TRUE, "claims/test_heavy.py")
    project.write("test_plain.py", "def test_plain(): pass")
    rest = TRUE if skipper.endswith("heavy.py") else ""
    project.claims(f"pytest.importorskip('no_such_module')\n{rest}", skipper)
    run = project.run(*arguments)
    assert run.status == status
    assert ("claims/test_heavy.py skipped itself" in run.table) == bool(status)


def test_ctrl_c_while_the_report_is_written_is_one_line(project):
    project.claims(TRUE)
    before = project.run().record
    project.write(
        "conftest.py",
        """
        import os
        def interrupt(_): raise KeyboardInterrupt
        os.fsync = interrupt
        """,
    )
    run = project.run(apart=True)
    assert (run.status, run.record) == (pytest.ExitCode.INTERRUPTED, before)
    assert "Writing the report was cut short" in run.table


def test_a_killed_run_leaves_nothing_that_the_next_does_not_clear(project):
    project.claims(TRUE)
    killer = project.write("conftest.py", "import os\nos.fsync = lambda _: os._exit(9)")
    project.run(apart=True)
    assert list(project.stored.parent.glob(".*"))
    killer.unlink()
    project.run()
    assert not list(project.stored.parent.glob(".*"))


def test_a_model_that_was_not_asked_for_is_not_run(project):
    project.with_lab()
    project.claims("""
        @claim("It holds")
        @pytest.mark.models("small", "offline")
        def test_it(model): assert high > 0
    """)
    run = project.run()
    assert (run.status, run.cases["test_it[offline]"]["left_out"]) == (0, True)
    assert "$ pytest 'test_it.py::test_it[offline]' --model=offline" in run.table
    assert set(run.record["environment"]["packages"]) >= {"numpy", "pytest-xdist"}
    nothing = project.run("--model=other")
    assert (nothing.status, nothing.record) == (1, run.record)
    assert "no claim ran" in nothing.table


@pytest.mark.parametrize(
    ("source", "arguments", "status"),
    [
        ("raise KeyboardInterrupt", [], 2),
        ("raise KeyboardInterrupt", ["-n1"], 2),
        ("pass\nclaim('lost')", ["-n1"], 4),
        ("import os; os._exit(1)", ["-n1", "--max-worker-restart=0"], 1),
        ("pytest.exit('enough', returncode=0)", [], 2),
        ("pass\n1 / 0", [], 2),
        ("pass", ["test_it.py::test_absent"], 4),
        ("pass", ["-k", "absent"], 5),
        ("pass", ["--collect-only"], 0),
        ("pass", ["--setup-plan"], 0),
    ],
)
def test_a_run_that_is_cut_short_leaves_the_last_record(project, source, arguments, status):
    project.claims(TRUE)
    before = project.run().record
    project.claims(f"{TRUE}@claim('b')\ndef test_next(): {source}")
    run = project.run(*arguments)
    assert (run.status, run.record) == (status, before)


def test_an_unreachable_model_alone_does_not_replace_the_last_record(project):
    project.with_lab()
    project.claims("@claim('a')\ndef test_it(model): assert high > 0")
    before = project.run().record
    down = project.run("--model=offline")
    assert (down.status, down.record) == (1, before)
    mixed = project.run("--model=small,offline")
    assert mixed.verdicts == {"test_it[small]": "supported", "test_it[offline]": "error"}


def test_a_report_that_cannot_be_written_fails_the_run(project):
    project.claims(TRUE)
    project.write("taken", "")
    run = project.run("--claims-report=taken/report")
    assert run.status == 1
    assert "cannot write" in run.table


def test_workers_give_the_serial_record(project):
    project.with_lab()
    project.write("late.py", "")
    project.claims(
        CLAIMS
        + """
    @claim("fourth")
    @pytest.mark.models("small", "big", "absent")
    def test_d(model, sign):
        import late
        assert high * sign() > 0
    """
    )
    arguments = ["--model=small,big", "--vary", "-k", "not test_c", "--junitxml=out.xml"]
    serial = project.run(*arguments)
    project.stored.unlink()
    spread = project.run(*arguments, "-n2", "--dist=loadgroup")
    assert (spread.status, spread.record) == (serial.status, serial.record)
    assert "late.py" in spread.record["inputs"]


def test_a_crashed_worker_is_an_error(project):
    project.claims(f"import os\n{TRUE}@claim('b')\ndef test_crash(): os._exit(0)\n")
    run = project.run("-n1")
    assert run.verdicts == {"test_it": "supported", "test_crash": "error"}
    assert run.status == 1
    assert "Every worker crashed" in project.run("-n1", "--max-worker-restart=0").table


def test_the_inputs_are_what_the_claims_rest_on(project):
    needed = {
        "conftest.py": "",
        "claims/conftest.py": "",
        "circuits.py": "import deeper",
        "deeper.py": "",
        "lazy.py": "",
        "test_shared.py": "",
        "claims/data.csv": "1\n2\n",
        "read.txt": "text",
    }
    unrelated = {"unit/test_unit.py": "def test_u(): pass", "unit/conftest.py": "", "idle.py": ""}
    installed = {"env/lib/site-packages/library.py": ""}
    for name, text in (needed | unrelated | installed).items():
        project.write(name, text)
    project.claims(
        """
        import pathlib, sys
        sys.path.append(str(pathlib.Path("env/lib/site-packages").absolute()))
        import circuits, library, test_shared
        from pytest_claims import ledger

        @claim("a", data="data.csv")
        def test_it():
            import lazy
            ledger.read(pathlib.Path("read.txt"))
            assert high > 0
        """,
        "claims/test_it.py",
    )
    record = project.run("--import-mode=importlib").record
    assert set(record["inputs"]) == {*needed, "claims/test_it.py"}
    (project.root / "claims/data.csv").write_bytes(b"1\r\n2\r\n")
    assert changed(project) == []
    project.write("deeper.py", "x = 1")
    (project.root / "read.txt").unlink()
    assert changed(project) == ["deeper.py", "read.txt"]


@pytest.mark.parametrize("edited", ["test_it.py", "lazy.py", "data.txt"])
def test_a_file_edited_during_the_run_is_not_taken_as_run(project, edited):
    project.write("lazy.py", "")
    project.write("data.txt", "")
    project.claims(f"""
        @claim("a", data="data.txt")
        def test_it():
            import lazy
            with open({edited!r}, "a") as file:
                file.write("# new")
            assert high > 0
    """)
    project.run()
    assert changed(project) == [edited]


def test_an_input_outside_the_root_counts_where_it_is_found(project, tmp_path):
    outside = tmp_path / "corpus.txt"
    outside.write_text("one")
    project.claims(f"@claim('a', data={str(outside)!r})\ndef test_it(): assert high > 0")
    assert str(tmp_path) not in json.dumps(project.run().record)
    outside.write_text("two")
    assert [name.rpartition("/")[2] for name in changed(project)] == ["corpus.txt"]
    outside.unlink()
    assert changed(project) == []


def test_a_data_folder_changes_with_its_files(project):
    project.write("sets/a.txt", "one")
    project.claims("""
        @claim("a", data="sets")
        def test_it(): assert high > 0

        @claim("a", data="absent.csv")
        def test_absent(): assert high > 0
    """)
    assert project.run().verdicts == {"test_it": "supported", "test_absent": "error"}
    assert changed(project) == []
    project.write("sets/b.txt", "two")
    assert changed(project) == ["sets"]
    project.run()
    assert changed(project) == []


def test_no_path_or_token_reaches_the_record(project, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "an-invented-secret")
    project.claims("""
        import logging, os
        from pytest_claims.errors import ClaimsError

        @claim("Loss is 1/2 and/or 3 / 4 in /usr/bin/")
        @pytest.mark.parametrize("folder", ["/srv/ann/model", "/srv/bob/model"])
        def test_it(folder):
            print(os.environ["HUB_TOKEN"])
            logging.warning("retrying https://ann:" + "pw@example.org")
            raise ClaimsError(
                f"{__file__} {folder} C:\\\\Users\\\\ann\\\\x https://ann:pw@example.org/a/b/c "
                f"{os.environ['HUB_TOKEN']} hf_{'a' * 30} {object()}"
            )
    """)
    run = project.run()
    assert len(run.cases) == 2
    for case in run.cases.values():
        assert case["sentence"] == "Loss is 1/2 and/or 3 / 4 in /usr/bin/"
        assert case["message"] == (
            "./test_it.py .../model .../x https://***@example.org/a/b/c *** *** <object object>"
        )
    for leak in (str(project.root), "/srv/", "an-invented-secret"):
        assert leak not in project.stored.read_text()
    assert "an-invented-secret" not in run.out
    assert "retrying https://***@example.org" in run.out


def test_the_baseline_catches_a_move_that_flips_no_verdict(project):
    source = "@claim('a')\ndef test_it(): assert estimate([{}, 11, 12] * 10) > 0"
    project.claims(source.format(10))
    project.run()
    shutil.copytree(project.stored.parent, project.root / "base")
    assert project.run("--claims-baseline=base").status == 0
    project.claims(source.format(10.5))
    moved = project.run("--claims-baseline=base")
    assert (moved.status, moved.verdicts) == (1, {"test_it": "supported"})
    assert "moved: test_it.py::test_it" in moved.table
    assert project.run("--claims-baseline=base", "--claims-tolerance=1").status == 0
    project.claims("def test_plain(): pass")
    assert project.run("--claims-baseline=base").status == 1


@pytest.mark.parametrize(
    "option",
    ["--claims-baseline=absent", "--claims-baseline=reports/latest", "--claims-tolerance=1"],
)
def test_a_wrong_baseline_stops_the_run_before_it_starts(project, option):
    project.claims(TRUE)
    project.run()
    run = project.run(option)
    assert run.status == pytest.ExitCode.USAGE_ERROR
    assert "passed" not in run.out
