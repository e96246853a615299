/* Broadcasting, and the loop nest that visits a call's operands: dimensions ordered and merged. */
#ifndef RUNTIME_LAYOUT_H
#define RUNTIME_LAYOUT_H

#include "fusel.h"
#include "ir/spec.h"

/* A shape has at most 2^56 elements and a view spans at most 2^60 bytes, so that sums of a few byte offsets
 * cannot overflow. */
enum { LAYOUT_ELEMENT_BITS = 56, LAYOUT_SPAN_BITS = 60 };

/* A call's operands: the inputs in the expression's order, then the outputs, which are arrays. The caller has
 * checked their dtypes; ranks, shapes and strides are checked here. */
typedef struct layout_operands {
    const fusel_operand *list[IR_MAX_OPERANDS];
    const char *const *input_names;
    size_t input_count;
    size_t count;
} layout_operands;

/* Dimension 0 is the innermost. No size is 1, but for those that pad the rank to 2. A scalar has no data, an
 * element size of 0 and strides of 0. Only the first `rank` dimensions and `count` operands are initialised.
 */
typedef struct layout {
    size_t count;
    size_t input_count;
    int rank;
    int64_t elements; /* if 0, the sizes and strides describe a dense, empty row */
    int64_t sizes[FUSEL_MAX_RANK];
    char *data[IR_MAX_OPERANDS]; /* the element that the loops visit first */
    uint8_t element_sizes[IR_MAX_OPERANDS];
    int64_t strides[FUSEL_MAX_RANK][IR_MAX_OPERANDS]; /* in bytes */
} layout;

/* Broadcasts the inputs, and fills in all of `results` but its count and dtypes. Outputs are ignored. */
fusel_status layout_results(const layout_operands *operands, fusel_results *results, fusel_error *error);

/* Broadcasts the inputs to the outputs' shape. Dimensions are ordered by the first output's strides, reversed
 * where its stride is negative, and merged where every operand allows. Data may be NULL, and then stays so.
 */
fusel_status layout_build(const layout_operands *operands, layout *loops, fusel_error *error);

#endif
