"""Tensors as operands."""

import numpy as np
import pytest

import fusel

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)

IDENTITY = fusel.compile("a", ["a"])
NEGATE = fusel.compile("-a", ["a"])
DTYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float16 bfloat16 float32 float64 complex32 complex64 complex128"""


@pytest.mark.parametrize("name", DTYPES.split())
def test_every_dtype_comes_back_as_itself(name):
    values = torch.arange(5.0).to(getattr(torch, name))
    result = IDENTITY(values)
    assert (type(result), result.dtype) == (torch.Tensor, values.dtype)
    assert torch.equal(result.view(torch.uint8), values.view(torch.uint8))


def test_any_tensor_brings_pytorchs_promotion_and_a_tensor_result():
    whole = np.int32([1])
    assert fusel.evaluate("a / b", a=whole, b=torch.tensor([2])).dtype == torch.float32
    assert fusel.evaluate("a / b", a=whole, b=torch.tensor([2]), promotion="numpy").dtype == torch.float64
    assert fusel.evaluate("a / 3", a=whole, out=torch.zeros(1, dtype=torch.float64)) == float(
        np.float32(1 / 3)
    )


def test_channels_last_stays_channels_last():
    values = torch.rand(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert NEGATE(values).stride() == values.stride()


@pytest.mark.parametrize(
    "view", [torch.conj, lambda z: z.conj().imag, lambda z: z.T[1:], lambda z: z[1, 1], lambda z: z[:0]]
)
def test_views_are_read_and_written(view):
    values = view(torch.complex(torch.arange(6.0), torch.arange(1.0, 7)).reshape(2, 3))
    expected = -values
    assert torch.equal(NEGATE(values), expected)
    assert NEGATE(values, out=values) is values
    assert torch.equal(values, expected)


def test_a_parameter_is_updated_only_without_grad_mode():
    parameter = torch.nn.Parameter(torch.ones(2))
    for call in lambda: NEGATE(parameter), lambda: NEGATE(1.0, out=parameter):
        with pytest.raises(fusel.ArgumentError, match="no_grad"):
            call()
    with torch.no_grad():
        NEGATE(parameter, out=parameter)
    assert parameter.tolist() == [-1, -1]


def test_autograd_notices_a_write():
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    NEGATE(1.0, out=saved[:1])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_version_counts_exactly_the_calls_that_write():
    out = torch.ones(2, dtype=torch.int64)
    NEGATE.dump("ir", 1, out=out)
    with pytest.raises(fusel.OperandTypeError):
        NEGATE(0.5, out=out)
    assert out._version == 0
    with pytest.raises(fusel.ElementDivisionError):
        fusel.evaluate("4 // a", a=[2, 0], out=out)
    assert (out._version, out.tolist()) == (1, [2, 0])


def test_an_inference_tensor_is_written_only_in_inference_mode():
    with torch.inference_mode():
        out = NEGATE(1.0, out=torch.zeros(1))
    with pytest.raises(fusel.ArgumentError, match="inference"):
        NEGATE(2.0, out=out)
    assert NEGATE(out).item() == 1


class Tagged(torch.Tensor):
    pass


def with_tangent(values):
    with torch.autograd.forward_ad.dual_level():
        NEGATE(torch.autograd.forward_ad.make_dual(values, values))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda values: NEGATE(values.to_sparse()), "sparse_coo"),
        (lambda values: NEGATE(values.to_sparse_csr()), "sparse_csr"),
        (lambda values: NEGATE(torch.nested.nested_tensor([values])), "nested"),
        (lambda values: NEGATE(torch.quantize_per_tensor(values, 0.1, 0, torch.qint8)), "dequantize"),
        (lambda values: NEGATE(values.to(torch.float8_e5m2)), "float8_e5m2"),
        (lambda values: NEGATE(values.to("meta")), "device meta"),
        (lambda values: NEGATE(values.as_subclass(Tagged)), "Tagged"),
        (lambda values: NEGATE(values, out=values[:1].expand(2, 2)), "overlap"),
        (lambda values: NEGATE(values[0, 0].expand(2**55)), "no memory"),
        (lambda values: torch.vmap(lambda row: NEGATE(row))(values), "vmap"),
        (lambda values: torch.vmap(lambda row: fusel.jit(lambda x: x * row * row)(values))(values), "vmap"),
        (lambda values: NEGATE([values, values]), "torch.stack"),
        (with_tangent, "tangent"),
    ],
)
def test_nothing_is_dropped_silently(call, message):
    with pytest.raises(fusel.Error, match=message):
        call(torch.ones(2, 2))


@pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no MPS device")
def test_mps_tensors_run_on_metal_after_pending_work():
    values = (torch.arange(1 << 20, dtype=torch.float32, device="mps") + 1)[3:]
    result = NEGATE(values)
    assert result.is_mps
    assert torch.equal(result, -values)
    with pytest.raises(fusel.UnsupportedError, match="mps"):
        fusel.evaluate("-a", a=values, device="cpu")
