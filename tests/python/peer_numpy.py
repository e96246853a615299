"""NumPy's counterpart of each op, and its accuracy."""

from operator import methodcaller

import numpy as np
from calls import DTYPES
from peers import Peer

SAME_NAME = """add floor_divide remainder fmod positive abs pow sign square reciprocal float_power gcd lcm
    floor ceil trunc round copysign signbit nextafter ldexp nan_to_num where minimum maximum fmin fmax
    heaviside isnan isinf isfinite isposinf isneginf logical_and logical_or logical_xor logical_not
    bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift
    exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sqrt cbrt hypot sin cos tan asin acos atan atan2
    sinc deg2rad rad2deg sinh cosh tanh asinh acosh atanh real imag conj angle isclose"""
ABSENT = """fma lerp addcmul addcdiv trunc_divide frac logit xlogy rsqrt erf erfc erfinv lgamma digamma
    sigmoid logsigmoid silu mish softplus elu celu selu tanhshrink gelu gelu_tanh relu relu6 leaky_relu
    hardtanh hardsigmoid hardswish hardshrink softshrink softsign threshold complex polar
    xlog1py normal_pdf ndtr log_ndtr ndtri gamma trigamma betaln i0 i1"""
FUNCTIONS = {
    **{op: getattr(np, op) for op in SAME_NAME.split()},
    **dict.fromkeys(ABSENT.split()),
    **{name: methodcaller("astype", dtype) for name, dtype in DTYPES.items()},
    "bf16": None,
    "c32": None,
    "sub": np.subtract,
    "rsub": lambda a, b: np.subtract(b, a),
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "sgn": np.sign,
    "fabs": np.fabs,
    "rint": np.rint,
    "reciprocal_like": None,
    "to_integer": None,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "clamp": np.clip,
    "clamp_min": np.maximum,
    "clamp_max": np.minimum,
}
# The bound of NumPy's loosest vector routines.
ULP = 4


def ulp(outcome):
    op = outcome.call.op
    has_steps = "c" in outcome.kinds and op in ("mul", "div", "square", "reciprocal", "abs", "sgn", "sqrt")
    if op == "rad2deg":
        return 2  # its constant is a quotient of rounded numbers
    return ULP if outcome.call.ulp >= 1 or has_steps else 0


def largest_term(outcome):
    op = outcome.call.op
    return 1 if op == "sinc" or (op in ("log1p", "expm1") and "c" in outcome.kinds) else 0


NUMPY = Peer(
    name="numpy",
    title="NumPy",
    dtypes=tuple(name for name in DTYPES if FUNCTIONS[name]),
    functions=FUNCTIONS,
    takes_alpha=False,
    from_array=lambda operand: operand,
    to_array=np.asarray,
    refusals=(TypeError, ValueError, OverflowError),
    ulp=ulp,
    largest_term=largest_term,
)
