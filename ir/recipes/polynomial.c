/* Constants, tables and polynomials that differ between f32 and f64. */
#include "ir/recipes/polynomial.h"

double ir_number_for(const ir_builder *ir, ir_value model, ir_number number) {
    return ir_type_of(ir, model) == FUSEL_F64 ? number.f64 : number.f32;
}

ir_list ir_list_for(const ir_builder *ir, ir_value model, const ir_numbers *numbers) {
    return ir_type_of(ir, model) == FUSEL_F64 ? numbers->f64 : numbers->f32;
}

ir_value ir_number_like(ir_builder *ir, ir_value model, ir_number number) {
    return ir_like(ir, model, ir_number_for(ir, model, number));
}

ir_value ir_entry_like(ir_builder *ir, ir_value model, const ir_numbers *numbers, uint32_t position) {
    return ir_like(ir, model, ir_list_for(ir, model, numbers).values[position]);
}

ir_value ir_lookup_like(ir_builder *ir, ir_value model, const ir_numbers *table, ir_value index) {
    ir_list list = ir_list_for(ir, model, table);
    return ir_lookup(ir, ir_type_of(ir, model), list.values, list.length, index);
}

ir_value ir_polynomial(ir_builder *ir, const ir_numbers *coefficients, ir_value x) {
    ir_list list = ir_list_for(ir, x, coefficients);
    ir_value sum = ir_like(ir, x, list.values[list.length - 1]);
    for (uint32_t power = list.length - 1; power > 0; power--) {
        sum = ir_fma(ir, sum, x, ir_like(ir, x, list.values[power - 1]));
    }
    return sum;
}
