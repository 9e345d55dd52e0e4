"""Two pretend accelerators with real values. They refuse what CUDA would, and count what blocks.

    with pretend_gpu.running() as counts:
        module = pretend_gpu.move(module)
        ...
    counts.of("to device"), counts.of("to host"), counts.most_common()

Every copy counts, blocking or not. Nothing here is a timing. torch cannot forget a kind of device,
so it is told of this one only when a test first needs it.
"""

import sys
from collections import Counter
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

KIND = "npu"
FIRST, SECOND = f"{KIND}:0", f"{KIND}:1"

aten = torch.ops.aten
_MOVES = {aten.to.dtype_layout, aten.to.device, aten.to.dtype}
_KEPT_WHOLE = {
    aten.scaled_dot_product_attention.default,
    aten.linear.default,
    aten.layer_norm.default,
}
_INDEXING = {
    aten.index.Tensor,
    aten.index_put.default,
    aten.index_put_.default,
    aten._index_put_impl_.default,
}
_WAITING = {aten.nonzero.default, aten._local_scalar_dense.default, aten.equal.default}
_PRODUCTS = {aten.mm.default, aten.bmm.default, aten.addmm.default, aten.baddbmm_.default}


class Counts(Counter):
    """By (what happened, the line of claimlab that caused it)."""

    def of(self, *events):
        return sum(count for (event, _), count in self.items() if event in events)


class _Rules:
    counts = Counts()
    has_float64 = True
    is_running = False


@contextmanager
def running(*, has_float64=True):
    """Apple's MPS has no float64."""
    _register()
    _Rules.counts, _Rules.has_float64 = Counts(), has_float64
    _Rules.is_running = True
    try:
        with _Functions(), _Operators():
            yield _Rules.counts
    finally:  # Other tests must find no accelerator.
        _Rules.is_running = False


def move(module, device=FIRST):
    """Put `module`'s weights on `device`, in place. Tied weights stay tied."""
    _register()
    moved = {}
    for part in module.modules():
        for table in (part._parameters, part._buffers):
            for name, own in table.items():
                if own is None:
                    continue
                new = _OnDevice(_values(own).detach(), torch.device(device))
                if table is part._parameters:
                    new = torch.nn.Parameter(new, requires_grad=False)
                table[name] = moved.setdefault(id(own), (own, new))[1]
    return module


@cache
def _register():
    class Backend(backend_registration._DummyBackendModule):
        def get_amp_supported_dtype(self):
            return [torch.float16, torch.bfloat16]

        def device_count(self):
            return 2 if _Rules.is_running else 0

        def is_available(self):
            return _Rules.is_running

    backend_registration._setup_privateuseone_for_python_backend(KIND, backend_module=Backend())


def _note(event):
    frame = sys._getframe()
    while frame and "/claimlab/" not in frame.f_code.co_filename:
        frame = frame.f_back
    line = frame and f"{frame.f_code.co_filename.rpartition('claimlab/')[2]}:{frame.f_lineno}"
    _Rules.counts[event, line] += 1


class _OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values, device=None, requires_grad=False):
        if device is None:  # accelerate makes a weight again by calling its class.
            return torch.nn.Parameter(values, requires_grad)
        if values.dtype == torch.float64 and not _Rules.has_float64:
            raise TypeError("Cannot convert a pretend Tensor to float64 dtype")
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            values.shape,
            strides=values.stride(),
            storage_offset=values.storage_offset(),
            dtype=values.dtype,
            device=torch.device(KIND, device.index or 0),
        )
        tensor.on_host = values
        return tensor

    def __init__(self, *args, **kwargs):
        pass

    def __repr__(self):
        return f"{self.on_host} on {self.device}"

    def __tensor_flatten__(self):
        return ["on_host"], self.device

    @staticmethod
    def __tensor_unflatten__(inner, device, size, stride):
        return _OnDevice(inner["on_host"], device)

    def numpy(self, **_):
        raise TypeError("can't convert a pretend tensor to numpy. Use Tensor.cpu()")

    def tolist(self):
        _note("to host")
        return self.on_host.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return _run(operator, args, kwargs or {})


