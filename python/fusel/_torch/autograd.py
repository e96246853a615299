"""Makes a call of a kernel one node of autograd's graph.

The node saves the inputs, and its backward pass recomputes the rest in a single kernel. That is called like
any other, so it becomes a node in its turn if a higher derivative is wanted.
"""

import functools
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fusel._core import Kernel
from fusel._errors import ArgumentError, OperandTypeError
from fusel._torch import batches
from fusel._torch.derivatives import backward_of

_Picker = Callable[[Sequence[Any]], Sequence[Any]]
_are_transforms_active = torch._C._are_functorch_transforms_active


def save(node: Any, kernel: Kernel, inputs: Sequence[Any]) -> None:
    """Autograd would not notice a later write to an ndarray, and cannot save an inference tensor."""
    tensors: list[Any] = []
    node.constants = constants = []
    for value in inputs:
        if isinstance(value, Tensor):
            tensors.append(value if value.requires_grad or not value.is_inference() else value.clone())
        else:
            constants.append((len(tensors), value.copy() if isinstance(value, np.ndarray) else value))
            tensors.append(None)
    node.save_for_backward(*tensors)
    node.materialize_grads = False
    node.kernel = kernel


def _picker(positions: Sequence[int]) -> _Picker:
    """`itemgetter` of one position would give the item alone."""
    return itemgetter(*positions) if len(positions) > 1 else lambda items: [items[each] for each in positions]


@functools.lru_cache(maxsize=1024)
def _plan_backward(
    forward: Kernel, is_needed: tuple[bool, ...], has_gradient: tuple[bool, ...]
) -> tuple[Kernel, _Picker, _Picker]:
    """The kernel, a picker of its operands, and a picker of the answers from None and its results."""
    kernel, reads, gives = backward_of(forward, is_needed[1:], has_gradient)
    results = {1 + position: 1 + index for index, position in enumerate(gives)}
    return kernel, _picker(reads), _picker([results.get(argument, 0) for argument in range(len(is_needed))])


def _lacks_memory(value: Any) -> bool:
    """Some of PyTorch's ops pass back a sparse gradient, or zeros that are not stored."""
    return isinstance(value, Tensor) and (value.is_sparse or value._is_zerotensor())


def _is_unusual(value: Any) -> bool:
    return _lacks_memory(value) or batches.is_batch_of_gradients(value)


def _run_on_unusual(kernel: Kernel, operands: Sequence[Any]) -> tuple[Any, ...]:
    """A kernel refuses such gradients. Looking for them first would slow every small backward pass."""
    dense = [each.to_dense().clone() if _lacks_memory(each) else each for each in operands]
    is_batch = any(map(batches.is_batch_of_gradients, dense))
    return batches.run_on_gradients(kernel, dense) if is_batch else batches.call(kernel, dense)


class Fused(torch.autograd.Function):
    """Its arguments are the kernel, and then the kernel's inputs."""

    @staticmethod
    def forward(node: Any, kernel: Kernel, /, *inputs: Any) -> Any:
        save(node, kernel, inputs)
        return kernel(*inputs)

    @staticmethod
    def backward(node: Any, /, *gradients: Any) -> Any:
        values = [*node.saved_tensors, *gradients]
        for position, constant in node.constants:
            values[position] = constant
        has_gradient: tuple[bool, ...] = ()
        for gradient in gradients:
            has_gradient += (gradient is not None,)
        if True not in has_gradient:
            return (None,) * len(node.needs_input_grad)
        kernel, pick_operands, pick_answers = _plan_backward(node.kernel, node.needs_input_grad, has_gradient)
        operands = pick_operands(values)
        try:
            results = batches.call(kernel, operands)
        except OperandTypeError:
            if not any(map(_is_unusual, operands)):
                raise
            results = _run_on_unusual(kernel, operands)
        return pick_answers((None, *results))

    @staticmethod
    def jvp(node: Any, /, *tangents: Any) -> Any:
        raise ArgumentError("an operand has a tangent, and fusel differentiates only in reverse mode")


def _with_zeros_stored(inputs: Sequence[Any]) -> list[Any]:
    """A gradient of zeros that are not stored shows as such only once a transform has unwrapped it."""
    return [each.clone() if isinstance(each, Tensor) and each._is_zerotensor() else each for each in inputs]


class FusedUnderTransform(Fused):
    """The same in the form that `torch.func` needs, which takes PyTorch several times as long to apply."""

    @staticmethod
    def forward(kernel: Kernel, /, *inputs: Any) -> Any:
        return kernel(*_with_zeros_stored(inputs))

    @staticmethod
    def setup_context(node: Any, arguments: tuple[Any, ...], output: Any, /) -> None:
        save(node, arguments[0], arguments[1:])

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], kernel: Kernel, /, *inputs: Any) -> tuple[Any, Any]:
        results = batches.run(kernel, _with_zeros_stored(inputs), axes[1:], info.batch_size)
        return (results, (0,) * len(results)) if len(results) > 1 else (results[0], 0)


@functools.lru_cache(maxsize=1024)
def _with_positions(kernel: Kernel) -> Kernel:
    """The kernel, in a form that takes its inputs by position."""
    if not isinstance(kernel.expression, str):
        return kernel
    return Kernel(kernel.expression, kernel.inputs, kernel.device, kernel.promotion, kernel.rounding)


def call(kernel: Kernel, /, *inputs: Any) -> Any:
    """The extension hands over a call with a tensor that requires grad, or that `torch.func` has wrapped."""
    function: Any = FusedUnderTransform if _are_transforms_active() else Fused
    return function.apply(_with_positions(kernel), *inputs)
