/* The recipes that ir/ops.def names for bools, integers and floats, by the file that defines them.
 * A file whose inner steps also serve other recipes has a header of its own, which this one includes. */
#ifndef IR_RECIPES_RECIPES_H
#define IR_RECIPES_RECIPES_H

#include "ir/recipes/arithmetic.h"
#include "ir/recipes/exponential.h"
#include "ir/recipes/logarithm.h"
#include "ir/recipes/predicates.h"

/* ---- activation.c ---- */
ir_value ir_sigmoid(ir_builder *ir, ir_value x);
ir_value ir_silu(ir_builder *ir, ir_value x);
ir_value ir_gelu_tanh(ir_builder *ir, ir_value x);
ir_value ir_mish(ir_builder *ir, ir_value x);
ir_value ir_logsigmoid(ir_builder *ir, ir_value x);
ir_value ir_softplus(ir_builder *ir, ir_value x, ir_value beta, ir_value threshold);
ir_value ir_elu(ir_builder *ir, ir_value x, ir_value alpha);
ir_value ir_celu(ir_builder *ir, ir_value x, ir_value alpha);
ir_value ir_selu(ir_builder *ir, ir_value x);
ir_value ir_tanhshrink(ir_builder *ir, ir_value x);

/* ---- bessel.c ---- */
ir_value ir_i0(ir_builder *ir, ir_value x);
ir_value ir_i1(ir_builder *ir, ir_value x);

