/* Piecewise polynomials, whose coefficients come from tables that fit in registers. A table of terms has a
 * row for each power, from the constant term up, and a row has an entry for each piece. */
#ifndef IR_RECIPES_PIECES_H
#define IR_RECIPES_PIECES_H

#include "ir/recipes/wide.h"

/* 8 pieces that widen as x grows: the halves of four binades of x + offset. An f32 row is one permute on
 * AVX2. */
typedef struct ir_graded_pieces {
    double offset;
    const ir_numbers *centres;
    const ir_numbers *heads;
    const ir_numbers *terms;
} ir_graded_pieces;

/* head + polynomial(x - centre), not yet added up: the low word may be half of the high one.
 * Outside the pieces the result is arbitrary, and of NaN it is NaN. */
ir_wide ir_pieces_graded(ir_builder *ir, const ir_graded_pieces *pieces, ir_wide x);

#endif
