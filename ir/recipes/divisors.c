/* Common divisors and multiples of integers. */
#include "ir/recipes/divisors.h"

#include "ir/recipes/integer_division.h"

static ir_value magnitude(ir_builder *ir, ir_value x) {
    return ir_as_unsigned(ir, ir_abs(ir, x));
}

/* Euclid's algorithm, on unsigned integers. */
static ir_value common_divisor(ir_builder *ir, ir_value a, ir_value b) {
    ir_value zero = ir_like(ir, a, 0);
    ir_begin(ir, ir_ne(ir, b, zero));
    ir_value dividend = ir_carry(ir, a);
    ir_value divisor = ir_carry(ir, b);
    ir_value rest = ir_integer_fmod(ir, dividend, divisor);
    ir_value last_divisor = ir_yield(ir, dividend, divisor);
    ir_yield(ir, divisor, rest);
    ir_end(ir, ir_ne(ir, rest, zero));
    return last_divisor;
}

ir_value ir_gcd(ir_builder *ir, ir_value a, ir_value b) {
    return ir_bitcast(ir, ir_type_of(ir, a), common_divisor(ir, magnitude(ir, a), magnitude(ir, b)));
}

ir_value ir_lcm(ir_builder *ir, ir_value a, ir_value b) {
    ir_value x = magnitude(ir, a);
    ir_value y = magnitude(ir, b);
    ir_value divisor = ir_max(ir, common_divisor(ir, x, y), ir_like(ir, x, 1));
    return ir_bitcast(ir, ir_type_of(ir, a), ir_mul(ir, ir_integer_trunc_divide(ir, x, divisor), y));
}
