"""A jitted function gives the `requires_grad`, gradients and errors that the plain one does."""

import pytest
import torch
from contract import count_kernels
from programs import check_programs
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import fusel


def operands(count):
    """Each has zeros and ties."""
    values = torch.tensor([[0, 1, 1, -2], [0, 0, 0, 0], [3, -1, 0.5, 3]], dtype=torch.float64)
    return [(values.roll(shift, 1) * (1 + shift)).requires_grad_() for shift in range(count)]


def observe(function, count):
    """The results, and for each that requires grad, its first and second derivatives."""
    inputs = operands(count)
    results = function(*inputs)
    results = results if type(results) is tuple else (results,)
    seen = [results, [each.grad for each in inputs]]
    linked = [each for each in results if getattr(each, "requires_grad", False)]
    for result in linked:
        weights = torch.arange(1.0, 1 + result.numel()).reshape(result.shape).to(result.dtype)
        first = torch.autograd.grad(result, inputs + linked, weights, create_graph=True, allow_unused=True)
        total = sum(each.square().sum() for each in (result, *first) if each is not None)
        seen += [first, torch.autograd.grad(total, inputs, retain_graph=True, materialize_grads=True)]
    return seen, len(linked)


def check(function, kernels=None, order=2):
    count = function.__code__.co_argcount
    jitted = fusel.jit(function, device="interp")
    actual, expected = observe(jitted, count), observe(function, count)
    if order == 1:
        del actual[0][3::2], expected[0][3::2]
    assert_close(actual, expected)
    if kernels is not None:
        explanation = jitted.explain(*operands(count))
        assert count_kernels(explanation) == kernels, explanation


FUSED_WHOLE = {
    "chain": lambda x, y: x * torch.sigmoid(x) * y + 1,
    "kinks": lambda x, y: (x.relu() + x.abs() + torch.maximum(x, y) + x.clamp(0, 1), x.amax(1)),
    "separate results": lambda x, y: (x * 2, y.exp(), x > 0, torch.zeros_like(x), torch.ones_like(y) * x),
    "a result of a result": lambda x: ((hidden := x * x), hidden.sin(), (hidden > 1) * x),
    "a mask": lambda x, y: torch.where(y > 0, x * x, 0.5),
    "views of inputs": lambda x: x[1:] * x[:-1] + x.T[0].sum() + x.chunk(3)[2],
    "detached": lambda x: x * x.detach() + x.view_as(x),
    "sizes": lambda x: (y := x * 2) / y.size(1) * y.shape[0] + y.numel(),
    "in place": lambda x, y: (x * y).add_(x).mul_(2).relu_(),
    "in place on a constant": lambda x: torch.zeros_like(x).add_(x * x),
    "layers": lambda x, y: functional.mse_loss(functional.layer_norm(x, (4,), y[0], y[2]), y.softmax(-1)),
    "fusel's own": lambda x, y: fusel.evaluate("sin(a) * b", a=x + 1, b=y) + fusel.sum(x * y),
}


@pytest.mark.parametrize("name", FUSED_WHOLE)
def test_what_fuses_whole(name):
    check(FUSED_WHOLE[name], kernels=1)


def views_of_a_pending_tensor(x):
    return (
        (x * x)[1:],
        (x + 1).T,
        (x * 3).chunk(2)[0] * 2,
        (x * x).view(-1),
        [*(x * 2)][1],
        (x * 2).view_as(x),
    )


def detaches_a_pending_tensor(x):
    y = x * x
    return y * y.detach()


def looks_at_the_graph(x):
    y, z, mask = x * 2, x * 3, x > 0
    return y.requires_grad, z.grad_fn is None, (x * 4).is_leaf, mask.requires_grad


def hooks_and_backward(x, y):
    hidden = x * y
    hidden.register_hook(lambda gradient: gradient * 2)
    hidden.retain_grad()
    (hidden * hidden).sum().backward()
    return hidden.grad, x.grad + 1


def leaves_grad_mode(x):
    y = x * 2
    with torch.no_grad():
        z = y * x
        y += 1
    return y * z, z


def writes_to_an_input_later(x, y):
    hidden = x @ y.T
    before = (hidden + 1).tanh()
    hidden.clamp_(min=0)
    after = hidden + 2
    product = after @ after
    hidden[0] = 5
    last = hidden - 1
    hidden.index_fill_(1, torch.tensor([0]), 2)
    return before, product, last, hidden


def writes_to_a_constant_later(x):
    buffer = torch.ones(3, 4, dtype=x.dtype)
    buffer += 1
    first = (x + buffer).sin()
    buffer *= 3
    second = (x + buffer).sin()
    buffer[1:] = buffer[:-1] * 2
    return first, second, buffer


def assigns_a_gradient(x):
    buffer = torch.zeros(3, 4, dtype=x.dtype)
    row = buffer[0]
    before = row + 1
    buffer[1] = x[0]
    buffer[2] = x[2] * 2
    pending = x * 3
    pending[0] = 1
    return before, row + 1, buffer, pending


