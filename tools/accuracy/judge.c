/* The error of a result against MPFR or MPC, and the record of the worst. */
#include "tools/accuracy/judge.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { COMPLEX_BOUND = 4 };

/* A half type's result is an f32 result, rounded once more in each part. */
static double bound_in(const format *result, double bound) {
    if (!result->is_half) {
        return bound;
    }
    return (result->is_complex ? M_SQRT1_2 : 0.5) + ldexp(bound, result->precision - FLT_MANT_DIG);
}

static double plain_bound(const verdict *record) {
    if (record->region && record->region->bound_outside != 0) {
        return record->region->bound_outside;
    }
    if (record->result.is_complex) {
        return COMPLEX_BOUND;
    }
    double bound = function_op(record->subject).ulp;
    /* abs is exact on real numbers, but is hypot on complex ones. */
    return record->operand.is_complex ? fmax(bound, 1) : bound;
}

verdict judge_start(const function *subject, const kernel *opened) {
    verdict record = {.subject = subject,
                      .region = region_find(subject, opened->operand.dtype),
                      .operand = opened->operand,
                      .result = format_of(opened->result),
                      .skips_subnormals = opened->host->flushes_subnormals};
    record.plain.bound = bound_in(&record.result, plain_bound(&record));
    record.in_region.bound = record.region ? bound_in(&record.result, record.region->bound) : 0;
    return record;
}

/* An infinite result stands for every number from 2^(max_exponent + 1) up. */
static void find_distance(mpfr_ptr distance, const format *type, double result, mpfr_srcptr exact) {
    if (!mpfr_number_p(exact) || isnan(result)) {
        double expected = mpfr_get_d(exact, MPFR_RNDN);
        bool agrees = isnan(result) ? isnan(expected) : result == expected;
        mpfr_set_d(distance, agrees ? 0 : INFINITY, MPFR_RNDN);
    } else if (isinf(result)) {
        mpfr_set_si_2exp(distance, result < 0 ? -1 : 1, type->max_exponent + 1, MPFR_RNDN);
        mpfr_dim(distance, result < 0 ? exact : distance, result < 0 ? distance : exact, MPFR_RNDN);
    } else {
        mpfr_sub_d(distance, exact, result, MPFR_RNDN);
    }
}

/* Of the parts that are finite. It is rounded down, so that it stays in its binade. */
static void find_modulus(mpfr_ptr modulus, mpc_srcptr exact) {
    mpfr_srcptr parts[] = {mpc_realref(exact), mpc_imagref(exact)};
    mpfr_set_zero(modulus, 1);
    for (size_t index = 0; index < LENGTH(parts); index++) {
        if (mpfr_regular_p(parts[index])) {
            mpfr_hypot(modulus, parts[index], modulus, MPFR_RNDZ);
        }
    }
}

static double error_in_ulp(const format *type, number result, mpc_srcptr exact, mpfr_srcptr magnitude) {
    /* An error that is measured against more than the result may carry it across zero. */
    bool has_sign = !type->is_complex && mpfr_cmpabs(magnitude, mpc_realref(exact)) <= 0;
    bool is_negative = mpfr_signbit(mpc_realref(exact));
    if (has_sign && result.real == 0 && (signbit(result.real) != 0) != is_negative) {
        return INFINITY;
    }
    MPFR_DECL_INIT(real, DBL_MANT_DIG);
    MPFR_DECL_INIT(imag, DBL_MANT_DIG);
    find_distance(real, type, result.real, mpc_realref(exact));
    find_distance(imag, type, result.imag, mpc_imagref(exact));
    mpfr_exp_t binade = 1 - type->max_exponent;
    if (mpfr_regular_p(magnitude) && mpfr_get_exp(magnitude) - 1 > binade) {
        binade = mpfr_get_exp(magnitude) - 1;
    }
    mpfr_mul_2si(real, real, type->precision - 1 - binade, MPFR_RNDN);
    mpfr_mul_2si(imag, imag, type->precision - 1 - binade, MPFR_RNDN);
    return hypot(mpfr_get_d(real, MPFR_RNDN), mpfr_get_d(imag, MPFR_RNDN));
}

static bool has_subnormal(const format *type, number value) {
    return format_is_subnormal(type, value.real) || format_is_subnormal(type, value.imag);
}

/* An infinite complex result is not normal. A complex product is its formula, so it loses a term that is
 * subnormal, which counts only in the lowest binades. */
static bool is_lost_to_flushing(const verdict *record, number expected) {
    double modulus = hypot(expected.real, expected.imag);
    bool loses_a_term = record->subject->overflows_freely && modulus < ldexp(FLT_MIN, FLT_MANT_DIG);
    return record->operand.is_complex && (loses_a_term || modulus > format_largest(&record->result));
}

static bool is_skipped(const verdict *record, const trial *judged, number expected) {
    if (record->subject->overflows_freely && record->operand.is_complex &&
        !(hypot(expected.real, expected.imag) < format_largest(&record->result))) {
        return true;
    }
    if (!record->skips_subnormals) {
        return false;
    }
    bool found = has_subnormal(&record->result, expected) || is_lost_to_flushing(record, expected);
    for (int index = 0; index < function_arity(record->subject); index++) {
        found = found || has_subnormal(&record->operand, judged->operands[index]);
    }
    return found;
}

