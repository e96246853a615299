/* A kernel spec: all that a back end is given, and so all that a kernel can depend on besides its target. */
#ifndef IR_SPEC_H
#define IR_SPEC_H

#include "ir/program.h"

enum { IR_MAX_OPERANDS = FUSEL_MAX_INPUTS + FUSEL_MAX_OUTPUTS };

/* How an operand steps along a row, which is the innermost dimension. */
typedef enum ir_stride_class {
    IR_STRIDE_UNIT,     /* by one element */
    IR_STRIDE_ZERO,     /* not at all, though it may from row to row */
    IR_STRIDE_CONSTANT, /* not at all, in any dimension */
    IR_STRIDE_GENERAL   /* by any number of bytes, known at run time */
} ir_stride_class;

typedef struct ir_spec {
    /* Expanded. Its nodes of weak type, inputs among them, are the host's business: a kernel sees only the
     * scalar nodes that they lead to, as slots. */
    const ir_program *program;
    /* An ir_stride_class for each input and then each output. An output's is never zero or constant. */
    const uint8_t *strides;
} ir_spec;

#endif
