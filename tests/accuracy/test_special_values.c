/* Every function that has an error bound, on zeros, infinities, NaN, subnormals and the edges of domains. */
#include <math.h>

#include "tests/accuracy/grid.h"
#include "tests/support/suite.h"
#include "tools/accuracy/judge.h"

/* The complex functions of C's Annex G, and those that are one of them but for a constant. */
static const char *const annex_g[] = {"abs",   "angle", "sqrt", "exp",  "exp2",  "log",   "log2",
                                      "log10", "log1p", "sin",  "cos",  "tan",   "asin",  "acos",
                                      "atan",  "sinh",  "cosh", "tanh", "asinh", "acosh", "atanh"};

static bool is_in_annex_g(const function *subject) {
    for (int index = 0; index < COUNT(annex_g); index++) {
        if (function_calls(subject, annex_g[index])) {
            return true;
        }
    }
    return false;
}

static bool has_nan(number value) {
    return isnan(value.real) || isnan(value.imag);
}

static bool is_finite(number value) {
    return isfinite(value.real) && isfinite(value.imag);
}

/* Any other value is left to the bound. */
static bool matches(double result, mpfr_srcptr exact, bool sign_is_free) {
    double expected = mpfr_get_d(exact, MPFR_RNDN);
    return mpfr_regular_p(exact) || grid_is_same(result, expected) ||
           (sign_is_free && grid_is_same(result, -expected));
}

static bool real_is_right(verdict *record, const trial *judged, mpc_srcptr exact) {
    mpfr_srcptr real = mpc_realref(exact);
    if (!record->result.is_complex && mpfr_regular_p(real) && mpfr_cmpabs_ui(real, 1) == 0) {
        return judged->result.real == mpfr_get_d(real, MPFR_RNDN);
    }
    judge_trial(record, judged);
    return matches(judged->result.real, real, false) &&
           matches(judged->result.imag, mpc_imagref(exact), false);
}

/* The annex leaves signs open only beside a NaN, or for an operand with two infinite parts. */
static bool follows_annex_g(verdict *record, const trial *judged, mpc_srcptr exact, number expected) {
    number x = judged->operands[0];
    bool signs_are_free = has_nan(x) || has_nan(expected);
    bool zeros_are_free = isinf(x.real) && isinf(x.imag);
    if (!signs_are_free) {
        judge_trial(record, judged);
    } else if (fabs(expected.real) == M_PI_2 || fabs(expected.imag) == M_PI_2) {
        double quarter_turn = format_round(&record->result, M_PI_2);
        if (fabs(judged->result.real) != quarter_turn && fabs(judged->result.imag) != quarter_turn) {
            return false;
        }
    }
    return matches(judged->result.real, mpc_realref(exact),
                   signs_are_free || (zeros_are_free && expected.real == 0)) &&
           matches(judged->result.imag, mpc_imagref(exact),
                   signs_are_free || (zeros_are_free && expected.imag == 0));
}

/* A power has no bound where y is infinite, or where y log(x) has an infinite angle and so the reference
 * is NaN. It must still vanish or not be finite. */
static bool is_unbounded_power(const function *subject, const trial *judged, number expected) {
    const number *x = judged->operands;
    bool is_unbounded = !has_nan(x[0]) && !has_nan(x[1]) && (!is_finite(x[1]) || has_nan(expected));
    bool vanishes = judged->result.real == 0 && judged->result.imag == 0;
    return subject->complex_binary == exact_complex_pow && is_unbounded &&
           (vanishes || !is_finite(judged->result));
}

/* No standard gives these functions' parts at infinity. A finite value must be met, unless a NaN went in;
 * and nothing finite may stand for a value that is not. */
static bool is_of_the_right_class(verdict *record, const trial *judged, number expected) {
    const number *x = judged->operands;
    bool took_nan = has_nan(x[0]) || has_nan(x[1]);
    if (is_unbounded_power(record->subject, judged, expected)) {
        return true;
    }
    if (!is_finite(x[0]) || !is_finite(x[1])) {
        if (!is_finite(expected) || (took_nan && has_nan(judged->result))) {
            return !is_finite(judged->result);
        }
    }
    judge_trial(record, judged);
    return true;
}

static void check_trial(verdict *record, const trial *judged) {
    mpc_t exact;
    mpc_init2(exact, EXACT_RESULT_BITS);
    function_exact(record->subject, record->operand.dtype, judged->operands, exact);
    number expected = {mpfr_get_d(mpc_realref(exact), MPFR_RNDN), mpfr_get_d(mpc_imagref(exact), MPFR_RNDN)};
    bool is_right;
    if (!record->operand.is_complex) {
        is_right = real_is_right(record, judged, exact);
    } else if (is_in_annex_g(record->subject)) {
        is_right = follows_annex_g(record, judged, exact, expected);
    } else {
        is_right = is_of_the_right_class(record, judged, expected);
    }
    mpc_clear(exact);
    if (!is_right) {
        ck_abort_msg("%s %s: %s", record->subject->text, fusel_dtype_name(record->operand.dtype),
                     judge_describe_trial(record, judged, expected).text);
    }
}

START_TEST(special_results_are_exact_and_others_within_the_bound) {
    const function *subject = &functions[_i];
    for (int index = 0; index < FORMAT_DTYPE_COUNT; index++) {
        if (function_takes(subject, format_dtypes[index])) {
            grid cells;
            grid_run(&cells, subject->text, format_dtypes[index]);
            verdict record = judge_start(subject, &cells.opened);
            for (int cell = 0; cell < cells.count; cell++) {
                check_trial(&record, &cells.trials[cell]);
            }
            ck_assert_msg(judge_passes(&record), "%s", judge_describe(&record).text);
            grid_free(&cells);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    add_sampled_test(tests, special_results_are_exact_and_others_within_the_bound, 0, function_count, 7);
}
