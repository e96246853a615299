/* Piecewise polynomials, whose coefficients come from tables that fit in registers. */
#include "ir/recipes/pieces.h"

#include "ir/recipes/float_bits.h"

enum { PIECES = 8 };

static ir_value polynomial_of_piece(ir_builder *ir, const ir_numbers *terms, ir_value index, ir_value r) {
    ir_type type = ir_type_of(ir, r);
    ir_list rows = ir_list_for(ir, r, terms);
    ir_value sum = IR_NONE;
    for (uint32_t end = rows.length; end > 0; end -= PIECES) {
        ir_value term = ir_lookup(ir, type, rows.values + end - PIECES, PIECES, index);
        sum = end == rows.length ? term : ir_fma(ir, sum, r, term);
    }
    return sum;
}

ir_wide ir_pieces_graded(ir_builder *ir, const ir_graded_pieces *pieces, ir_wide x) {
    ir_value moved = ir_add(ir, x.high, ir_like(ir, x.high, pieces->offset));
    ir_value index = ir_shr_by(ir, ir_as_unsigned(ir, moved), ir_fraction_bits(ir, moved) - 1);
    ir_value centre = ir_lookup_like(ir, moved, pieces->centres, index);
    ir_value r = ir_add(ir, ir_sub(ir, x.high, centre), x.low);
    ir_value head = ir_lookup_like(ir, r, pieces->heads, index);
    return (ir_wide){head, polynomial_of_piece(ir, pieces->terms, index, r)};
}
