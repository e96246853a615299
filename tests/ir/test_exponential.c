/* The double-word pieces of exp, against MPFR. */
#include "ir/recipes/exponential.h"
#include "tests/support/random.h"
#include "tests/support/recipe.h"
#include "tests/support/suite.h"

enum { SAMPLES = 10000 };

static const ir_type types[] = {FUSEL_F32, FUSEL_F64};

static ir_value exp_of_triple(ir_builder *ir, ir_value x) {
    ir_wide triple = ir_two_product(ir, x, ir_like(ir, x, 3));
    return ir_exp_finish(ir, ir_exp_reduce_wide(ir, triple), triple.high);
}

static int exact_exp_of_triple(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_mul_ui(result, x, 3, rounding);
    return mpfr_exp(result, result, rounding);
}

START_TEST(a_wide_argument_keeps_its_low_word) {
    ir_program *program = recipe_build(exp_of_triple, types[_i]);
    uint64_t state = (uint64_t)_i;
    for (int sample = 0; sample < SAMPLES; sample++) {
        recipe_assert_within(program, exact_exp_of_triple, random_between(&state, -40, 40), 1);
    }
    ir_program_destroy(program);
}
END_TEST

static ir_value exp_minus_two(ir_builder *ir, ir_value x) {
    ir_wide power = ir_exp_wide(ir, ir_exp_reduce(ir, x));
    return ir_wide_round(ir, ir_wide_add_float(ir, power, ir_like(ir, x, -2)));
}

static int exact_exp_minus_two(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_exp(result, x, rounding);
    return mpfr_sub_ui(result, result, 2, rounding);
}

/* For e^x from 1 to 1.5, subtracting 2 doubles the error in ULP: the high word alone would pass 1 ULP. */
START_TEST(a_wide_result_keeps_its_low_word) {
    ir_program *program = recipe_build(exp_minus_two, types[_i]);
    uint64_t state = (uint64_t)_i;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double x = random_between(&state, 0, 0.4);
        recipe_assert_within(program, exact_exp_minus_two, x, 0.9);
    }
    ir_program_destroy(program);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_wide_argument_keeps_its_low_word, 0, COUNT(types));
    tcase_add_loop_test(tests, a_wide_result_keeps_its_low_word, 0, COUNT(types));
}