def _values(value):
    return value.on_host if isinstance(value, _OnDevice) else value


def _run(operator, args, kwargs):
    tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
    ours, target = [x for x in tensors if isinstance(x, _OnDevice)], kwargs.get("device")
    if operator in _MOVES or (ours and _is_composite(operator)):
        with _Operators():
            result = operator.decompose(*args, **kwargs)
        if result is not NotImplemented:
            return result
    if not ours and (target is None or target.type != KIND):
        return operator(*args, **kwargs)
    device = args[0].device if operator is aten.copy_.default else target or ours[0].device
    _obey_and_count(operator, args, tensors, device)
    if target is not None:
        kwargs = kwargs | {"device": target if target.type == "meta" else torch.device("cpu")}
    result = operator(*tree_map(_values, args), **tree_map(_values, kwargs))
    if operator._schema.is_mutable and result is _values(args[0]):
        return args[0]
    if device.type != KIND:
        return result

    def placed(value):
        return _OnDevice(value, device) if isinstance(value, torch.Tensor) else value

    if operator.is_view and not args[0].is_inference():
        with torch.inference_mode(False):
            return tree_map(placed, result)
    return tree_map(placed, result)


def _is_composite(operator):
    key = torch._C.DispatchKey.CompositeImplicitAutograd
    return operator not in _KEPT_WHOLE and operator.has_kernel_for_dispatch_key(key)


def _obey_and_count(operator, args, tensors, device):
    devices = {x.device for x in tensors if isinstance(x, _OnDevice)}
    uses_host = any(not isinstance(x, _OnDevice) and x.ndim for x in tensors)
    if operator in (aten._to_copy.default, aten.copy_.default):
        source = args[1] if operator is aten.copy_.default else args[0]
        if source.device.type != KIND:
            _note("to device")
        elif device.type != KIND:
            _note("to host")
        elif (device.index or 0) != source.device.index:
            _note("between devices")
    elif len(devices) == 1 and _indexes_a_device(operator, args):
        for index in (index for index in args[1] if index is not None):
            if not isinstance(index, _OnDevice):
                _note("to device")
            elif index.dtype == torch.bool:
                _note("to host")
    elif uses_host or len(devices) > 1:
        raise RuntimeError(f"Expected all tensors to be on the same device: {operator}")
    if operator in _WAITING:
        _note("to host")
    if operator is aten.index_add_.default and len(_values(args[2]).unique()) < len(args[2]):
        _note("sum in no fixed order")
    if operator in _PRODUCTS and not args[0].is_floating_point():
        raise RuntimeError(f"{operator} is not implemented for integers")
    if not operator.is_view:
        _Rules.counts["kernel", None] += 1


def _indexes_a_device(operator, args):
    """Indices may be on the host, but values to put may not, unless they are one number."""
    if operator not in _INDEXING or not isinstance(args[0], _OnDevice):
        return False
    return len(args) < 3 or isinstance(args[2], _OnDevice) or not args[2].ndim


class _Operators(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return _run(operator, args, kwargs or {})


class _Functions(TorchFunctionMode):
    """These make tensors from lists and arrays before any operator is dispatched."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and not isinstance(args[0], torch.Tensor):
            device = torch.device(kwargs.get("device") or "cpu")
            if device.type == KIND:
                values = function(*args, **kwargs | {"device": "cpu"}).clone()
                if values.numel():
                    _note("to device")
                return _OnDevice(values, device)
        indexing = (torch.Tensor.__getitem__, torch.Tensor.__setitem__)
        if function in indexing and isinstance(args[0], _OnDevice):
            args = (args[0], _as_tensors(args[1]), *args[2:])
        return function(*args, **kwargs)


def _as_tensors(index):
    if isinstance(index, tuple):
        return tuple(map(_as_tensors, index))
    return torch.as_tensor(index, device="cpu") if isinstance(index, np.ndarray | list) else index
