"""Connects the extension to PyTorch, and describes or refuses the tensors that it cannot read by itself."""

import ctypes
from types import MethodType
from typing import Any

import torch
from torch.autograd import forward_ad

from fusel import _core
from fusel._errors import ArgumentError, OperandTypeError, UnsupportedError
from fusel._torch import storages

if torch.__version__ < "2.5":  # compares as a version, not as a string
    raise UnsupportedError(
        f"fusel takes the tensors of PyTorch 2.5 or later, and this is {torch.__version__}"
    )

_FROM_TORCH = {
    dtype: code
    for dtype in vars(torch).values()
    if type(dtype) is torch.dtype and (code := _core.dtype_from_name(str(dtype).removeprefix("torch.")))
}
_TO_TORCH = {code: dtype for dtype, code in _FROM_TORCH.items()}
_internals: Any = torch._C


def _check_no_tangent(name: str, tensor: torch.Tensor) -> None:
    if forward_ad.unpack_dual(tensor).tangent is not None:  # type: ignore[no-untyped-call]
        raise ArgumentError(
            f"`{name}` has a tangent, and fusel differentiates only in reverse mode; pass {name}.detach()"
        )


def refuse_subclass(name: str, tensor: torch.Tensor) -> None:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        raise OperandTypeError(
            f"`{name}` is a {type(tensor).__name__}, and what that adds to a tensor would be lost; "
            f"pass {name}.as_subclass(torch.Tensor)"
        )


def strip_subclass(operand: Any) -> object:
    """A subclass that takes over dispatch need not have its elements in its memory, and stays as it is."""
    if not isinstance(operand, torch.Tensor) or _internals._dispatch_keys(operand).has(
        _internals.DispatchKey.Python
    ):
        return operand
    with _internals.DisableTorchFunctionSubclass():
        return operand.as_subclass(torch.Tensor)


def _is_wrapped_by_transform(tensor: torch.Tensor) -> bool:
    """Whether applying an autograd function unwraps it. A wrapper for `grad` may outlive its transform."""
    functorch = _internals._functorch
    is_batched = functorch.is_batchedtensor(tensor) and _internals._are_functorch_transforms_active()
    return bool(is_batched or functorch.is_gradtrackingtensor(tensor))


def _describe(name: str, tensor: torch.Tensor) -> tuple[Any, ...] | None:
    """The tensor's storage, whether that is on MPS, its address, the offset there, dtype, shape and strides.

    The address of an MPS storage is its id<MTLBuffer>. The offset is in bytes, and strides are in elements.
    A tensor of `torch.func` has no memory of its own, and gives None.
    """
    if _is_wrapped_by_transform(tensor):
        return None
    if tensor.layout is not torch.strided or tensor.is_nested:
        kind = "nested" if tensor.is_nested else tensor.layout
        raise OperandTypeError(f"`{name}` is a {kind} tensor; fusel takes only dense ones")
    if tensor.dtype not in _FROM_TORCH:
        advice = f"; pass {name}.dequantize()" if tensor.is_quantized else ""
        raise OperandTypeError(
            f"`{name}` has the dtype {tensor.dtype}, which fusel does not compute in{advice}"
        )
    if not (tensor.is_cpu or tensor.is_mps):
        raise UnsupportedError(f"`{name}` is on the device {tensor.device}; fusel takes cpu and mps tensors")
    try:
        storage = tensor.untyped_storage()
        address = storage.data_ptr()
    except RuntimeError:
        raise OperandTypeError(
            f"`{name}` has no memory of its own, as under torch.func.functionalize"
        ) from None
    offset = tensor.storage_offset() * tensor.itemsize
    return storage, tensor.is_mps, address, offset, _FROM_TORCH[tensor.dtype], tensor.shape, tensor.stride()


def _allocate_on_mps(shape: tuple[int, ...], strides: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    if dtype in (torch.float64, torch.complex128):
        raise UnsupportedError(f"an mps tensor cannot hold a result of dtype {dtype}")
    return torch.empty_strided(shape, strides, dtype=dtype, device="mps")


def _is_storage_shared(tensor: torch.Tensor) -> bool:
    storage = tensor.untyped_storage()
    return bool(_internals._storage_Use_Count(storage._cdata) > 2)  # the tensor, and the variable above


def _find_functions(names: str) -> bytes | None:
    """Pointers to functions of PyTorch's stable C ABI, if this version has them all."""
    library = ctypes.CDLL(_internals.__file__)
    try:
        return b"".join(bytes(library[name]) for name in names.split())
    except AttributeError:
        return None


_FUNCTIONS = ("get_default_dtype", "get_num_threads", "is_grad_enabled", "is_inference_mode_enabled")
_MEMBERS = (
    "dtype",
    "requires_grad",
    "is_conj",
    "is_neg",
    "is_inference",
    "numel",
    "storage_offset",
    "untyped_storage",
)

# What python/extension/tensor.c needs of PyTorch. Most of a small call's time goes into these, so where a
# public function only wraps a private one, the extension gets the private one.
HOOKS = {
    "tensor_type": torch.Tensor,
    "parameter_type": torch.nn.Parameter,
    "exchange_api": getattr(torch.Tensor, "__dlpack_c_exchange_api__", None),
    "stable_abi": _find_functions(
        "torch_tensor_from_pyobject aoti_torch_delete_tensor_object torch_is_neg torch_is_inference"
    ),
    "parallel_for": _find_functions("torch_parallel_for"),
    "dtypes": tuple(map(_TO_TORCH.get, range(max(_TO_TORCH) + 1))),  # indexed by fusel's dtype
    "describe": _describe,
    "storage_address": _internals._storage_address,
    "count_storage_uses": _internals._storage_Use_Count,
    "is_storage_shared": _is_storage_shared,
    "count_dispatch_modes": _internals._len_torch_dispatch_stack,
    # Binding the key as a method's `self` is quicker to call than a functools.partial is.
    "has_pre_dispatch_mode": MethodType(
        _internals._dispatch_tls_is_dispatch_key_included, _internals.DispatchKey.PreDispatch
    ),
    "is_tracing": _internals._is_tracing,
    "forward_ad": vars(forward_ad),
    "dual_level_name": "_current_level",  # the variable of that module that says whether tangents can exist
    "check_no_tangent": _check_no_tangent,
    "allocate_on_cpu": _internals._dynamo.guards._empty_strided_cpu,  # torch.empty_strided, without dispatch
    "allocate_on_mps": _allocate_on_mps,
    "recycle": storages.recycle,
    "release_storages": storages.release,
    "wait_for_mps": torch.mps.synchronize,
    "set_grad_enabled": _internals._set_grad_enabled,
    "increment_version": _internals._increment_version,
    **{name: getattr(torch, name) for name in _FUNCTIONS},
    **{name: getattr(torch.Tensor, name) for name in _MEMBERS},
}
_core.connect_torch(HOOKS)
