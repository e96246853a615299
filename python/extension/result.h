/* The one place where results get their memory. */
#ifndef PYTHON_RESULT_H
#define PYTHON_RESULT_H

#include "python/extension/core.h"

/* A new ndarray or, unless `factory` is None, the view that `factory(dtype, shape, strides)` returns. */
PyObject *result_allocate(const fusel_results *results, size_t output, PyObject *factory);
/* The memory of a result, as an ndarray of bytes, for another library's factory. */
PyObject *result_new_bytes(PyObject *module, PyObject *size);

#endif
