"""Calls with tensors that require grad, and calls under `torch.func`."""

import gc
import weakref

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import fusel


def tensor(*shape, seed=0, dtype=torch.float64):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)
    return values.requires_grad_()


def kernel(text, inputs):
    return fusel.compile(text, tuple(inputs), device="interp")


def assert_same_gradients(ours, theirs, *inputs):
    wanted = [each for each in inputs if getattr(each, "requires_grad", False)]
    actual, expected = ours(*inputs), theirs(*inputs)
    weights = tensor(*expected.shape, seed=9, dtype=expected.dtype).detach()
    assert_close(actual, expected)
    assert_close(*(torch.autograd.grad(each, wanted, weights) for each in (actual, expected)))


def test_each_way_to_call_records_a_gradient():
    for call in (
        lambda x: fusel.evaluate("sin(x) * s", x=x, s=1.0),
        lambda x: fusel.compile("sin(x)")(x=x),
        fusel.compile("sin(x)", ("x",)),
        fusel.sin,
    ):
        assert_same_gradients(call, torch.sin, tensor(5))
    assert_same_gradients(fusel.layer_norm, lambda x: functional.layer_norm(x, (4,)), tensor(3, 4))


def test_a_gradient_has_its_inputs_shape_and_dtype():
    inputs = tensor(3, 4, dtype=torch.float32), tensor(3, 1), tensor(dtype=torch.float32), torch.arange(4), 2
    assert_same_gradients(
        kernel("a * b + c * i * n", "abcin"), lambda a, b, c, i, n: a * b + c * i * n, *inputs
    )


def test_an_input_that_is_given_twice_gets_both_parts():
    assert_same_gradients(lambda x: kernel("a * exp(b)", "ab")(x, x), lambda x: x * x.exp(), tensor(3))


def test_several_outputs_to_the_second_order():
    several = kernel("t = a * b; t, sum(sin(t), axis=0), a", "ab")
    assert gradcheck(several, (tensor(2, 3), tensor(3)), check_batched_grad=True)
    assert gradgradcheck(several, (tensor(2, 3), tensor(3)), check_batched_grad=True)


def test_only_the_outputs_that_got_a_gradient_count():
    x = torch.zeros(2, requires_grad=True)
    _, doubled, mask = kernel("sqrt(x), 2 * x, x > 0", "x")(x)
    assert not mask.requires_grad
    doubled.sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_a_backward_pass_is_one_cached_kernel():
    def step(count):
        fusel.evaluate("a * sigmoid(a) * b", a=tensor(count), b=tensor(count)).backward(
            torch.ones(count).double()
        )

    step(5)
    before = fusel.cache_info()
    step(7)
    assert fusel.cache_info()[:3] == (before.hits + 2, before.misses, before.compiles)


def test_a_later_write_to_an_input_is_noticed_or_harmless():
    x, scale, array = tensor(2), torch.ones(2), np.float64([2, 3])
    noticed, harmless = kernel("x * s", "xs")(x, scale), kernel("x * s", "xs")(x, array)
    scale += 1
    array += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        noticed.sum().backward()
    harmless.relu_().backward(torch.ones(2))
    assert x.grad.tolist() == [2 * (x[0].item() > 0), 3 * (x[1].item() > 0)]


def test_the_backward_pass_frees_the_inputs():
    hidden = tensor(2) * 2
    result, reference = kernel("exp(x)", "x")(hidden), weakref.ref(hidden)
    del hidden
    gc.collect()
    assert reference() is not None
    result.sum().backward()
    assert reference() is None


def test_a_table_has_no_gradient():
    table, weight, index = tensor(3), tensor(2), torch.tensor([2, 0])
    gather = kernel("w * take(t, i)", "wti")
    assert_same_gradients(gather, lambda w, t, i: w * t[i], weight, table.detach(), index)
    with pytest.raises(fusel.UnsupportedError, match=r"`t` requires grad, .* table of `take`"):
        gather(weight, table, index).sum().backward()


def test_gradients_that_no_kernel_can_read():
    double, index = kernel("2 * x", "x"), torch.tensor([1, 1])
    for after in lambda y: functional.embedding(index, y, sparse=True), torch.sgn:
        x = tensor(3, 2)
        after(double(x)).sum().backward()
        assert_close(x.grad, torch.autograd.grad(after(2 * x).sum(), x)[0].to_dense().clone())


