/* Between NumPy's dtypes and fusel's. */
#ifndef PYTHON_DTYPES_H
#define PYTHON_DTYPES_H

#include "python/extension/core.h"

/* FUSEL_NO_DTYPE, with no exception, for one that fusel lacks. */
fusel_dtype dtypes_from_numpy(const PyArray_Descr *descriptor);

/* A new reference. */
PyArray_Descr *dtypes_to_numpy(fusel_dtype dtype);

#endif
