/* Piecewise polynomials, whose coefficients come from tables that fit in registers. A table of terms has a
 * row for each power, from the constant term up, and a row has an entry for each piece. */
#ifndef IR_RECIPES_PIECES_H
#define IR_RECIPES_PIECES_H

#include "ir/recipes/wide.h"

/* The polynomial of piece `index % count`, at r. The index is an integer as wide as r. */
ir_value ir_pieces_polynomial(ir_builder *ir, const ir_numbers *terms, uint32_t count, ir_value index,
                              ir_value r);

/* 16 pieces that widen as x grows: the quarters of four binades of x + offset. */
typedef struct ir_graded_pieces {
    double offset;
    const ir_numbers *centres;
    const ir_numbers *heads;
    const ir_numbers *terms;
} ir_graded_pieces;

/* head + polynomial(x - centre), not yet added up: the low word may be an eighth of the high one.
 * Outside the pieces the result is arbitrary, and of NaN it is NaN. */
ir_wide ir_pieces_graded(ir_builder *ir, const ir_graded_pieces *pieces, ir_wide x);

#endif
