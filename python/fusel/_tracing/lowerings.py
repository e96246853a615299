"""The pieces from which lowerings are written.

A lowering serves only the calls that it gets exactly right. A plan picks those out, and the library gets all
others, so it is the library that raises any error.
"""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fusel import _core
from fusel._tracing import modes, routes
from fusel._tracing.routes import Access, Function, operation
from fusel._tracing.rules import Formula, Trait

LEAST_ALONE = 1 << 16
_HAS_GRADIENT = int(Trait.HAS_GRADIENT)  # An enum's operators are slow.

# The plan and the lowering of each function that has them
PLANS: dict[object, tuple[Callable[..., Any], Callable[..., Any]]] = {}


def planner(plan: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function that looks only at types and layouts, so that it runs as it is, and ends no kernel.

    If its parameters do not fit the call, or it raises any other error, the result is None.
    """

    def attempt(*arguments: Any, **keywords: Any) -> Any:
        try:
            return plan(*arguments, **keywords)
        except Exception:
            return None

    return operation(attempt, Access.INSPECTS)


def lowers_if(
    function: Callable[..., Any],
    plan: Callable[..., Any],
    *,
    most_read: int = sys.maxsize,
    least_alone: int = LEAST_ALONE,
) -> Callable[[Function], Function]:
    """Decorate a lowering. The plan gets the call's arguments, and gives the lowering's, or None.

    The extension leaves small ndarrays to the library, without asking the plan. It does the same for a tensor
    that has a gradient and fewer than `least_alone` elements, if there is no earlier op to fuse with. If the
    function has an `Operation` already, that serves the calls that the lowering does not.
    """
    library = routes.OPERATIONS.get(_core.route_key(function)) or operation(function, most_read=most_read)

    @planner
    def make_plan(*arguments: Any, **keywords: Any) -> Any:
        # Where nothing fuses, a lowering's ops could raise floating-point errors that the function does not.
        return plan(*arguments, **keywords) if modes.numpy_allows_fusing() else None

    def register(lowering: Function) -> Function:
        def lower(*arguments: Any, **keywords: Any) -> Any:
            planned = make_plan(*arguments, **keywords)
            return library(*arguments, **keywords) if planned is None else lowering(*planned)

        PLANS[function] = make_plan, lowering
        routes.ROUTES[_core.route_key(function)] = functools.partial(
            _core.choose, library, lower, least_alone
        )
        return lowering

    return register


def join(joined: Any, places: Sequence[Any], parts: Sequence[Any]) -> Any:
    """The lowering of a join, whose plan has made the result, and a view of it for each part."""
    for index, place in enumerate(places):
        place[...] = parts[index]
    return joined


# ---- For plans ----


def is_array(value: Any, kinds: str = "biufc") -> bool:
    """Whether it is a plain ndarray with elements, and with one of these kinds of dtype."""
    if type(value) is not np.ndarray:
        return False
    return value.ndim > 0 and value.size > 0 and value.dtype.kind in kinds and value.dtype.isnative


_copy = operation(lambda tensor: tensor.clone(), formula=Formula(str, "torch"))


def is_tensor(value: Any) -> bool:
    """Whether it is a tensor whose ops can be fused now, so that no tracer or mode will see them."""
    rule = _copy.find_rule(value)
    if rule is None or not modes.torch_allows_fusing():
        return False
    return not rule[0] & _HAS_GRADIENT or modes.torch_allows_gradients()


def is_constant_tensor(value: Any) -> bool:
    """Whether it is such a tensor, and has no gradient. A plan may make views of only these."""
    return is_tensor(value) and not _copy.find_rule(value)[0] & _HAS_GRADIENT


def is_in_c_order(array: Any) -> bool:
    """Whether the strides fall from axis to axis, in which case what is computed from it is in C order."""
    every = array.strides if isinstance(array, np.ndarray) else array.stride()
    strides = [abs(stride) for stride, size in zip(every, array.shape, strict=True) if size > 1]
    return strides == sorted(strides, reverse=True)


def are_arrays(values: Iterable[Any], kinds: str = "biufc") -> bool:
    """Whether they are a list or a tuple of arrays in C order."""
    return type(values) in (list, tuple) and all(
        is_array(each, kinds) and is_in_c_order(each) for each in values
    )


def any_pending(values: Iterable[Any]) -> bool:
    return any(map(_core.is_pending, values))


def as_scalar(number: Any, dtype: np.dtype[Any]) -> Any:
    """A Python number in a dtype. Raises where NumPy's functions differ in how they convert it."""
    if dtype.kind not in {bool: "biufc", int: "ifc", float: "fc", complex: "c"}[type(number)]:
        raise TypeError("the number is of a higher kind")
    with np.errstate(all="raise"):
        return (
            np.array(number).astype(dtype, casting="same_kind")[()]
            if dtype.kind != "i"
            else dtype.type(number)
        )
