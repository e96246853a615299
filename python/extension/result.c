/* Allocates results, as NumPy arrays or through another library's factory. */
#include "python/extension/result.h"

#include "python/extension/dtypes.h"

static PyObject *new_array(const fusel_results *results, fusel_dtype dtype) {
    npy_intp shape[FUSEL_MAX_RANK];
    npy_intp strides[FUSEL_MAX_RANK];
    size_t size = fusel_dtype_size(dtype);
    for (int dimension = 0; dimension < results->rank; dimension++) {
        shape[dimension] = results->shape[dimension];
        /* This wraps only for an array that NumPy refuses as too big. */
        strides[dimension] = (npy_intp)((size_t)results->strides[dimension] * size);
    }
    PyArray_Descr *descriptor = dtypes_to_numpy(dtype);
    if (!descriptor) {
        return NULL;
    }
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, descriptor, results->rank, shape,
                                           results->rank > 1 ? strides : NULL, NULL, 0, NULL);
    if (!array) {
        core_fail(FUSEL_ERROR_MEMORY, "no memory for a result of %lld %s elements",
                  (long long)results->elements, fusel_dtype_name(dtype));
    }
    return array;
}

static PyObject *tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int index = 0; tuple && index < count; index++) {
        PyObject *number = PyLong_FromLongLong(numbers[index]);
        PyTuple_SET_ITEM(tuple, index, number);
        if (!number) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *result_allocate(const fusel_results *results, size_t output, PyObject *factory) {
    fusel_dtype dtype = results->dtypes[output];
    if (factory == Py_None) {
        return new_array(results, dtype);
    }
    return PyObject_CallFunction(factory, "iNN", (int)dtype, tuple_of(results->shape, results->rank),
                                 tuple_of(results->strides, results->rank));
}
