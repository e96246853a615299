/* Seeded inputs that mix ordinary numbers, any bits, and the places where functions go wrong. */
#include "tools/accuracy/inputs.h"

#include <float.h>
#include <math.h>

#include "tests/support/random.h"

enum { DEFAULT_REACH = 10, MODERATE_BINADES = 30, CLOSEST_TURN_ODDS = 8 };

typedef struct source {
    const function *subject;
    const format *type;
    uint64_t *state;
} source;

static bool one_in(const source *from, int odds) {
    return random_below(from->state, odds) == 0;
}

static double either_sign(const source *from, double value) {
    return one_in(from, 2) ? -value : value;
}

/* Each binade from 2^low to 2^high is as likely as any other. */
static double across_binades(const source *from, int low, int high) {
    return ldexp(random_between(from->state, 1, 2), low + random_below(from->state, high - low));
}

/* At a distance of under 2^k floats, where k is uniform: from the center itself to a binade away. */
static double near(const source *from, double center) {
    uint64_t limit = UINT64_C(1) << random_below(from->state, from->type->precision);
    int64_t steps = (int64_t)(random_bits(from->state) % limit);
    return format_step(from->type, center, center != 0 && one_in(from, 2) ? -steps : steps);
}

static double ordinary(const source *from) {
    double reach = from->subject->reach != 0 ? from->subject->reach : (double)DEFAULT_REACH;
    reach = one_in(from, 2) ? reach : fmin(reach, 3);
    /* The second term fills the low bits of small numbers. */
    return random_between(from->state, -reach, reach) * random_between(from->state, 1 - 0x1p-20, 1);
}

static double landmark(const source *from) {
    int own_count = 0;
    while (own_count < MAX_LANDMARKS && from->subject->landmarks[own_count] != 0) {
        own_count++;
    }
    if (own_count && one_in(from, 2)) {
        return from->subject->landmarks[random_below(from->state, own_count)];
    }
    if (one_in(from, 2)) {
        return random_below(from->state, 5) / 2.0;
    }
    /* Half types are computed in f32, so its edges matter to them too. */
    format edges = from->type->is_half && one_in(from, 2) ? format_of(FUSEL_F32) : *from->type;
    /* The exponents of overflow, of cosh's overflow, of underflow and its end, and of the last fraction. */
    int top = edges.max_exponent;
    int exponents[] = {top + 1,         top + 2,         1 - top, 1 - top - edges.precision,
                       edges.precision, -edges.precision};
    int exponent = exponents[random_below(from->state, LENGTH(exponents))];
    double forms[] = {exponent, exponent * M_LN2, exponent * M_LN2 / 2, exp2(exponent), exp2(exponent / 2.0)};
    return fmin(forms[random_below(from->state, LENGTH(forms))], format_largest(from->type));
}

/* The float n * 2^exponent that is closest to a multiple of pi/2. Its n is the last denominator that fits
 * among the convergents of the continued fraction of 2^exponent / (pi/2). */
static double closest_to_quarter_turn(const format *type, int exponent) {
    MPFR_DECL_INIT(turns, DBL_MAX_EXP + EXACT_WORKING_BITS);
    MPFR_DECL_INIT(rest, EXACT_WORKING_BITS);
    mpfr_const_pi(turns, MPFR_RNDN);
    mpfr_ui_div(turns, 2, turns, MPFR_RNDN);
    mpfr_mul_2si(turns, turns, exponent, MPFR_RNDN);
    mpfr_frac(rest, turns, MPFR_RNDN);
    double before = 0;
    double denominator = 1;
    for (;;) {
        mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
        double next = floor(mpfr_get_d(rest, MPFR_RNDZ)) * denominator + before;
        if (next >= ldexp(1, type->precision)) {
            return ldexp(denominator, exponent);
        }
        before = denominator;
        denominator = next;
        mpfr_frac(rest, rest, MPFR_RNDN);
    }
}

