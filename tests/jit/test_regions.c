/* Regions give each element what the interpreter gives it, whatever its neighbours need. */
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

static ir_value is_nonzero(ir_builder *ir, ir_value x) {
    return ir_ne(ir, x, ir_like(ir, x, 0));
}

/* The rare path is wider than the common one. */
static ir_value rare_path(ir_builder *ir, ir_value a, ir_value b) {
    ir_begin(ir, ir_eq(ir, a, ir_like(ir, a, 7)));
    ir_value root = ir_sqrt(ir, ir_convert(ir, FUSEL_F64, b));
    return ir_end_with(ir, a, ir_convert(ir, FUSEL_U32, root));
}

/* One carry takes another's value from the start of the pass. */
static ir_value greatest_common_divisor(ir_builder *ir, ir_value a, ir_value b) {
    ir_begin(ir, is_nonzero(ir, b));
    ir_value x = ir_carry(ir, a);
    ir_value y = ir_carry(ir, b);
    ir_value rest = ir_sub(ir, x, ir_mul(ir, ir_udiv(ir, x, y), y));
    ir_value again = is_nonzero(ir, rest);
    ir_yield(ir, y, rest);
    ir_value divisor = ir_yield(ir, x, y);
    ir_end(ir, again);
    return divisor;
}

/* The inner loop would never end for an odd number, which the outer region keeps out. */
static ir_value loop_in_a_guard(ir_builder *ir, ir_value a, ir_value b) {
    ir_value low = ir_and(ir, a, ir_like(ir, a, 15));
    ir_begin(ir, ir_not(ir, is_nonzero(ir, ir_and(ir, a, ir_like(ir, a, 1)))));
    ir_begin(ir, is_nonzero(ir, low));
    ir_value count = ir_carry(ir, low);
    ir_value next = ir_sub(ir, count, ir_like(ir, a, 2));
    ir_value again = is_nonzero(ir, next);
    ir_value sum = ir_carry(ir, b);
    ir_value larger = ir_add(ir, sum, count);
    ir_yield(ir, count, next);
    ir_value total = ir_yield(ir, sum, larger);
    ir_end(ir, again);
    return ir_end_with(ir, a, total);
}

/* A carry that is a bool, and that is declared after a nested region. */
static ir_value guard_in_a_loop(ir_builder *ir, ir_value a, ir_value b) {
    ir_value is_less = ir_lt(ir, a, b);
    ir_begin(ir, is_nonzero(ir, a));
    ir_value x = ir_carry(ir, a);
    ir_value altered = rare_path(ir, x, b);
    ir_value parity = ir_carry(ir, is_less);
    ir_value flipped = ir_xor(ir, parity, ir_lt(ir, altered, b));
    ir_value half = ir_shr_by(ir, x, 1);
    ir_value again = is_nonzero(ir, half);
    ir_yield(ir, x, half);
    ir_value result = ir_yield(ir, parity, flipped);
    ir_end(ir, again);
    return result;
}

static ir_value (*const recipes[])(ir_builder *, ir_value, ir_value) = {rare_path, greatest_common_divisor,
                                                                        loop_in_a_guard, guard_in_a_loop};

/* These put a region in the inner loop, with and without an invariant condition, in a row and in the call. */
static const uint8_t classes[][2] = {{IR_STRIDE_UNIT, IR_STRIDE_UNIT},
                                     {IR_STRIDE_ZERO, IR_STRIDE_GENERAL},
                                     {IR_STRIDE_ZERO, IR_STRIDE_CONSTANT},
                                     {IR_STRIDE_CONSTANT, IR_STRIDE_CONSTANT}};

START_TEST(regions_match_the_interpreter_at_every_rate) {
    jit_target target;
    if (!kernel_find_target(_i / COUNT(recipes), &target)) {
        return;
    }
    for (int i = 0; i < COUNT(classes); i++) {
        kernel_test test;
        ir_builder *ir = kernel_start(&test, &target);
        ir_value a = kernel_input(&test, FUSEL_U32);
        ir_value b = kernel_input(&test, FUSEL_U32);
        kernel_output(&test, recipes[_i % COUNT(recipes)](ir, a, b));
        test.strides[0] = classes[i][0];
        test.strides[1] = classes[i][1];
        kernel_check(&test, KERNEL_EDGE_COUNT, 75);
        kernel_check(&test, 9, 3);
        kernel_finish(&test);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, regions_match_the_interpreter_at_every_rate, 0,
                        KERNEL_TARGET_COUNT * COUNT(recipes));
}
