"""Every edit again, with torch's own hooks on the Hugging Face model, one prompt at a time.

It shares no code with claimlab and uses no TransformerLens. `Oracle` has the methods of a run, so
one function can be applied to both.
"""

import re
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

_ATTENTION = ("attn", "attention", "self_attn", "self_attention")
_OUTPUT = ("c_proj", "dense", "o_proj", "out_proj")
_DOWN = ("c_proj", "dense_4h_to_h", "down_proj", "fc2", "fc_out")


def _child(module, names):
    return next((getattr(module, name) for name in names if hasattr(module, name)), None)


def blocks(module):
    base = getattr(module.base_model, "decoder", module.base_model)
    base = getattr(base, "language_model", base)
    return _child(base, ("h", "layers", "blocks"))


class _Products(TorchFunctionMode):
    """Inside attention, the first product is queries by keys, and the second pattern by values."""

    def __init__(self, visit, n_heads):
        super().__init__()
        self.visit, self.n_heads, self.layer, self.count = visit, n_heads, None, 0

    def enter(self, layer):
        self.layer, self.count = layer, 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        name = func.__name__
        if self.layer is None or name not in ("matmul", "__matmul__", "bmm", "baddbmm"):
            return func(*args, **kwargs)
        args = [*args, *(kwargs.pop(key) for key in ("batch1", "batch2") if key in kwargs)]
        *bias, left, right = args
        if right.ndim == 2:  # A projection.
            return func(*args, **kwargs)
        if self.count == 0:
            left, right = self._visit("q", left), self._visit("k", right.mT).mT
        else:
            left, right = self._visit("pattern", left), self._visit("v", right)
        self.count += 1
        return func(*bias, left, right, **kwargs)

    def _visit(self, point, x):
        by_head = x.reshape(-1, *x.shape[-2:]).expand(self.n_heads, -1, -1)
        visited = self.visit(point, self.layer, by_head.transpose(0, 1)).transpose(0, 1)
        return visited.reshape(*x.shape[:-3], *visited.shape)


@torch.no_grad()
def forward(module, tokens, edit=lambda point, layer, x: None):
    """The logits, and each activation [pos, unit, width], after `edit` has changed it in place."""
    seen, n_heads, layers = {}, module.config.get_text_config().num_attention_heads, blocks(module)

    def visit(point, layer, x):
        seen[point, layer] = own = x.clone()
        edit(point, layer, own)
        return own.clone()

    def through(point, layer, x):
        units = {"z": n_heads, "neurons": x.shape[-1]}.get(point, 1)
        return visit(point, layer, x.reshape(len(tokens), units, -1)).reshape(x.shape)

    def before(part, *place):
        return part.register_forward_pre_hook(lambda _, x: (through(*place, x[0]), *x[1:]))

    def after(part, *place):
        def hook(_, inputs, out):
            if isinstance(out, torch.Tensor):
                return through(*place, out)
            return type(out)([through(*place, out[0]), *out[1:]])

        return part.register_forward_hook(hook)

    with ExitStack() as hooks:
        products = hooks.enter_context(_Products(visit, n_heads))
        for layer, block in enumerate(layers):
            attention = _child(block, _ATTENTION)
            output = _child(getattr(attention, "attention", attention), _OUTPUT)
            mlp = _child(block, ("mlp", "ffn")) or block
            down = _child(mlp, _DOWN)
            for handle in (
                before(block, "resid", layer),
                attention.register_forward_pre_hook(lambda *_, n=layer: products.enter(n)),
                output.register_forward_pre_hook(lambda *_: products.enter(None)),
                before(output, "z", layer),
                after(down or mlp, "mlp", layer),
                *([before(down, "neurons", layer)] if down else []),
            ):
                hooks.enter_context(handle)
        hooks.enter_context(after(layers[-1], "resid", len(layers)))
        return module(torch.tensor([tokens]), use_cache=False).logits[0], seen


_SITES = {
    r"resid(\d+)()": "resid",
    r"m(\d+)()": "mlp",
    r"m(\d+)\.(\d+)": "neurons",
    r"(\d+)\.(\d+)": "z",
    **{rf"(\d+)\.(\d+)<{point}>": point for point in ("q", "k", "v", "pattern")},
}


def _parse(sites):
    for word in sites.split():
        name, _, at = word.partition("@")
        for pattern, point in _SITES.items():
            if found := re.fullmatch(pattern, name):
                yield point, int(found[1]), int(found[2] or 0), at


@dataclass(frozen=True)
class Prompt:
    clean: list
    corrupt: list
    right: list
    wrong: list
    positions: dict
    """By name, a list of token indices."""


