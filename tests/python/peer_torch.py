"""PyTorch's counterpart of each op, and its accuracy."""

from functools import partial, reduce
from operator import methodcaller

import numpy as np
import torch
from calls import DTYPES, NAMES
from peers import Peer
from torch.nn import functional

SAME_NAME = """add sub rsub mul div floor_divide remainder fmod neg positive abs pow lerp sign sgn square
    reciprocal float_power addcmul addcdiv gcd lcm floor ceil trunc round frac copysign signbit nextafter
    ldexp nan_to_num eq ne lt le gt ge where minimum maximum clamp clamp_min clamp_max fmin fmax heaviside
    isnan isinf isfinite isposinf isneginf logical_and logical_or logical_xor logical_not bitwise_and
    bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift exp exp2 expm1 log log2 log10
    log1p logaddexp logaddexp2 logit xlogy sqrt rsqrt hypot sin cos tan asin acos atan atan2 sinc deg2rad
    rad2deg sinh cosh tanh asinh acosh atanh erf erfc erfinv lgamma digamma sigmoid complex polar real imag
    angle isclose"""
ACTIVATIONS = """logsigmoid silu mish softplus elu celu selu tanhshrink gelu relu relu6 leaky_relu hardtanh
    hardsigmoid hardswish hardshrink softshrink softsign threshold"""
TO_TORCH = {dtype: getattr(torch, dtype.name) for dtype in NAMES}
FROM_TORCH = {theirs: ours for ours, theirs in TO_TORCH.items()}
FUNCTIONS = {
    **{op: getattr(torch, op) for op in SAME_NAME.split()},
    **{op: getattr(functional, op) for op in ACTIVATIONS.split()},
    **{op: getattr(torch.special, op) for op in ("xlog1py", "ndtr", "log_ndtr", "ndtri", "i0", "i1")},
    **{name: methodcaller("to", TO_TORCH[dtype]) for name, dtype in DTYPES.items()},
    "trunc_divide": partial(torch.div, rounding_mode="trunc"),
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "conj": torch.conj_physical,
    "fma": lambda a, b, c: torch.addcmul(c, a, b),
    **dict.fromkeys(("cbrt", "fabs", "rint", "reciprocal_like", "to_integer", "gamma", "trigamma", "betaln")),
    "normal_pdf": None,
}
# PyTorch states no bounds. It calls SLEEF, whose loosest routines are within 3.5 ULP, and the C library.
ULP = 4
COMPLEX_FORMULAS = (
    "mul",
    "div",
    "square",
    "reciprocal",
    "abs",
    "sgn",
    "sqrt",
    "fma",
    "lerp",
    "addcmul",
    "addcdiv",
)


def to_tensor(operand):
    """A copy with gaps, so that no result depends on whether it fell in a vector or in the tail."""
    if not isinstance(operand, np.ndarray):
        return operand
    if operand.size == 0:
        return torch.empty(operand.shape, dtype=TO_TORCH[operand.dtype])
    doubled = torch.frombuffer(operand.repeat(2).view(np.uint8), dtype=TO_TORCH[operand.dtype])
    return doubled[::2].view(operand.shape)


def to_array(tensor):
    if tensor.numel() == 0:
        return np.empty(tensor.shape, FROM_TORCH[tensor.dtype])
    dense = tensor.resolve_conj().resolve_neg().flatten().clone(memory_format=torch.contiguous_format)
    return dense.view(torch.uint8).numpy().view(FROM_TORCH[tensor.dtype]).reshape(tensor.shape)


def ulp(outcome):
    op = outcome.call.op
    has_steps = "c" in outcome.kinds and (op in COMPLEX_FORMULAS or "alpha" in outcome.call.text)
    if op in ("i0", "i1"):
        return 16  # its Chebyshev series cancel below 8
    if outcome.call.ulp >= 1 or has_steps or op == "ldexp":
        return ULP
    if op == "softsign" and outcome.kinds == "i":
        return 2  # it adds 1 before it converts
    return 1 if op in ("sqrt", "addcmul") else 0  # a vector routine, and a product that may be fused


def largest_term(outcome):
    op, x = outcome.call.op, outcome.x
    if op in ("tanhshrink", "gelu", "gelu_tanh", "addcmul", "addcdiv"):
        return abs(x[0])
    if op in ("lerp", "add", "sub", "rsub", "fma"):
        return reduce(np.maximum, map(abs, x))
    if op == "digamma":  # the reflection takes the tangent of a rounded angle
        size = abs(x[0].astype(float))
        return np.where(x[0] < 0, 1 + np.log1p(size) + 1 / (size - np.rint(size)) ** 2, 1)
    if op == "sigmoid" and outcome.kinds == "c":  # 1 + exp(-x) cancels beside a pole
        return abs(outcome.y) ** 2
    if op == "log_ndtr":  # erfc magnifies the rounding of x / sqrt(2)
        return np.where(x[0] > 0, abs(outcome.y) * (1 + x[0].astype(float) ** 2), 0)
    is_rough_erf = op == "erf" and outcome.limits.bits == 16
    return 1 if op in ("sinc", "logit", "lgamma", "ndtr") or is_rough_erf else 0


TORCH = Peer(
    name="torch",
    title="PyTorch",
    dtypes=tuple(DTYPES),
    functions=FUNCTIONS,
    takes_alpha=True,
    from_array=to_tensor,
    to_array=to_array,
    refusals=(RuntimeError, TypeError),
    ulp=ulp,
    largest_term=largest_term,
)