static double quarter_turn(const source *from) {
    const format *type = from->type;
    if (one_in(from, CLOSEST_TURN_ODDS)) {
        int binade = random_below(from->state, type->max_exponent + 1);
        return closest_to_quarter_turn(type, binade + 1 - type->precision);
    }
    return near(from, M_PI_2 * floor(across_binades(from, 0, one_in(from, 2) ? 4 : type->precision)));
}

static double hard(const source *from) {
    if (from->subject->hard == HARD_QUARTER_TURNS || from->type->is_complex) {
        return quarter_turn(from);
    }
    return near(from, floor(across_binades(from, 0, one_in(from, 2) ? 6 : from->type->precision)) / 2);
}

static double any_real(const source *from) {
    switch (random_below(from->state, 6)) {
    case 0:
        return format_from_bits(from->type, random_bits(from->state));
    case 1:
        return either_sign(from, across_binades(from, -MODERATE_BINADES, MODERATE_BINADES));
    case 2:
        return either_sign(from, near(from, landmark(from)));
    case 3:
        return either_sign(from, hard(from));
    default:
        return ordinary(from);
    }
}

static double of_like_size(const source *from, double value) {
    return either_sign(from, one_in(from, 4) ? near(from, value) : value * across_binades(from, -4, 4));
}

static number any_complex(const source *from) {
    double real = any_real(from);
    switch (random_below(from->state, 8)) {
    case 0: { /* where the real part of log, or of log1p, cancels */
        double angle = one_in(from, 2) ? ordinary(from) : real;
        return (number){near(from, cos(angle) - one_in(from, 2)), sin(angle)};
    }
    case 1:
    case 2:
        return (number){real, of_like_size(from, real)};
    case 3:
    case 4:
        return (number){ordinary(from), ordinary(from)};
    default:
        return (number){real, any_real(from)};
    }
}

/* Makes the last operand depend on the others in the way that is hard for the function. */
static void relate(const source *from, number *operands) {
    double *x = &operands[0].real;
    double *y = &operands[1].real;
    switch (from->subject->hard) {
    case HARD_POWERS: {
        *x = format_round(from->type, one_in(from, 2) ? near(from, 1) : fabs(*x));
        double top = from->type->max_exponent + 1;
        double result_exponent = one_in(from, 4) ? top : random_between(from->state, 0, 1.25 * top);
        *y = near(from, either_sign(from, result_exponent) / log2(*x));
        if (one_in(from, 4)) {
            *x = -*x;
            *y = rint(*y);
        }
        break;
    }
    case HARD_UNIT_SUMS: {
        double scale = one_in(from, 2) ? 1 : M_LN2;
        *x = format_round(from->type, -fabs(*x));
        *y = near(from, log(-expm1(*x * scale)) / scale);
        break;
    }
    case HARD_CANCELLATION:
        operands[2].real = near(from, -*x * *y);
        break;
    case HARD_HALF_INTEGERS:
    case HARD_QUARTER_TURNS:
        *y = of_like_size(from, *x);
        break;
    }
}

static number any_number(const source *from) {
    if (!from->type->is_complex) {
        return (number){any_real(from), 0};
    }
    for (;;) {
        number value = any_complex(from);
        if (isfinite(format_round(from->type, value.real)) &&
            isfinite(format_round(from->type, value.imag))) {
            return value;
        }
    }
}

void inputs_draw(const function *subject, const format *type, uint64_t *state, number *operands) {
    source from = {subject, type, state};
    int arity = function_arity(subject);
    for (int index = 0; index < arity; index++) {
        operands[index] = any_number(&from);
    }
    if (arity > 1 && !type->is_complex && one_in(&from, 2)) {
        relate(&from, operands);
    }
    for (int index = 0; index < arity; index++) {
        operands[index] =
            (number){format_round(type, operands[index].real), format_round(type, operands[index].imag)};
    }
}
