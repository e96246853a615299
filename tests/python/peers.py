"""Runs a call in fusel and in a peer library, and finds where the two disagree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from calls import PARTS, Call, kind_of, limits_of, name_of

import fusel

COMPLEX_ULP = 4


def wide(operand):
    """Floats as f64 and complex numbers as c128, which hold them exactly."""
    dtype = {"f": np.float64, "c": np.complex128}.get(kind_of(operand))
    return np.asarray(operand).astype(dtype) if dtype else np.asarray(operand)


@dataclass(frozen=True)
class Peer:
    name: str  # also that of its promotion table
    title: str
    dtypes: tuple[str, ...]
    functions: dict[str, Callable | None]  # None: the peer has no such function
    takes_alpha: bool
    from_array: Callable
    to_array: Callable
    refusals: tuple[type[Exception], ...]
    ulp: Callable  # (outcome) -> the peer's own error; 0 if it is exact
    largest_term: Callable  # (outcome) -> the size at which the peer's formula rounds, if above the result's

    def has(self, call):
        """Raises KeyError for an op that the peer's table does not mention."""
        function = self.functions[call.text.partition("(")[0]]
        return function is not None and (self.takes_alpha or "alpha" not in call.text)

    def apply(self, call, operands):
        return eval(call.text, dict(self.functions), dict(zip(call.inputs, operands, strict=True)))

    def run(self, call, operands):
        return self.to_array(self.apply(call, [self.from_array(operand) for operand in operands]))


@cache
def kernel_for(call, promotion, device):
    return fusel.compile(call.text, call.inputs, promotion=promotion, device=device)


def attempt(function, refusals):
    try:
        return function()
    except refusals as error:
        return error.with_traceback(None)


def same_bits(ours, theirs):
    """But for the sign and payload of NaN."""
    if ours.dtype.kind == "c":
        return same_bits(ours.real, theirs.real) & same_bits(ours.imag, theirs.imag)
    if ours.dtype.kind != "f":
        return ours == theirs
    return (ours == theirs) & (np.signbit(ours) == np.signbit(theirs)) | np.isnan(ours) & np.isnan(theirs)


def distance(ours, theirs, limits):
    """An infinity counts as the largest number; zeros of different signs are infinitely far apart."""
    if ours.dtype.kind == "c":
        return np.hypot(distance(ours.real, theirs.real, limits), distance(ours.imag, theirs.imag, limits))
    top = float(limits.max)
    gap = abs(np.clip(ours, -top, top) - np.clip(theirs, -top, top))
    return np.where(same_bits(ours, theirs), 0, np.where(ours == theirs, np.inf, gap))


@dataclass
class Outcome:
    """What each side made of one call: an array, or the exception with which it refused."""

    peer: Peer
    call: Call
    operands: list
    ours: np.ndarray | Exception
    theirs: np.ndarray | Exception

    @classmethod
    def of(cls, peer, call, operands, device="interp"):
        ours = attempt(lambda: kernel_for(call, peer.name, device)(*operands), fusel.Error)
        return cls(peer, call, operands, ours, attempt(lambda: peer.run(call, operands), peer.refusals))

    @cached_property
    def results(self):
        """The two dtypes, with "error" for a refusal."""
        return tuple("error" if isinstance(r, Exception) else name_of(r) for r in (self.ours, self.theirs))

    @cached_property
    def names(self):
        return [name_of(operand) for operand in self.operands]

    @cached_property
    def kinds(self):
        return "".join(kind_of(operand) for operand in self.operands)

    @cached_property
    def x(self):
        return [wide(operand) for operand in self.operands]

    @cached_property
    def y(self):
        return wide(self.ours)

    @cached_property
    def their_y(self):
        return wide(self.theirs)

    @property
    def limits(self):
        return limits_of(self.results[0])

    def condition(self):
        """A complex power multiplies the error of a logarithm."""
        if "c" not in self.kinds or self.call.op not in ("pow", "float_power", "exp2"):
            return 1
        base, exponent = [2, *self.x][-2:]
        return np.fmax(1, np.nan_to_num(abs(exponent * np.log(base + 0j)), posinf=1))

    def tolerance(self):
        """The sum of both sides' bounds; 0 where both are exact or round correctly."""
        theirs = self.peer.ulp(self)
        if not theirs:
            return 0
        ours = COMPLEX_ULP if self.results[0] in PARTS or "c" in self.kinds else self.call.ulp
        ulps = (ours + theirs) * self.condition()
        if self.limits.bits == 16:  # each side computes in f32, and rounds each part once more
            ulps = 1.5 + ulps * 2.0 ** (self.limits.nmant - 23)
        finite = np.nan_to_num(self.y, posinf=self.limits.max, neginf=-self.limits.max)
        term = (
            abs(np.maximum(*self.x)) if self.call.op.startswith("logaddexp") else self.peer.largest_term(self)
        )
        size = np.clip(np.fmax(abs(finite), term), float(self.limits.tiny), float(self.limits.max))
        return ulps * np.ldexp(float(self.limits.eps), np.frexp(size)[1] - 1)

    def is_close(self, ours, theirs):
        return distance(ours, theirs, self.limits) <= self.tolerance()

    def disagreement(self):
        """Which elements differ. It is one bool if the dtypes or shapes do, or if a side refused."""
        if self.results[0] != self.results[1] or "error" in self.results:
            return np.bool(self.results[0] != self.results[1])
        if self.ours.shape != self.theirs.shape:
            return np.True_
        differs = ~same_bits(self.y, self.their_y)
        if differs.any() and kind_of(self.ours) in "fc" and self.peer.ulp(self):
            return ~self.is_close(self.y, self.their_y)
        return differs

    def describe(self, where):
        forms = [f"{name}{list(x.shape)}" for name, x in zip(self.names, self.x, strict=True)]
        heading = f"{self.call.text} of {', '.join(forms)}"
        if self.results[0] != self.results[1] or self.ours.shape != self.theirs.shape:
            return f"{heading}: fusel and {self.peer.title} give {self.results}, or two shapes"
        arrays = np.broadcast_arrays(*self.x, self.y, self.their_y)
        *inputs, ours, theirs = (values[where][0].item() for values in arrays)
        return f"{heading}: {where.sum()} differ; {inputs} gives {ours}, and {theirs} in {self.peer.title}"
