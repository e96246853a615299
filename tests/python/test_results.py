"""The memory of large results."""

import functools
import io
import pickle

import numpy as np
import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef

import fusel


def test_a_large_result_owns_aligned_memory_that_can_grow():
    result = fusel.evaluate("x + 1", x=np.arange(100_000))
    assert result.flags.owndata
    assert result.ctypes.data % 64 == 0
    result.resize(300_000, refcheck=False)
    np.testing.assert_array_equal(result[:100_000], np.arange(1, 100_001))
    assert not result[100_000:].any()


@pytest.mark.parametrize("size", [0, 1, 4095, 4096, 32767, 32768, 1 << 19])
def test_an_array_result_is_an_ordinary_array_at_every_size(size):
    """The sizes lie on both sides of those at which a result's memory gets another source."""
    expected = np.arange(size) + 1
    result = fusel.evaluate("x + 1", x=np.arange(size))
    assert (type(result), result.base, result.flags.owndata) == (np.ndarray, None, True)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result, protocol=5)), expected, strict=True)
    for length in 2 * size + 7, 3, 1 << 16, 0:
        result.resize(length, refcheck=False)
        expected.resize(length, refcheck=False)
        np.testing.assert_array_equal(result, expected, strict=True)


def test_other_arrays_keep_numpys_allocator():
    fusel.evaluate("x + 1", x=np.arange(100_000))
    assert np._core.multiarray.get_handler_name(np.ones(100_000)) == "default_allocator"


def test_memory_is_reused_only_when_no_view_of_it_is_left():
    x = np.ones((1000, 1000)).T
    fusel.trim_memory()
    view = fusel.evaluate("x + 1", x=x)[:5]
    first = view.ctypes.data
    second = fusel.evaluate("x + 2", x=x)
    assert (view == 2).all()
    assert (second == 3).all()
    assert second.flags.f_contiguous
    del view
    assert fusel.evaluate("x + 3", x=x).ctypes.data == first


def saved_and_loaded(tensor):
    file = io.BytesIO()
    torch.save(tensor, file)
    file.seek(0)
    return torch.load(file)


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("size", [8, 1 << 18, 1 << 21])
@pytest.mark.parametrize(
    "use",
    [
        lambda y: y.resize_(2 * len(y))[: len(y) // 2],
        lambda y: torch.cat([y.clone(), y.clone()], out=y),
        lambda y: y.share_memory_(),
        lambda y: torch.from_numpy(y.numpy()),
        lambda y: y.requires_grad_(),
        saved_and_loaded,
    ],
)
def test_a_tensor_result_is_an_ordinary_tensor_at_every_size(use, size):
    x = torch.arange(float(size))
    assert torch.equal(use(fusel.evaluate("x + 1", x=x)), use(x + 1))


RECYCLED = 8 << 20  # elements of f32


def add_directly(x, n):
    return fusel.evaluate("x + n", x=x, n=n)


@fusel.jit
def add_under_jit(x, n):
    return x * 1 + n


@pytest.fixture(params=[add_directly, add_under_jit])
def add(request):
    fusel.trim_memory()
    yield functools.partial(request.param, torch.zeros(RECYCLED))
    fusel.trim_memory()


def holds_only(tensor, value):
    return tensor.amin() == tensor.amax() == value


def test_a_large_tensor_takes_the_memory_of_one_that_is_gone(add):
    first = add(1).data_ptr()
    other = torch.empty(RECYCLED)  # This would get the address, had it gone back to the system.
    second = add(2)
    assert second.data_ptr() == first != other.data_ptr()
    assert holds_only(second.resize_(2 * RECYCLED)[:RECYCLED], 2)


@pytest.mark.parametrize(
    ("keep", "read"),
    [
        (lambda y: y, lambda y: y),
        (lambda y: y[5:9], lambda view: view),
        (torch.Tensor.numpy, torch.from_numpy),
        (torch.Tensor.untyped_storage, lambda storage: torch.empty(0).set_(storage)),
        (torch.utils.dlpack.to_dlpack, torch.from_dlpack),
        (lambda y: torch.ones((), requires_grad=True) * y, lambda product: product.grad_fn._saved_other),
        (torch._lazy_clone, lambda clone: clone),
    ],
)
def test_memory_that_is_still_in_use_is_not_taken(add, keep, read):
    kept = keep(add(1))
    assert holds_only(add(2), 2)
    assert holds_only(read(kept), 1)


@pytest.mark.parametrize(
    "alter", [torch.Tensor.share_memory_, torch.Tensor.numpy, lambda y: y.untyped_storage().resize_(0)]
)
def test_a_later_result_inherits_nothing_from_an_earlier_one(add, alter):
    earlier = add(1)
    alter(earlier)
    watcher = StorageWeakRef(earlier.untyped_storage())
    del earlier
    later = add(2)
    assert watcher.expired()
    assert holds_only(later, 2)
    assert later.untyped_storage().resizable()
    assert not later.is_shared()


@pytest.mark.parametrize("alter", [torch.Tensor.share_memory_, lambda y: y.resize_(2 * RECYCLED)])
def test_memory_that_no_result_can_take_is_let_go(add, alter):
    earlier = alter(add(1))
    watcher = StorageWeakRef(earlier.untyped_storage())
    add(2)
    del earlier
    assert watcher.expired()


def test_at_most_256_mib_of_tensors_are_kept_until_they_are_trimmed(add):
    results = [add(n) for n in range(10)]
    watchers = [StorageWeakRef(each.untyped_storage()) for each in results]
    del results
    assert [each.expired() for each in watchers] == [True] * 2 + [False] * 8
    fusel.trim_memory()
    assert all(each.expired() for each in watchers)


def test_a_jitted_function_goes_on_with_a_result_whose_memory_has_moved(add):
    def function(x):
        y = x + 1
        view = y[1:]
        torch.sort(y[:4])
        z = y * 2
        view += 1
        return y, z, view + z[:-1]

    x = torch.arange(float(RECYCLED))
    for _ in range(2):
        add(0)
        assert all(map(torch.equal, fusel.jit(function)(x), function(x)))
