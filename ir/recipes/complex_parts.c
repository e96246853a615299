/* What the complex recipes share: turns by right angles, real multiples, and scaling into a safe range. */
#include "ir/recipes/complex_parts.h"

ir_value ir_complex_neg(ir_builder *ir, ir_value z) {
    return ir_pair(ir, ir_neg(ir, ir_real(ir, z)), ir_neg(ir, ir_imag(ir, z)));
}

ir_value ir_complex_conj(ir_builder *ir, ir_value z) {
    return ir_pair(ir, ir_real(ir, z), ir_neg(ir, ir_imag(ir, z)));
}

ir_value ir_complex_times_i(ir_builder *ir, ir_value z) {
    return ir_pair(ir, ir_neg(ir, ir_imag(ir, z)), ir_real(ir, z));
}

ir_value ir_complex_over_i(ir_builder *ir, ir_value z) {
    return ir_pair(ir, ir_imag(ir, z), ir_neg(ir, ir_real(ir, z)));
}

ir_value ir_complex_like(ir_builder *ir, ir_value model, double value) {
    ir_value part = ir_real(ir, model);
    return ir_pair(ir, ir_like(ir, part, value), ir_like(ir, part, 0));
}

ir_value ir_complex_times(ir_builder *ir, ir_value z, ir_value factor) {
    return ir_pair(ir, ir_mul(ir, ir_real(ir, z), factor), ir_mul(ir, ir_imag(ir, z), factor));
}

ir_value ir_complex_over(ir_builder *ir, ir_value z, ir_value divisor) {
    return ir_pair(ir, ir_div(ir, ir_real(ir, z), divisor), ir_div(ir, ir_imag(ir, z), divisor));
}

ir_value ir_complex_norm(ir_builder *ir, ir_value z) {
    ir_value x = ir_real(ir, z);
    ir_value y = ir_imag(ir, z);
    return ir_fma(ir, x, x, ir_mul(ir, y, y));
}

ir_value ir_complex_size(ir_builder *ir, ir_value z) {
    return ir_max(ir, ir_abs(ir, ir_real(ir, z)), ir_abs(ir, ir_imag(ir, z)));
}
