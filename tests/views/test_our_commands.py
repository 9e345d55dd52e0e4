"""Each command in our own report selects the one case that it is printed under."""

import html
import re
import shlex
import subprocess
import sys
from collections import defaultdict

from markdown_it import MarkdownIt

from pytest_claims.record import store
from pytest_claims.report import VIEWS
from pytest_claims.views.view_model import ViewModel
from tests.helpers.manual import ROOT


def test_every_command_of_the_baseline_is_collected():
    view_model = ViewModel(store.load(ROOT / "reports/baseline"))
    page, comment = (VIEWS[name](view_model) for name in ("claims.html", "claims.md"))
    commands = list(map(html.unescape, re.findall(r'<pre class="command">(.*?)</pre>', page)))
    cells = html.unescape(MarkdownIt().enable("table").render(comment))
    in_comment = re.findall(r"Run: (pytest .*?)</td>", cells)
    assert len(commands) == len(view_model.cases)
    assert in_comment and set(in_comment) <= set(commands)
    by_options = defaultdict(list)
    for _, case_id, *options in map(shlex.split, commands):
        by_options[tuple(options)].append(case_id)
    for options, ids in by_options.items():
        collect = [sys.executable, "-m", "pytest", "--collect-only", "-q", *ids, *options]
        listed = subprocess.check_output(collect, cwd=ROOT, text=True).splitlines()
        assert sorted(line for line in listed if "::" in line) == sorted(ids)
