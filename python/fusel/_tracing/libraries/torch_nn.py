"""The routes of PyTorch's modules, layers and losses. The activations are with the other ops, in torch.py."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from fusel import _core
from fusel._tracing import formulas, routes
from fusel._tracing.libraries.torch import reduction, write_norm
from fusel._tracing.lowerings import LEAST_ALONE, is_constant_tensor, is_in_c_order, is_tensor, lowers_if
from fusel._tracing.routes import operation
from fusel._tracing.rules import Formula
from fusel._tracing.samples import Operand

routes.REWRITTEN_PACKAGES.add("torch.nn.modules")
routes.CONTAINER_TYPES |= {torch.nn.Sequential, torch.nn.ModuleList, torch.nn.ModuleDict}
routes.PLAIN_GETTERS.add(torch.nn.Module.__getattr__)

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)

# PyTorch has a kernel for each pass of these, and saves what fusel would compute again. So with a gradient,
# and nothing to fuse with, it is the quicker one up to about these numbers of elements.
_LEAST_LONE_DISTANCE = 1 << 19
_LEAST_LONE_CROSS_ENTROPY = 1 << 20
_LEAST_LONE_LAYER_NORM = 1 << 22


# A rule knows no sizes, and few numbers. Where PyTorch may refuse those, a plan checks them at each call.


def _plan_hardtanh(input: Any, min_val: Any = -1.0, max_val: Any = 1.0, inplace: object = False) -> Any:
    are_ordered = {type(min_val), type(max_val)} <= {int, float} and min_val <= max_val
    return (input, min_val, max_val, inplace) if are_ordered else None


_hardtanh: Any = routes.ROUTES[_core.route_key(functional.hardtanh)]
lowers_if(functional.hardtanh, _plan_hardtanh, most_read=1)(_hardtanh)

# ---- Dropout, which gives back its input unless it drops something ----


def _write_dropout(input: Operand, p: Any = 0.5, training: Any = True, inplace: object = False) -> str:
    """This is asked before the function is tried, which would draw random numbers."""
    if training is not False and getattr(p, "number", p) != 0:
        raise TypeError("it is random")
    return str(input)


for _function in functional.dropout, functional.dropout2d:
    routes.add(_function, formula=Formula(_write_dropout, "torch"), most_read=1)

# ---- Normalisation ----


def _plan_rows(input: Any, normalized_shape: Any, parameters: tuple[Any, ...], eps: Any) -> Any:
    if not is_tensor(input) or type(normalized_shape) not in (tuple, list, torch.Size):
        return None
    shape = tuple(normalized_shape)
    fits = set(map(type, shape)) == {int} and input.shape[-len(shape) :] == shape
    fits &= all(each is None or (type(each) in _PLAIN_TYPES and each.shape == shape) for each in parameters)
    return (input, len(shape), *parameters, eps) if fits else None


def _plan_layer_norm(
    input: Any, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: Any = 1e-5
) -> Any:
    return _plan_rows(input, normalized_shape, (weight, bias), eps)


def _plan_rms_norm(input: Any, normalized_shape: Any, weight: Any = None, eps: Any = None) -> Any:
    """Unlike `layer_norm`, it may keep another layout than C order."""
    planned = _plan_rows(input, normalized_shape, (weight,), eps)
    return planned if planned and is_in_c_order(input) else None


def _over_last_axes(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with the number of axes in place of their sizes, so that one rule serves all sizes."""

    @functools.wraps(function)
    def normalize(input: Any, count: int, *rest: Any) -> Any:
        return function(input, input.shape[-count:], *rest)

    def write(input: Operand, count: int, *rest: Any) -> str:
        return formulas.call(f"F.{function.__name__}", input, (1,) * count, *rest)

    return operation(normalize, formula=reduction(write))


lowers_if(functional.layer_norm, _plan_layer_norm, least_alone=_LEAST_LONE_LAYER_NORM)(
    _over_last_axes(functional.layer_norm)
)
lowers_if(functional.rms_norm, _plan_rms_norm)(_over_last_axes(functional.rms_norm))


def _write_normalize(input: Operand, p: Any = 2.0, dim: Any = 1, eps: Any = 1e-12) -> str:
    if input.dtype is torch.float16:
        raise TypeError("PyTorch rounds `eps` to 0, and so makes NaN of zeros")
    return f"{input} / maximum({write_norm(input, p, dim, True)}, {formulas.text(eps)})"


routes.add(functional.normalize, formula=formulas.reduction(_write_normalize, "torch"), most_read=4)


def _plan_batch_norm(
    input: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
    training: object = False,
    momentum: object = 0.1,
    eps: Any = 1e-5,
) -> Any:
    """Outside training it only scales and shifts. Each vector gets axes that line it up with the channels."""
    vectors = [running_mean, running_var, *(each for each in (weight, bias) if each is not None)]
    is_plain = training is False and type(momentum) is type(eps) is float and eps > 0
    if not (is_plain and is_tensor(input) and all(map(is_constant_tensor, vectors))):
        return None
    fits = all(
        (each.shape, each.dtype, each.device) == ((input.size(1),), input.dtype, input.device)
        for each in vectors
    )
    is_dense = input.is_contiguous() or input.is_contiguous(memory_format=torch.channels_last)
    if not (fits and is_dense and input.dtype in (torch.float32, torch.float64)):
        return None
    channels = (..., *(None,) * (input.ndim - 2))
    given = running_mean, running_var, weight, bias
    return input, *(None if each is None else each[channels] for each in given), eps


