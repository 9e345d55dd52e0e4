"""A hook sees what it saw when it was handed over, or is refused."""

import builtins
import subprocess
import sys
import types
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from claimlab import Experiment, Zero
from claimlab.support import digests
from claimlab.support.closures import Pinned
from pytest_claims.errors import ClaimsError
from tests.helpers import plain


def run(pinned, x=1):
    with pinned.as_written():
        return pinned.function(x)


def script(source):
    """The globals of a user's file."""
    exec(source, scope := {"__name__": "users_file", "Pinned": Pinned})
    return scope


def test_each_hook_of_a_loop_has_its_own_value_which_is_then_put_back():
    hooks = []
    for k in (-1, 2):
        hooks.append(Pinned(lambda x: k * x))  # noqa: B023, F821
    assert [run(hook) for hook in hooks] == [-1, 2]
    with pytest.raises(TypeError):
        run(hooks[0], None)
    assert k == 2
    del k
    assert run(hooks[0]) == -1
    assert "k" not in locals()


@pytest.mark.parametrize(
    "hook",
    [
        "lambda x: k * x",
        "lambda x: [k * y for y in [x]][0]",
        "lambda x: helper(x)",
        "partial(helper)",
        "Steer()",
        "Steer().method",
        "Steer.static",
        "torch.no_grad()(helper)",
        "Module()",
    ],
)
def test_globals_are_pinned_however_they_are_reached(hook):
    scope = script(f"""
from functools import partial
import torch
def helper(x): return k * x
class Steer:
    def method(self, x): return helper(x)
    def __call__(self, x): return self.method(x)
    @staticmethod
    def static(x): return k * x
class Module(torch.nn.Module):
    def forward(self, x): return k * x
hooks = []
for k in (-1, 2):
    hooks.append(Pinned({hook}))
""")
    assert [run(hook) for hook in scope["hooks"]] == [-1, 2]
    assert scope["k"] == 2


def test_a_helper_in_another_file_of_the_users_is_pinned():
    helpers = types.ModuleType("helpers")
    exec("k = 1\ndef steer(x): return k * x", vars(helpers))
    hook = Pinned(lambda x: helpers.steer(x))
    helpers.k = 2
    assert run(hook) == 1


@pytest.mark.parametrize(
    ("head", "call"),
    [("lazy import later", "later.steer"), ("lazy from later import steer", "steer")],
)
def test_so_is_one_that_is_imported_lazily(tmp_path, monkeypatch, head, call):
    (tmp_path / "later.py").write_text("k = 1\ndef steer(x): return k * x")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "later", raising=False)
    hook = script(f"{head}\nhook = Pinned(lambda x: {call}(x))")["hook"]
    __import__("later").k = 2
    assert run(hook) == 1


def test_looking_at_a_classs_annotations_changes_nothing():
    class Steer:
        k: int = 2

        def __call__(self, x):
            return self.k * x

    hook = Pinned(Steer())
    assert Steer.__annotations__ == {"k": int}
    assert run(hook) == 2


def test_two_hooks_of_one_pass_keep_their_own_values():
    first, second = [Pinned(lambda x: k * x) for k in (2, 3)]  # noqa: B023
    with first.as_written(), second.as_written():
        assert (first(1), second(1)) == (2, 3)


def test_a_name_that_is_only_defined_later_is_found():
    hook = Pinned(lambda x: later * x)
    later = 3
    assert run(hook) == 3


@dataclass(slots=True)
class Slotted:
    k: int = 1


class Counting:
    k, calls = 1, 0

    def __call__(self, x):
        self.calls += 1
        return self.k * x


@pytest.mark.parametrize(
    ("make", "edit", "name"),
    [
        (lambda: torch.ones(3), lambda v: v.data[1:2].mul_(2), "v"),
        (lambda: torch.ones(3, 2).T.bfloat16(), lambda v: v.neg_(), "v"),
        (lambda: np.ones(3), lambda v: v.fill(0), "v"),
        (lambda: [1], lambda v: v.append(2), "v"),
        (lambda: [1], lambda v: v.clear(), "v"),
        (lambda: {1}, lambda v: v.add(2), "v"),
        (lambda: {"k": -1}, lambda v: v.update(k=-2), r"v\['k'\]"),
        (lambda: {"k": ([torch.ones(1)],)}, lambda v: v["k"][0][0].add_(1), r"v\['k'\]\[0\]\[0\]"),
        (lambda: builtins.frozendict(k=torch.ones(1)), lambda v: v["k"].add_(1), r"v\['k'\]"),
        (lambda: types.MappingProxyType({"k": [1]}), lambda v: v["k"].append(1), r"v\['k'\]"),
        (lambda: types.SimpleNamespace(k=1), lambda v: setattr(v, "k", 2), "v.k"),
        (Slotted, lambda v: setattr(v, "k", 2), "v.k"),
        (lambda: type("Settings", (), {"k": 1}), lambda v: setattr(v, "k", 2), "v.k"),
        (lambda: torch.nn.Linear(2, 2), lambda v: v.weight.data.zero_(), "v.weight"),
    ],
)
def test_an_edited_object_is_refused_by_name(make, edit, name):
    v = make()
    hook = Pinned(lambda x: v)
    run(hook)
    edit(v)
    for _ in range(2):
        with pytest.raises(ClaimsError, match=f"`{name}`, which was changed .* a copy of its own"):
            run(hook)


