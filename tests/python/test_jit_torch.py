"""PyTorch's functions and tensors in traced functions."""

import operator

import pytest

import fusel

torch = pytest.importorskip("torch")
F = torch.nn.functional
X = torch.linspace(-3, 3, 31)
W = torch.linspace(1, 2, 31)
MASK = X > 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.exp(x) + torch.special.expit(x) + torch.add(x, W, alpha=2),
        lambda x: F.gelu(x) + F.gelu(x, approximate="tanh") + F.silu(x) + F.logsigmoid(x) + F.softplus(x),
        lambda x: F.relu(x + 1, inplace=True) + F.leaky_relu(x, 0.2) + F.hardtanh(x) + F.threshold(x, 1, 2),
        lambda x: F.elu(x) + F.sigmoid(x) + F.softsign(x) + F.hardshrink(x) + F.mish(x),
        lambda x: torch.where(x > 0, x, torch.zeros_like(x)) + W.where(MASK, x),
        lambda x: torch.max(x, W) + x.min(W) + torch.clamp(x, min=0),
        lambda x: (W + x) * (W - x) + W / (x + 4) + W**x + W // (x + 4) + W % (x + 4),
        lambda x: (MASK & (x > 0)) | (operator.lt(W, x) ^ operator.eq(W, x)),
        lambda x: x.to(torch.float64).pow(2).add(1).rsqrt().type_as(x),
        lambda x: x.masked_fill(MASK, 0).clone().mul_(2).long(),
    ],
)
def test_a_function_agrees_with_eager_pytorch(function):
    torch.testing.assert_close(fusel.jit(function, device="interp")(X), function(X))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: torch.sum(x), "reduction"),
        (lambda x: torch.max(x, 0), "reduction"),
        (lambda x: F.softmax(x, 0), "`softmax` is not"),
        (lambda x: torch.equal(x, x), "whole tensors"),
        (lambda x: x.to("cuda"), "not a dtype"),
        (lambda x: F.relu(x, inplace=True), "in place"),
        (lambda x: operator.iadd(W.clone(), x), "in place"),
        (lambda x: operator.ipow(W.clone(), x), "in place"),
        (lambda x: operator.ior(MASK.clone(), x > 0), "in place"),
        (lambda x: operator.setitem(W.clone(), ..., x), "in place"),
    ],
)
def test_what_cannot_be_traced_says_why(function, message):
    with pytest.raises(fusel.Error, match=message):
        fusel.jit(function)(X)


def test_a_module_reads_its_current_parameters():
    class Scale(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(W.clone())

        @fusel.jit
        def forward(self, x):
            return self.weight * x

    module = Scale()
    with pytest.raises(fusel.ArgumentError, match="requires grad"):
        module(X)
    with torch.no_grad():
        assert torch.equal(module(X), W * X)
        module.weight += 1
        assert torch.equal(module(X), (W + 1) * X)
