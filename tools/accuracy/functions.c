/* The table of the functions whose error is measured. */
#include "tools/accuracy/functions.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A unary function that MPFR and libm both have, and one that neither has. */
#define STANDARD(name) .text = #name "(x)", .unary = mpfr_##name, .screen = name
#define COMPOSED(name) .text = #name "(x)", .unary = exact_##name, .screen = screen_##name

enum { EVEN = 1, ODD = -1 };

/* Parameters are exact in every dtype, and so is the input at which each threshold falls. */
const function functions[] = {
    {.text = "mul(x, y)", .binary = mpfr_mul, .complex_binary = mpc_mul, .overflows_freely = true},
    {.text = "div(x, y)", .binary = mpfr_div, .complex_binary = mpc_div},
    {.text = "remainder(x, y)", .binary = exact_remainder, .reach = 1000},
    {.text = "fmod(x, y)", .binary = mpfr_fmod, .reach = 1000},
    {.text = "fma(x, y, z)", .ternary = mpfr_fma, .hard = HARD_CANCELLATION},
    {.text = "abs(x)", .complex_unary = exact_complex_abs},
    {.text = "sgn(x)", .complex_unary = exact_complex_sgn},
    {.text = "square(x)", .complex_unary = mpc_sqr, .overflows_freely = true},
    {COMPOSED(reciprocal), .complex_unary = exact_complex_reciprocal},
    {.text = "reciprocal_like(x)", .complex_unary = exact_complex_reciprocal},
    {.text = "pow(x, y)", .binary = mpfr_pow, .complex_binary = exact_complex_pow, .hard = HARD_POWERS},
    {.text = "pow(x, 2.5)", .binary = mpfr_pow, .parameters = {2.5}},
    {.text = "pow(x, 1.5)", .binary = mpfr_pow, .parameters = {1.5}},
    {.text = "pow(x, -0.5)", .binary = mpfr_pow, .parameters = {-0.5}},
    {.text = "pow(x, 15)", .binary = mpfr_pow, .parameters = {15}},
    {.text = "pow(x, -15)", .binary = mpfr_pow, .parameters = {-15}},
    {.text = "float_power(x, y)",
     .binary = mpfr_pow,
     .complex_binary = exact_complex_pow,
     .hard = HARD_POWERS},

    {STANDARD(exp), .complex_unary = mpc_exp, .reach = 90},
    {STANDARD(exp2), .complex_unary = exact_complex_exp2, .reach = 130},
    {STANDARD(expm1), .complex_unary = exact_complex_expm1, .reach = 40, .landmarks = {M_LN2 / 2, M_LN2}},
    {STANDARD(log), .complex_unary = mpc_log, .landmarks = {M_SQRT1_2, M_SQRT2, M_E}},
    {STANDARD(log2), .complex_unary = exact_complex_log2, .landmarks = {M_SQRT1_2, M_SQRT2}},
    {STANDARD(log10), .complex_unary = exact_complex_log10, .landmarks = {M_SQRT1_2, M_SQRT2, 10, 1000}},
    {STANDARD(log1p), .complex_unary = exact_complex_log1p, .landmarks = {1 - M_SQRT1_2, M_SQRT2 - 1}},
    {.text = "logaddexp(x, y)", .binary = exact_logaddexp, .reach = 40, .hard = HARD_UNIT_SUMS},
    {.text = "logaddexp2(x, y)", .binary = exact_logaddexp2, .reach = 60, .hard = HARD_UNIT_SUMS},
    {COMPOSED(logit), .reach = 1, .landmarks = {0.25, 0.75}},
    {.text = "logit(x, 0.125)",
     .binary = exact_clamped_logit,
     .parameters = {0.125},
     .reach = 1,
     .landmarks = {0.125, 0.875}},
    {.text = "xlogy(x, y)", .binary = exact_xlogy},
    {.text = "xlog1py(x, y)", .binary = exact_xlog1py},
    {STANDARD(sqrt), .complex_unary = mpc_sqrt},
    {COMPOSED(rsqrt), .complex_unary = exact_complex_rsqrt},
    {STANDARD(cbrt), .landmarks = {8, 27}},
    {.text = "hypot(x, y)", .binary = mpfr_hypot},

    {STANDARD(sin), .complex_unary = mpc_sin, .parity = ODD, .reach = 100, .hard = HARD_QUARTER_TURNS},
    {STANDARD(cos), .complex_unary = mpc_cos, .parity = EVEN, .reach = 100, .hard = HARD_QUARTER_TURNS},
    {STANDARD(tan), .complex_unary = exact_complex_tan, .parity = ODD, .reach = 100, .landmarks = {M_PI_4},
     .hard = HARD_QUARTER_TURNS},
    {STANDARD(asin), .complex_unary = mpc_asin, .reach = 1, .landmarks = {M_SQRT1_2}},
    {STANDARD(acos), .complex_unary = mpc_acos, .reach = 1, .landmarks = {M_SQRT1_2}},
    {STANDARD(atan), .complex_unary = mpc_atan, .landmarks = {M_SQRT2 - 1, M_SQRT2 + 1}},
    {.text = "atan2(x, y)", .binary = mpfr_atan2},
    {COMPOSED(sinc)},
    {STANDARD(sinh), .complex_unary = mpc_sinh, .reach = 40},
    {STANDARD(cosh), .complex_unary = mpc_cosh, .reach = 40},
    {STANDARD(tanh), .complex_unary = exact_complex_tanh, .reach = 20, .landmarks = {9.01, 19.06}},
    {STANDARD(asinh), .complex_unary = mpc_asinh},
    {STANDARD(acosh), .complex_unary = exact_complex_acosh},
    {STANDARD(atanh), .complex_unary = mpc_atanh, .reach = 1},

    {STANDARD(erf), .reach = 6, .landmarks = {3.92, 5.92}},
    {STANDARD(erfc), .reach = 28, .landmarks = {9.19, 10.05, 26.54, 27.23}},
    {COMPOSED(erfinv), .reach = 1},
    {.text = "normal_pdf(x)",
     .unary = exact_normal_pdf,
     .reach = 15,
     .landmarks = {13.15, 14.36, 37.62, 38.58}},
    {.text = "ndtr(x)", .unary = exact_ndtr, .reach = 15, .landmarks = {12.95, 14.17, 37.52, 38.48}},
    {.text = "log_ndtr(x)",
     .unary = exact_log_ndtr,
     .reach = 15,
     .landmarks = {14.75, 38.75, 2.6e19, 1.9e154}},
    {.text = "ndtri(x)", .unary = exact_ndtri, .reach = 1, .landmarks = {0.25, 2.189e-27}},
    {.text = "gamma(x)", .unary = mpfr_gamma, .reach = 45, .landmarks = {24, 35.04, 171.62, 177.5, 0x1p-60}},
    {.text = "lgamma(x)",
     .unary = exact_lgamma,
     .screen = lgamma,
     .reach = 20,
     .landmarks = {1.4616321449683623, 2.4570247382208006, 2.7476826467274127, 3.14358088834998,
                   3.955294284858598, 4.085e36, 2.56e305}},
    {.text = "digamma(x)",
     .unary = mpfr_digamma,
     .screen = screen_digamma,
     .reach = 20,
     .landmarks = {1.4616321449683623, 0.5040830082644554, 1.5734984731623904, 2.6107208684441447}},
    {.text = "trigamma(x)", .unary = exact_trigamma, .reach = 20},
    {.text = "betaln(x, y)", .binary = exact_betaln, .reach = 20, .landmarks = {8}},
    {.text = "i0(x)", .unary = exact_i0, .reach = 40, .landmarks = {32, 91.9, 713.98}},
    {.text = "i1(x)", .unary = exact_i1, .reach = 40, .landmarks = {32, 91.9, 713.98}},

    {COMPOSED(sigmoid), .complex_unary = exact_complex_sigmoid, .reach = 40},
    {COMPOSED(logsigmoid), .reach = 40},
    {COMPOSED(silu), .reach = 40, .landmarks = {91.86, 108.66, 714.97, 751.76}},
    {COMPOSED(mish), .reach = 40, .landmarks = {91.86, 108.66, 714.97, 751.76}},
    {.text = "softplus(x)",
     .ternary = exact_softplus,
     .parameters = {1, SOFTPLUS_THRESHOLD},
     .screen = screen_softplus,
     .reach = 40,
     .landmarks = {SOFTPLUS_THRESHOLD}},
    {.text = "softplus(x, 0.75, 6)",
     .ternary = exact_softplus,
     .parameters = {0.75, 6},
     .reach = 120,
     .landmarks = {8}},
    {.text = "softplus(x, -2, 2000)",
     .ternary = exact_softplus,
     .parameters = {-2, 2000},
     .reach = 400,
     .landmarks = {1000}},
    {.text = "elu(x)", .binary = exact_elu, .parameters = {1}, .screen = screen_elu},
    {.text = "elu(x, 1.75)", .binary = exact_elu, .parameters = {1.75}},
    {.text = "celu(x)", .binary = exact_celu, .parameters = {1}, .screen = screen_elu},
    {.text = "celu(x, 0.375)", .binary = exact_celu, .parameters = {0.375}},
    {.text = "celu(x, 3)", .binary = exact_celu, .parameters = {3}},
    {COMPOSED(selu)},
    {COMPOSED(tanhshrink), .complex_unary = exact_complex_tanhshrink, .landmarks = {4.493409457909064}},
    {COMPOSED(gelu), .reach = 14, .landmarks = {13.15, 14.35, 37.62, 38.58}},
    {COMPOSED(gelu_tanh), .reach = 11, .landmarks = {10.1, 10.77, 21.17, 21.55}},

    {.text = "polar(x, y)", .real_to_complex = exact_polar, .reach = 100, .hard = HARD_QUARTER_TURNS},
    {COMPOSED(angle), .complex_unary = exact_complex_angle},
};

