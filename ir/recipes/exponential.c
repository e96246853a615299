/* The exponential function: within 0.6 ULP for normal f32 results, and otherwise 1 ULP. */
#include "ir/recipes/exponential.h"

#include <math.h>

#include "ir/recipes/float_bits.h"
#include "ir/recipes/generated/exponential.h"

/* 2 to this power, or its reciprocal, makes normal any result that is short of saturation. */
enum { DETOUR_EXPONENT = 64 };

enum { MAX_STEPS = 8 };

static unsigned step_bits(const ir_builder *ir, ir_value model) {
    return (unsigned)ir_number_for(ir, model, exp_step_bits);
}

ir_exp_reduced ir_exp_reduce(ir_builder *ir, ir_value x) {
    ir_value shift = ir_rounding_shift(ir, x);
    ir_value shifted = ir_fma(ir, x, ir_number_like(ir, x, exp_steps_per_unit), shift);
    ir_value minus_steps = ir_sub(ir, shift, shifted);
    ir_wide step = ir_wide_like(ir, x, &exp_step);
    ir_value exact_part = ir_fma(ir, minus_steps, step.high, x);
    return (ir_exp_reduced){ir_as_signed(ir, shifted), ir_fma(ir, minus_steps, step.low, exact_part)};
}

ir_exp_reduced ir_exp_reduce_wide(ir_builder *ir, ir_wide x) {
    ir_exp_reduced reduced = ir_exp_reduce(ir, x.high);
    return (ir_exp_reduced){reduced.steps, ir_add(ir, reduced.remainder, x.low)};
}

ir_exp_reduced ir_exp_scale(ir_builder *ir, ir_exp_reduced reduced, ir_value exponent) {
    ir_value more_steps = ir_shl_by(ir, exponent, step_bits(ir, reduced.remainder));
    return (ir_exp_reduced){ir_add(ir, reduced.steps, more_steps), reduced.remainder};
}

/* One shift puts k / n in the exponent field. It also leaves k % n in the fraction, so each entry of the
 * table has that taken off beforehand. */
ir_value ir_exp_power(ir_builder *ir, ir_exp_reduced reduced) {
    ir_value model = reduced.remainder;
    if (!model) {
        return IR_NONE;
    }
    ir_type type = ir_type_of(ir, model);
    unsigned shift = ir_fraction_bits(ir, model) - step_bits(ir, model);
    ir_list powers = ir_list_for(ir, model, &exp_powers);
    uint64_t entries[MAX_STEPS];
    for (uint32_t step = 0; step < powers.length; step++) {
        entries[step] = ir_bits_from_double(type, powers.values[step]) - ((uint64_t)step << shift);
    }
    ir_value entry = ir_lookup_bits(ir, ir_type_of(ir, reduced.steps), entries, powers.length, reduced.steps);
    return ir_bitcast(ir, type, ir_add(ir, entry, ir_shl_by(ir, reduced.steps, shift)));
}

ir_value ir_exp_excess(ir_builder *ir, ir_exp_reduced reduced) {
    ir_value r = reduced.remainder;
    ir_value tail = ir_lookup_like(ir, r, &exp_tails, reduced.steps);
    return ir_fma(ir, ir_polynomial(ir, &exp_series, r), r, tail);
}

ir_value ir_exp_normal(ir_builder *ir, ir_exp_reduced reduced) {
    ir_value power = ir_exp_power(ir, reduced);
    return ir_fma(ir, power, ir_exp_excess(ir, reduced), power);
}

ir_wide ir_exp_wide(ir_builder *ir, ir_exp_reduced reduced) {
    ir_value power = ir_exp_power(ir, reduced);
    ir_value high = ir_exp_normal(ir, reduced);
    return (ir_wide){high, ir_fma(ir, power, ir_exp_excess(ir, reduced), ir_sub(ir, power, high))};
}

/* Computes a normal multiple of the result, and lets a product underflow or overflow. */
static ir_value exp_by_detour(ir_builder *ir, ir_exp_reduced reduced, ir_value is_small) {
    ir_value exponent = ir_like(ir, reduced.steps, DETOUR_EXPONENT);
    ir_value back = ir_select(ir, is_small, ir_neg(ir, exponent), exponent);
    ir_value multiple = ir_exp_normal(ir, ir_exp_scale(ir, reduced, ir_neg(ir, back)));
    return ir_mul(ir, multiple, ir_power_of_two(ir, ir_type_of(ir, multiple), back));
}

/* Masked scores are -inf or hugely negative, so saturation has a cheap region of its own. */
ir_value ir_exp_finish(ir_builder *ir, ir_exp_reduced reduced, ir_value x) {
    ir_value normal = ir_exp_normal(ir, reduced);
    ir_value magnitude = ir_abs(ir, x);
    ir_begin(ir, ir_gt(ir, magnitude, ir_number_like(ir, x, exp_normal_limit)));
    ir_value zero = ir_like(ir, x, 0);
    ir_value is_small = ir_lt(ir, x, zero);
    ir_value saturated = ir_select(ir, is_small, zero, ir_like(ir, x, INFINITY));
    ir_begin(ir, ir_lt(ir, magnitude, ir_number_like(ir, x, exp_saturation)));
    ir_value extreme = ir_end_with(ir, saturated, exp_by_detour(ir, reduced, is_small));
    return ir_end_with(ir, normal, extreme);
}

ir_value ir_exp(ir_builder *ir, ir_value x) {
    return ir_exp_finish(ir, ir_exp_reduce(ir, x), x);
}
