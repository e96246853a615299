/* The groundwork of the math recipes: float fields, scaling and double-word arithmetic, against MPFR. */
#include <math.h>

#include "ir/recipes/float_bits.h"
#include "ir/recipes/wide.h"
#include "tests/support/random.h"
#include "tests/support/recipe.h"
#include "tests/support/suite.h"

enum { SAMPLES = 5000 };

static const ir_type types[] = {FUSEL_F32, FUSEL_F64};

static double random_float(uint64_t *state, ir_type type) {
    return ir_bits_to_double(type, random_bits(state) & ir_bits_mask(type));
}

static ir_value classify(ir_builder *ir, ir_value x) {
    ir_value facts[] = {ir_is_nan(ir, x), ir_is_infinite(ir, x), ir_is_finite(ir, x)};
    ir_value class = ir_like(ir, x, 0);
    for (int fact = 0; fact < COUNT(facts); fact++) {
        class = ir_select(ir, facts[fact], ir_add(ir, class, ir_like(ir, x, 1 << fact)), class);
    }
    return ir_select(ir, ir_has_sign_bit(ir, x), ir_neg(ir, class), class);
}

static ir_value three_with_sign(ir_builder *ir, ir_value x) {
    return ir_copysign(ir, ir_like(ir, x, -3), x);
}

START_TEST(classes_and_signs_follow_the_bits) {
    static const double cases[][2] = {{NAN, 1}, {INFINITY, 2}, {-INFINITY, -2}, {0, 4}, {-0.0, -4}, {-7, -4}};
    ir_program *classes = recipe_build(classify, types[_i]);
    ir_program *signs = recipe_build(three_with_sign, types[_i]);
    for (int i = 0; i < COUNT(cases); i++) {
        ck_assert_double_eq(recipe_run(classes, cases[i][0]), cases[i][1]);
        ck_assert_double_eq(recipe_run(signs, cases[i][0]), copysign(3, cases[i][0]));
    }
    ir_program_destroy(classes);
    ir_program_destroy(signs);
}
END_TEST

static ir_value significand_of(ir_builder *ir, ir_value x) {
    return ir_split_positive(ir, x, 0.75).significand;
}

static ir_value split_and_join(ir_builder *ir, ir_value x) {
    ir_float_parts parts = ir_split_positive(ir, x, 0.75);
    return ir_scale(ir, parts.significand, parts.exponent);
}

START_TEST(a_split_float_scales_back_to_itself) {
    ir_program *significand = recipe_build(significand_of, types[_i]);
    ir_program *joined = recipe_build(split_and_join, types[_i]);
    uint64_t state = 1;
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint64_t bits = random_bits(&state) % ir_bits_highest(types[_i]);
        double x = ir_bits_to_double(types[_i], 1 + (bits >> (sample % 2 * 20)));
        double part = recipe_run(significand, x);
        ck_assert(0.75 <= part && part < 1.5 && recipe_run(joined, x) == x);
    }
    ir_program_destroy(significand);
    ir_program_destroy(joined);
}
END_TEST

/* The operand's low bits double as an exponent, which spans four times the normal ones. */
static ir_value scale_by_low_bits(ir_builder *ir, ir_value x) {
    unsigned spare = ir_fraction_bits(ir, x) - 1;
    return ir_scale(ir, x, ir_shr_by(ir, ir_shl_by(ir, ir_as_signed(ir, x), spare), spare));
}

START_TEST(scaling_rounds_once) {
    ir_type type = types[_i];
    ir_program *program = recipe_build(scale_by_low_bits, type);
    unsigned spare = ir_types[type].fraction_bits - 1 + 64 - ir_width(type);
    uint64_t state = 2;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double x = random_float(&state, type);
        int exponent = (int)((int64_t)(ir_bits_from_double(type, x) << spare) >> spare);
        double expected = ir_bits_to_double(type, ir_bits_from_double(type, ldexp(x, exponent)));
        ck_assert(isnan(x) || recipe_run(program, x) == expected);
    }
    ir_program_destroy(program);
}
END_TEST

/* (x^2 + x) (3 - x) / (7 x^2) */
static ir_value wide_formula(ir_builder *ir, ir_value x) {
    ir_wide square = ir_two_product(ir, x, x);
    ir_wide difference = ir_fast_two_sum(ir, ir_like(ir, x, 3), ir_neg(ir, x));
    ir_wide product = ir_wide_mul(ir, ir_wide_add_float(ir, square, x), difference);
    ir_wide eight_squares = ir_wide_mul_float(ir, square, ir_like(ir, x, 8));
    ir_wide seven_squares = ir_wide_add(ir, eight_squares, ir_wide_neg(ir, square));
    return ir_wide_round(ir, ir_wide_div(ir, product, seven_squares));
}

/* The same is (2 + 3 / x - x) / 7. */
static int exact_formula(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    double operand = mpfr_get_d(x, rounding);
    mpfr_ui_div(result, 3, x, rounding);
    mpfr_add_ui(result, result, 2, rounding);
    mpfr_sub_d(result, result, operand, rounding);
    return mpfr_div_ui(result, result, 7, rounding);
}

START_TEST(a_wide_formula_rounds_only_at_its_end) {
    ir_program *program = recipe_build(wide_formula, types[_i]);
    uint64_t state = 3;
    for (int sample = 0; sample < SAMPLES; sample++) {
        recipe_assert_within(program, exact_formula, random_between(&state, 0.01, 2.99), 0.5001);
    }
    ir_program_destroy(program);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, classes_and_signs_follow_the_bits, 0, COUNT(types));
    tcase_add_loop_test(tests, a_split_float_scales_back_to_itself, 0, COUNT(types));
    tcase_add_loop_test(tests, scaling_rounds_once, 0, COUNT(types));
    tcase_add_loop_test(tests, a_wide_formula_rounds_only_at_its_end, 0, COUNT(types));
}
