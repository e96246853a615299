"""A jitted function that writes to an array gives the results of the plain function."""

import array
import contextlib
import contextvars
import functools
import importlib
import mmap
import sys
import types
import weakref

import numpy as np
import pytest
from memory import peak_bytes

import fusel
from fusel import jit

LARGE = 1 << 18  # enough that the search for aliases is not given up
GLOBAL = None


def in_bound_method(state):
    return functools.partial(state[1:].__setitem__, 0)


def in_attribute(state):
    holder = types.SimpleNamespace(views={"tail": [state[1:]]})
    return lambda value: holder.views["tail"][0].put(0, value)


def in_class(state):
    class Holder:
        view = state[1:2]

        def __call__(self, value):
            np.add(value, 0, self.view)

    return Holder()


def in_global(state):
    globals()["GLOBAL"] = state[1:2]
    return lambda value: [GLOBAL.fill(value) for _ in range(1)]


def by_computed_name(state):
    globals()["GLOBAL"] = state[1:2]
    return lambda value: globals()["global".upper()].fill(value)


def in_module(text):
    def make(state):
        module = sys.modules["holder"] = types.ModuleType("holder")
        module.view = state[1:2]
        scope = {"holder": module}
        exec(f"def write(value): {text}.fill(value)", scope)
        return scope["write"]

    return make


def in_module_that_is_passed(state):
    module = types.ModuleType("holder")
    module.view = state[1:2]
    scope = {"holder": module}
    exec("def fill(place, value): place.view.fill(value)\ndef write(value): fill(holder, value)", scope)
    return scope["write"]


def in_generator(state):
    def fill(view):
        while True:
            view[1] = yield

    generator = fill(state[:])
    next(generator)
    return generator.send


def by_weak_reference(make):
    def build(state):
        globals()["GLOBAL"] = state[1:2]
        reference = make(GLOBAL)
        return lambda value: (reference() if make is weakref.ref else reference).fill(value)

    return build


def in_object_array(state):
    holder = np.empty(1, object)
    holder[0] = state[1:2]
    return lambda value: holder[0].fill(value)


def in_context_variable(state):
    variable = contextvars.ContextVar("view")
    variable.set(state[1:2])
    return lambda value: variable.get().fill(value)


WRITERS = {
    "itself": lambda state: lambda value: state.put(1, value),
    "view": lambda state: lambda value, view=state[::-1]: view.put(-2, value),
    "base of a view": lambda state: lambda value, view=state[:0]: view.base.put(1, value),
    "bound method": in_bound_method,
    "attribute": in_attribute,
    "class": in_class,
    "global": in_global,
    "computed name": by_computed_name,
    "module": in_module("holder.view"),
    "getattr": in_module("getattr(holder, 'VIEW'.lower())"),
    "passed module": in_module_that_is_passed,
    "module's dict": in_module("holder.__dict__['view']"),
    "import": in_module("import holder as imported; imported.view"),
    "generator": in_generator,
    "weak reference": by_weak_reference(weakref.ref),
    "weak proxy": by_weak_reference(weakref.proxy),
    "object array": in_object_array,
    "context variable": in_context_variable,
    "frompyfunc": lambda state: np.frompyfunc(state[1:2].fill, 1, 1),
    "memoryview": lambda state: functools.partial(memoryview(state).__setitem__, 1),
    "flat": lambda state: functools.partial(state.flat.__setitem__, 1),
    "ctypes": lambda state: functools.partial(np.ctypeslib.as_ctypes(state).__setitem__, 1),
    "fusel": lambda state: lambda value, view=state[1:2]: fusel.positive(value, out=view),
}


def check(state, write, is_argument):
    """The last write restores the first value, so comparing before and after would see nothing."""

    def steps(x):
        write(1.0)
        before = x * 2
        write(5.0)
        after = x * 3
        write(1.0)
        return before + after + x * 1

    other = np.zeros(len(state))
    result = jit(steps)(state) if is_argument else jit(lambda y: steps(Sum(y, state)))(other)
    assert result[1] == 2 + 15 + 1


class Sum:
    """Makes each use of a captured array meet a tracer."""

    def __init__(self, tracer, captured):
        self._use = lambda: tracer + captured

    def __mul__(self, factor):
        return self._use() * factor


@pytest.fixture(params=["argument", "captured"])
def is_argument(request):
    return request.param == "argument"


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize("way", WRITERS)
def test_a_write_through_any_alias_counts_from_then_on(way, size, is_argument):
    state = np.zeros(size)
    check(state, WRITERS[way](state), is_argument)


