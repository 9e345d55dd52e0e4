"""What a claim on a model rests on: a local checkpoint, and nothing of ours or of a cache."""

import shutil

from claimlab.models import loading
from pytest_claims import cli
from pytest_claims.record import store

CLAIMS = """
@claim("The loss is positive", post="{post}.md")
@pytest.mark.models("./{model}")
def test_{post}(model, corpus):
    assert Experiment(model, IOI(n=30), Mean(corpus)).without("0.1").nll > 0
"""


def test_a_replaced_checkpoint_closes_the_posts_that_it_was_measured_for(project, folders, capsys):
    for post, model in {"a": "mine", "b": "two", "c": "mine"}.items():
        pytester = project(CLAIMS.format(post=post, model=model), f"test_{post}")
        pytester.makefile(".md", **{post: "The loss is positive."})
    shutil.copytree(folders / "one", "mine")
    loading.unload()  # Or `one`, which has the same weights, would stand in for its copy.
    for _ in ("computed", "from the cache"):
        assert pytester.runpytest("--model=all", "--model-cache=results").ret == 0
        inputs = store.load("reports/latest").inputs
        assert {"mine/model.safetensors", "mine/config.json"} <= inputs.keys()
        own = ("mine/", "two/", "test_", "conftest")
        assert [name for name in inputs if not name.startswith(own)] == []
    assert cli.main(["gate", "a.md"]) == 0
    assert "measured on mine, in float32, with the corpus prose.txt" in capsys.readouterr().out
    shutil.copy(folders / "two/model.safetensors", "mine")
    assert [cli.main(["gate", f"{post}.md"]) for post in "abc"] == [1, 0, 1]
