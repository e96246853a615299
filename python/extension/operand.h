/* From a Python object to a fusel_operand. */
#ifndef PYTHON_OPERAND_H
#define PYTHON_OPERAND_H

#include "python/extension/core.h"

/* Room for copies of one operand's shape and strides. An array's own are freed if a thread reshapes it. */
enum { OPERAND_MAX_EXTENTS = 2 * FUSEL_MAX_RANK };

/* Reads an ndarray, a Python number, or the tuple that `fusel._views.View` describes. `name` is NULL for an
 * output. Advances `*extents` past the room that it takes. */
bool operand_read(PyObject *object, const char *name, int64_t **extents, fusel_operand *operand);

/* The array that an ndarray or a view stands for, as a borrowed reference. */
PyObject *operand_owner(PyObject *object);

#endif
