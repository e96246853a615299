/* The ops that have no error bound equal their formulas on special values; and no op goes unjudged. */
#include <string.h>
#include <tgmath.h>

#include "tests/accuracy/grid.h"
#include "tests/support/suite.h"

static double minimum(double a, double b) {
    return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

static double maximum(double a, double b) {
    return -minimum(-a, -b);
}

static double clamp(double x, double low, double high) {
    return minimum(maximum(x, low), high);
}

static double next_toward(const format *type, double x, double target) {
    if (isnan(x) || isnan(target) || x == target) {
        return isnan(x) ? x : target;
    }
    if (x == 0) {
        return copysign(format_step(type, 0, 1), target);
    }
    return format_step(type, x, (x < target) == (x > 0) ? 1 : -1);
}

static double narrow(double value, size_t size) {
    return size == sizeof(float) ? (float)value : value;
}

/* Python's `//`, in floats of the given size. */
static double floor_quotient(double x, double y, size_t size) {
    if (y == 0) {
        return x / y;
    }
    double rest = fmod(x, y);
    double quotient = narrow(narrow(x - rest, size) / y, size);
    quotient = narrow(quotient - (rest != 0 && (rest < 0) != (y < 0)), size);
    return quotient == 0 ? copysign(0, x / y) : floor(quotient) + (quotient - floor(quotient) > 0.5);
}

typedef number formula_function(const format *type, const number *operands);

#define DEFINE_IN(float_type, name, real_part, imag_part)                                                    \
    static number name(const format *type, const number *operands) {                                         \
        typedef float_type T;                                                                                \
        T a = (T)operands[0].real, c = (T)operands[1].real, e = (T)operands[2].real;                         \
        T b = (T)operands[0].imag, d = (T)operands[1].imag, f = (T)operands[2].imag;                         \
        T x = a, y = c, z = e;                                                                               \
        (void)type, (void)x, (void)y, (void)z, (void)b, (void)d, (void)f;                                    \
        return (number){(real_part), (imag_part)};                                                           \
    }
#define DEFINE(name, ...) DEFINE_IN(float, name##_f32, __VA_ARGS__) DEFINE_IN(double, name##_f64, __VA_ARGS__)
#define REAL(name, text, value) DEFINE(real_##name, value, 0)
#define COMPLEX(name, text, real, imag) DEFINE(complex_##name, real, imag)
#include "tests/accuracy/formulas.def"

static const struct formula {
    const char *text;
    bool is_complex;
    formula_function *in_f32;
    formula_function *in_f64;
} formulas[] = {
#define REAL(name, text, value) {text, false, real_##name##_f32, real_##name##_f64},
#define COMPLEX(name, text, real, imag) {text, true, complex_##name##_f32, complex_##name##_f64},
#include "tests/accuracy/formulas.def"
};

static void check_trial(const struct formula *row, const kernel *opened, const trial *judged) {
    const number *x = judged->operands;
    number expected = (opened->operand.part == FUSEL_F64 ? row->in_f64 : row->in_f32)(&opened->operand, x);
    expected = (number){format_round(&opened->operand, expected.real),
                        format_round(&opened->operand, expected.imag)};
    if (!grid_is_same(judged->result.real, expected.real) ||
        !grid_is_same(judged->result.imag, expected.imag)) {
        ck_abort_msg("%s %s: x = %g%+gj, y = %g%+gj, z = %g%+gj gives %.17g%+.17gj for %.17g%+.17gj",
                     row->text, fusel_dtype_name(opened->operand.dtype), x[0].real, x[0].imag, x[1].real,
                     x[1].imag, x[2].real, x[2].imag, judged->result.real, judged->result.imag, expected.real,
                     expected.imag);
    }
}

START_TEST(an_op_equals_its_formula_on_special_values) {
    for (int index = 0; index < FORMAT_DTYPE_COUNT; index++) {
        if (format_of(format_dtypes[index]).is_complex == formulas[_i].is_complex) {
            grid cells;
            grid_run(&cells, formulas[_i].text, format_dtypes[index]);
            for (int cell = 0; cell < cells.count; cell++) {
                check_trial(&formulas[_i], &cells.opened, &cells.trials[cell]);
            }
            grid_free(&cells);
        }
    }
}
END_TEST

static bool has_formula(const char *name, bool is_complex) {
    for (int index = 0; index < COUNT(formulas); index++) {
        function outer = {.text = formulas[index].text};
        function inner = {.text = strchr(outer.text, '(') + 1};
        if (formulas[index].is_complex == is_complex &&
            (function_calls(&outer, name) || function_calls(&inner, name))) {
            return true;
        }
    }
    return false;
}

static bool has_reference(const char *name, fusel_dtype dtype) {
    for (int index = 0; index < function_count; index++) {
        if (function_calls(&functions[index], name) && function_takes(&functions[index], dtype)) {
            return true;
        }
    }
    return false;
}

/* Casts go by their dtypes' names, and have tests of their own. */
START_TEST(every_float_op_has_a_reference_or_a_formula) {
    fusel_op_info op;
    for (size_t index = 0; fusel_describe_op(index, &op); index++) {
        if (strcmp(op.name, "cast") == 0) {
            continue;
        }
        bool real_is_judged = op.ulp != 0 ? has_reference(op.name, FUSEL_F64) : has_formula(op.name, false);
        bool complex_is_judged = has_reference(op.name, FUSEL_C128) || has_formula(op.name, true);
        ck_assert_msg(real_is_judged || !op.takes_float, "nothing judges %s on floats", op.name);
        ck_assert_msg(complex_is_judged || !op.takes_complex, "nothing judges %s on complex numbers",
                      op.name);
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_sampled_test(tests, an_op_equals_its_formula_on_special_values, 0, COUNT(formulas), 7);
    tcase_add_test(tests, every_float_op_has_a_reference_or_a_formula);
}
