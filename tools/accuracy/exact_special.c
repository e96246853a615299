/* References for the special functions that MPFR lacks. */
#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "tools/accuracy/exact.h"
#include "tools/accuracy/screen.h"

#define WORKING(name) EXACT_WORKING(name, result)

/* ---- The normal distribution ---- */

int exact_ndtr(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    WORKING(scaled);
    mpfr_sqrt_ui(scaled, 2, rounding);
    mpfr_div(scaled, x, scaled, rounding);
    mpfr_neg(scaled, scaled, rounding);
    mpfr_erfc(result, scaled, rounding);
    return mpfr_div_2ui(result, result, 1, rounding);
}

/* The logarithm of the density. */
static void log_density(mpfr_ptr result, mpfr_srcptr x) {
    mpfr_const_pi(result, MPFR_RNDN);
    mpfr_mul_2ui(result, result, 1, MPFR_RNDN);
    mpfr_log(result, result, MPFR_RNDN);
    mpfr_fma(result, x, x, result, MPFR_RNDN);
    mpfr_div_si(result, result, -2, MPFR_RNDN);
}

int exact_normal_pdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    log_density(result, x);
    return mpfr_exp(result, result, rounding);
}

/* Far below zero, ndtr(x) would underflow even in MPFR. There it is density(x) / (|x| + 1 / (|x| + 2 / ...)).
 */
int exact_log_ndtr(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    enum { FAR = -1000, LEVELS = 8 };
    WORKING(term);
    if (mpfr_nan_p(x) || mpfr_sgn(x) > 0) {
        mpfr_neg(term, x, rounding);
        exact_ndtr(result, term, rounding);
        mpfr_neg(result, result, rounding);
        return mpfr_log1p(result, result, rounding);
    }
    if (mpfr_cmp_si(x, FAR) > 0) {
        exact_ndtr(result, x, rounding);
        return mpfr_log(result, result, rounding);
    }
    mpfr_neg(term, x, rounding);
    for (unsigned level = LEVELS; level > 0; level--) {
        mpfr_ui_div(term, level, term, rounding);
        mpfr_sub(term, term, x, rounding);
    }
    mpfr_log(term, term, rounding);
    log_density(result, x);
    return mpfr_sub(result, result, term, rounding);
}

/* ndtri(p) for a p up to 1/2, to at least 20 bits. */
static double estimate_ndtri(double p) {
    enum { STEPS = 8 };
    if (p > 0x1p-30) {
        return M_SQRT2 * screen_erfinv(2 * p - 1);
    }
    double root = sqrt(-2 * log(p));
    for (int step = 0; step < STEPS; step++) {
        root = sqrt(-2 * (log(p) + log(sqrt(2 * M_PI) * (root + 1 / (root + 2 / (root + 3 / root))))));
    }
    return -root;
}

/* Newton's method, each step of which doubles the good bits. */
int exact_ndtri(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_prec_t settled_bits = mpfr_get_prec(result) / 2 - 2;
    double p = mpfr_get_d(x, rounding);
    double smaller = fmin(p, 1 - p);
    if (!(smaller > 0) || mpfr_cmp_d(x, 0.5) == 0) {
        return mpfr_set_d(result, screen_erfinv(p < 0 ? NAN : 2 * p - 1), rounding);
    }
    WORKING(step);
    WORKING(slope);
    WORKING(target);
    mpfr_ui_sub(target, 1, x, rounding);
    mpfr_min(target, target, x, rounding);
    mpfr_set_d(result, estimate_ndtri(smaller), rounding);
    do {
        exact_ndtr(step, result, rounding);
        mpfr_sub(step, step, target, rounding);
        log_density(slope, result);
        mpfr_exp(slope, slope, rounding);
        mpfr_div(step, step, slope, rounding);
        mpfr_sub(result, result, step, rounding);
    } while (mpfr_regular_p(step) && mpfr_get_exp(step) > mpfr_get_exp(result) - settled_bits);
    return mpfr_setsign(result, result, mpfr_cmp_d(x, 0.5) < 0, rounding);
}

/* ---- The gamma function's kin ---- */

