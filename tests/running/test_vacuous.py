"""Asserts that check nothing, beside one that is supported, and sound ones that look like them."""

import pytest

HELPERS = """
def lazily(es): return (e > 50 for e in es)
def yielding(es):
    for e in es:
        yield e > 50
def each(es):
    for e in es:
        assert e > 0
lazy = lazily([])
def eagerly(es): return all(e > 0 for e in es)
"""

BODIES = {
    "for e in []:\n    assert e > 0": "error",
    "for e in []: assert e > 0": "error",
    "for e in [high]: assert e > 0\nfor e in filter(None, []): assert e > 0": "error",
    "for n in range(0):\n    if n:\n        assert n > 0": "error",
    "assert all(e > 0 for e in [])": "error",
    "each([])": "error",
    "assert lazily([high])": "error",
    "assert lazy": "error",
    "assert helpers.yielding([high])": "error",
    "checks = lazily([high])\nassert checks": "error",
    "def local(): return map(bool, [high > 50])\nassert high > 1 and local()": "error",
    "ok = all(e > 50 for e in [high])\nok = True\nassert ok": "error",
    "ok = all(e > 50 for e in [high])\nassert ok or True": "error",
    "ok = list(bool(e > 50) for e in [high])\nassert ok": "error",
    "for e in [high]:\n    assert e > 0": "supported",
    "for n in [1]: assert n > 0": "supported",
    "for fault in []:\n    assert False, fault": "supported",
    "if high.n > 99:\n    each([])": "supported",
    "assert all(n > 0 for n in [1])": "supported",
    "each([high])": "supported",
    "assert eagerly([high])": "supported",
    "ok = all(e > 50 for e in [high])\nassert not ok": "supported",
    "ok = all(e > 50 for e in [high])\nassert ok": "refuted",
    "ok = all(e > 0 for e in [noise])\nassert ok": "inconclusive",
}


@pytest.mark.parametrize("body", BODIES)
def test_a_body_ends_as_it_should(project, runs, body):
    if "bodies" not in runs:
        project.write("helpers.py", HELPERS)
        tests = (
            f"@claim('It holds')\ndef test_{number}():\n    assert high > 0\n    "
            + each.replace("\n", "\n    ")
            for number, each in enumerate(BODIES)
        )
        project.claims("import helpers\nfrom helpers import *\n" + "\n".join(tests))
        runs["bodies"] = project.run()
    assert runs["bodies"].verdicts[f"test_{list(BODIES).index(body)}"] == BODIES[body]


@pytest.mark.parametrize(("bound", "known"), [(0, None), (50, "refuted")])
def test_a_verdict_may_be_asserted_through_a_variable(project, bound, known):
    project.claims(f"""
        @claim("All are above it", known={known!r})
        def test_it():
            ok = all(e > {bound} for e in [high, high + 1])
            print("checked")
            assert ok, "some are not"
    """)
    run = project.run()
    assert (run.status, run.verdicts["test_it"]) == (0, known or "supported")
