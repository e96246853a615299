/* A kernel's arguments and all of its operands in one block, so that a copy of the block is another call. */
#ifndef TESTS_SAME_BITS_CALL_H
#define TESTS_SAME_BITS_CALL_H

#include "jit/jit.h"

typedef struct packed_view {
    int64_t start; /* in `bytes` */
    int64_t row_stride;
    int64_t column_stride;
} packed_view;

typedef struct packed_call {
    size_t size; /* of the whole block */
    int64_t rows;
    int64_t columns;
    ir_fault_set result;
    uint32_t operand_count;
    packed_view views[IR_MAX_OPERANDS];
    char bytes[];
} packed_call;

static inline char *packed_element(packed_call *call, uint32_t operand, int64_t index) {
    const packed_view *view = &call->views[operand];
    return call->bytes + view->start + index / call->columns * view->row_stride +
           index % call->columns * view->column_stride;
}

static inline void packed_run(packed_call *call, jit_kernel *kernel) {
    ir_view views[IR_MAX_OPERANDS];
    for (uint32_t i = 0; i < call->operand_count; i++) {
        views[i] =
            (ir_view){packed_element(call, i, 0), call->views[i].row_stride, call->views[i].column_stride};
    }
    call->result = kernel(views, NULL, call->rows, call->columns, 0);
}

#endif
