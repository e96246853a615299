"""Finds the array arguments that a jitted function cannot write to, and that therefore need no snapshot.

The function gets only tracers for its arguments. To write to one, it needs another way to the same memory:
a global, a closure, or an argument such as `self`. So the search follows all references from those, as the
garbage collector does. Where it cannot tell, or would take longer than the snapshots, none is safe.
"""

import dis
import functools
import gc
import sys
import weakref
from collections.abc import Callable, Iterable, Sequence
from types import CellType, CodeType, EllipsisType, FunctionType, GetSetDescriptorType, ModuleType, NoneType
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from fusel._core import Kernel
from fusel._kinds import imported
from fusel._snapshots import is_read_only_map

Follower = Callable[[Any], Iterable[Any]]  # lists what an object refers to

_FREE_STEPS = 12
_BYTES_PER_STEP = 4096  # about what can be copied while one reference is followed
_IS_COLLECTED = 1 << 14  # Py_TPFLAGS_HAVE_GC: such a type lists its objects' references

# The modules, classes and globals of these hold none of the program's arrays. Their objects may.
_LIBRARIES = sys.stdlib_module_names | {"fusel", "ml_dtypes", "numpy", "scipy", "torch"}
_LEAVES = (NoneType, EllipsisType, int, float, complex, str, bytes, range, CodeType, GetSetDescriptorType)
_CONTAINERS = (list, tuple, dict, set, frozenset)
_OF_THE_IMPORTER = frozenset({"__builtins__", "__loader__", "__spec__"})
_FINDS_ANY_GLOBAL = frozenset({"globals", "eval", "exec", "__import__", "import_module", "modules"})
_FINDS_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__"})


class _CannotTellError(Exception):
    pass


def find_safe(roots: list[Any], arrays: Sequence[Any]) -> set[int]:
    """The ids of the arrays that the roots do not lead to. A list is not safe: its tracer gives its rows."""
    try:
        reached, memory = _search(roots, arrays)
        return {
            id(each)
            for each in arrays
            if not (type(each) is list or id(each) in reached or (memory and _overlaps(each, memory)))
        }
    except _CannotTellError:
        return set()


def _search(pending: list[Any], arrays: Sequence[Any]) -> tuple[set[int], list[Any]]:
    """The ids of the objects that are reached, and the arrays and tensors among them."""
    reached: set[int] = set()
    memory = []
    most_steps = 0  # most searches end too soon for the sizes to matter
    for value in pending:
        follow = _follower(type(value))  # type: ignore[arg-type]
        if follow is None or id(value) in reached:
            continue
        reached.add(id(value))
        steps = len(pending) + (len(value) if follow is gc.get_referents else 0)
        if steps > _FREE_STEPS:
            most_steps = most_steps or _FREE_STEPS + sum(map(_size, arrays)) // _BYTES_PER_STEP
            if steps > most_steps:
                raise _CannotTellError
        if follow is _from_array or follow is _from_tensor:
            memory.append(value)
        pending += follow(value)
    return reached, memory


# ---- Memory ----


def _span(array: Any) -> tuple[int, int]:
    if isinstance(array, np.ndarray):
        return byte_bounds(array)
    if not isinstance(array, imported("torch", "Tensor")):
        return 0, 0
    try:
        storage = array.untyped_storage()
        return storage.data_ptr(), storage.data_ptr() + storage.nbytes()
    except RuntimeError:  # it is sparse, or under torch.vmap
        raise _CannotTellError from None


def _size(array: Any) -> int:
    if isinstance(array, np.ndarray):
        return array.nbytes
    return int(array.numel() * array.itemsize) if isinstance(array, imported("torch", "Tensor")) else 0


def _overlaps(array: Any, others: list[Any]) -> bool:
    if all(isinstance(each, np.ndarray) for each in (array, *others)):
        return any(np.may_share_memory(array, other) for other in others)  # the same test, but quicker
    start, end = _span(array)
    return any(start < other_end and other_start < end for other_start, other_end in map(_span, others))


