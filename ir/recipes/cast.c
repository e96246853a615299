/* Conversions between dtypes. */
#include "ir/recipes/cast.h"

#include <math.h>

enum { BF16_DROPPED_BITS = 16, BF16_NAN = 0x7fc0 };

static ir_value widen(ir_builder *ir, ir_value half) {
    if (ir_type_of(ir, half) == FUSEL_F16) {
        return ir_convert(ir, FUSEL_F32, half);
    }
    ir_value bits = ir_convert(ir, FUSEL_U32, ir_as_unsigned(ir, half));
    return ir_bitcast(ir, FUSEL_F32, ir_shl_by(ir, bits, BF16_DROPPED_BITS));
}

/* Just under half a step, and the last kept bit, round ties to even. A NaN's payload could carry into its
 * sign. */
static ir_value narrow_to_bf16(ir_builder *ir, ir_value x) {
    ir_value bits = ir_as_unsigned(ir, x);
    ir_value is_odd = ir_and(ir, ir_shr_by(ir, bits, BF16_DROPPED_BITS), ir_like(ir, bits, 1));
    ir_value biased =
        ir_add(ir, ir_add(ir, bits, ir_like(ir, bits, (1 << (BF16_DROPPED_BITS - 1)) - 1)), is_odd);
    ir_value kept =
        ir_select(ir, ir_eq(ir, x, x), ir_shr_by(ir, biased, BF16_DROPPED_BITS), ir_like(ir, bits, BF16_NAN));
    return ir_bitcast(ir, FUSEL_BF16, ir_convert(ir, FUSEL_U16, kept));
}

/* Rounding to odd keeps the fact that digits were lost, so that a second rounding, to a half type, is right.
 */
static ir_value double_to_odd_single(ir_builder *ir, ir_value x) {
    ir_value nearest = ir_convert(ir, FUSEL_F32, x);
    ir_value back = ir_convert(ir, FUSEL_F64, nearest);
    ir_value went_up = ir_convert(ir, FUSEL_U32, ir_gt(ir, ir_abs(ir, back), ir_abs(ir, x)));
    ir_value is_inexact = ir_convert(ir, FUSEL_U32, ir_ne(ir, back, x));
    return ir_bitcast(ir, FUSEL_F32, ir_or(ir, ir_sub(ir, ir_as_unsigned(ir, nearest), went_up), is_inexact));
}

/* The same for a wide integer. All that lies far below its leading bit collapses into one sticky bit. */
static ir_value integer_to_odd_single(ir_builder *ir, ir_value x) {
    enum { KEPT_BITS = 24, STEP = 12 };
    ir_type type = ir_type_of(ir, x);
    ir_value magnitude = ir_as_unsigned(ir, ir_abs(ir, x));
    ir_value lost = ir_like(ir, magnitude, 0);
    for (unsigned dropped = 0; KEPT_BITS + dropped < ir_width(type); dropped += STEP) {
        ir_value is_longer =
            ir_ge(ir, magnitude, ir_bits_like(ir, magnitude, UINT64_C(1) << (KEPT_BITS + dropped)));
        lost = ir_select(ir, is_longer, ir_bits_like(ir, lost, (UINT64_C(1) << (dropped + STEP)) - 1), lost);
    }
    ir_value sticky = ir_add(ir, ir_and(ir, magnitude, lost), lost);
    ir_value result = ir_convert(ir, FUSEL_F32, ir_and(ir, ir_or(ir, magnitude, sticky), ir_not(ir, lost)));
    return ir_is_signed(type) ? ir_select(ir, ir_lt(ir, x, ir_like(ir, x, 0)), ir_neg(ir, result), result)
                              : result;
}

static ir_value to_half(ir_builder *ir, ir_type type, ir_value x) {
    ir_type from = ir_type_of(ir, x);
    if (from == FUSEL_F64) {
        x = double_to_odd_single(ir, x);
    } else if (type == FUSEL_BF16 && ir_is_integer(from) && ir_size(from) >= 4) {
        /* f16 needs no such care: it overflows long before f32 starts to round integers. */
        x = integer_to_odd_single(ir, x);
    }
    x = ir_convert(ir, FUSEL_F32, x);
    return type == FUSEL_BF16 ? narrow_to_bf16(ir, x) : ir_convert(ir, type, x);
}

