/* Broadcasting, and the loop nest that visits a call's operands: dimensions ordered and merged. */
#ifndef RUNTIME_LAYOUT_H
#define RUNTIME_LAYOUT_H

#include "fusel.h"
#include "ir/loops.h"

/* A call's operands: the inputs in the expression's order, then the outputs, which are arrays. The caller has
 * checked their dtypes; ranks, shapes and strides are checked here. */
typedef struct layout_operands {
    const fusel_operand *list[IR_MAX_OPERANDS];
    const char *const *input_names;
    size_t input_count;
    size_t count;
} layout_operands;

/* Broadcasts the inputs, and fills in all of `results` but its count and dtypes. Outputs are ignored. */
fusel_status layout_results(const layout_operands *operands, fusel_results *results, fusel_error *error);

/* Broadcasts the inputs to the outputs' shape. Dimensions are ordered by the first output's strides, reversed
 * where its stride is negative, and merged where every operand allows. Data may be NULL, and then stays so.
 */
fusel_status layout_build(const layout_operands *operands, layout *loops, fusel_error *error);

#endif
