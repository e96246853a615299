/* Written by tools/coefficients/generate from exponential.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_EXPONENTIAL_H
#define IR_RECIPES_GENERATED_EXPONENTIAL_H

#include "ir/recipes/polynomial.h"

/* The tables have 2^exp_step_bits entries, one for each step of a doubling. */
static const ir_number exp_step_bits = {0x1.8p1, 0x1p1};

/* A step, log(2) / steps, in two parts; and its reciprocal. */
static const ir_numbers exp_step = {
    IR_LIST(0x1.62e43p-4, -0x1.05c61p-32),
    IR_LIST(0x1.62e42fefa39efp-3, 0x1.abc9e3b39803fp-58),
};
static const ir_number exp_steps_per_unit = {0x1.715476p3, 0x1.71547652b82fep2};

/* 2^(j / steps) = power * (1 + tail). */
static const ir_numbers exp_powers = {
    IR_LIST(0x1p0, 0x1.172b84p0, 0x1.306fep0, 0x1.4bfdaep0, 0x1.6a09e6p0, 0x1.8ace54p0, 0x1.ae89fap0,
            0x1.d5818ep0),
    IR_LIST(0x1p0, 0x1.306fe0a31b715p0, 0x1.6a09e667f3bcdp0, 0x1.ae89f995ad3adp0),
};
static const ir_numbers exp_tails = {
    IR_LIST(0, -0x1.9c0c22p-27, 0x1.125002p-25, -0x1.0a355p-25, 0x1.26055cp-26, 0x1.67a1cap-28,
            -0x1.f9c304p-27, -0x1.a5217cp-28),
    IR_LIST(0, 0x1.34d754db0abb6p-55, -0x1.3b3efbf5e2228p-54, 0x1.c1a7792cb3387p-55),
};

/* The same, times the float nearest to 4/3. */
static const ir_numbers exp_four_thirds_powers = {
    IR_LIST(0x1.555556p0, 0x1.743a06p0, 0x1.95ea82p0, 0x1.baa792p0, 0x1.e2b7dep0, 0x1.073438p1, 0x1.1f06a6p1,
            0x1.39010ap1),
    IR_LIST(0x1.5555555555555p0, 0x1.95ea80d979ec7p0, 0x1.e2b7dddfefa66p0, 0x1.1f06a663c8d1ep1),
};
static const ir_numbers exp_four_thirds_tails = {
    IR_LIST(0, -0x1.470f3cp-27, -0x1.cdfbd4p-27, 0x1.7663b2p-26, 0x1.bbfb76p-26, 0x1.2cf43ap-25,
            0x1.b1ff2p-25, -0x1.2f3eccp-27),
    IR_LIST(0, -0x1.3cd9525d513fcp-54, -0x1.a26a2b1bdccb9p-55, -0x1.f2c4369a663cdp-58),
};

/* e^r = 1 + r * series(r), within half a step of zero. */
/* Relative error in exact arithmetic: 2^-30.9 in f32, 2^-57.4 in f64. */
static const ir_numbers exp_series = {
    IR_LIST(0x1p0, 0x1.ffffccp-2, 0x1.555c7cp-3, 0x1.593aaep-5),
    IR_LIST(0x1p0, 0x1.fffffffffffe6p-2, 0x1.5555555557eedp-3, 0x1.555555557a05ap-5, 0x1.111110a0a3902p-7,
            0x1.6c16bd68e569ep-10, 0x1.a030de06a2c06p-13, 0x1.a067fa0a26c49p-16),
};

/* e^r - 1 = r + r^2 series(r), on the same interval. */
/* Relative error in exact arithmetic: 2^-34.9 in f32, 2^-60.4 in f64. */
static const ir_numbers expm1_series = {
    IR_LIST(0x1p-1, 0x1.555556p-3, 0x1.555a22p-5, 0x1.10faa4p-7),
    IR_LIST(0x1.fffffffffffffp-2, 0x1.5555555555555p-3, 0x1.5555555557f56p-5, 0x1.11111111127c1p-7,
            0x1.6c16c0e496e8cp-10, 0x1.a01a012379d18p-13, 0x1.a02f605f08629p-16, 0x1.71ef828bf046fp-19),
};

/* From here down, e^x - 1 rounds to -1. */
static const ir_number expm1_floor = {-0x1.2p4, -0x1.3p5};

/* Up to this magnitude of x, e^x is normal. */
static const ir_number exp_normal_limit = {0x1.5cp6, 0x1.62p9};

/* From this magnitude on, it rounds to zero or infinity. */
static const ir_number exp_saturation = {0x1.ap6, 0x1.75p9};

#endif
