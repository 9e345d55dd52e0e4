"""Where the answer of indirect object identification is, and the paths that it takes there.

Wang et al. 2022 (arXiv 2211.00593): the repeated name is noticed at S2, the S-inhibition heads of
layers 7 and 8 carry that to END, and the name movers' queries read it.
"""

import pytest

from claimlab import IOI, Experiment, Resample
from claims.circuits import NAME_MOVERS, S_INHIBITION
from pytest_claims import claim

pytestmark = pytest.mark.models("gpt2")

# A site holds the answer if restoring it undoes most of the damage, and lacks it if hardly any.
MOST, HARDLY_ANY = 0.75, 0.25


@claim("What decides the answer moves from S2 to END in the stream, between layers 4 and 10")
def test_moves_from_s2_to_end(model):
    ioi = Experiment(model, IOI(n=60, corrupt="swap"))
    gain = ioi.sweep("resid*", positions=["S2", "END"], intervention="restore")
    damage = ioi.clean.logit_diff - ioi.corrupted.logit_diff
    share = {site: (gain[site] / damage).named(f"share restored by {site}") for site in gain}
    assert share["resid4@S2"] > MOST
    assert share["resid4@END"] < HARDLY_ANY
    assert share["resid10@S2"] < HARDLY_ANY
    assert share["resid10@END"] > MOST


def harm(model, *path):
    """The share of the logit difference that is lost when the path, MLPs included, is patched."""
    ioi = Experiment(model, IOI(n=60), Resample("corrupt"))
    patched = ioi.path_patch(*path, through="mlps")
    return (1 - patched.logit_diff / ioi.clean.logit_diff).named("share lost")


@claim("The name movers' paths to the logits carry most of the logit difference")
def test_name_movers_to_logits(model):
    assert harm(model, NAME_MOVERS, "logits") > MOST


@claim("The S-inhibition heads' paths to the name movers' queries matter", known="inconclusive")
def test_s_inhibition_to_queries(model):
    assert harm(model, S_INHIBITION, NAME_MOVERS, "q") > HARDLY_ANY


@claim("Their paths to the name movers' values do not")
def test_s_inhibition_to_values(model):
    assert abs(harm(model, S_INHIBITION, NAME_MOVERS, "v")) < HARDLY_ANY
