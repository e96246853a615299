/* Chooses the shape of a Metal kernel from a call's loop nest: its grid, its indexes and how it reaches
 * operands. */
#ifndef METAL_BACKEND_SHAPE_H
#define METAL_BACKEND_SHAPE_H

#include "ir/loops.h"
#include "ir/signature.h"

/* What a thread's position stands for. A shape is one of these, perhaps with METAL_WIDE. */
typedef enum metal_grid {
    METAL_GRID_DENSE,   /* x is a run of METAL_RUN_LENGTH elements of the one dimension */
    METAL_GRID_STRIDED, /* x, y and z are the dimensions, of which there are at most three */
    METAL_GRID_ANY_RANK /* x and y are the two inner dimensions, and z counts through the others */
} metal_grid;

enum {
    METAL_WIDE = 0x80, /* indexes have 64 bits, not 32 */
    METAL_AXES = 3,
    METAL_RUN_LENGTH = 4
};

/* How a kernel reaches an operand. A dense grid has only the first three, and the others lack the middle two.
 */
typedef enum metal_access {
    METAL_ACCESS_NONE,     /* a scalar, which has no buffer */
    METAL_ACCESS_DENSE,    /* at the element's own index */
    METAL_ACCESS_CONSTANT, /* at its only element */
    METAL_ACCESS_STRIDED,  /* by strides that count numbers: a complex element is two */
    METAL_ACCESS_BYTEWISE  /* by strides that count bytes, for a view whose numbers are not all aligned */
} metal_access;

/* The bytes that a view lies in. */
typedef struct metal_span {
    int64_t start; /* from the operand's data in the loop nest: 0, or less if a stride is negative */
    int64_t length;
} metal_span;

static inline metal_grid metal_shape_grid(unsigned shape) {
    return (metal_grid)(shape & ~(unsigned)METAL_WIDE);
}

/* The bytes that one step of an operand's index stands for. */
static inline unsigned metal_shape_unit(ir_operand_class operand) {
    return operand.stride == METAL_ACCESS_BYTEWISE ? 1 : ir_size(ir_part_type((ir_type)operand.type));
}

/* Sets the signature's shape, and each operand's access. It needs the operands' types there.
 * Of a data pointer only the alignment counts, so it may be NULL, or an offset into a device's buffer. */
void metal_shape_choose(const layout *loops, ir_signature *signature);

metal_span metal_shape_span(const layout *loops, size_t operand);

/* Words for the key dump, in static storage. */
const char *metal_shape_grid_name(metal_grid grid);
const char *metal_shape_access_name(metal_access access);

#endif