# ---- References ----


@functools.lru_cache(maxsize=1024)
def _follower(kind: type) -> Follower | None:
    """None for a type whose objects lead nowhere."""
    leaves = (
        *_LEAVES,
        Kernel,
        np.number,
        np.bool,
        np.dtype,
        imported("torch", "dtype"),
        imported("torch", "device"),
    )
    if kind in (object, np.ufunc) or (issubclass(kind, leaves) and not kind.__dictoffset__):
        return None
    followers: dict[Any, Follower] = {
        FunctionType: _from_function,
        CellType: lambda cell: gc.get_referents(cell),  # unlike a container, it has no length
        ModuleType: _from_module,
        type: lambda cls: () if _is_library(cls.__module__) else (*vars(cls).values(), *cls.__bases__),
        _CONTAINERS: gc.get_referents,
        np.ndarray: _from_array,
        imported("torch", "Tensor"): _from_tensor,
        weakref.ref: lambda reference: (reference(),),
    }
    return next((follow for base, follow in followers.items() if issubclass(kind, base)), _from_object)


@functools.lru_cache(maxsize=1024)
def _is_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _from_object(value: Any) -> Iterable[Any]:
    """Neither a buffer nor an object that hides its references shows what it leads to."""
    if not type(value).__flags__ & _IS_COLLECTED or type(value) in weakref.ProxyTypes:
        raise _CannotTellError
    try:
        memoryview(value).release()
    except TypeError:
        return gc.get_referents(value)
    except (BufferError, ValueError):
        pass
    raise _CannotTellError


def _from_array(array: Any) -> Iterable[Any]:
    if array.dtype.hasobject:
        raise _CannotTellError
    return () if is_read_only_map(array) else (array.base, *gc.get_referents(array))


def _from_tensor(tensor: Any) -> Iterable[Any]:
    return *vars(tensor).values(), tensor.grad if tensor.is_leaf or tensor.retains_grad else None


def _from_module(module: ModuleType) -> Iterable[Any]:
    namespace = vars(module)
    names = () if _is_library(namespace.get("__name__")) else namespace.keys() - _OF_THE_IMPORTER
    return [namespace[name] for name in names]


def _from_function(function: FunctionType) -> Iterable[Any]:
    held = [*(function.__closure__ or ()), *(function.__defaults__ or ())]
    if function.__kwdefaults__:
        held += function.__kwdefaults__.values()
    if _is_library(function.__globals__.get("__name__")):
        return held
    names = _read_names(function.__code__)
    if names is None:
        raise _CannotTellError
    return *held, *vars(function).values(), *_look_up(function.__globals__, *names)


def _look_up(namespace: dict[str, Any], names: Iterable[str], attributes: frozenset[str]) -> list[Any]:
    """The values of the names. A module stands for these attributes of its own, if any are given."""
    values = []
    for name in names:
        value = namespace.get(name)
        if type(value) is ModuleType and attributes:
            if not _is_library(value.__name__):
                values += _look_up(vars(value), attributes, attributes - {name})
        elif value is not None:
            values.append(value)
    return values


@functools.lru_cache(maxsize=1024)
def _read_names(code: CodeType) -> tuple[frozenset[str], frozenset[str]] | None:
    """The globals that the code loads, and its attributes unless it computes some. None if anything goes."""
    codes = [code]
    for each in codes:
        codes += [constant for constant in each.co_consts if type(constant) is CodeType]
    names = frozenset(name for each in codes for name in each.co_names)
    instructions = [instruction for each in codes for instruction in dis.get_instructions(each)]
    imports = [each.argval for each in instructions if each.opname == "IMPORT_NAME"]
    if names & _FINDS_ANY_GLOBAL or not all(map(_is_library, imports)):
        return None
    loaded = frozenset(each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return loaded, frozenset() if names & _FINDS_ANY_ATTRIBUTE else names