def test_zeros_that_are_not_stored_pass_through_transforms():
    def derivatives(exp):
        of_sign = torch.func.grad(lambda x: exp(x).sgn().sum())
        of_magnitude = torch.func.grad(lambda x: exp(x).abs().sum())
        return of_sign(x), torch.vmap(of_sign)(x), torch.func.grad(lambda x: of_magnitude(x).sum())(x)

    x = tensor(3, 2).detach()
    assert_close(derivatives(fusel.exp), derivatives(torch.exp))


def test_an_inference_tensor_can_be_an_operand():
    with torch.inference_mode():
        scale = torch.full((2,), 3.0)
    assert_same_gradients(lambda x: kernel("x * s", "xs")(x, scale), lambda x: x * 3, tensor(2))


def test_autocast_and_checkpoints():
    x, weight, bias = (tensor(*shape, dtype=torch.float32) for shape in [(2, 3), (3, 4), (4,)])
    activate = kernel("tanh(h + b)", "hb")
    with torch.autocast("cpu"):
        assert_same_gradients(
            lambda w, b: checkpoint(activate, x @ w, b, use_reentrant=False),
            lambda w, b: torch.tanh(x @ w + b),
            weight,
            bias,
        )


PAIRS = {
    "elementwise": (kernel("tanh(x * w) + 1", "wx"), lambda w, x: torch.tanh(x * w) + 1),
    "reduction": (kernel("softmax(x * w, axis=0)", "wx"), lambda w, x: (x * w).softmax(0)),
}
TRANSFORMS = {
    "grad": lambda f: torch.func.grad(lambda w, x: f(w, x).square().sum(), (0, 1)),
    "vjp": lambda f: lambda w, x: torch.func.vjp(f, w, x)[1](x),
    "jacrev": torch.func.jacrev,
    "second": lambda f: torch.func.jacrev(torch.func.grad(lambda w, x: f(w, x).square().sum())),
    "vmap": lambda f: torch.vmap(f, (None, 0)),
    "vmap of the last axes": lambda f: torch.vmap(f, (0, -1), 1),
    "vmap of vmap": lambda f: torch.vmap(torch.vmap(f, (None, 0)), (None, 1)),
    "vmap of nothing": lambda f: lambda w, x: torch.vmap(f, (None, 0))(w, x[:0]),
    "each sample's": lambda f: torch.vmap(torch.func.grad(lambda w, x: f(w, x).square().sum()), (None, 0)),
    "each row's": lambda f: lambda w, x: TRANSFORMS["each sample's"](f)(w, x[0]),
    "grad of vmap": lambda f: torch.func.grad(lambda w, x: torch.vmap(f, (None, 0))(w, x).square().sum()),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("pair", PAIRS)
def test_torch_func(pair, transform):
    inputs = tensor(4).detach(), tensor(2, 3, 4, seed=1).detach()
    assert_close(*(TRANSFORMS[transform](each)(*inputs) for each in PAIRS[pair]))


@pytest.mark.parametrize("pair", PAIRS)
def test_a_vectorized_jacobian(pair):
    inputs = tensor(4), tensor(3, 4, seed=1)
    assert_close(*(torch.autograd.functional.jacobian(each, inputs, vectorize=True) for each in PAIRS[pair]))


def test_vmap_keeps_a_samples_promotion_and_autograds_graph():
    scales, x = tensor(3), tensor(4, dtype=torch.float32)
    product = kernel("s * x", "sx")
    assert_same_gradients(torch.vmap(product, (0, None)), lambda s, x: s.float()[:, None] * x, scales, x)
    assert_same_gradients(torch.vmap(product, (0, None)), lambda s, x: s[:, None] * x, scales, tensor(4))


def test_vmap_of_a_range():
    results = torch.vmap(kernel("arange(3) * x, arange(3) * 2", "x"))(torch.tensor([1, 2]))
    assert [each.tolist() for each in results] == [[[0, 1, 2], [0, 2, 4]], [[0, 2, 4]] * 2]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_forward_mode_is_refused():
    with pytest.raises(fusel.ArgumentError, match="tangent"):
        torch.func.jvp(fusel.sin, (torch.ones(2),), (torch.ones(2),))
