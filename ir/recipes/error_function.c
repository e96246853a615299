/* The error function, its complement and inverse, and gelu: piecewise polynomials, with no division. */
#include "ir/recipes/error_function.h"

#include <math.h>

#include "ir/recipes/exponential.h"
#include "ir/recipes/float_bits.h"
#include "ir/recipes/generated/error_function.h"
#include "ir/recipes/logarithm.h"
#include "ir/recipes/pieces.h"

enum { ERF_PIECES = 16, NORMAL_TAIL_PIECES = 32 };

/* Times 2 to this power, erfc is normal all the way to erfc_limit. */
enum { LIFT_EXPONENT = 100 };
static const double undo_lift = 0x1p-100;

/* Adding -0 changes nothing, so the low word costs nothing. */
static ir_wide widen(ir_builder *ir, ir_value x) {
    return (ir_wide){x, ir_like(ir, x, -0.0)};
}

/* erf(a) is within 16% of min(a, 1), so the rounding errors of the excess hardly reach the result. */
ir_value ir_erf(ir_builder *ir, ir_value x) {
    ir_value magnitude = ir_abs(ir, x);
    ir_value a = ir_min(ir, magnitude, ir_number_like(ir, x, erf_limit));
    ir_value density = ir_number_like(ir, x, erf_density);
    ir_value shift = ir_rounding_shift(ir, x);
    ir_value shifted = ir_fma(ir, a, density, shift);
    ir_value r = ir_fma(ir, a, density, ir_sub(ir, shift, shifted));
    ir_value excess = ir_pieces_polynomial(ir, &erf_excess, ERF_PIECES, ir_as_unsigned(ir, shifted), r);
    ir_value ramp = ir_min(ir, ir_like(ir, x, 1), magnitude);
    return ir_flip_sign(ir, ir_fma(ir, ramp, excess, ramp), x);
}

/* 2^LIFT_EXPONENT erfc(a), for a from 0 to erfc_limit. The square is wide because exp magnifies its error. */
static ir_value lifted_erfc(ir_builder *ir, ir_wide a) {
    ir_exp_reduced decay = ir_exp_reduce_wide(ir, ir_wide_mul(ir, a, ir_wide_neg(ir, a)));
    decay = ir_exp_scale(ir, decay, ir_like(ir, decay.steps, LIFT_EXPONENT));
    ir_wide scaled = ir_pieces_graded(ir, &scaled_erfc, a);
    ir_value rest = ir_fma(ir, ir_wide_round(ir, scaled), ir_exp_excess(ir, decay), scaled.low);
    ir_value power = ir_exp_power(ir, decay);
    return ir_fma(ir, power, scaled.high, ir_mul(ir, power, rest));
}

ir_value ir_erfc(ir_builder *ir, ir_value x) {
    ir_value a = ir_min(ir, ir_number_like(ir, x, erfc_limit), ir_abs(ir, x));
    ir_value tail = ir_mul(ir, lifted_erfc(ir, widen(ir, a)), ir_like(ir, x, undo_lift));
    return ir_select(ir, ir_lt(ir, x, ir_like(ir, x, 0)), ir_sub(ir, ir_like(ir, x, 2), tail), tail);
}

/* As |x| nears 1, erfinv grows like the root of w = -log(1 - x^2), and so is smooth in w. */
ir_value ir_erfinv(ir_builder *ir, ir_value x) {
    ir_value gap = ir_fma(ir, ir_neg(ir, x), x, ir_like(ir, x, 1));
    ir_value w = ir_neg(ir, ir_log(ir, gap));
    ir_value ratio = ir_wide_round(ir, ir_pieces_graded(ir, &erfinv_ratio, widen(ir, w)));
    ir_value is_pole = ir_eq(ir, gap, ir_like(ir, x, 0));
    return ir_mul(ir, x, ir_select(ir, is_pole, ir_like(ir, x, INFINITY), ratio));
}

/* Both forms of gelu below are relu(x) - |x| Q(|x|), where Q is the normal distribution's tail. Unlike
 * 1 + erf, that does not cancel for a negative x. */
static ir_value gelu_by_erfc(ir_builder *ir, ir_value x) {
    ir_value a = ir_min(ir, ir_abs(ir, x), ir_number_like(ir, x, gelu_limit));
    ir_value lifted = lifted_erfc(ir, ir_wide_mul_float(ir, ir_wide_like(ir, x, &root_of_half), a));
    /* As a product, relu is -0 for a negative x, and NaN for -inf. */
    ir_value is_positive = ir_gt(ir, x, ir_like(ir, x, 0));
    ir_value relu = ir_mul(ir, x, ir_convert(ir, ir_type_of(ir, x), is_positive));
    return ir_fma(ir, ir_mul(ir, a, lifted), ir_like(ir, x, -undo_lift / 2), relu);
}

static ir_value gelu_by_pieces(ir_builder *ir, ir_value x) {
    ir_value a = ir_min(ir, ir_abs(ir, x), ir_like(ir, x, normal_tail_limit));
    ir_value shift = ir_rounding_shift(ir, x);
    ir_value shifted = ir_fma(ir, a, ir_like(ir, x, 1 / normal_tail_width), shift);
    ir_value r = ir_fma(ir, ir_sub(ir, shift, shifted), ir_like(ir, x, normal_tail_width), a);
    ir_value tail =
        ir_pieces_polynomial(ir, &normal_tail, NORMAL_TAIL_PIECES, ir_as_unsigned(ir, shifted), r);
    return ir_fma(ir, ir_neg(ir, a), tail, ir_max(ir, ir_like(ir, x, -0.0), x));
}

/* In f64, pieces of Q would need so high a degree that they would save nothing. */
ir_value ir_gelu(ir_builder *ir, ir_value x) {
    if (ir_type_of(ir, x) != FUSEL_F32) {
        return gelu_by_erfc(ir, x);
    }
    ir_value near = gelu_by_pieces(ir, x);
    ir_begin(ir, ir_lt(ir, x, ir_like(ir, x, -normal_tail_limit)));
    return ir_end_with(ir, near, gelu_by_erfc(ir, x));
}
