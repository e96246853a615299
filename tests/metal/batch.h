/* A batch of calls on filled, guarded arrays, whose shaders are compiled together and then checked. */
#ifndef TESTS_METAL_BATCH_H
#define TESTS_METAL_BATCH_H

#include "tests/metal/simulator.h"
#include "tests/support/kernels.h"

enum { BATCH_MAX_RANK = 6, BATCH_EDGE_PAIRS = KERNEL_EDGE_COUNT * KERNEL_EDGE_COUNT };

typedef struct batch_view {
    int rank;
    int64_t shape[BATCH_MAX_RANK];
    int64_t strides[BATCH_MAX_RANK]; /* in elements */
    int64_t gap;                     /* bytes added to the first stride */
    int64_t shift;                   /* bytes between the view and its unmapped page */
} batch_view;

typedef struct batch_entry {
    const char *text;
    fusel_expr *expr;
    fusel_call call;
} batch_entry;

typedef struct batch {
    simulator *gpu;
    kernel_filler *fill; /* every pair of edge values, and then ordinary numbers */
    bool against_end;    /* arrays end at an unmapped page, or else start at one */
    size_t count;
    batch_entry entries[SIMULATOR_MAX_KERNELS];
} batch;

static inline batch_view batch_row(int64_t length) {
    return (batch_view){.rank = 1, .shape = {length}, .strides = {1}};
}

void batch_start(batch *calls);
/* Inputs are named "a", "b" and so on, by their number. */
fusel_operand batch_input(batch *calls, uint32_t number, ir_type type, batch_view view);
fusel_operand batch_output(batch *calls, ir_type type, batch_view view);

/* Copies the text and the call. A call without outputs gets dense ones. */
const batch_entry *batch_add(batch *calls, const char *text, fusel_call call);
/* The same, but false if the text or its types are refused on every device, or need f64. */
bool batch_add_if_valid(batch *calls, const char *text, fusel_call call);

void batch_check(batch *calls, const batch_entry *entry);
void batch_check_all(batch *calls);
void batch_finish(batch *calls);

#endif