const int function_count = LENGTH(functions);

int function_arity(const function *subject) {
    const char *arguments = strchr(subject->text, '(');
    return 1 + (strchr(arguments, 'y') != NULL) + (strchr(arguments, 'z') != NULL);
}

bool function_calls(const function *subject, const char *op_name) {
    size_t length = strlen(op_name);
    return strncmp(subject->text, op_name, length) == 0 && subject->text[length] == '(';
}

fusel_op_info function_op(const function *subject) {
    fusel_op_info op;
    for (size_t index = 0; fusel_describe_op(index, &op); index++) {
        if (function_calls(subject, op.name)) {
            return op;
        }
    }
    abort(); /* the table above names an op that does not exist */
}

bool function_takes(const function *subject, fusel_dtype dtype) {
    if (format_of(dtype).is_complex) {
        return subject->complex_unary || subject->complex_binary;
    }
    return subject->unary || subject->binary || subject->ternary || subject->real_to_complex;
}

void function_apply(const function *subject, bool is_complex, mpc_t *x, mpc_ptr result) {
    mpfr_ptr real = mpc_realref(result);
    mpfr_set_zero(mpc_imagref(result), 1);
    if (is_complex && subject->complex_unary) {
        subject->complex_unary(result, x[0], MPC_RNDNN);
    } else if (is_complex) {
        subject->complex_binary(result, x[0], x[1], MPC_RNDNN);
    } else if (subject->real_to_complex) {
        subject->real_to_complex(result, x[0], x[1], MPC_RNDNN);
    } else if (subject->unary) {
        subject->unary(real, mpc_realref(x[0]), MPFR_RNDN);
    } else if (subject->binary) {
        subject->binary(real, mpc_realref(x[0]), mpc_realref(x[1]), MPFR_RNDN);
    } else {
        subject->ternary(real, mpc_realref(x[0]), mpc_realref(x[1]), mpc_realref(x[2]), MPFR_RNDN);
    }
}

void function_exact(const function *subject, fusel_dtype dtype, const number *operands, mpc_ptr result) {
    int arity = function_arity(subject);
    mpc_t x[MAX_OPERANDS];
    for (int index = 0; index < MAX_OPERANDS; index++) {
        number value = index < arity ? operands[index] : (number){subject->parameters[index - arity], 0};
        mpc_init2(x[index], DBL_MANT_DIG);
        mpc_set_d_d(x[index], value.real, value.imag, MPC_RNDNN);
    }
    function_apply(subject, format_of(dtype).is_complex, x, result);
    for (int index = 0; index < MAX_OPERANDS; index++) {
        mpc_clear(x[index]);
    }
}
