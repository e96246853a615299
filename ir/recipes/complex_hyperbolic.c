/* The complex hyperbolic functions, and the trigonometric ones, which are the same turned by a right angle.
 */
#include "ir/recipes/complex_hyperbolic.h"

#include "ir/recipes/complex_arithmetic.h"
#include "ir/recipes/complex_exponential.h"
#include "ir/recipes/complex_polar.h"
#include "ir/recipes/float_bits.h"
#include "ir/recipes/hyperbolic.h"
#include "ir/recipes/predicates.h"

/* Up to this norm, tanhshrink takes a continued fraction, with odd numbers up to the next constant. */
static const double fraction_norm = 2;
static const ir_number last_odd_number = {15, 25};

/* sinh(x) times a sine or cosine. It is 0 at x = 0, even where there is no angle. */
static ir_value times_sinh(ir_builder *ir, ir_value x, ir_value factor) {
    ir_value vanishes = ir_and(ir, ir_eq(ir, x, ir_like(ir, x, 0)), ir_is_nan(ir, factor));
    return ir_select(ir, vanishes, x, ir_mul(ir, ir_sinh(ir, x), factor));
}

static ir_value with_sign_of_sinh(ir_builder *ir, ir_value x, ir_value factor) {
    return ir_select(ir, ir_lt(ir, x, ir_like(ir, x, 0)), ir_neg(ir, factor), factor);
}

/* Where cosh(x) may overflow, it and |sinh(x)| are both e^|x| / 2. */
static ir_value grow_by_half(ir_builder *ir, ir_value x, ir_value unit) {
    ir_value magnitude = ir_abs(ir, x);
    ir_exp_reduced reduced = ir_exp_reduce(ir, magnitude);
    ir_exp_reduced half = ir_exp_scale(ir, reduced, ir_like(ir, reduced.steps, -1));
    return ir_complex_grow_extremely(ir, half, magnitude, unit);
}

ir_value ir_complex_sinh(ir_builder *ir, ir_value z) {
    ir_value x = ir_real(ir, z);
    ir_value unit = ir_complex_unit(ir, ir_imag(ir, z));
    ir_value cosine = ir_real(ir, unit);
    ir_value sine = ir_imag(ir, unit);
    ir_value normal = ir_pair(ir, times_sinh(ir, x, cosine), ir_mul(ir, ir_cosh(ir, x), sine));
    ir_begin(ir, ir_complex_is_extreme_growth(ir, x));
    return ir_end_with(ir, normal, grow_by_half(ir, x, ir_pair(ir, with_sign_of_sinh(ir, x, cosine), sine)));
}

ir_value ir_complex_cosh(ir_builder *ir, ir_value z) {
    ir_value x = ir_real(ir, z);
    ir_value unit = ir_complex_unit(ir, ir_imag(ir, z));
    ir_value cosine = ir_real(ir, unit);
    ir_value sine = ir_imag(ir, unit);
    ir_value normal = ir_pair(ir, ir_mul(ir, ir_cosh(ir, x), cosine), times_sinh(ir, x, sine));
    ir_begin(ir, ir_complex_is_extreme_growth(ir, x));
    return ir_end_with(ir, normal, grow_by_half(ir, x, ir_pair(ir, cosine, with_sign_of_sinh(ir, x, sine))));
}

/* Where a part is not finite, the result is NaN, but along the axes and at an infinite x. */
static ir_value tanh_without_angle(ir_builder *ir, ir_value z, ir_value found) {
    ir_value x = ir_real(ir, z);
    ir_value y = ir_imag(ir, z);
    ir_value zero = ir_like(ir, x, 0);
    ir_value real = ir_select(ir, ir_eq(ir, x, zero), x, ir_real(ir, found));
    ir_value on_axis = ir_pair(ir, real, ir_select(ir, ir_eq(ir, y, zero), y, ir_imag(ir, found)));
    ir_value signed_zero = ir_select(ir, ir_is_negative(ir, y), ir_neg(ir, zero), zero);
    ir_value limit = ir_pair(ir, ir_flip_sign(ir, ir_like(ir, x, 1), x), signed_zero);
    return ir_select(ir, ir_is_infinite(ir, x), limit, on_axis);
}

