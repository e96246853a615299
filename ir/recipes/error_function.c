/* The error function, its complement and inverse, and the functions of the normal distribution. */
#include <math.h>

#include "ir/recipes/float_bits.h"
#include "ir/recipes/generated/error_function.h"
#include "ir/recipes/pieces.h"
#include "ir/recipes/recipes.h"

/* Times 2 to this power, erfc is normal all the way to erfc_limit. */
enum { LIFT_EXPONENT = 100 };
static const double undo_lift = 0x1p-100;
static const double peak_density = 0.39894228040143267794; /* 1 / sqrt(2 pi) */

/* Ordinary data falls on both sides of 1, so both forms are computed. Each adds a small correction to an
 * exact term, which keeps its rounding errors from the result. NaN takes the near form. */
ir_value ir_erf(ir_builder *ir, ir_value x) {
    ir_value one = ir_like(ir, x, 1);
    ir_value a = ir_min(ir, ir_number_like(ir, x, erf_limit), ir_abs(ir, x));
    ir_value near = ir_fma(ir, a, ir_polynomial(ir, &erf_near, ir_mul(ir, a, a)), a);
    ir_value log_tail = ir_polynomial(ir, &erf_far, ir_sub(ir, a, one));
    ir_value far = ir_sub(ir, one, ir_exp_normal(ir, ir_exp_reduce(ir, log_tail)));
    return ir_flip_sign(ir, ir_select(ir, ir_ge(ir, a, one), far, near), x);
}

/* 2^LIFT_EXPONENT e^(-a^2). The square is wide because exp magnifies its error. */
static ir_exp_reduced lifted_decay(ir_builder *ir, ir_wide a) {
    ir_exp_reduced decay = ir_exp_reduce_wide(ir, ir_wide_mul(ir, a, ir_wide_neg(ir, a)));
    return ir_exp_scale(ir, decay, ir_like(ir, decay.steps, LIFT_EXPONENT));
}

/* 2^LIFT_EXPONENT erfc(a), for a from 0 to erfc_limit. */
static ir_value lifted_erfc(ir_builder *ir, ir_wide a) {
    ir_exp_reduced decay = lifted_decay(ir, a);
    return ir_exp_times(ir, decay, ir_pieces_graded(ir, &scaled_erfc, a));
}

ir_value ir_erfc(ir_builder *ir, ir_value x) {
    ir_value a = ir_min(ir, ir_number_like(ir, x, erfc_limit), ir_abs(ir, x));
    ir_value tail = ir_mul(ir, lifted_erfc(ir, ir_widen(ir, a)), ir_like(ir, x, undo_lift));
    return ir_select(ir, ir_lt(ir, x, ir_like(ir, x, 0)), ir_sub(ir, ir_like(ir, x, 2), tail), tail);
}

/* As |x| nears 1, erfinv grows like the root of w = -log(1 - x^2), and so is smooth in w. */
ir_value ir_erfinv(ir_builder *ir, ir_value x) {
    ir_value gap = ir_fma(ir, ir_neg(ir, x), x, ir_like(ir, x, 1));
    ir_value w = ir_neg(ir, ir_log(ir, gap));
    ir_value ratio = ir_wide_round(ir, ir_pieces_graded(ir, &erfinv_ratio, ir_widen(ir, w)));
    ir_value is_pole = ir_eq(ir, gap, ir_like(ir, x, 0));
    return ir_mul(ir, x, ir_select(ir, is_pole, ir_like(ir, x, INFINITY), ratio));
}

/* |x|, but no more than where ndtr(-|x|) and the density have rounded to zero. */
static ir_value limited_magnitude(ir_builder *ir, ir_value x) {
    return ir_min(ir, ir_number_like(ir, x, gelu_limit), ir_abs(ir, x));
}

/* That over sqrt(2). gelu, normal_pdf, ndtr and log_ndtr all start here, so a kernel with several of them
 * computes one exponential. */
static ir_wide tail_start(ir_builder *ir, ir_value x) {
    ir_value a = limited_magnitude(ir, x);
    return ir_wide_mul_float(ir, ir_wide_like(ir, x, &root_of_half), a);
}

