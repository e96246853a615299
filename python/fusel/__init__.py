"""Fused elementwise array expressions, compiled at run time."""

from fusel import _core
from fusel._api import CacheInfo, cache_info, compile, dump, set_num_threads
from fusel._core import Kernel, evaluate
from fusel._errors import (
    ArgumentError,
    BackendError,
    BindingError,
    ElementDivisionError,
    Error,
    FileError,
    LimitError,
    OperandTypeError,
    OutOfMemoryError,
    ParseError,
    RangeError,
    ScalarDivisionError,
    UnsupportedError,
)

__version__ = _core.VERSION

__all__ = [
    "ArgumentError",
    "BackendError",
    "BindingError",
    "CacheInfo",
    "ElementDivisionError",
    "Error",
    "FileError",
    "Kernel",
    "LimitError",
    "OperandTypeError",
    "OutOfMemoryError",
    "ParseError",
    "RangeError",
    "ScalarDivisionError",
    "UnsupportedError",
    "cache_info",
    "compile",
    "dump",
    "evaluate",
    "set_num_threads",
]