def writes_through_a_view(x):
    zeros = torch.zeros_like(x)
    row = zeros[0]
    zeros += x
    return row * 2, zeros


def loops(x, y):
    for _ in range(40):
        x = (x * 0.5 + y).sin()
    return x


def joins(x, y):
    large = x.expand(400, 3, 4)
    return torch.cat([large * 2, large * y]), torch.stack([x + 1, y])


def looks_up(x):
    return (x * x).flatten()[torch.arange(5000) % 12] * 2


def checkpoints(x):
    return checkpoint(fusel.jit(lambda a: (a * a).sin(), device="interp"), x * 2, use_reentrant=False)


@pytest.mark.parametrize(
    "function",
    [
        views_of_a_pending_tensor,
        detaches_a_pending_tensor,
        looks_at_the_graph,
        hooks_and_backward,
        leaves_grad_mode,
        writes_to_an_input_later,
        writes_to_a_constant_later,
        assigns_a_gradient,
        writes_through_a_view,
        loops,
        joins,
        looks_up,
        checkpoints,
        lambda x: (x.max(1).values, x.min(dim=0).values, x.max()),
        lambda x, y: (x.sin().tanh() * 2).sum(0).exp().expand(2000, 4) * y[0].exp().tanh(),
    ],
)
def test_what_pytorch_has_a_part_in(function):
    check(function)


def test_a_norm_of_zeros_has_the_gradient_zero():
    check(lambda x, y: x.norm(dim=1) + functional.normalize(x + 1).sum(1) + y.std(1), kernels=1, order=1)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_cross_entropy(reduction):
    loss = torch.nn.CrossEntropyLoss(reduction=reduction)
    labels, padded = torch.tensor([3, 0, 1]), torch.tensor([2, -100, 2])
    check(lambda x: (loss(x * 2, labels) + 1, loss(x, padded)), kernels=1)
    for label in 4, -1:
        with pytest.raises(IndexError, match="out of bounds"):
            fusel.jit(loss, device="interp")(*operands(1), torch.tensor([0, label, -100]))


def test_pytorch_runs_a_loss_under_a_checkpoint():
    """Otherwise the two runs of its forward pass could save different tensors."""
    loss = fusel.jit(lambda x: functional.cross_entropy(x, torch.tensor([3, 0, 1])), device="interp")
    (x,) = operands(1)
    assert "Fused" in loss(x).grad_fn.name()
    assert "NllLoss" in checkpoint(loss, x, use_reentrant=False).grad_fn.name()


def test_each_result_has_its_own_backward_pass():
    x, y = operands(2)
    first, second = fusel.jit(lambda a, b: (a * a, b * 3), device="interp")(x, y.exp())
    first.sum().backward()
    assert y.grad is None
    second.sum().backward()
    assert_close((x.grad, y.grad), (2 * x, 3 * y.exp()))


def uses_a_stale_view(x):
    base = x * 2
    part = base.chunk(3)[0]
    base += 1
    try:
        part * 2
    except RuntimeError:
        raise ValueError from None


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x: x.add_(1), "a leaf Variable"),
        (lambda x: x[0].mul_(2), "a view of a leaf"),
        (lambda x: torch.add(x, 1, out=x.detach() * 2), "out="),
        (lambda x: (x * 2).numpy(), "requires grad"),
        (lambda x: (x // 2).sum().backward(), "not implemented"),
        (uses_a_stale_view, None),
    ],
)
def test_pytorchs_errors(function, error):
    for each in function, fusel.jit(function, device="interp"):
        with pytest.raises(RuntimeError if error else ValueError, match=error):
            each(*operands(1))


def test_a_write_that_jit_cannot_see_is_an_error_and_no_wrong_gradient():
    hidden = operands(1)[0] * 2
    result = fusel.jit(lambda h: (h + 1).exp(), device="interp")(hidden)
    hidden.relu_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_under_torch_func_and_autocast():
    x, weight = operands(2)
    function = lambda a: (a * weight.sin()).tanh().sum()  # noqa: E731
    assert_close(*(torch.func.grad(each)(x) for each in (fusel.jit(function), function)))
    with torch.autocast("cpu"):
        check(lambda a, b: functional.relu(a.float() @ b.float().T).float() * 2 + a[:, :3].float(), order=1)


def test_random_programs():
    check_programs("autograd", 50, "interp")


@pytest.mark.parametrize(
    ("layer", "least_rows"),
    [
        (lambda x: functional.layer_norm(x, (1024,)), 4096),
        (lambda x: functional.cross_entropy(x, torch.zeros(len(x), dtype=torch.int64)), 1024),
        (lambda x: functional.mse_loss(x, torch.ones(x.shape)), 512),
        (lambda x: functional.rms_norm(x, (1024,)), 64),
    ],
)
def test_a_lone_layer_is_fused_only_from_the_size_at_which_that_pays(layer, least_rows):
    def is_fused(function, rows):
        return "Fused" in function(torch.ones(rows, 1024, requires_grad=True)).grad_fn.name()

    assert is_fused(fusel.jit(layer), least_rows)
    assert not is_fused(fusel.jit(layer), least_rows - 1)