/* relu(x) - |x| erfc(|x| / sqrt(2)) / 2. Unlike 1 + erf, that does not cancel for a negative x. */
ir_value ir_gelu(ir_builder *ir, ir_value x) {
    ir_value lifted = lifted_erfc(ir, tail_start(ir, x));
    /* As a product, relu is -0 for a negative x, and NaN for -inf. */
    ir_value is_positive = ir_gt(ir, x, ir_like(ir, x, 0));
    ir_value relu = ir_mul(ir, x, ir_convert(ir, ir_type_of(ir, x), is_positive));
    return ir_fma(ir, ir_mul(ir, limited_magnitude(ir, x), lifted), ir_like(ir, x, -undo_lift / 2), relu);
}

ir_value ir_normal_pdf(ir_builder *ir, ir_value x) {
    ir_value lifted = ir_exp_normal(ir, lifted_decay(ir, tail_start(ir, x)));
    return ir_mul(ir, lifted, ir_like(ir, x, undo_lift * peak_density));
}

/* ndtr(-|x|) */
static ir_value normal_tail(ir_builder *ir, ir_value x) {
    return ir_mul(ir, lifted_erfc(ir, tail_start(ir, x)), ir_like(ir, x, undo_lift / 2));
}

ir_value ir_ndtr(ir_builder *ir, ir_value x) {
    ir_value tail = normal_tail(ir, x);
    return ir_select(ir, ir_lt(ir, x, ir_like(ir, x, 0)), tail, ir_sub(ir, ir_like(ir, x, 1), tail));
}

/* Below zero, ndtr(x) is e^(-x^2 / 2) times a factor that falls slowly, so its logarithm needs no exponential
 * and does not underflow. One log1p serves both signs. */
ir_value ir_log_ndtr(ir_builder *ir, ir_value x) {
    ir_value half = ir_like(ir, x, 0.5);
    ir_value is_negative = ir_lt(ir, x, ir_like(ir, x, 0));
    ir_wide scaled = ir_pieces_graded(ir, &scaled_erfc, tail_start(ir, x));
    ir_value excess = ir_add(ir, ir_sub(ir, scaled.high, ir_like(ir, x, 1)), scaled.low);
    ir_value of_excess = ir_log1p(ir, ir_select(ir, is_negative, excess, ir_neg(ir, normal_tail(ir, x))));
    ir_value log = ir_sub(ir, of_excess, ir_like(ir, x, M_LN2));

    ir_begin(ir, ir_lt(ir, x, ir_neg(ir, ir_number_like(ir, x, gelu_limit))));
    ir_value inverse = ir_reciprocal(ir, ir_neg(ir, x));
    ir_value series = ir_polynomial(ir, &ndtr_tail_series, ir_mul(ir, inverse, inverse));
    log = ir_end_with(ir, log, ir_log(ir, ir_mul(ir, series, inverse)));

    return ir_select(ir, is_negative, ir_fma(ir, ir_neg(ir, ir_mul(ir, x, half)), x, log), of_excess);
}

/* sqrt(2) erfinv(2p - 1). erfinv's 1 - x^2 is 4p (1 - p) here, which keeps the digits of a tiny p. */
ir_value ir_ndtri(ir_builder *ir, ir_value p) {
    ir_value one = ir_like(ir, p, 1);
    ir_value smaller = ir_min(ir, p, ir_sub(ir, one, p));
    ir_value quadruple = ir_mul(ir, smaller, ir_like(ir, p, 4));
    ir_value gap = ir_fma(ir, ir_neg(ir, quadruple), smaller, quadruple);
    ir_wide w = ir_widen(ir, ir_neg(ir, ir_log(ir, gap)));
    ir_value ratio = ir_wide_round(ir, ir_pieces_graded(ir, &erfinv_ratio, w));

    ir_begin(ir, ir_ge(ir, ir_add(ir, w.high, ir_like(ir, p, erfinv_ratio.offset)),
                       ir_like(ir, p, erfinv_tail_start + erfinv_ratio.offset)));
    ratio = ir_end_with(ir, ratio, ir_wide_round(ir, ir_pieces_graded(ir, &erfinv_tail_ratio, w)));

    ir_wide doubled = ir_two_sum(ir, ir_mul(ir, p, ir_like(ir, p, 4)), ir_like(ir, p, -2));
    ir_wide lean = ir_wide_mul(ir, doubled, ir_wide_like(ir, p, &root_of_half));
    ir_value result = ir_fma(ir, lean.high, ratio, ir_mul(ir, lean.low, ratio));
    ir_value is_pole = ir_eq(ir, gap, ir_like(ir, p, 0));
    return ir_select(ir, is_pole, ir_mul(ir, lean.high, ir_like(ir, p, INFINITY)), result);
}
