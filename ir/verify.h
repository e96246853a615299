/* Checks typed programs, so that nothing after it has to. */
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/program.h"

/* Checks every node's arguments, types and attribute, the shape of regions, the outputs and the fault.
 * It accepts a builder's draft as well as a finished program. A failure is FUSEL_ERROR_SYNTAX. */
fusel_status ir_verify(const ir_program *program, fusel_error *error);

#endif
