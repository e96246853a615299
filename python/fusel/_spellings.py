"""Turns a call, as NumPy, PyTorch or fusel spells it, into the template of a step."""

import functools
import re
from typing import Any

import numpy as np

from fusel import _core
from fusel._errors import OperandTypeError, TraceError
from fusel._kinds import imported
from fusel._table import ALIASES, CHOICES, OPS

OPERATORS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
UNARY_OPERATORS = {"neg": "neg", "pos": "positive", "abs": "abs", "invert": "bitwise_not", "round": "round"}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
CAST_METHODS = {
    "bool": "bool",
    "byte": "u8",
    "char": "i8",
    "short": "i16",
    "int": "i32",
    "long": "i64",
    "half": "f16",
    "bfloat16": "bf16",
    "float": "f32",
    "double": "f64",
    "cfloat": "c64",
    "cdouble": "c128",
}

# The numbers for which a literal gives other bits than a scalar does. The tests check that none is missing.
EXPONENTS = frozenset({*range(-16, 17), 0.5, -0.5, 1.5})
LITERALS = {("pow", "exponent"): EXPONENTS, ("float_power", "exponent"): EXPONENTS, ("softplus", "beta"): {1}}

_NAMES = (
    {op: op for op in OPS}
    | ALIASES
    | {f"__{name}__": op for name, op in OPERATORS.items()}
    | {f"__{name}__": name for name in COMPARISONS}
    | {"log_sigmoid": "logsigmoid", "log_expit": "logsigmoid", "_threshold": "threshold"}
)
_KEYWORDS = {"a_min": "min", "a_max": "max"}
_REDUCTIONS = re.compile(r"(nan)?(sum|prod|mean|median|std|var|(a|arg)?(max|min))|any|all|norm|dot|logsumexp")


def is_known(name: str) -> bool:
    return name in _NAMES


def find_op(name: str) -> str:
    if name not in _NAMES:
        raise TraceError(describe_unknown(name))
    return _NAMES[name]


def describe_unknown(name: str) -> str:
    if _REDUCTIONS.fullmatch(name) or name.endswith(".reduce"):
        return f"`{name}` is a reduction, and a jitted function is elementwise: reduce outside the function"
    return f"`{name}` is not one of fusel's elementwise functions: apply it outside the jitted function"


@functools.lru_cache(maxsize=1024)
def bind(op: str, positional_count: int, keywords: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """The template of a call, and the parameter that each argument goes to."""
    signature = OPS[op][0]
    positional = re.findall(r"(\w+)(?:=[^,]*)?", signature.partition("*")[0])
    known = re.findall(r"(\w+)(?:=[^,]*)?", signature) + [key for owner, key, _ in CHOICES if owner == op]
    if positional_count > len(positional):
        raise TraceError(f"too many positional arguments for {op}({signature})")
    parameters = (*positional[:positional_count], *(_KEYWORDS.get(keyword, keyword) for keyword in keywords))
    for parameter in parameters:
        if parameter not in known:
            raise TraceError(f"{op}({signature}) takes no argument {parameter!r}")
    arguments = ", ".join(f"{parameter}={{{position}}}" for position, parameter in enumerate(parameters))
    return f"{{v}} = {op}({arguments})", parameters


def choice(op: str, keyword: str, text: str) -> str:
    """A string argument, as a literal."""
    allowed = sorted(each for *owner, each in CHOICES if owner == [op, keyword])
    if text not in allowed:
        wanted = " or ".join(map(repr, allowed)) or "an array or a number"
        raise TraceError(f"`{keyword}` of {op} must be {wanted}, not {text!r}")
    return f'"{allowed[allowed.index(text)]}"'


def cast(dtype: Any) -> str:
    """The template of a cast to a dtype of NumPy's or PyTorch's, or to one that a string names."""
    if isinstance(dtype, imported("torch", "dtype")):
        name = str(dtype).removeprefix("torch.")
    elif type(dtype) is str and dtype.isalnum() and dtype.isascii() and _core.dtype_from_name(dtype):
        name = dtype
    else:
        name = _numpy_name(dtype)
    if not _core.dtype_from_name(name):
        raise OperandTypeError(f"{dtype!r} is not a dtype that fusel computes in")
    return f"{{v}} = {name}({{0}})"


def _numpy_name(dtype: Any) -> str:
    try:
        return str(np.dtype(dtype).name)
    except (TypeError, ValueError):
        return ""
