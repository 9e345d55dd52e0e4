"""What an edit does to numbers that no ordinary activation has."""

import pytest
import torch

from claimlab.engines.arithmetic import changed
from claimlab.jobs.edits import Change
from claimlab.jobs.sites import Point, Site

STREAM = Site(Point.STREAM, 1)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_is_rounded_only_once(dtype):
    ones = torch.ones(1, 1, 4, dtype=dtype)
    found = changed(Change(STREAM, keep=1.0001, gain=-1), ones, ones, None)
    assert found.dtype == dtype
    assert found.flatten().tolist() == pytest.approx([0.0001] * 4, rel=0.01)


def test_replacing_an_activation_leaves_no_nan_of_it_behind():
    overflowed = torch.tensor([[[torch.nan, torch.inf]]])
    assert changed(Change(STREAM), overflowed, torch.ones(2), None).flatten().tolist() == [1, 1]
    assert changed(Change(STREAM, keep=0.5), overflowed, None, None).isnan().any()
