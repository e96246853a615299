"""The memory of large results."""

import numpy as np
import pytest
import torch

import fusel


def test_a_large_result_owns_aligned_memory_that_can_grow():
    result = fusel.evaluate("x + 1", x=np.arange(100_000))
    assert result.flags.owndata
    assert result.ctypes.data % 64 == 0
    result.resize(300_000, refcheck=False)
    np.testing.assert_array_equal(result[:100_000], np.arange(1, 100_001))
    assert not result[100_000:].any()


def test_other_arrays_keep_numpys_allocator():
    fusel.evaluate("x + 1", x=np.arange(100_000))
    assert np._core.multiarray.get_handler_name(np.ones(100_000)) == "default_allocator"


@pytest.mark.parametrize("library", [np, torch])
def test_memory_is_reused_only_when_no_view_of_it_is_left(library):
    def address(array):
        return np.asarray(array).ctypes.data

    x = library.ones((1000, 1000)).T
    fusel.trim_memory()
    view = fusel.evaluate("x + 1", x=x)[:5]
    first = address(view)
    second = fusel.evaluate("x + 2", x=x)
    assert (view == 2).all()
    assert (second == 3).all()
    assert np.asarray(second).flags.f_contiguous
    del view
    assert address(fusel.evaluate("x + 3", x=x)) == first
