"""The report that release 0.1.0 committed opens whole, with every command."""

import json
import shutil

import jsonschema
import pytest

from pytest_claims import cli
from pytest_claims.record import store
from tests.helpers import manual

BASELINE = "reports/baseline"


@pytest.fixture
def project(released, tmp_path, monkeypatch):
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def record_in(folder):
    return json.loads((folder / "claims.json").read_bytes())


def test_no_field_is_lost_on_loading(released):
    assert json.loads(store.encode(store.load(released / BASELINE))) == record_in(
        released / BASELINE
    )


def test_it_fits_todays_schema(released):
    schema = json.loads(manual.page("docs/claims.schema.json"))
    jsonschema.validate(record_in(released / BASELINE), schema)


@pytest.mark.parametrize(
    ("post", "status", "figures"),
    [
        ("small-circuits.md", 0, "28 checked, 1 waived"),
        ("backup-movers.jsx", 1, "3 checked, 2 unchecked, 13 wrong"),
    ],
)
def test_the_gate_decides_as_it_did(project, capsys, post, status, figures):
    assert cli.main(["gate", f"claims/posts/{post}", "--report", BASELINE]) == status
    assert figures in capsys.readouterr().out


def test_the_gate_still_sees_an_edit_to_a_figure_and_update_undoes_it(project):
    post, arguments = project / "claims/posts/small-circuits.md", ["--report", BASELINE]
    written = post.read_text(encoding="utf-8")
    figure = next(
        captured["text"]
        for case in record_in(project / BASELINE)["claims"]
        if case.get("binding", {}).get("post") == "claims/posts/small-circuits.md"
        for check in case["checks"]
        if check.get("kind") == "figure"
        for captured in case["binding"]["captured"]
        if "." in captured["text"] and written.count(captured["text"]) == 1
    )
    wrong = figure[:-1] + str((int(figure[-1]) + 5) % 10)
    post.write_text(written.replace(figure, wrong), encoding="utf-8")
    assert cli.main(["gate", str(post), *arguments]) == 1
    assert cli.main(["update", str(post), *arguments]) == 0
    assert post.read_text(encoding="utf-8") == written


def test_it_can_be_drawn_again_in_its_own_folder(released, project):
    assert cli.main(["merge", BASELINE, "--into", BASELINE]) == 0
    before, after = record_in(released / BASELINE), record_in(project / BASELINE)
    assert after["claims"] == before["claims"]
    assert after["samples"] == before["samples"]
    page = (project / BASELINE / "claims.html").read_text(encoding="utf-8")
    for function in {case.function for case in store.load(project / BASELINE).claims}:
        assert function.rpartition("::")[2] in page


def test_diff_sees_one_value_move_in_it(released, project, capsys):
    assert cli.main(["diff", str(released / BASELINE), BASELINE]) == 0
    record = store.load(BASELINE)
    case = next(case for case in record.claims if case.measurements)
    case.measurements[0].values[0] += 1
    store.save(record, project / BASELINE)
    assert cli.main(["diff", str(released / BASELINE), BASELINE]) == 1
    assert case.id in capsys.readouterr().out
