"""A chain of each kind of edit, and prompts whose answers and phrases vary in length."""

import numpy as np

from claimlab import Prompts

CLEAN = [
    "When Mary Kate and John met, John gave it to",
    "Then Paul Tom and Anna met at the park to",
]
CORRUPT = [
    "When Lucy Jane and Mark met, Lisa gave it to",
    "Then Eric Ben and Amy met at the store to",
]
PHRASES = {"WHO": ["Mary Kate", "Paul Tom"], "FIRST": ["Mary", "Paul"]}


def task(bos=False, right=(" Mary Kate", " Paul and Anna"), wrong=(" John", " Sam Adam")):
    return Prompts(CLEAN, right, wrong, CORRUPT, PHRASES, bos=bos)


class Vectors:
    def __init__(self, shape):
        rng = np.random.default_rng(0)
        self.stream, self.head = (rng.normal(size=n) / 2 for n in (shape.d_model, shape.d_head))
        self.each = rng.normal(size=(2, shape.d_model)) / 2


EDITS = {
    "add everywhere": lambda e, v: e.add("resid1", v.stream, scale=-1.5),
    "add one vector a prompt": lambda e, v: e.add("resid2@WHO* resid3@END", v.each),
    "add at overlapping positions": lambda e, v: e.add("m1@WHO*", v.stream),
    "add to heads": lambda e, v: e.add("0.1 0.2 2.3@END", v.head, 4),
    "project out": lambda e, v: e.project_out("resid1 m1@END", v.each).project_out("0.1", v.head),
    "scale": lambda e, v: e.scale("resid0@WHO 1.2 m2", 0.5),
    "neurons": lambda e, v: e.without("m0.3 m0.5@WHO*").add("m1.7", [9.0]).scale("m2.1 m2.2", -3),
    "restore": lambda e, v: e.corrupted.restore("resid1@FIRST 1.1 m0.4"),
    "corrupt": lambda e, v: e.corrupt("resid2@WHO m0@END"),
    "scale, then add": lambda e, v: e.scale("resid2", 2).add("resid2", v.stream),
    "add, then scale": lambda e, v: e.add("resid2", v.stream).scale("resid2", 2),
    "add, then ablate": lambda e, v: e.add("1.1 1.2", v.head, 4).without("1.1").scale("1.1", 2),
    "restore after an edit": lambda e, v: e.add("resid0@WHO*", v.stream).restore("m0@WHO m1@WHO"),
    "paths to the logits": lambda e, v: e.path_patch("0.1 1.2", "logits", through="mlps"),
    "an edit after a path": lambda e, v: e.path_patch("2.1", "logits", through="mlps").without(
        "m0"
    ),
    "logit lens": lambda e, v: e.add("resid1", v.stream).logit_lens(2),
    "queries": lambda e, v: e.add("1.1<q>@END", v.head, 4).corrupt("0.2<q> 2.3<q>"),
    "keys": lambda e, v: e.add("1.1<k>@WHO*", v.head, 4).without("0.2<k>").scale("2.3<k>", -1),
    "values": lambda e, v: e.add("1.1<v>@WHO", v.head, 4).without("0.2<v>").add("resid2", v.stream),
    "patterns": lambda e, v: e.corrupt("0.1<pattern> 1.2<pattern>").scale("2.0<pattern>@END", 3),
    "paths through MLPs": lambda e, v: e.path_patch("0.1 0.2", "2.1 1.3", "v", through="mlps"),
    "a path after an edit": lambda e, v: e.add("resid1", v.stream).path_patch(
        "0.1 0.2 m0", "2.1 2.2", "q", through="mlps"
    ),
}
