/* Written by tools/coefficients/generate from trigonometric.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_TRIGONOMETRIC_H
#define IR_RECIPES_GENERATED_TRIGONOMETRIC_H

#include "ir/recipes/polynomial.h"

/* sin(r) = r + r^3 series(r^2), for |r| up to a little over pi/4. */
/* Relative error in exact arithmetic: 2^-27.8 in f32, 2^-57.8 in f64. */
static const ir_numbers sin_series = {
    IR_LIST(-0x1.555544p-3, 0x1.1106d8p-7, -0x1.99258p-13),
    IR_LIST(-0x1.5555555555548p-3, 0x1.111111110f75dp-7, -0x1.a01a019bf21e5p-13, 0x1.71de355efce0bp-19,
            -0x1.ae5e5467f241bp-26, 0x1.5d8e3145040d7p-33),
};

/* cos(r) = 1 - r^2 / 2 + r^4 series(r^2). */
/* Relative error in exact arithmetic: 2^-32.8 in f32, 2^-63.9 in f64. */
static const ir_numbers cos_series = {
    IR_LIST(0x1.55554ap-5, -0x1.6c0c2p-10, 0x1.99e42cp-16),
    IR_LIST(0x1.555555555554bp-5, -0x1.6c16c16c15016p-10, 0x1.a01a019c8f3ccp-16, -0x1.27e4f7f199b3cp-22,
            0x1.1ee9dbccea09fp-29, -0x1.8fa67f16a2d8p-37),
};

#endif
