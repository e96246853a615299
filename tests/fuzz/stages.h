/* What must hold of any text, whether it is an expression or IR. */
#ifndef TESTS_FUZZ_STAGES_H
#define TESTS_FUZZ_STAGES_H

#include "fusel.h"

/* A call with no outputs. Its arrays are zeros, and may be read. */
typedef struct stages_call {
    fusel_context *context;
    fusel_expr *expr;
    uint64_t seed; /* the text's hash, which makes every choice */
    fusel_operand inputs[FUSEL_MAX_INPUTS];
    fusel_call call;
} stages_call;

/* Picks a target, and parses. If the text is accepted, the caller destroys the expression. */
bool stages_parse(stages_call *made, const uint8_t *bytes, size_t size);
void stages_bind(stages_call *made, size_t input, fusel_dtype dtype);
/* A refusal must blame the input, in UTF-8. True if there is none. */
bool stages_check_status(fusel_status status, const fusel_error *error);
/* Dumps a stage. One that is IR must read back to a program that prints the same. False if it is refused. */
bool stages_check(const stages_call *made, fusel_stage stage);

#endif
