/* Written by tools/coefficients/generate from inverse_trigonometric.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_INVERSE_TRIGONOMETRIC_H
#define IR_RECIPES_GENERATED_INVERSE_TRIGONOMETRIC_H

#include "ir/recipes/polynomial.h"

/* asin(t) = t + t^3 series(t^2), for |t| up to 1/2. */
/* Relative error in exact arithmetic: 2^-27.6 in f32, 2^-55.9 in f64. */
static const ir_numbers asin_series = {
    IR_LIST(0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6, 0x1.5959aap-5),
    IR_LIST(0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a4f8p-5, 0x1.f1c72c38fb343p-6,
            0x1.6e89f4401976bp-6, 0x1.1c6be1a687d01p-6, 0x1.c6fdc1aa9b7b9p-7, 0x1.8ec2fca652b48p-7,
            0x1.abcf5cd4b4418p-8, 0x1.3ff4a99305a64p-6, -0x1.09d328379037ap-6, 0x1.056d6c82a6f97p-5),
};

/* atan(t) = t + t^3 series(t^2), for |t| up to atan_reach. */
/* Relative error in exact arithmetic: 2^-28.5 in f32, 2^-59.3 in f64. */
static const ir_numbers atan_series = {
    IR_LIST(-0x1.555538p-2, 0x1.998cfp-3, -0x1.23a56ep-3, 0x1.b6cfb8p-4, -0x1.28637p-4, 0x1.e448eap-6),
    IR_LIST(-0x1.5555555555542p-2, 0x1.99999999972eap-3, -0x1.24924923b90dp-3, 0x1.c71c7179df673p-4,
            -0x1.745d0f1b4c0cp-4, 0x1.3b1321947a718p-4, -0x1.110a4b4b1cdacp-4, 0x1.e16dd548f134dp-5,
            -0x1.ac57d6881989cp-5, 0x1.7949d82636b9dp-5, -0x1.3954aaaf922f1p-5, 0x1.bcfa06442c051p-6,
            -0x1.c8ed9e21ddb9ep-7, 0x1.e4c5d18b2b74cp-9),
};
static const ir_number atan_reach = {0x1.333334p-1, 0x1.3333333333333p-1};

#endif
