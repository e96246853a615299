/* exp, its pieces and tanh, against MPFR. */
#include <float.h>
#include <math.h>

#include "ir/recipes/exponential.h"
#include "ir/recipes/hyperbolic.h"
#include "tests/support/random.h"
#include "tests/support/recipe.h"
#include "tests/support/suite.h"

enum { SAMPLES = 10000, NEIGHBOURS = 8 };

static const struct {
    unary_recipe *build;
    exact_function *exact;
    ir_type type;
    double low, high, bound;
} domains[] = {
    {ir_exp, mpfr_exp, FUSEL_F32, -87.33, 88.72, 0.6}, {ir_exp, mpfr_exp, FUSEL_F32, -1, 1, 0.6},
    {ir_exp, mpfr_exp, FUSEL_F32, 86, 90, 0.6},        {ir_exp, mpfr_exp, FUSEL_F32, -106, -86, 1},
    {ir_exp, mpfr_exp, FUSEL_F64, -708, 709, 1},       {ir_exp, mpfr_exp, FUSEL_F64, -1, 1, 1},
    {ir_exp, mpfr_exp, FUSEL_F64, 707, 711, 1},        {ir_exp, mpfr_exp, FUSEL_F64, -748, -707, 1},
    {ir_tanh, mpfr_tanh, FUSEL_F32, -1, 1, 2},         {ir_tanh, mpfr_tanh, FUSEL_F32, -10, 10, 2},
    {ir_tanh, mpfr_tanh, FUSEL_F64, -1, 1, 2},         {ir_tanh, mpfr_tanh, FUSEL_F64, -20, 20, 2},
};

START_TEST(samples_are_within_the_bound) {
    ir_program *program = recipe_build(domains[_i].build, domains[_i].type);
    uint64_t state = (uint64_t)_i;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double x = random_between(&state, domains[_i].low, domains[_i].high);
        recipe_assert_within(program, domains[_i].exact, x, domains[_i].bound);
    }
    ir_program_destroy(program);
}
END_TEST

static const struct {
    unary_recipe *build;
    exact_function *exact;
    ir_type type;
    double bound;
} functions[] = {
    {ir_exp, mpfr_exp, FUSEL_F32, 1},
    {ir_exp, mpfr_exp, FUSEL_F64, 1},
    {ir_tanh, mpfr_tanh, FUSEL_F32, 2},
    {ir_tanh, mpfr_tanh, FUSEL_F64, 2},
};

START_TEST(any_bit_pattern_is_within_the_bound) {
    ir_program *program = recipe_build(functions[_i].build, functions[_i].type);
    uint64_t state = (uint64_t)_i;
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint64_t bits = random_bits(&state) & ir_bits_mask(functions[_i].type);
        double x = ir_bits_to_double(functions[_i].type, bits);
        recipe_assert_within(program, functions[_i].exact, x, functions[_i].bound);
    }
    ir_program_destroy(program);
}
END_TEST

/* The ends of the types, of tanh's pieces, and of exp's regions; and where exp underflows and overflows. */
static const double edges[] = {
    0,
    FLT_MIN,
    DBL_MIN,
    FLT_MAX,
    DBL_MAX,
    INFINITY,
    0.5,
    1,
    1.5,
    2,
    2.5,
    3,
    4.5,
    5,
    6.5,
    7,
    9.25,
    10.5,
    14.5,
    19.25,
    87,
    104,
    708,
    746,
    87.336544,
    88.722839,
    103.972077,
    708.3964185322641,
    709.782712893384,
    745.1332191019412,
};

START_TEST(floats_around_each_edge_are_within_the_bound) {
    ir_type type = functions[_i].type;
    ir_program *program = recipe_build(functions[_i].build, type);
    for (int edge = 0; edge < COUNT(edges); edge++) {
        uint64_t first = ir_bits_from_double(type, edges[edge]) - NEIGHBOURS;
        for (int step = 0; step <= 2 * NEIGHBOURS; step++) {
            double x = ir_bits_to_double(type, (first + (uint64_t)step) & ir_bits_mask(type));
            recipe_assert_within(program, functions[_i].exact, x, functions[_i].bound);
            recipe_assert_within(program, functions[_i].exact, -x, functions[_i].bound);
        }
    }
    ir_program_destroy(program);
}
END_TEST

static const ir_type types[] = {FUSEL_F32, FUSEL_F64};

static const struct {
    unary_recipe *build;
    double x, expected;
} exact_cases[] = {
    {ir_exp, 0, 1},         {ir_exp, -0.0, 1},        {ir_exp, -INFINITY, 0}, {ir_exp, INFINITY, INFINITY},
    {ir_exp, -1e4, 0},      {ir_exp, 1e4, INFINITY},  {ir_tanh, 0, 0},        {ir_tanh, -0.0, -0.0},
    {ir_tanh, INFINITY, 1}, {ir_tanh, -INFINITY, -1}, {ir_tanh, 20, 1},       {ir_tanh, 0x1p-140, 0x1p-140},
};

START_TEST(special_values_are_exact) {
    for (int type = 0; type < COUNT(types); type++) {
        ir_program *program = recipe_build(exact_cases[_i].build, types[type]);
        double result = recipe_run(program, exact_cases[_i].x);
        ck_assert_double_eq(result, exact_cases[_i].expected);
        ck_assert(!signbit(result) == !signbit(exact_cases[_i].expected));
        ir_program_destroy(program);
    }
}
END_TEST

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
    tcase_add_loop_test(tests, samples_are_within_the_bound, 0, COUNT(domains));
    tcase_add_loop_test(tests, any_bit_pattern_is_within_the_bound, 0, COUNT(functions));
    tcase_add_loop_test(tests, floats_around_each_edge_are_within_the_bound, 0, COUNT(functions));
    tcase_add_loop_test(tests, special_values_are_exact, 0, COUNT(exact_cases));
    tcase_add_loop_test(tests, a_wide_argument_keeps_its_low_word, 0, COUNT(types));
    tcase_add_loop_test(tests, a_wide_result_keeps_its_low_word, 0, COUNT(types));
}
