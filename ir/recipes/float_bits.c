/* The fields of an f32 or f64: signs, classes, exponents, and exact scaling by powers of two. */
#include "ir/recipes/float_bits.h"

#include <math.h>

unsigned ir_fraction_bits(const ir_builder *ir, ir_value model) {
    return ir_types[ir_type_of(ir, model)].fraction_bits;
}

ir_value ir_smallest_normal(ir_builder *ir, ir_value model) {
    return ir_bits_like(ir, model, UINT64_C(1) << ir_fraction_bits(ir, model));
}

ir_value ir_rounding_shift(ir_builder *ir, ir_value model) {
    return ir_like(ir, model, ldexp(1.5, (int)ir_fraction_bits(ir, model)));
}

ir_value ir_is_nan(ir_builder *ir, ir_value x) {
    return ir_ne(ir, x, x);
}

ir_value ir_is_infinite(ir_builder *ir, ir_value x) {
    return ir_eq(ir, ir_abs(ir, x), ir_like(ir, x, INFINITY));
}

ir_value ir_is_finite(ir_builder *ir, ir_value x) {
    return ir_lt(ir, ir_abs(ir, x), ir_like(ir, x, INFINITY));
}

ir_value ir_has_sign_bit(ir_builder *ir, ir_value x) {
    ir_value bits = ir_as_signed(ir, x);
    return ir_lt(ir, bits, ir_like(ir, bits, 0));
}

ir_value ir_copysign(ir_builder *ir, ir_value magnitude, ir_value sign) {
    return ir_flip_sign(ir, ir_abs(ir, magnitude), sign);
}

ir_value ir_flip_sign(ir_builder *ir, ir_value x, ir_value sign) {
    ir_value mask = ir_as_unsigned(ir, ir_like(ir, sign, -0.0));
    ir_value sign_bit = ir_and(ir, ir_as_unsigned(ir, sign), mask);
    return ir_bitcast(ir, ir_type_of(ir, x), ir_xor(ir, ir_as_unsigned(ir, x), sign_bit));
}

static ir_float_parts split_normal(ir_builder *ir, ir_value x, double lowest) {
    unsigned fraction_bits = ir_fraction_bits(ir, x);
    ir_value bits = ir_as_signed(ir, x);
    ir_value above_lowest = ir_sub(ir, bits, ir_as_signed(ir, ir_like(ir, x, lowest)));
    ir_value exponent_field = ir_and(ir, above_lowest, ir_bits_like(ir, bits, UINT64_MAX << fraction_bits));
    ir_value significand = ir_bitcast(ir, ir_type_of(ir, x), ir_sub(ir, bits, exponent_field));
    return (ir_float_parts){significand, ir_shr_by(ir, above_lowest, fraction_bits)};
}

ir_float_parts ir_split_positive(ir_builder *ir, ir_value x, double lowest) {
    int lift = (int)ir_fraction_bits(ir, x);
    ir_value is_subnormal = ir_lt(ir, x, ir_smallest_normal(ir, x));
    ir_value lifted = ir_mul(ir, x, ir_like(ir, x, ldexp(1, lift)));
    ir_float_parts parts = split_normal(ir, ir_select(ir, is_subnormal, lifted, x), lowest);
    ir_value lowered = ir_sub(ir, parts.exponent, ir_like(ir, parts.exponent, lift));
    return (ir_float_parts){parts.significand, ir_select(ir, is_subnormal, lowered, parts.exponent)};
}

ir_value ir_power_of_two(ir_builder *ir, ir_type type, ir_value exponent) {
    ir_value one = ir_constant(ir, type, 1);
    ir_value field = ir_shl_by(ir, exponent, ir_fraction_bits(ir, one));
    return ir_bitcast(ir, type, ir_add(ir, field, ir_as_signed(ir, one)));
}

/* The nearest exponent of a normal number. */
static ir_value normal_exponent(ir_builder *ir, ir_type type, ir_value exponent) {
    int bias = type == FUSEL_NO_DTYPE ? 0 : ir_exponent_bias(type);
    return ir_min(ir, ir_max(ir, exponent, ir_like(ir, exponent, 1 - bias)), ir_like(ir, exponent, bias));
}

/* Three normal factors span any two finite numbers. The most extreme comes last, so that an earlier
 * product rounds only if the result is zero or infinite. */
ir_value ir_scale(ir_builder *ir, ir_value x, ir_value exponent) {
    ir_type type = ir_type_of(ir, x);
    ir_value last = normal_exponent(ir, type, exponent);
    ir_value rest = ir_sub(ir, exponent, last);
    ir_value middle = normal_exponent(ir, type, rest);
    ir_value first = normal_exponent(ir, type, ir_sub(ir, rest, middle));
    x = ir_mul(ir, x, ir_power_of_two(ir, type, first));
    x = ir_mul(ir, x, ir_power_of_two(ir, type, middle));
    return ir_mul(ir, x, ir_power_of_two(ir, type, last));
}