/* ---- division.c ---- */
/* These take floats, and give NumPy's bits. */
ir_value ir_floor_divide(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_trunc_divide(ir_builder *ir, ir_value a, ir_value b);
/* The remainder that has the sign of b. */
ir_value ir_remainder(ir_builder *ir, ir_value a, ir_value b);
/* The remainder that has the sign of a. */
ir_value ir_fmod(ir_builder *ir, ir_value a, ir_value b);

/* ---- error_function.c ---- */
ir_value ir_erf(ir_builder *ir, ir_value x);
ir_value ir_erfc(ir_builder *ir, ir_value x);
ir_value ir_erfinv(ir_builder *ir, ir_value x);
/* gelu is accurate for large negative x too. At -inf it is NaN, as in PyTorch. */
ir_value ir_gelu(ir_builder *ir, ir_value x);
ir_value ir_normal_pdf(ir_builder *ir, ir_value x);
ir_value ir_ndtr(ir_builder *ir, ir_value x);
ir_value ir_log_ndtr(ir_builder *ir, ir_value x);
ir_value ir_ndtri(ir_builder *ir, ir_value p);

/* ---- gamma.c ---- */
/* These two have zeros between the negative integers. Near those, only the absolute error is small. */
ir_value ir_lgamma(ir_builder *ir, ir_value x);
/* digamma is -inf at 0, inf at -0, and NaN at the negative integers. */
ir_value ir_digamma(ir_builder *ir, ir_value x);
/* trigamma is inf at zero and at the negative integers. */
ir_value ir_trigamma(ir_builder *ir, ir_value x);
/* gamma is inf at 0, -inf at -0, and NaN at the negative integers. */
ir_value ir_gamma(ir_builder *ir, ir_value x);
/* Where the beta function is near 1, only the absolute error is small. */
ir_value ir_betaln(ir_builder *ir, ir_value x, ir_value y);

/* ---- hyperbolic.c ---- */
ir_value ir_sinh(ir_builder *ir, ir_value x);
ir_value ir_cosh(ir_builder *ir, ir_value x);
ir_value ir_tanh(ir_builder *ir, ir_value x);

/* ---- integer_division.c ---- */
/* In all four, the lowest integer divided by -1 gives itself, and a zero divisor gives an arbitrary value.
 * These two are Python's // and %. */
ir_value ir_integer_floor_divide(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_integer_remainder(ir_builder *ir, ir_value a, ir_value b);
/* These two are C's / and %. */
ir_value ir_integer_trunc_divide(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_integer_fmod(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_gcd(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_lcm(ir_builder *ir, ir_value a, ir_value b);

/* ---- inverse_hyperbolic.c ---- */
ir_value ir_asinh(ir_builder *ir, ir_value x);
ir_value ir_acosh(ir_builder *ir, ir_value x);
ir_value ir_atanh(ir_builder *ir, ir_value x);

/* ---- inverse_trigonometric.c ---- */
ir_value ir_asin(ir_builder *ir, ir_value x);
ir_value ir_acos(ir_builder *ir, ir_value x);
ir_value ir_atan(ir_builder *ir, ir_value x);
ir_value ir_atan2(ir_builder *ir, ir_value y, ir_value x);
/* The angle of a real number: pi for -0 and below, and 0 for +0 and above. */
ir_value ir_angle(ir_builder *ir, ir_value x);

/* ---- parts.c ---- */
ir_value ir_ceil(ir_builder *ir, ir_value x);
ir_value ir_frac(ir_builder *ir, ir_value x);
ir_value ir_with_sign_of(ir_builder *ir, ir_value x, ir_value sign);
ir_value ir_ldexp(ir_builder *ir, ir_value x, ir_value exponent);
/* These two depend on the stored format, so they get f16 and bf16 as they are, not widened to f32. */
ir_value ir_nextafter(ir_builder *ir, ir_value x, ir_value target);
ir_value ir_nan_to_num(ir_builder *ir, ir_value x, ir_value nan, ir_value highest, ir_value lowest);

/* ---- piecewise.c ---- */
ir_value ir_sign(ir_builder *ir, ir_value x);
ir_value ir_heaviside(ir_builder *ir, ir_value x, ir_value at_zero);
ir_value ir_threshold(ir_builder *ir, ir_value x, ir_value threshold, ir_value value);
ir_value ir_relu(ir_builder *ir, ir_value x);
ir_value ir_relu6(ir_builder *ir, ir_value x);
ir_value ir_leaky_relu(ir_builder *ir, ir_value x, ir_value slope);
ir_value ir_hardsigmoid(ir_builder *ir, ir_value x);
ir_value ir_hardswish(ir_builder *ir, ir_value x);
ir_value ir_hardshrink(ir_builder *ir, ir_value x, ir_value lambda);
ir_value ir_softshrink(ir_builder *ir, ir_value x, ir_value lambda);
ir_value ir_softsign(ir_builder *ir, ir_value x);

/* ---- power.c ---- */
ir_value ir_pow(ir_builder *ir, ir_value x, ir_value y);
ir_value ir_rsqrt(ir_builder *ir, ir_value x);
ir_value ir_cbrt(ir_builder *ir, ir_value x);
ir_value ir_hypot(ir_builder *ir, ir_value x, ir_value y);

/* ---- rounding.c ---- */
/* `decimals` may be IR_NONE. */
ir_value ir_round(ir_builder *ir, ir_value x, ir_value decimals);
ir_value ir_round_integer(ir_builder *ir, ir_value x, ir_value decimals);
ir_value ir_to_integer(ir_builder *ir, ir_value x);
/* 1 / x, rounded toward zero. It is 0 for x = 0. */
ir_value ir_integer_reciprocal(ir_builder *ir, ir_value x);

/* ---- selection.c ---- */
/* These take any real type. If either operand is NaN, so is the result, and -0 counts as less than +0. */
ir_value ir_minimum(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_maximum(ir_builder *ir, ir_value a, ir_value b);
/* These take floats. If one operand is NaN, the result is the other. */
ir_value ir_fmin(ir_builder *ir, ir_value a, ir_value b);
ir_value ir_fmax(ir_builder *ir, ir_value a, ir_value b);
/* Either bound may be IR_NONE. */
ir_value ir_clamp(ir_builder *ir, ir_value x, ir_value low, ir_value high);

/* ---- trigonometric.c ---- */
/* If a program takes several of these of one x, all but their last few operations are computed only once. */
ir_value ir_sin(ir_builder *ir, ir_value x);
ir_value ir_cos(ir_builder *ir, ir_value x);
ir_value ir_tan(ir_builder *ir, ir_value x);
ir_value ir_sinc(ir_builder *ir, ir_value x);

#endif
