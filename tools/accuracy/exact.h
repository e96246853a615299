/* References for the functions that MPFR and MPC lack, with those libraries' signatures.
 * Each is good to about 80 bits, and what it returns means nothing. For a longer result it also works with
 * more bits, so that what error remains is smooth, and drops out of a difference. */
#ifndef ACCURACY_EXACT_H
#define ACCURACY_EXACT_H

#include <stdint.h> /* before MPFR, which looks for it */

#include <mpc.h>

/* Leaves over 80 bits after a subtraction that cancels as much as f64 operands can. */
enum { EXACT_WORKING_BITS = 192, EXACT_RESULT_BITS = 96, EXACT_MOST_BITS = 4096 };

static inline mpfr_prec_t exact_working_bits(mpfr_srcptr result) {
    return mpfr_get_prec(result) > EXACT_WORKING_BITS ? mpfr_get_prec(result) : EXACT_WORKING_BITS;
}

/* Declares a number on the stack, for the work towards a result of at most EXACT_MOST_BITS. */
#define EXACT_WORKING(name, result)                                                                          \
    mp_limb_t name##_limbs[EXACT_MOST_BITS / GMP_NUMB_BITS];                                                 \
    mpfr_t name;                                                                                             \
    (mpfr_custom_init_set)(name, MPFR_NAN_KIND, 0, exact_working_bits(result), name##_limbs)

typedef int exact_unary(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
typedef int exact_binary(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
typedef int exact_ternary(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z, mpfr_rnd_t rounding);
typedef int exact_complex_unary(mpc_ptr result, mpc_srcptr x, mpc_rnd_t rounding);
typedef int exact_complex_binary(mpc_ptr result, mpc_srcptr x, mpc_srcptr y, mpc_rnd_t rounding);

exact_unary exact_reciprocal, exact_rsqrt, exact_sinc, exact_angle, exact_erfinv, exact_lgamma, exact_logit,
    exact_sigmoid, exact_logsigmoid, exact_silu, exact_mish, exact_selu, exact_tanhshrink, exact_gelu,
    exact_gelu_tanh, exact_normal_pdf, exact_ndtr, exact_log_ndtr, exact_ndtri, exact_trigamma, exact_i0,
    exact_i1;
exact_binary exact_remainder, exact_logaddexp, exact_logaddexp2, exact_clamped_logit, exact_xlogy, exact_elu,
    exact_celu, exact_xlog1py, exact_betaln;
exact_ternary exact_softplus;

exact_complex_unary exact_complex_abs, exact_complex_angle, exact_complex_sgn, exact_complex_reciprocal,
    exact_complex_rsqrt, exact_complex_exp2, exact_complex_expm1, exact_complex_log2, exact_complex_log10,
    exact_complex_log1p, exact_complex_tan, exact_complex_tanh, exact_complex_acosh, exact_complex_sigmoid,
    exact_complex_tanhshrink;
exact_complex_binary exact_complex_pow, exact_polar;

#endif
