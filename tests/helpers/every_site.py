"""A check of each site, of edges and of direct effects against plain hooks."""

import numpy as np
import torch

from claimlab import Experiment, Prompts, Resample
from pytest_claims.errors import ClaimsError
from tests.helpers import plain
from tests.helpers.oracle import forward, oracle_for
from tests.helpers.plain import CLEAN, CORRUPT, RIGHT, WRONG

TASK = Prompts(CLEAN[2:4], RIGHT[2:4], WRONG[2:4], CORRUPT[2:4], {"NAME": ["Paul", "John"]})
HEADS = "1.0 1.1 1.2 1.3"
STREAM, HEAD = np.random.default_rng(0).normal(size=(2, 32))


def site(edit, *read):
    def check(experiment, oracle):
        ours, theirs = (
            edit(run, HEAD[: experiment.model.shape.d_head]) for run in (experiment.clean, oracle)
        )
        yield ours.logit_diff.values, theirs.logit_diff, oracle.logit_diff
        for name in read:
            found, expected = ours.activations(name), theirs.activations(name)
            yield found, [np.pad(row, (0, found.shape[1] - len(row))) for row in expected], 0

    return check


def inside(name):
    # These edits do not depend on whether a model scales its queries before or after the product.
    return site(lambda run, head: run.corrupt(f"{name}@NAME {name}@END").project_out(name, head))


def written(oracle, index, sites, layer):
    """[pos, 1, d_model]: what some of a layer's heads, or its MLP, add to the stream."""
    silenced = oracle.scale(sites, 0)
    silenced = silenced if sites.startswith("m") else silenced.restore(f"m{layer}")
    return oracle.run(index)[1]["resid", layer + 1] - silenced.run(index)[1]["resid", layer + 1]


def cut(oracle, sender, layer, receiver, reads_at):
    """The receiver as it is when the stream lacks the sender's write and has the corrupt one's."""

    def shift(index, tail):
        donor = oracle._take(sender, oracle.corrupted)
        donor = donor if sender.startswith("m") else donor.restore(f"m{layer}")
        change = donor.run(index)[1]["resid", layer + 1] - oracle.run(index)[1]["resid", layer + 1]
        return lambda point, at, x: x.add_(change) if (point, at) == ("resid", reads_at) else None

    shifted = type(oracle)(oracle.module, oracle.prompts, edits=(shift,))
    if receiver == "logits":
        return shifted
    return oracle._take(receiver, shifted.restore("2.0 2.1 2.2 2.3"))


def edges(experiment, oracle):
    for sender, layer, receiver, reads_at in [
        ("0.1", 0, "2.3<q>", 2),
        ("m0", 0, "2.2<k>", 2),
        ("1.2", 1, "2.1<v>", 2),
        ("0.3", 0, "m2", 2),
        ("m1", 1, "logits", 3),
    ]:
        ours = experiment.without(f"{sender}->{receiver}").logit_diff.values
        yield ours, cut(oracle, sender, layer, receiver, reads_at).logit_diff, oracle.logit_diff


def direct_effects(experiment, oracle):
    cap = getattr(oracle.module.config, "final_logit_softcapping", None)

    def score(index, stream):
        def edit(point, layer, x):
            if (point, layer) == ("resid", 3):
                x.copy_(stream)

        logits = forward(oracle.module, oracle.prompts[index].clean, edit)[0]
        return plain.difference(cap * torch.atanh(logits / cap) if cap else logits, index + 2)

    def effect(index, sites):
        final, write = oracle.run(index)[1]["resid", 3], written(oracle, index, sites, 1)
        centres = abs(score(index, final + 5) - score(index, final)) < 1e-4
        sizes = [(x[-1] - centres * x[-1].mean()).norm() for x in (write, final)]
        bias = score(index, torch.zeros_like(final))
        return (score(index, 100 * write) - bias) * float(sizes[0] / sizes[1])

    for sites in (HEADS, "m1"):
        ours = experiment.clean.direct_effect(sites).values
        yield ours, [effect(index, sites) for index in range(2)], 0


CHECKS = {
    "Stream": site(
        lambda run, head: (
            run.add("resid0@NAME resid3", STREAM).corrupt("resid1@NAME").scale("resid2", 2)
        ),
        "resid0",
        "resid2@NAME",
        "resid3",
    ),
    "Logit lens": site(lambda run, head: run.logit_lens(1)),
    "Heads": site(lambda run, head: run.without("0.1 2.2@END").add("1.3", head), "1.3", "2.0@NAME"),
    "MLPs": site(lambda run, head: run.without("m1").add("m0@NAME", STREAM), "m2"),
    "Neurons": site(lambda run, head: run.without("m1.5 m1.7").add("m0.3", [2.0]), "m0.3@NAME"),
    "Queries": inside("1.2<q>"),
    "Keys": inside("1.2<k>"),
    "Values": inside("1.2<v>"),
    "Patterns": site(
        lambda run, head: run.corrupt("0.1<pattern>").scale("1.2<pattern>@END", 2), "2.0<pattern>"
    ),
    "Edges": edges,
    "Direct effects": direct_effects,
}


def refusals(model, module, *, only=CHECKS):
    """The checks that `model` refuses. In the others it must agree with hooks on `module`."""
    experiment = Experiment(model, TASK, Resample("corrupt"))
    oracle, refused = oracle_for(module, plain.TOKENIZER, TASK), []
    for title in only:
        try:
            for ours, expected, unedited in CHECKS[title](experiment, oracle):
                np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-4, err_msg=title)
                assert np.abs(np.subtract(expected, unedited)).max() > 2e-4, title
        except ClaimsError:
            refused.append(title)
    return refused