/* Steps up, and ends with the asymptotic series, whose coefficients are the Bernoulli numbers. */
static void trigamma_of_positive(mpfr_ptr result, mpfr_srcptr x) {
    enum { ASYMPTOTIC = 40 };
    static const int bernoulli[][2] = {{-3617, 510}, {7, 6},  {-691, 2730}, {5, 66},
                                       {-1, 30},     {1, 42}, {-1, 30},     {1, 6}};
    WORKING(a);
    WORKING(term);
    WORKING(series);
    mpfr_set_ui(result, 0, MPFR_RNDN);
    for (mpfr_set(a, x, MPFR_RNDN); mpfr_cmp_ui(a, ASYMPTOTIC) < 0; mpfr_add_ui(a, a, 1, MPFR_RNDN)) {
        mpfr_sqr(term, a, MPFR_RNDN);
        mpfr_ui_div(term, 1, term, MPFR_RNDN);
        mpfr_add(result, result, term, MPFR_RNDN);
    }
    mpfr_set_ui(series, 0, MPFR_RNDN);
    for (size_t index = 0; index < sizeof bernoulli / sizeof *bernoulli; index++) {
        mpfr_set_si(term, bernoulli[index][0], MPFR_RNDN);
        mpfr_div_si(term, term, bernoulli[index][1], MPFR_RNDN);
        mpfr_add(series, series, term, MPFR_RNDN);
        mpfr_div(series, series, a, MPFR_RNDN);
        mpfr_div(series, series, a, MPFR_RNDN);
    }
    mpfr_d_div(term, 0.5, a, MPFR_RNDN);
    mpfr_add(series, series, term, MPFR_RNDN);
    mpfr_add_ui(series, series, 1, MPFR_RNDN);
    mpfr_div(series, series, a, MPFR_RNDN);
    mpfr_add(result, result, series, MPFR_RNDN);
}

int exact_trigamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    if (mpfr_nan_p(x) || mpfr_sgn(x) > 0) {
        trigamma_of_positive(result, x);
        return 0;
    }
    WORKING(term);
    WORKING(pi);
    mpfr_ui_sub(term, 1, x, rounding);
    trigamma_of_positive(result, term);
    mpfr_sinpi(term, x, rounding);
    mpfr_const_pi(pi, rounding);
    mpfr_div(term, pi, term, rounding);
    return mpfr_fms(result, term, term, result, rounding);
}

static bool is_pole(mpfr_srcptr x) {
    return mpfr_integer_p(x) && mpfr_sgn(x) <= 0;
}

/* The sum of the operands is exact, and the three terms have as many more bits as they can cancel. Where the
 * poles of gamma(a) and gamma(a + b) meet, the limit is beta(1 - a - b, b), as in SciPy. */
int exact_betaln(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    mpfr_srcptr a = mpfr_less_p(x, y) ? x : y;
    mpfr_srcptr b = mpfr_less_p(x, y) ? y : x;
    if (!mpfr_number_p(a) || !mpfr_number_p(b)) {
        double lower = mpfr_get_d(a, rounding);
        bool is_defined = lower > -INFINITY && !mpfr_nan_p(b);
        return mpfr_set_d(result, is_defined ? (lower > 0 ? -INFINITY : INFINITY) : NAN, rounding);
    }
    MPFR_DECL_INIT(sum, DBL_MAX_EXP - DBL_MIN_EXP + 2 * DBL_MANT_DIG);
    mpfr_add(sum, a, b, rounding);
    if (is_pole(a) && is_pole(sum) && !is_pole(b)) {
        mpfr_ui_sub(sum, 1, sum, rounding);
        return exact_betaln(result, sum, b, rounding);
    }
    if (is_pole(a) || is_pole(b)) {
        return mpfr_set_d(result, INFINITY, rounding);
    }
    mpfr_exp_t largest = mpfr_get_exp(mpfr_cmpabs(a, b) > 0 ? a : b);
    mpfr_t total;
    mpfr_t term;
    mpfr_inits2(mpfr_get_prec(result) + (largest > 0 ? largest : 0), total, term, NULL);
    exact_lgamma(total, b, rounding);
    exact_lgamma(term, sum, rounding);
    mpfr_sub(total, total, term, rounding);
    exact_lgamma(term, a, rounding);
    mpfr_add(result, total, term, rounding);
    mpfr_clears(total, term, NULL);
    return 0;
}

/* ---- Bessel functions ---- */

/* The power series, whose terms all have one sign. Past every float, the result is given as infinite. */
static int bessel(mpfr_ptr result, mpfr_srcptr x, unsigned order) {
    enum { OVERFLOWED = 720 };
    WORKING(term);
    WORKING(quarter_square);
    mpfr_div_2ui(term, x, 1, MPFR_RNDN);
    mpfr_sqr(quarter_square, term, MPFR_RNDN);
    mpfr_pow_ui(term, term, order, MPFR_RNDN);
    if (mpfr_nan_p(x) || mpfr_cmpabs_ui(x, OVERFLOWED) > 0) {
        return mpfr_mul_d(result, term, mpfr_nan_p(x) ? NAN : INFINITY, MPFR_RNDN);
    }
    mpfr_set(result, term, MPFR_RNDN);
    for (unsigned long k = 1;
         mpfr_regular_p(term) && mpfr_get_exp(term) > mpfr_get_exp(result) - mpfr_get_prec(result); k++) {
        mpfr_mul(term, term, quarter_square, MPFR_RNDN);
        mpfr_div_ui(term, term, k * (k + order), MPFR_RNDN);
        mpfr_add(result, result, term, MPFR_RNDN);
    }
    return 0;
}

int exact_i0(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    (void)rounding;
    return bessel(result, x, 0);
}

int exact_i1(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    (void)rounding;
    return bessel(result, x, 1);
}
