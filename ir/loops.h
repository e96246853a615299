/* The loop nest that visits a call's operands. The runtime builds it, and a launch on any device follows it.
 */
#ifndef IR_LOOPS_H
#define IR_LOOPS_H

#include "ir/spec.h"

/* A shape has at most 2^56 elements and a view spans at most 2^60 bytes, so that sums of a few byte offsets
 * cannot overflow. */
enum { LAYOUT_ELEMENT_BITS = 56, LAYOUT_SPAN_BITS = 60 };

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

#endif
