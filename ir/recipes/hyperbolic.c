/* The hyperbolic functions, each within 2 ULP. */
#include "ir/recipes/hyperbolic.h"

#include "ir/recipes/float_bits.h"
#include "ir/recipes/generated/hyperbolic.h"

/* The addition formula about a nearby anchor a, whose tanh is the float T:
 *     tanh(a + r) = T + (1 - T^2) r / (r coth(r) + T r)
 * The quotient only corrects T, which damps its rounding errors. Near zero, a and T are 0. */
ir_value ir_tanh(ir_builder *ir, ir_value x) {
    ir_value one = ir_like(ir, x, 1);
    ir_value magnitude = ir_min(ir, ir_number_like(ir, x, tanh_limit), ir_abs(ir, x));
    ir_value offset = ir_add(ir, magnitude, ir_number_like(ir, x, tanh_offset));
    ir_value piece = ir_shr_by(ir, ir_as_unsigned(ir, offset), ir_fraction_bits(ir, x) - 1);
    ir_value value = ir_lookup_like(ir, x, &tanh_values, piece);
    ir_value r = ir_sub(ir, magnitude, ir_lookup_like(ir, x, &tanh_anchors, piece));

    ir_value series = ir_polynomial(ir, &tanh_series, ir_mul(ir, r, r));
    ir_value denominator = ir_fma(ir, ir_fma(ir, series, r, value), r, one);
    ir_value slope = ir_fma(ir, ir_neg(ir, value), value, one);
    return ir_flip_sign(ir, ir_fma(ir, slope, ir_div(ir, r, denominator), value), x);
}
