/* Written by tools/coefficients/generate from power.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_POWER_H
#define IR_RECIPES_GENERATED_POWER_H

#include "ir/recipes/polynomial.h"

/* m^(-1/3), for m in [1, 2]. */
/* Relative error in exact arithmetic: 2^-17.4 in f32, 2^-30.6 in f64. */
static const ir_numbers cbrt_series = {
    IR_LIST(0x1.c7f278p0, -0x1.90e3ep0, 0x1.3e63dep0, -0x1.32157ep-1, 0x1.3f98dp-3, -0x1.16cc5ep-6),
    IR_LIST(0x1.194bb550065cfp1, -0x1.f016a3f5f1134p1, 0x1.bf39386a39d72p2, -0x1.22e85c6ec28fbp3,
            0x1.0f4981d587047p3, -0x1.6c4a24b63bfbbp2, 0x1.5e00b3cedcef1p1, -0x1.d634a18d9a601p-1,
            0x1.a3f674ceb656p-3, -0x1.c07a16ff0f57cp-6, 0x1.b198b9e4ecb62p-10),
};

/* 2^j and 2^(-j / 3), at j modulo 4, for j in -1, 0, 1. */
static const ir_numbers cbrt_octaves = {
    IR_LIST(0x1p0, 0x1p1, 0, 0x1p-1),
    IR_LIST(0x1p0, 0x1p1, 0, 0x1p-1),
};
static const ir_numbers cbrt_octave_guesses = {
    IR_LIST(0x1p0, 0x1.965feap-1, 0, 0x1.428a3p0),
    IR_LIST(0x1p0, 0x1.965fea53d6e3dp-1, 0, 0x1.428a2f98d728bp0),
};

#endif