/* (sinh(x) cosh(x) + s c i) / (sinh(x)^2 + c^2), for the sine s and cosine c of y, cancels nowhere. Both
 * sides are multiplied by 4 q, with q = e^(-2 |x|) and m = 1 - q, so that nothing overflows:
 *     (m (2 - m) + 4 q c s i) / (m^2 + 4 q c^2) */
ir_value ir_complex_tanh(ir_builder *ir, ir_value z) {
    ir_value x = ir_real(ir, z);
    ir_value unit = ir_complex_unit(ir, ir_imag(ir, z));
    ir_value cosine = ir_real(ir, unit);
    ir_value exponent = ir_mul(ir, ir_abs(ir, x), ir_like(ir, x, -2));
    ir_value m = ir_abs(ir, ir_expm1(ir, exponent));
    ir_value weight = ir_mul(ir, ir_mul(ir, ir_exp(ir, exponent), ir_like(ir, x, 4)), cosine);
    ir_value real = ir_flip_sign(ir, ir_fma(ir, ir_neg(ir, m), m, ir_add(ir, m, m)), x);
    ir_value numerator = ir_pair(ir, real, ir_mul(ir, weight, ir_imag(ir, unit)));
    ir_value denominator = ir_fma(ir, weight, cosine, ir_mul(ir, m, m));
    ir_value quotient = ir_complex_over(ir, numerator, denominator);
    ir_begin(ir, ir_is_nan(ir, denominator));
    return ir_end_with(ir, quotient, tanh_without_angle(ir, z, quotient));
}

/* From Lambert's fraction, z - tanh(z) = z w / (3 + w + w / (5 + w / (7 + ...))), where w = z^2. The tail is
 * kept as a ratio, which takes no division for each level. */
static ir_value shrink_by_fraction(ir_builder *ir, ir_value z) {
    ir_value model = ir_real(ir, z);
    ir_value w = ir_complex_square(ir, z);
    int odd = (int)ir_number_for(ir, model, last_odd_number);
    ir_value above = ir_complex_like(ir, z, odd);
    ir_value below = ir_complex_like(ir, z, 1);
    for (odd -= 2; odd > 3; odd -= 2) {
        ir_value next = ir_complex_fma(ir, w, below, ir_complex_times(ir, above, ir_like(ir, model, odd)));
        below = above;
        above = next;
    }
    ir_value tail = ir_complex_div(ir, below, above);
    ir_value divisor = ir_complex_fma(ir, w, tail, ir_complex_add(ir, w, ir_complex_like(ir, z, 3)));
    return ir_complex_mul(ir, z, ir_complex_div(ir, w, divisor));
}

ir_value ir_complex_tanhshrink(ir_builder *ir, ir_value z) {
    ir_value difference = ir_complex_sub(ir, z, ir_complex_tanh(ir, z));
    ir_value norm = ir_complex_norm(ir, z);
    ir_begin(ir, ir_lt(ir, norm, ir_like(ir, norm, fraction_norm)));
    return ir_end_with(ir, difference, shrink_by_fraction(ir, z));
}

ir_value ir_complex_sin(ir_builder *ir, ir_value z) {
    return ir_complex_over_i(ir, ir_complex_sinh(ir, ir_complex_times_i(ir, z)));
}

ir_value ir_complex_cos(ir_builder *ir, ir_value z) {
    return ir_complex_cosh(ir, ir_complex_times_i(ir, z));
}

ir_value ir_complex_tan(ir_builder *ir, ir_value z) {
    return ir_complex_over_i(ir, ir_complex_tanh(ir, ir_complex_times_i(ir, z)));
}
