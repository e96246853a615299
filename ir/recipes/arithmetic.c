/* Sums, products, shifts and interpolation. */
#include "ir/recipes/arithmetic.h"

#include <math.h>

ir_value ir_identity(ir_builder *ir, ir_value x) {
    (void)ir;
    return x;
}

ir_value ir_add_bools(ir_builder *ir, ir_value a, ir_value b, ir_value alpha) {
    return ir_or(ir, a, alpha ? ir_and(ir, alpha, b) : b);
}

ir_value ir_multiply_add(ir_builder *ir, ir_value a, ir_value b, ir_value c) {
    return ir_is_float(ir_type_of(ir, a)) ? ir_fma(ir, a, b, c) : ir_add(ir, ir_mul(ir, a, b), c);
}

ir_value ir_add_scaled(ir_builder *ir, ir_value a, ir_value b, ir_value alpha) {
    return alpha ? ir_multiply_add(ir, alpha, b, a) : ir_add(ir, a, b);
}

ir_value ir_sub_scaled(ir_builder *ir, ir_value a, ir_value b, ir_value alpha) {
    return alpha ? ir_multiply_add(ir, ir_neg(ir, alpha), b, a) : ir_sub(ir, a, b);
}

ir_value ir_reverse_sub(ir_builder *ir, ir_value a, ir_value b, ir_value alpha) {
    return ir_sub_scaled(ir, b, a, alpha);
}

ir_value ir_zero(ir_builder *ir, ir_value model) {
    return ir_like(ir, model, 0);
}

ir_value ir_square(ir_builder *ir, ir_value x) {
    return ir_mul(ir, x, x);
}

ir_value ir_reciprocal(ir_builder *ir, ir_value x) {
    return ir_div(ir, ir_like(ir, x, 1), x);
}

ir_value ir_add_product(ir_builder *ir, ir_value x, ir_value a, ir_value b, ir_value alpha) {
    return ir_add(ir, x, ir_mul(ir, alpha ? ir_mul(ir, alpha, a) : a, b));
}

ir_value ir_add_quotient(ir_builder *ir, ir_value x, ir_value a, ir_value b, ir_value alpha) {
    return ir_add(ir, x, ir_div(ir, alpha ? ir_mul(ir, alpha, a) : a, b));
}

ir_value ir_to_radians(ir_builder *ir, ir_value degrees) {
    return ir_mul(ir, degrees, ir_like(ir, degrees, M_PI / 180));
}

ir_value ir_to_degrees(ir_builder *ir, ir_value radians) {
    return ir_mul(ir, radians, ir_like(ir, radians, 180 / M_PI));
}

/* Starts at whichever end is closer, which makes both ends exact. */
ir_value ir_lerp(ir_builder *ir, ir_value a, ir_value b, ir_value w) {
    ir_value is_near_a = ir_lt(ir, ir_abs(ir, w), ir_like(ir, w, 0.5));
    ir_value step = ir_select(ir, is_near_a, w, ir_sub(ir, w, ir_like(ir, w, 1)));
    return ir_fma(ir, step, ir_sub(ir, b, a), ir_select(ir, is_near_a, a, b));
}

static ir_value is_odd(ir_builder *ir, ir_value n) {
    ir_value one = ir_like(ir, n, 1);
    return ir_eq(ir, ir_and(ir, n, one), one);
}

static ir_value power_by_squaring(ir_builder *ir, ir_value base, ir_value exponent) {
    ir_value one = ir_like(ir, base, 1);
    double known = 0;
    if (ir_is_constant(ir, exponent, &known)) {
        ir_value product = one;
        for (uint64_t left = ir->draft.nodes[exponent].bits[0]; left; left >>= 1) {
            product = left & 1 ? ir_mul(ir, product, base) : product;
            base = ir_mul(ir, base, base);
        }
        return product;
    }
    ir_value zero = ir_like(ir, exponent, 0);
    ir_begin(ir, ir_ne(ir, exponent, zero));
    ir_value product = ir_carry(ir, one);
    ir_value square = ir_carry(ir, base);
    ir_value left = ir_carry(ir, exponent);
    ir_value next_left = ir_shr_by(ir, left, 1);
    ir_value power =
        ir_yield(ir, product, ir_select(ir, is_odd(ir, left), ir_mul(ir, product, square), product));
    ir_yield(ir, square, ir_mul(ir, square, square));
    ir_yield(ir, left, next_left);
    ir_end(ir, ir_ne(ir, next_left, zero));
    return power;
}

ir_value ir_integer_pow(ir_builder *ir, ir_value base, ir_value exponent) {
    if (!ir_is_signed(ir_type_of(ir, base))) {
        return power_by_squaring(ir, base, exponent);
    }
    /* A negative power truncates to 0, but for bases 1 and -1, where only its parity counts. */
    ir_value zero = ir_like(ir, base, 0);
    ir_value one = ir_like(ir, base, 1);
    ir_value is_negative = ir_lt(ir, exponent, zero);
    ir_value power =
        power_by_squaring(ir, base, ir_select(ir, is_negative, ir_and(ir, exponent, one), exponent));
    return ir_select(ir, ir_and(ir, is_negative, ir_ne(ir, ir_abs(ir, base), one)), zero, power);
}

/* Read as unsigned, a negative count is out of range too. */
static ir_value is_in_range(ir_builder *ir, ir_value count) {
    ir_value bits = ir_as_unsigned(ir, count);
    return ir_lt(ir, bits, ir_like(ir, bits, ir_width(ir_type_of(ir, count))));
}

ir_value ir_shift_left(ir_builder *ir, ir_value x, ir_value count) {
    return ir_select(ir, is_in_range(ir, count), ir_shl(ir, x, count), ir_like(ir, x, 0));
}

ir_value ir_shift_right(ir_builder *ir, ir_value x, ir_value count) {
    ir_type type = ir_type_of(ir, x);
    if (ir_is_signed(type)) {
        return ir_shr(ir, x,
                      ir_select(ir, is_in_range(ir, count), count, ir_like(ir, x, ir_width(type) - 1)));
    }
    return ir_select(ir, is_in_range(ir, count), ir_shr(ir, x, count), ir_like(ir, x, 0));
}
