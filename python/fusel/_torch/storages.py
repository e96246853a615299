"""Gives large tensor results the memory of earlier ones that are no longer used.

PyTorch returns such memory to the system, and fresh pages cost more than most kernels do. A tensor on fusel's
own memory could not be resized, so the memory stays PyTorch's. PyTorch does not tell when a storage falls
out of use, so the latest results' storages are held here, and looked at when memory is next needed.
"""

import sys
from typing import Any, NamedTuple

import torch

from fusel._locks import make_lock

_MOST_KEPT_BYTES = 256 << 20
_CAN_SWAP = hasattr(torch.UntypedStorage, "_swap_data_ptr_")


class _Kept(NamedTuple):
    storage: Any
    size: int
    address: int


def _count_uses(kept: _Kept) -> tuple[int, int]:
    """Those in PyTorch, such as by tensors, and those in Python."""
    return torch._C._storage_Use_Count(kept.storage._cdata), sys.getrefcount(kept.storage)


_UNUSED = _count_uses(_Kept(torch.UntypedStorage(), 0, 0))  # type: ignore[no-untyped-call]
_kept: list[_Kept] = []  # the oldest first
_lock = make_lock()


def _is_intact(kept: _Kept) -> bool:
    return kept.storage.nbytes() == kept.size and not kept.storage.is_shared()


def _take_unused(size: int) -> Any:
    for index in reversed(range(len(_kept))):
        if _kept[index].size == size and _count_uses(_kept[index]) == _UNUSED:
            storage, _, address = _kept.pop(index)
            # Its last user may have given it other memory, or fixed its size for NumPy.
            if storage.data_ptr() == address and storage.resizable():
                return storage
    return None


def recycle(tensor: torch.Tensor) -> int:
    """Takes a new tensor that has not been written yet. Returns by how many bytes its memory has moved."""
    storage: Any = tensor.untyped_storage()
    size, address = storage.nbytes(), storage.data_ptr()
    if not _CAN_SWAP or size > _MOST_KEPT_BYTES:
        return 0
    with _lock:
        _kept[:] = filter(_is_intact, _kept)
        unused = _take_unused(size)
        if unused is not None:
            storage._swap_data_ptr_(unused)
        _kept.append(_Kept(storage, size, storage.data_ptr()))
        while sum(each.size for each in _kept) > _MOST_KEPT_BYTES:
            del _kept[0]
    return int(storage.data_ptr() - address)


def release() -> None:
    with _lock:
        _kept.clear()