@dataclass(frozen=True)
class Oracle:
    """Its ablation is resampling from the corrupt prompt."""

    module: object
    prompts: list
    start: str = "clean"
    edits: tuple = ()
    """Each makes, for a prompt's index and the tokens after it, an `edit` for `forward`."""

    @property
    def clean(self):
        return replace(self, start="clean", edits=())

    @property
    def corrupted(self):
        return replace(self, start="corrupt", edits=())

    def run(self, index, tail=()):
        edits = [make(index, tail) for make in self.edits]
        tokens = [*getattr(self.prompts[index], self.start), *tail]
        return forward(self.module, tokens, lambda *given: [edit(*given) for edit in edits])

    def _then(self, sites, function, donor=None):
        """`function` gets the activation [pos, width], the prompt's index, and the donor's."""

        def make(index, tail):
            donated = donor and donor.run(index, tail)[1]

            def edit(point, layer, x):
                for *place, unit, at in _parse(sites):
                    if place == [point, layer]:
                        where = self.prompts[index].positions[at] if at else slice(None), unit
                        x[where] = function(x[where], index, donor and donated[point, layer][where])

            return edit

        return replace(self, edits=(*self.edits, make))

    def _take(self, sites, donor):
        return self._then(sites, lambda x, index, theirs: theirs, donor)

    def restore(self, sites):
        return self._take(sites, self.clean)

    def corrupt(self, sites):
        return self._take(sites, self.corrupted)

    without = corrupt

    def _each(self, vector):
        vectors = torch.as_tensor(vector, dtype=torch.float32)
        return vectors.expand(len(self.prompts), -1)

    def add(self, sites, vector, scale=1):
        return self._then(sites, lambda x, index, _: x + scale * self._each(vector)[index])

    def project_out(self, sites, vector):
        def project(x, index, _):
            v = self._each(vector)[index]
            return x - (x @ v / (v @ v))[:, None] * v

        return self._then(sites, project)

    def scale(self, sites, factor):
        return self._then(sites, lambda x, index, _: factor * x)

    def path_patch(self, senders, receivers, into=None, *, through):
        layers, heads = (
            range(len(blocks(self.module))),
            range(self.module.config.get_text_config().num_attention_heads),
        )
        every_head = " ".join(f"{layer}.{head}" for layer in layers for head in heads)
        side = self._take(every_head, self).without(senders)
        inputs = re.sub(r"\d+\.\d+", rf"\g<0><{into}>", receivers).replace(
            "logits", f"resid{len(layers)}"
        )
        less = self._then(inputs, lambda x, index, theirs: x - theirs, self)
        return less._then(inputs, lambda x, index, theirs: x + theirs, side)

    def logit_lens(self, layer):
        def make(index, tail):
            stream = self.run(index, tail)[1]["resid", layer]
            top = len(blocks(self.module))
            return lambda point, at, x: x.copy_(stream) if (point, at) == ("resid", top) else None

        return replace(self, edits=(make,))

    def recode(self, site, function):
        """`function` of the activation [pos, width], as a user would apply an SAE."""
        return self._then(site, lambda x, index, _: function(x))

    def generate(self, steps, ends):
        """Each prompt's greedy continuation, as ids."""
        texts = []
        for index in range(len(self.prompts)):
            written = []
            while (
                len(written) < steps
                and (token := int(self.run(index, written)[0][-1].argmax())) not in ends
            ):
                written.append(token)
            texts.append(written)
        return texts

    def _log_prob(self, index, answer):
        steps = self.run(index, answer[:-1])[0][-len(answer) :].log_softmax(-1)
        return float(steps[range(len(answer)), answer].sum())

    @property
    def logit_diff(self):
        pairs = enumerate(self.prompts)
        return np.array([self._log_prob(i, p.right) - self._log_prob(i, p.wrong) for i, p in pairs])

    @property
    def prob(self):
        return np.exp([self._log_prob(i, prompt.right) for i, prompt in enumerate(self.prompts)])

    def logits(self):
        return torch.stack([self.run(index)[0][-1] for index in range(len(self.prompts))])

    def activations(self, site):
        ((point, layer, unit, at),) = _parse(site)
        return [
            self.run(index)[1][point, layer][prompt.positions[at or "END"][-1], unit].numpy()
            for index, prompt in enumerate(self.prompts)
        ]


def oracle_for(module, tokenizer, task):
    """For a `Prompts` with one right and one wrong answer, whose positions are phrases."""

    def ids(text):
        return [tokenizer.bos_token_id] * task.bos + tokenizer.encode(
            text, add_special_tokens=False
        )

    prompts = []
    for row, text in enumerate(task.clean):
        clean = ids(text)
        positions = {"END": [len(clean) - 1]}
        for name, phrases in task.positions.items():
            before = text[: text.index(f" {phrases[row]}")]
            span = list(range(len(ids(before)), len(ids(f"{before} {phrases[row]}"))))
            positions |= {name: span[-1:], f"{name}*": span}
        right, wrong = (
            ids(text + a[row][0])[len(clean) :] for a in (task.answers, task.wrong_answers)
        )
        prompts.append(Prompt(clean, ids(task.corrupt[row]), right, wrong, positions))
    return Oracle(module, prompts)
