"""`examples/explore.ipynb` runs in a real kernel, and what its text says is so."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.helpers.manual import ROOT, page, programs


@pytest.mark.gpt2
def test_it_draws_each_result_and_ends_in_a_supported_claim(tmp_path):
    notebook = shutil.copy(ROOT / "examples/explore.ipynb", tmp_path)
    execute = [sys.executable, "-c", "from nbclient.cli import main; main()"]
    subprocess.run([*execute, "--inplace", notebook], cwd=tmp_path, check=True)
    cells = json.loads((tmp_path / "explore.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert "error" not in [output["output_type"] for output in outputs]
    drawn = ["".join(o["data"]["text/html"]) for o in outputs if "execution_count" in o]
    task, run, estimate, sweep, verdict, trend = (h.partition("</style>")[2] for h in drawn)
    assert "<b>S2</b>" in task and "<b>right</b>" in run and 'class="bars"' in estimate
    assert re.search(r"Strongest: <b>−[\d.]+</b> at layer 8, head 6;", sweep)
    assert "chip supported" in verdict and "chip supported" in trend and 'class="band"' in trend
    (case,) = json.loads((tmp_path / "reports/latest/claims.json").read_bytes())["claims"]
    assert case["verdict"] == "supported"


def test_the_manual_shows_the_notebooks_own_code():
    cells = json.loads((ROOT / "examples/explore.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    cell, claim = programs(page("docs/guides/notebooks.md"))
    assert set(cell.splitlines()) <= set(code.splitlines()) and claim.strip() in code
