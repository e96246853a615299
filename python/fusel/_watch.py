"""A kernel reads its arrays after the traced function has returned, so a write in between would go unseen."""

from typing import Any

import numpy as np

from fusel import _core
from fusel._errors import TraceError

_MESSAGE = (
    "a jitted function wrote to an array that it had already computed with: "
    "assign a new array, as in `self.m = self.m * 0.9`, or update it after the call"
)


class Watch:
    """Until the end of a `with`, NumPy's arrays are read-only and PyTorch's have their versions noted."""

    __slots__ = ("_locked", "_versions")

    def __init__(self) -> None:
        self._locked: list[Any] = []
        self._versions: list[tuple[Any, int]] = []

    def add(self, array: Any) -> None:
        if isinstance(array, np.ndarray):
            if _core.set_writeable(array, False):
                self._locked.append(array)
        elif hasattr(type(array), "is_inference") and not array.is_inference():  # those have no version
            self._versions.append((array, array._version))

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for array in self._locked:
            _core.set_writeable(array, True)
        if self._locked and isinstance(error, ValueError) and "read-only" in str(error):
            raise TraceError(_MESSAGE) from error
        if self._versions and not error and any(tensor._version != old for tensor, old in self._versions):
            raise TraceError(_MESSAGE)
