"""The slow path of a call: every operand that is not a plain ndarray or a Python number."""

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fusel import _memmaps
from fusel._core import Kernel
from fusel._errors import ArgumentError, OperandTypeError
from fusel._kinds import NUMBER_TYPES, imported

Delegate = Callable[[Kernel, tuple[Any, ...], tuple[Any, ...]], Any]

# A call with an operand of a foreign type is offered to each of these in turn, as (kernel, inputs, outputs).
# The inputs are in the order of `kernel.inputs`, and an output that was not given is None.
# A delegate returns the call's result, or NotImplemented.
DELEGATES: list[Delegate] = []

_ARRAYS = frozenset({np.ndarray, np.memmap})
_SEQUENCES = frozenset({list, tuple, range})
_NATIVE = NUMBER_TYPES | _ARRAYS | _SEQUENCES
_DEEPEST_LIST = 64  # NumPy's own limit, which also ends the search of a list that holds itself


def call(kernel: Kernel, inputs: tuple[Any, ...], outputs: tuple[Any, ...], stage: str | None) -> Any:
    """Run the call or, given a stage, dump it."""
    operands = [*inputs, *outputs]
    tensor = imported("torch", "Tensor")
    tensors = []
    others = []
    for index, operand in enumerate(operands):
        if isinstance(operand, tensor):
            tensors.append(index)
        elif operand is not None or index < len(inputs):
            others.append(index)
    if others:
        if stage is None and any(type(operands[index]) not in _NATIVE for index in others):
            for delegate in DELEGATES:
                result = delegate(kernel, inputs, outputs)
                if result is not NotImplemented:
                    return result
        _adapt_others(kernel.inputs, operands, others)
    if tensors:
        return torch_support().call(kernel, operands, tensors, stage)
    return kernel._run(operands, kernel.device, kernel.promotion, None, stage)


@functools.cache
def torch_support() -> Any:
    """Imported on demand, because it imports PyTorch."""
    from fusel import _torch

    return _torch


def _adapt_others(names: tuple[str, ...], operands: list[Any], indices: list[int]) -> None:
    writes_an_array = False
    for index in indices:
        operand = operands[index]
        if index < len(names):
            operands[index] = adapt_input(names[index], operand)
        elif type(operand) in _ARRAYS:
            writes_an_array = True
        else:
            raise _refusal("out", operand)
    if writes_an_array:
        _memmaps.separate(operands, len(names))


def adapt_input(name: str, operand: Any) -> object:
    kind = type(operand)
    if kind in NUMBER_TYPES or kind in _ARRAYS:
        return operand
    if isinstance(operand, np.generic):
        return np.asarray(operand)
    if isinstance(operand, enum.Enum) and isinstance(operand, int):
        return int(operand)
    if kind not in _SEQUENCES:
        raise _refusal(name, operand)
    try:
        _check_items(name, operand, _DEEPEST_LIST)
        return np.asarray(operand)
    except ValueError as error:
        raise ArgumentError(f"`{name}` is not a rectangular list of numbers: {error}") from None


def _check_items(name: str, items: Sequence[Any], depth: int) -> None:
    """Refuse in a list what is refused outside it, since NumPy would strip it silently."""
    if depth == 0:
        raise ValueError("it is nested too deeply")
    if set(map(type, items)) <= NUMBER_TYPES:
        return
    for item in items:
        if type(item) in _SEQUENCES:
            _check_items(name, item, depth - 1)
        else:
            adapt_input(f"{name}[...]", item)


def _refusal(name: str, operand: object) -> OperandTypeError:
    kind = type(operand)
    described = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    if isinstance(operand, np.ma.MaskedArray):
        advice = (
            f"its mask would be lost; pass {name}.filled(value), or np.asarray({name}) to ignore the mask"
        )
    elif isinstance(operand, imported("torch", "Tensor")):
        advice = "a list takes no tensors; join them with torch.stack"
    elif hasattr(kind, "__array__") and not isinstance(operand, np.generic):
        advice = f"what it adds to an array, such as labels or units, would be lost; pass np.asarray({name})"
    elif name == "out":
        advice = "results go into an array or a tensor, or into a tuple or a dict of them"
    else:
        advice = "an operand is an array, a tensor, a number or a list; np.asarray converts most other things"
    return OperandTypeError(f"`{name}` is of type {described}: {advice}")