@lowers_if(functional.batch_norm, _plan_batch_norm, most_read=0)
def _scale_channels(input: Any, mean: Any, variance: Any, weight: Any, bias: Any, eps: float) -> Any:
    scale = torch.rsqrt(variance + eps)
    scaled = (input - mean) * (scale if weight is None else scale * weight)
    return scaled if bias is None else scaled + bias


# ---- Losses and distances ----


def _plan_pairs(*arguments: Any, **keywords: Any) -> Any:
    """PyTorch warns of unequal shapes, or refuses them."""
    tensors = [each for each in (*arguments, *keywords.values()) if isinstance(each, torch.Tensor)]
    have_one_shape = all(is_tensor(each) and each.shape == tensors[0].shape for each in tensors)
    return (arguments, keywords) if have_one_shape else None


def _add_pairwise(
    function: Callable[..., Any], write: formulas.Writer, least_alone: int = LEAST_ALONE
) -> None:
    fused = operation(function, formula=formulas.reduction(write, "torch"))
    lowers_if(function, _plan_pairs, least_alone=least_alone)(
        lambda arguments, keywords: fused(*arguments, **keywords)
    )


def _add_loss(
    function: Callable[..., Any], write_element: formulas.Writer, least_alone: int = LEAST_ALONE
) -> None:
    def write(input: Operand, target: Operand, *rest: Any, reduction: str = "mean", **keywords: Any) -> str:
        if input.kind != "f" or input.dtype != target.dtype:
            raise TypeError("only floats of one dtype are fused")
        if reduction not in ("none", "mean", "sum"):
            raise TypeError("there is no such reduction")
        if input.dtype.itemsize == 2:
            raise TypeError("under autocast, its dtype is another")
        element = write_element(input, target, *rest, **{k: v for k, v in keywords.items() if v is not None})
        return element if reduction == "none" else f"{reduction}({element})"

    _add_pairwise(function, write, least_alone)


def _write_cosine(x1: Operand, x2: Operand, dim: Any = 1, eps: Any = 1e-8) -> str:
    if x1.dtype.itemsize == 2 or x1.dtype != x2.dtype:
        raise TypeError("PyTorch rounds the norms to the dtype of their input")
    first, second = (f"({x} / maximum({write_norm(x, 2, dim, True)}, {eps}))" for x in (x1, x2))
    return f"sum({first} * {second}, {formulas.text(dim)})"


_add_loss(functional.mse_loss, lambda input, target: f"({input} - {target})**2", _LEAST_LONE_DISTANCE)
_add_loss(functional.l1_loss, lambda input, target: f"abs({input} - {target})")
_add_loss(functional.smooth_l1_loss, formulas.smooth_l1, _LEAST_LONE_DISTANCE)
_add_loss(functional.huber_loss, formulas.huber, _LEAST_LONE_DISTANCE)
_add_loss(functional.binary_cross_entropy_with_logits, formulas.entropy_of_logits)
_add_pairwise(functional.cosine_similarity, _write_cosine)

_LOSS_OF_ROWS = "-sum(where(classes == i32(labels), log_softmax(logits), 0), axis=-1)"
_CROSS_ENTROPIES = {
    "none": _LOSS_OF_ROWS,
    "sum": f"sum({_LOSS_OF_ROWS})",
    "mean": f"sum({_LOSS_OF_ROWS}) / sum(labels != ignored)",
}


def _are_labels_valid(labels: Any, classes: int, ignored: int) -> bool:
    lowest, highest = map(int, torch.aminmax(labels))
    if lowest == ignored:
        lowest = int(labels.masked_fill(labels == ignored, 0).min())
    return lowest >= 0 and highest < classes


def _plan_cross_entropy(
    input: Any,
    target: Any,
    weight: object = None,
    *,
    ignore_index: Any = -100,
    reduction: str = "mean",
    label_smoothing: object = 0.0,
) -> Any:
    """It serves rows of logits with a label each. PyTorch raises for a bad label, so they are read here."""
    is_plain = weight is None and type(label_smoothing) in (int, float) and label_smoothing == 0
    is_plain &= type(ignore_index) is int and -(2**31) <= ignore_index < 0
    if not (is_plain and is_tensor(input) and is_tensor(target) and input.is_cpu and target.is_cpu):
        return None
    rows, classes = input.shape
    fits = input.dtype in (torch.float32, torch.float64) and target.dtype is torch.int64
    fits &= target.shape == (rows,) and classes < 2**31 and not _core.is_pending(target)
    if not (fits and _are_labels_valid(target, classes, ignore_index)):
        return None
    operands = {
        "logits": input,
        "labels": target[:, None],
        "classes": torch.arange(classes, dtype=torch.int32),
    }
    return _CROSS_ENTROPIES[reduction], operands | ({"ignored": ignore_index} if reduction == "mean" else {})


@lowers_if(functional.cross_entropy, _plan_cross_entropy, least_alone=_LEAST_LONE_CROSS_ENTROPY)
def _pick_log_probabilities(text: str, operands: dict[str, Any]) -> Any:
    return _core.evaluate(text, **operands)


# ---- What is not fused, but leaves alone what it does not read ----

routes.add_named(functional, "linear conv1d conv2d conv3d")