static ir_value saturate(ir_builder *ir, ir_type type, ir_value x) {
    ir_value lowest = ir_like(ir, x, ir_bits_to_double(type, ir_bits_lowest(type)));
    /* ir_max gives its second operand for NaN, which is all that an unsigned type needs. */
    ir_value raised = ir_max(ir, x, lowest);
    if (ir_is_signed(type)) {
        raised = ir_select(ir, ir_eq(ir, x, x), raised, ir_like(ir, x, 0));
    }
    if (ir_size(type) < 4) {
        ir_value highest = ir_like(ir, x, ir_bits_to_double(type, ir_bits_highest(type)));
        return ir_convert(ir, type, ir_convert(ir, FUSEL_I32, ir_min(ir, raised, highest)));
    }
    ir_value limit = ir_like(ir, x, ldexp(1, (int)ir_width(type) - ir_is_signed(type)));
    return ir_select(ir, ir_ge(ir, x, limit), ir_constant_bits(ir, type, ir_bits_highest(type)),
                     ir_convert(ir, type, raised));
}

static ir_value from_complex(ir_builder *ir, ir_type type, ir_value z) {
    ir_value real = ir_cast(ir, ir_part_type(type), ir_real(ir, z));
    if (type != FUSEL_BOOL && !ir_is_complex(type)) {
        return real;
    }
    ir_value imag = ir_cast(ir, ir_part_type(type), ir_imag(ir, z));
    return type == FUSEL_BOOL ? ir_or(ir, real, imag) : ir_pair(ir, real, imag);
}

ir_value ir_cast(ir_builder *ir, ir_type type, ir_value x) {
    ir_type from = ir_type_of(ir, x);
    if (from == type || !x) {
        return x;
    }
    if (ir_is_complex(from)) {
        return from_complex(ir, type, x);
    }
    if (ir_is_complex(type)) {
        ir_value real = ir_cast(ir, ir_part_type(type), x);
        return ir_pair(ir, real, ir_like(ir, real, 0));
    }
    if (from == FUSEL_BF16 && type == FUSEL_BOOL) {
        /* By its bits without the sign: a GPU may take a subnormal f32 for zero. */
        return ir_cast(ir, type, ir_shl_by(ir, ir_as_unsigned(ir, x), 1));
    }
    if (ir_is_half(from)) {
        return ir_cast(ir, type, widen(ir, x));
    }
    if (ir_is_half(type)) {
        return to_half(ir, type, x);
    }
    if (type == FUSEL_BOOL) {
        return ir_ne(ir, x, ir_like(ir, x, 0));
    }
    return ir_is_float(from) && ir_is_integer(type) ? saturate(ir, type, x) : ir_convert(ir, type, x);
}

ir_value ir_swap_bytes(ir_builder *ir, ir_value x) {
    ir_type type = ir_type_of(ir, x);
    if (ir_is_complex(type)) {
        ir_value real = ir_swap_bytes(ir, ir_real(ir, x));
        return ir_pair(ir, real, ir_swap_bytes(ir, ir_imag(ir, x)));
    }
    if (ir_size(type) < 2) {
        return x;
    }
    /* Exchanges neighbouring bytes, then neighbouring pairs of them, and so on. */
    ir_value bits = ir_as_unsigned(ir, x);
    for (unsigned span = 8; span < ir_width(type) && span < 64; span *= 2) {
        ir_value lower = ir_bits_like(ir, bits, UINT64_MAX / ((UINT64_C(1) << span) + 1));
        ir_value raised = ir_shl_by(ir, ir_and(ir, bits, lower), span);
        bits = ir_or(ir, raised, ir_and(ir, ir_shr_by(ir, bits, span), lower));
    }
    return ir_bitcast(ir, type, bits);
}

static ir_value negate(ir_builder *ir, ir_value x) {
    ir_type type = ir_type_of(ir, x);
    if (!ir_is_half(type)) {
        return ir_neg(ir, x);
    }
    ir_value bits = ir_as_unsigned(ir, x);
    return ir_bitcast(ir, type, ir_xor(ir, bits, ir_bits_like(ir, bits, ir_bits_from_double(type, -0.0))));
}

ir_value ir_negate_parts(ir_builder *ir, ir_value x, bool real, bool imag) {
    if (!ir_is_complex(ir_type_of(ir, x))) {
        return real ? negate(ir, x) : x;
    }
    ir_value first = ir_negate_parts(ir, ir_real(ir, x), real, false);
    return ir_pair(ir, first, ir_negate_parts(ir, ir_imag(ir, x), imag, false));
}
