import pytest
import torch
import transformers

from claimlab.engines.planner import kernels

VIEWS = {
    "rows": lambda w: w[:384],
    "transposed": lambda w: w[:384].T,
    "columns": lambda w: w[:, 128:512],
    "transposed columns": lambda w: w[:, 128:512].T,
}


@pytest.fixture(autouse=True)
def onednn_wherever_it_runs(monkeypatch):
    monkeypatch.setattr(kernels, "ONEDNN", torch.backends.mkldnn.is_available())
    torch.manual_seed(0)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("rows", [(0,), (1,), (63,), (200,), (3, 50)])
def test_a_product_is_as_accurate_as_float32_allows(view, rows):
    weight = VIEWS[view](torch.randn(768, 768))
    x, bias = torch.randn(*rows, weight.shape[1]), torch.randn(len(weight))
    exact = x.double() @ weight.double().T + bias
    torch.testing.assert_close(kernels.linear(x, weight, bias).double(), exact, rtol=0, atol=5e-4)
    layer = kernels.Linear(weight, bias)
    for _ in range(4):  # The later ones use a packed copy of the weight.
        torch.testing.assert_close(layer(x).double(), exact, rtol=0, atol=5e-4)


def test_packed_weights_stay_within_their_limit_and_give_their_room_back(monkeypatch):
    if not kernels.ONEDNN:
        pytest.skip("this torch has no oneDNN")
    weight, x = torch.randn(512, 512), torch.randn(4, 512)
    monkeypatch.setattr(kernels, "_packed_bytes", type(kernels._packed_bytes)())
    monkeypatch.setattr(kernels, "_PACKED_BYTES", weight.nbytes)

    def used():
        layer = kernels.Linear(weight)
        assert all(layer(x).shape == x.shape for _ in range(4))
        return layer

    first, second = used(), used()
    assert [first._packed is None, second._packed is None] == [False, True]
    del first
    assert used()._packed is not None


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@torch.inference_mode()
def test_a_quickened_mlp_gives_the_same_values_and_leaves_the_original_alone(dtype):
    config = transformers.GPT2Config(n_embd=256, n_layer=1, n_head=4, initializer_range=0.1)
    mlp = transformers.GPT2Model(config).eval().to(dtype).h[0].mlp
    x, parts = torch.randn(200, 256, dtype=dtype), list(mlp.modules())
    twin = kernels.quickened(mlp)
    for some in (x, x[:2], x, x[:2]):
        torch.testing.assert_close(twin(some), mlp(some), rtol=0, atol=1e-4)
    assert list(mlp.modules()) == parts