/* An infinity has no direction at a pole, where an operand is 0, or where the unit of error is above the
 * result. As in C, any complex number with an infinite part then stands for it. */
static bool is_any_infinity(const verdict *record, const trial *judged, number expected, error_unit unit) {
    bool has_no_direction = unit.factor > ldexp(1, record->result.precision);
    for (int index = 0; index < function_arity(record->subject); index++) {
        number x = judged->operands[index];
        has_no_direction = has_no_direction || (x.real == 0 && x.imag == 0);
    }
    return record->operand.is_complex && has_no_direction &&
           hypot(expected.real, expected.imag) > format_largest(&record->result) &&
           (isinf(judged->result.real) || isinf(judged->result.imag));
}

static double judge_against(verdict *record, const trial *judged, mpc_srcptr exact) {
    number expected = {mpfr_get_d(mpc_realref(exact), MPFR_RNDN), mpfr_get_d(mpc_imagref(exact), MPFR_RNDN)};
    if (is_skipped(record, judged, expected)) {
        return 0;
    }
    MPFR_DECL_INIT(magnitude, DBL_MANT_DIG);
    find_modulus(magnitude, exact);
    error_unit unit = {0};
    if (record->region) {
        unit = record->region->unit(judged->operands, hypot(expected.real, expected.imag));
    }
    /* So large a factor leaves no digit right, and the kernel overflows in computing it. */
    if (unit.factor >= (record->result.part == FUSEL_F64 ? DBL_MAX : FLT_MAX)) {
        return 0;
    }
    bool is_inside = unit.factor != 0;
    if (is_inside && unit.magnitude != 0) {
        mpfr_set_d(magnitude, unit.magnitude, MPFR_RNDN);
    }
    double error = is_any_infinity(record, judged, expected, unit)
                       ? 0
                       : error_in_ulp(&record->result, judged->result, exact, magnitude);
    if (is_inside && isfinite(error)) {
        error /= unit.factor;
    }
    worst *kept = is_inside ? &record->in_region : &record->plain;
    if (kept->count++ == 0 || error > kept->error) {
        kept->error = error;
        kept->at = *judged;
        kept->expected = expected;
    }
    return error;
}

double judge_trial(verdict *record, const trial *judged) {
    mpc_t exact;
    mpc_init2(exact, EXACT_RESULT_BITS);
    function_exact(record->subject, record->operand.dtype, judged->operands, exact);
    double error = judge_against(record, judged, exact);
    mpc_clear(exact);
    return error;
}

void judge_screened_trial(verdict *record, const trial *judged, number estimate) {
    verdict guess = *record;
    mpc_t screen;
    mpc_init2(screen, DBL_MANT_DIG);
    mpc_set_d_d(screen, estimate.real, estimate.imag, MPC_RNDNN);
    double error = judge_against(&guess, judged, screen);
    mpc_clear(screen);
    worst *kept = guess.in_region.count > record->in_region.count ? &record->in_region : &record->plain;
    bool was_counted =
        guess.plain.count + guess.in_region.count > record->plain.count + record->in_region.count;
    if (was_counted && error + SCREEN_TOLERANCE < kept->error) {
        kept->count++;
    } else {
        judge_trial(record, judged);
    }
}

bool judge_passes(const verdict *record) {
    return record->plain.error <= record->plain.bound && record->in_region.error <= record->in_region.bound;
}

__attribute__((format(printf, 2, 3))) static void append(description *out, const char *pattern, ...) {
    size_t length = strlen(out->text);
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(out->text + length, sizeof out->text - length, pattern, arguments);
    va_end(arguments);
}

static void append_number(description *out, const char *before, const format *type, number value) {
    int digits = type->part == FUSEL_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    append(out, "%s%.*g", before, digits, value.real);
    if (type->is_complex) {
        append(out, "%+.*gj", digits, value.imag);
    }
}

description judge_describe_trial(const verdict *record, const trial *judged, number expected) {
    static const char *const labels[MAX_OPERANDS] = {"x = ", ", y = ", ", z = "};
    description out = {""};
    for (int index = 0; index < MAX_OPERANDS && index < function_arity(record->subject); index++) {
        append_number(&out, labels[index], &record->operand, judged->operands[index]);
    }
    append_number(&out, " gives ", &record->result, judged->result);
    append_number(&out, " for ", &record->result, expected);
    return out;
}

static void append_worst(description *out, const verdict *record, const worst *kept, const char *measure) {
    append(out, "%.4g %s (bound %.4g%s) in %llu inputs: %s", kept->error, measure, kept->bound,
           kept->error <= kept->bound ? "" : ", EXCEEDED", (unsigned long long)kept->count,
           judge_describe_trial(record, &kept->at, kept->expected).text);
}

description judge_describe(const verdict *record) {
    description out = {""};
    append(&out, "%s %s: ", record->subject->text, fusel_dtype_name(record->operand.dtype));
    append_worst(&out, record, &record->plain, "ULP");
    if (record->in_region.count) {
        append(&out, "\n    where %s: ", record->region->where);
        append_worst(&out, record, &record->in_region, record->region->measure);
    }
    return out;
}
