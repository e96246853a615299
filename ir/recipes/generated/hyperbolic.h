/* Written by tools/coefficients/generate from hyperbolic.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_HYPERBOLIC_H
#define IR_RECIPES_GENERATED_HYPERBOLIC_H

#include "ir/recipes/polynomial.h"

/* From here on, tanh rounds to 1. */
static const ir_number tanh_limit = {0x1.28p3, 0x1.34p4};

/* The exponent field and first fraction bit of x + tanh_offset index the tables. */
static const ir_number tanh_offset = {0x1p0, 0x1.8p0};

/* Floats whose tanh is within 1/128 ULP of a float, and those floats. */
static const ir_numbers tanh_anchors = {
    IR_LIST(0x1.66665p0, 0x1.33333ap1, 0x1.e6665ep1, 0x1.73277ep2, 0x1.f70406p2, 0, 0, 0x1.66664ep-1),
    IR_LIST(0x1.cccccccccccb5p-1, 0x1.e666666666668p0, 0x1.a666666666665p1, 0x1.5333333333163p2,
            0x1.033333334759cp3, 0x1.833333f730e0ap3, 0x1.065c9ba77fe64p4, 0),
};
static const ir_numbers tanh_values = {
    IR_LIST(0x1.c54cc6p-1, 0x1.f7a43cp-1, 0x1.ff7cep-1, 0x1.fffd98p-1, 0x1.fffff6p-1, 0, 0, 0x1.356fa2p-1),
    IR_LIST(0x1.6ebe982d66051p-1, 0x1.e997f4c3bcd48p-1, 0x1.fe9bdf44f7c03p-1, 0x1.fff977f4e09a2p-1,
            0x1.fffff9d11d966p-1, 0x1.ffffffff78108p-1, 0x1.fffffffffff99p-1, 0),
};

/* r coth(r) = 1 + r^2 series(r^2). The error is that of tanh, over all anchors. */
/* Relative error in exact arithmetic: 2^-27.2 in f32, 2^-56.7 in f64. */
static const ir_numbers tanh_series = {
    IR_LIST(0x1.555546p-2, -0x1.6c05dep-6, 0x1.12c508p-9, -0x1.6f85e6p-13),
    IR_LIST(0x1.5555555555549p-2, -0x1.6c16c16c14a17p-6, 0x1.1566abbf19be1p-9, -0x1.bbd778c6c9185p-13,
            0x1.66a8e580b9909p-16, -0x1.227f63b892a1fp-19, 0x1.d6c3cd2d99c26p-23, -0x1.7cebfdb79cb81p-26,
            0x1.3176bcdfb2dbap-29, -0x1.d8899e28774a1p-33, 0x1.4a64bb8d12af8p-36, -0x1.7544c5c422ddcp-40,
            0x1.1f2984c137055p-44, -0x1.b0a40aa2fab15p-50),
};

/* sinh(x) = x + x^3 series(x^2), up to 1. */
/* Relative error in exact arithmetic: 2^-31.3 in f32, 2^-61.5 in f64. */
static const ir_numbers sinh_series = {
    IR_LIST(0x1.555556p-3, 0x1.1110eap-7, 0x1.a01c22p-13, 0x1.76771ep-19),
    IR_LIST(0x1.5555555555556p-3, 0x1.111111111104p-7, 0x1.a01a01a0318d8p-13, 0x1.71de3a40565e2p-19,
            0x1.ae646b4d5f191p-26, 0x1.6118df71776bdp-33, 0x1.b52ebddf97bc3p-41),
};

#endif
