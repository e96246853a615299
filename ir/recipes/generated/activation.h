/* Written by tools/coefficients/generate from activation.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_ACTIVATION_H
#define IR_RECIPES_GENERATED_ACTIVATION_H

#include "ir/recipes/polynomial.h"

/* 2 atanh(s) = 2 s + s^3 series(s^2), up to 1/3. */
/* Relative error in exact arithmetic: 2^-27.7 in f32, 2^-59.3 in f64. */
static const ir_numbers softplus_series = {
    IR_LIST(0x1.5555p-1, 0x1.99d2bap-2, 0x1.1eb05p-2, 0x1.1f1c72p-2),
    IR_LIST(0x1.5555555555534p-1, 0x1.99999999a0a93p-2, 0x1.24924920701bap-2, 0x1.c71c742b2b3d8p-3,
            0x1.745cb1daf54a3p-3, 0x1.3b1e0b63e6deep-3, 0x1.106534fd396ffp-3, 0x1.f00259fbf451bp-4,
            0x1.54f32d1f9e73p-4, 0x1.5d2e2fe51054fp-3),
};

/* x - tanh(x) = x^3 series(x^2), where x^2 is under the limit. */
/* Relative error in exact arithmetic: 2^-24.9 in f32, 2^-54.0 in f64. */
static const ir_numbers tanhshrink_series = {
    IR_LIST(0x1.555556p-2, -0x1.11111p-3, 0x1.ba1256p-5, -0x1.658f14p-6, 0x1.1c027cp-7, -0x1.9cb85cp-9,
            0x1.ca8c34p-11, -0x1.0b3c74p-13),
    IR_LIST(0x1.5555555555555p-2, -0x1.111111111108bp-3, 0x1.ba1ba1ba13ea8p-5, -0x1.664f48811a24p-6,
            0x1.226e352b01367p-7, -0x1.d6d3c8f388a9fp-9, 0x1.7da2f9ffbdf7ap-10, -0x1.35542eac42fc1p-11,
            0x1.f5460fca7b96bp-13, -0x1.955ba603f3f6ap-14, 0x1.44f7f48bd49b1p-15, -0x1.fa7ede0603deap-17,
            0x1.6fba9ab314ee8p-18, -0x1.cf76a9e1d0e2cp-20, 0x1.ca152185e2439p-22, -0x1.312bb9e3a715ep-24,
            0x1.90d1f94e4dfaap-28),
};
static const ir_number tanhshrink_limit = {0x1.21p0, 0x1.21p0};

/* 2 sqrt(2 / pi) (x + 0.044715 x^3) = scale * x * (x^2 + offset), each in two parts. */
static const ir_numbers gelu_tanh_scale = {
    IR_LIST(0x1.2444f2p-4, 0x1.49b16ap-29),
    IR_LIST(0x1.2444f2a4d8b4bp-4, -0x1.6c843a29d1c7p-61),
};

/* The first part ends in five zeros, so it subtracts exactly from a sum 32 times its size. */
static const ir_numbers gelu_tanh_offset = {
    IR_LIST(0x1.65d24p4, 0x1.edd9eep-16),
    IR_LIST(0x1.65d25edd9ed8p4, 0x1.fd4f2671c239cp-48),
};

#endif
