"""The expressions that are timed, and their operands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SIZES = (1 << 14, 1 << 20, 1 << 24)
BF16 = np.dtype(ml_dtypes.bfloat16)


@dataclass(frozen=True)
class Operand:
    """Uniform values. `layout` names the shape, and the view that is taken of it."""

    dtype: Any
    low: float = -3
    high: float = 3
    layout: str = "flat"

    def shape(self, size: int) -> tuple[int, ...]:
        columns = 128 if size == SIZES[0] else 1024
        rows = size // columns
        return {
            "flat": (size,),
            "reversed": (size,),
            "stepped": (2 * size,),
            "matrix": (rows, columns),
            "transposed": (columns, rows),
            "row": (columns,),
            "column": (rows, 1),
            "pixels": (size // 3, 3),
            "channels": (3,),
            "per_pixel": (size // 3, 1),
        }[self.layout]

    def create(self, size: int, seed: int) -> Array:
        random = np.random.default_rng(seed)
        # Values repeat after a large prime, which is quicker to fill and as hard to predict.
        count = min(int(np.prod(self.shape(size))), 1000003)
        values: Array = random.uniform(self.low, self.high, count)
        if np.dtype(self.dtype).kind == "c":
            values = values + 1j * random.uniform(self.low, self.high, count)
        return np.resize(values.astype(self.dtype), self.shape(size))


VIEWS: dict[str, Callable[[Any], Any]] = {
    "transposed": lambda array: array.T,
    "reversed": lambda array: array[::-1],
    "stepped": lambda array: array[::2],
}


@dataclass(frozen=True)
class Workload:
    text: str
    operands: dict[str, Operand] = field(default_factory=dict)
    is_memory_bound: bool = False

    def create(self, size: int) -> list[Array]:
        return [
            VIEWS.get(operand.layout, np.asarray)(operand.create(size, seed))
            for seed, operand in enumerate(self.operands.values())
        ]


def alike(names: str, operand: Operand) -> dict[str, Operand]:
    return dict.fromkeys(names, operand)


F32 = Operand("f4")
F64 = Operand("f8")
MATRIX = Operand("f4", layout="matrix")
ROW = Operand("f4", layout="row")
COLUMN = Operand("f4", layout="column")

SUITE = {
    "lerp_f32": Workload("lerp(a, b, w)", alike("abw", Operand("f4", 0, 1)), True),
    "lerp_f16": Workload("lerp(a, b, 0.3)", alike("ab", Operand("f2")), True),
    "floordiv_f32": Workload("a // b", alike("ab", Operand("f4", 1, 100)), True),
    "floordiv_i32": Workload("a // b", alike("ab", Operand("i4", 1, 30000)), True),
    "exp_f32": Workload("exp(x)", {"x": F32}, True),
    "tanhshrink_c64": Workload("z - tanh(z)", {"z": Operand("c8")}),
    "axpby_f64": Workload("2*a + 3*b", alike("ab", F64), True),
    "gelu_bias_f32": Workload(
        "y = x + b; 0.5*y*(1 + tanh(0.7978845608*(y + 0.044715*y*y*y)))", {"x": MATRIX, "b": ROW}
    ),
    "swiglu_bf16": Workload("a * sigmoid(a) * b", alike("ab", Operand(BF16))),
    "adam_f32": Workload(
        "m1 = lerp(m, g, 0.1); v1 = 0.999*v + 0.001*g*g; p - 0.001*m1/(sqrt(v1) + 1e-8), m1, v1",
        alike("pmvg", Operand("f4", 0.1, 1)),
        True,
    ),
    "black_scholes_f64": Workload(
        "w = 0.3*sqrt(t); d = (log(s/k) + 0.065*t)/w; s*(0.5 + 0.5*erf(d*0.7071067811865476))"
        " - k*exp(-0.02*t)*(0.5 + 0.5*erf((d - w)*0.7071067811865476))",
        alike("skt", Operand("f8", 1, 10)),
    ),
    "haversine_f64": Workload(
        "12742.0*asin(sqrt(sin((c - a)*0.5)**2 + cos(a)*cos(c)*sin((d - b)*0.5)**2))",
        alike("abcd", Operand("f8", -1, 1)),
    ),
    "transposed_f32": Workload("a + b", {"a": MATRIX, "b": Operand("f4", layout="transposed")}, True),
    "image_u8": Workload(
        "(p - m) / s",
        {"p": Operand("u1", 0, 256, "pixels")} | alike("ms", Operand("f4", 1, 3, "channels")),
        True,
    ),
}

# These show whether the speed belongs to the mechanisms or to the suite.
OTHERS = {
    "softplus_f32": Workload("log1p(exp(x))", {"x": F32}),
    "pow_f64": Workload("a ** b", {"a": Operand("f8", 0.1, 10), "b": F64}),
    "polar_f32": Workload("atan2(a, b) * hypot(a, b)", alike("ab", F32)),
    "wave_f32": Workload("sin(x) * cos(x) + log(1.0 + x*x)", {"x": F32}),
    "gelu_erf_f16": Workload("0.5*x*(1 + erf(x*0.70710678))", {"x": Operand("f2")}),
    "hash_i32": Workload("h = (a ^ (a >> 16)) * 73244475; h ^ (h >> 13)", {"a": Operand("i4", -2e9, 2e9)}),
    "digits_i64": Workload("a // 1000 + a % 7", {"a": Operand("i8", -1e15, 1e15)}),
    "mask_f32": Workload("(a > 0.5) & (b < 1.5)", alike("ab", F32)),
    "product_c64": Workload("a * b + a", alike("ab", Operand("c8"))),
    "norm_f32": Workload("(x - m) * r * g + c", {"x": MATRIX} | alike("mr", COLUMN) | alike("gc", ROW)),
    "outer_f32": Workload("exp(-(a - b)**2)", {"a": COLUMN, "b": ROW}),
    "reversed_f32": Workload("a + b", {"a": F32, "b": Operand("f4", layout="reversed")}),
    "stepped_f32": Workload("a*a + b*b", alike("ab", Operand("f4", layout="stepped"))),
    "shade_f32": Workload(
        "p * w", {"p": Operand("f4", layout="pixels"), "w": Operand("f4", layout="per_pixel")}
    ),
}

WORKLOADS = SUITE | OTHERS