@pytest.mark.parametrize(
    "make", [bytearray, lambda size: array.array("b", bytes(size)), lambda size: mmap.mmap(-1, size)]
)
def test_a_write_to_the_buffer_under_an_array(make, is_argument):
    buffer = make(8 * LARGE)
    check(np.frombuffer(buffer), lambda value: np.frombuffer(buffer).put(1, value), is_argument)


def test_a_write_by_a_module_with_the_name_of_one_of_pythons(tmp_path, monkeypatch):
    (tmp_path / "wave.py").write_text("def write(value): height[1] = value")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "wave", None)
    del sys.modules["wave"]
    wave = importlib.import_module("wave")
    wave.height = np.zeros(LARGE)
    check(wave.height, wave.write, is_argument=True)


@pytest.mark.parametrize("is_inference", [False, True])
@pytest.mark.parametrize("alias", ["state", "state[:2]", "state.data", "state.numpy()", "state.numpy()[:2]"])
def test_a_write_to_a_tensor(alias, is_inference, is_argument):
    torch = pytest.importorskip("torch")
    with torch.inference_mode() if is_inference else contextlib.nullcontext():
        state = torch.zeros(LARGE, dtype=torch.float64)
        check(state, functools.partial(eval(alias).__setitem__, 1), is_argument)


def test_a_write_through_a_tensor_to_an_array_or_a_gradient(is_argument):
    torch = pytest.importorskip("torch")
    state = np.zeros(LARGE)
    check(state, functools.partial(torch.from_numpy(state).__setitem__, 1), is_argument)
    weight = torch.zeros(LARGE, dtype=torch.float64, requires_grad=True)
    weight.grad = torch.zeros_like(weight)
    check(weight.grad, lambda value: weight.grad.__setitem__(1, value), is_argument)


def test_a_write_to_a_list_or_a_dask_array(is_argument):
    state = [0.0, 0.0]
    check(state, functools.partial(state.__setitem__, 1), is_argument)
    lazy = pytest.importorskip("dask.array").zeros(2)
    check(lazy, functools.partial(lazy.__setitem__, 1), is_argument)


def test_a_view_that_the_function_makes_and_an_inner_function():
    state = np.ones(3)
    scale = jit(lambda x, factor: x * factor)

    @jit
    def function(x):
        view = state[:]
        y = scale(x, state)
        view *= 4
        return y, scale(x, state), x.copy()

    assert np.array(function(np.full(3, 2.0))).tolist() == [[2] * 3, [8] * 3, [2] * 3]
    assert np.array(function(state)).tolist() == [[16] * 3, [256] * 3, [16] * 3]


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize("dtype", ["float16", "float64", "complex128"])
@pytest.mark.parametrize("repeats", [1, 20_000])
def test_uses_share_a_copy_only_while_its_bits_are_current(library, dtype, repeats):
    xp = pytest.importorskip(library)
    state = xp.asarray([0.0, 7.0, np.nan, 7.0] * repeats, dtype=getattr(xp, dtype))[::2]
    ones = xp.ones_like(state)

    @jit
    def function(x):
        first, second = fusel.where(x, state, 0), fusel.where(x, state, 0)
        state[0] = -0.0
        return first, second, fusel.where(x, state, 0)

    assert function.dump("ir", ones).count("= input") == 1 + 2 + 3  # x, the copies, and the zeros
    state[0] = 0.0
    assert [bool(xp.signbit(each[0].real)) for each in function(ones)] == [False, False, True]


class Layer:
    def __init__(self):
        self.gain, self.bias = 2.0, np.broadcast_to(np.ones(1), LARGE)

    def activate(self, x):
        return np.tanh(x)

    @jit
    def forward(self, x):
        return self.activate(fusel.abs(x)) * self.gain + self.bias


def test_no_large_array_is_copied_that_cannot_be_written(tmp_path):
    x, out, layer = np.ones(LARGE), np.empty(LARGE), Layer()
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")

    def peak_of(function):
        function(x, out=out)
        return peak_bytes(lambda: function(x, out=out))

    clip = np.clip
    plain = (lambda a: a * np.exp(a), lambda a: clip(a, 0, 1), lambda a: a + mapped)
    for function in (*map(jit, plain), layer.forward):
        assert peak_of(function) < x.nbytes / 8
    assert peak_of(jit(lambda a: a + len(x))) >= x.nbytes
