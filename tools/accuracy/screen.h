/* The unary functions that libm lacks, in double precision: quick, and good enough to find where an f32
 * kernel is worst. No reported error comes from them. */
#ifndef ACCURACY_SCREEN_H
#define ACCURACY_SCREEN_H

#define SELU_SCALE 1.0507009873554805
#define SELU_ALPHA 1.6732632423543772
enum { GELU_CUBIC_MILLIONTHS = 44715, SOFTPLUS_THRESHOLD = 20 };

typedef double screen_function(double x);

screen_function screen_reciprocal, screen_rsqrt, screen_logit, screen_sinc, screen_angle, screen_erfinv,
    screen_digamma, screen_sigmoid, screen_logsigmoid, screen_silu, screen_mish, screen_softplus, screen_elu,
    screen_selu, screen_tanhshrink, screen_gelu, screen_gelu_tanh;

#endif
