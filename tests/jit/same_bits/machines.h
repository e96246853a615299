/* The machines that must agree, and the ways to run an object for one and to read its imports. */
#ifndef TESTS_SAME_BITS_MACHINES_H
#define TESTS_SAME_BITS_MACHINES_H

#include "tests/jit/same_bits/call.h"

enum { MACHINE_COUNT = 5 };

/* This CPU, with all of its features, stands in for the machine of its own kind. */
jit_target machine_target(int index);
void machine_run(const ir_text *object, packed_call *call);
/* Fails the test if an object needs any symbol, but for fma and fmaf on a CPU that has no such instruction.
 */
void machine_check_imports(const jit_target targets[MACHINE_COUNT], const ir_text objects[MACHINE_COUNT],
                           const char *subject);

#endif