def test_a_default_and_a_partials_argument_are_watched():
    v = torch.ones(1)
    hooks = Pinned(lambda x, w=v: w), Pinned(partial(lambda x, w: w, w=v))
    v += 1
    for hook in hooks:
        with pytest.raises(ClaimsError, match="`w`"):
            run(hook)


def test_a_hooks_own_notes_do_not_excuse_its_settings():
    hook = Pinned(steer := Counting())
    run(hook)
    steer.calls = 0
    assert (run(hook), steer.calls) == (1, 1)
    steer.k = 2
    with pytest.raises(ClaimsError, match=r"`self\.k`"):
        run(hook)


def test_notes_may_be_shared_cleared_and_edited():
    seen, by_row, count = [0], defaultdict(list), 0

    def note(x):
        nonlocal count
        count += 1
        seen.append(torch.ones(1))
        by_row[x].append(x)

    first, second = Pinned(note), Pinned(lambda x: note(x))
    seen.clear()
    run(first, 1), run(second, 2)
    assert (len(seen), dict(by_row), count) == (2, {1: [1], 2: [2]}, 2)
    third = Pinned(note)
    run(third, 3)
    seen[0] += 1
    by_row.clear()
    count = 0
    run(third, 4), run(first, 4)
    assert (len(seen), dict(by_row), count) == (5, {4: [4, 4]}, 2)


def test_one_hook_reads_what_another_wrote():
    kept, last = {}, None

    def keep(x):
        nonlocal last
        kept["x"] = last = x

    reader, writer = Pinned(lambda x: (kept["x"], last)), Pinned(keep)
    run(writer, 5)
    assert run(reader) == (5, 5)
    kept["x"] = 6
    with pytest.raises(ClaimsError, match="kept"):
        run(reader)


def test_notes_may_be_cleared_by_assignment_but_settings_may_not():
    seen, heads = [], [1]
    notes = [Pinned(lambda x: seen.append(x)) for _ in range(2)]
    setting = Pinned(lambda x: heads)
    for hook in notes:
        seen = []
        run(hook, 7)
        assert seen == [7]
    heads = []
    with pytest.raises(ClaimsError, match="`heads`"):
        run(setting)


def test_each_hook_of_a_loop_may_have_a_list_of_its_own():
    hooks, lists = [], []
    for _ in range(2):
        lists.append(seen := [])
        hooks.append(Pinned(lambda x: seen.append(x)))
    run(hooks[0], 1), run(hooks[0], 2), run(hooks[1], 3)
    assert lists == [[1, 2], [3]]


def test_a_hook_may_close_over_the_experiment_the_model_and_its_parts():
    module = plain.network()
    experiment = Experiment(model := plain.wrapped(module), plain.task(), Zero())
    lens, attention = model.lens, model.lens.blocks[0].attn
    hook = Pinned(lambda x: (experiment, module, lens, attention, torch, np.random) and x)
    assert experiment.clean.nll.n == 5
    lens.run_with_cache(torch.tensor([[1, 2]]))
    assert run(hook) == 1


def test_no_torch_is_imported():
    check = "import sys, claimlab.support.closures as c; c.Pinned(lambda: sys); print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", check], capture_output=True, check=True)
    assert b"torch" not in found.stdout.split()


@given(st.binary(min_size=2, max_size=70), st.data())
def test_a_devices_checksum_moves_with_any_bit_and_with_order(content, data):
    before = torch.tensor(list(content), dtype=torch.uint8)
    after = before.clone()
    after[data.draw(st.integers(1, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    assert not torch.equal(digests.checksums(before[1:]), digests.checksums(after[1:]))
    same = torch.equal(digests.checksums(before), digests.checksums(before.flip(0)))
    assert same == (content == content[::-1])
