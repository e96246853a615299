/* Calls into the library. */
#ifndef PYTHON_CALL_H
#define PYTHON_CALL_H

#include "python/extension/arguments.h"

/* Whether the operands are all of the kinds that need no Python code to look at them. Never raises. */
bool call_is_direct(const arguments *bound);

/* Allocates the outputs that are None, as result_allocate does, and runs. Returns the output, or a tuple. */
PyObject *call_run(const kernel *self, arguments *bound, kernel_options options, PyObject *factory);

PyObject *call_dump(const kernel *self, arguments *bound, kernel_options options, PyObject *stage_name);

#endif
