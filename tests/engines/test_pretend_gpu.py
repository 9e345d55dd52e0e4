"""The pretend devices refuse and count what the tests that use them rely on."""

import pytest
import torch

from tests.helpers import pretend_gpu
from tests.helpers.pretend_gpu import FIRST, SECOND


def test_copies_are_counted_and_values_are_real():
    with pretend_gpu.running() as counts:
        x = torch.tensor([1.0, 2.0], device=FIRST)
        assert (x.to(SECOND) * 2).cpu().tolist() == [2.0, 4.0]
    assert [counts.of(event) for event in ("to device", "between devices", "to host")] == [1, 1, 1]


@pytest.mark.parametrize("other", ["cpu", SECOND])
def test_devices_do_not_mix(other):
    with pretend_gpu.running(), pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device=FIRST) + torch.ones(2, device=other)


def test_float64_can_be_missing():
    with pretend_gpu.running(has_float64=False), pytest.raises(TypeError, match="float64"):
        torch.ones(2, device=FIRST).double()
