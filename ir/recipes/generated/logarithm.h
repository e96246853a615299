/* Written by tools/coefficients/generate from logarithm.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_LOGARITHM_H
#define IR_RECIPES_GENERATED_LOGARITHM_H

#include "ir/recipes/polynomial.h"

/* In two parts: log(2), 1 / log(2) and 1 / log(10). */
static const ir_numbers log_of_two = {
    IR_LIST(0x1.62e43p-1, -0x1.05c61p-29),
    IR_LIST(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56),
};
static const ir_numbers log2_of_e = {
    IR_LIST(0x1.715476p0, 0x1.4ae0cp-26),
    IR_LIST(0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56),
};
static const ir_numbers log10_of_e = {
    IR_LIST(0x1.bcb7b2p-2, -0x1.5b235ep-27),
    IR_LIST(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57),
};

/* log(2) and log10(2), with a first part whose product with any exponent is exact. */
static const ir_numbers log_of_two_short = {
    IR_LIST(0x1.62e4p-1, 0x1.7f7d1cp-20),
    IR_LIST(0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45),
};
static const ir_numbers log10_of_two_short = {
    IR_LIST(0x1.344p-2, 0x1.3509f8p-18),
    IR_LIST(0x1.34413509f8p-2, -0x1.80433b83b532ap-44),
};

/* For f in [-1/4, 1/2], log(1 + f) = f - f^2 / 2 + f^3 series(f) in f32.
 * In f64 it is u + u^3 series(u^2), where u = f / (1 + f / 2). */
/* Relative error in exact arithmetic: 2^-27.5 in f32, 2^-62.6 in f64. */
static const ir_numbers log_series = {
    IR_LIST(0x1.5555a4p-2, -0x1.000042p-2, 0x1.996966p-3, -0x1.54ef16p-3, 0x1.2886b8p-3, -0x1.0d93f4p-3,
            0x1.aca08ep-4, -0x1.713e36p-5),
    IR_LIST(0x1.555555555554fp-4, 0x1.999999999c175p-7, 0x1.24924921e4c25p-9, 0x1.c71c748f32f8bp-12,
            0x1.745c4b0316b54p-14, 0x1.3b35bb1d80f3ap-16, 0x1.0dcbfdc94cda5p-18, 0x1.1b7ea39637041p-20),
};

/* The anchors are 1 + j / count. Their logarithms are split as log_of_two_short is. */
static const ir_number log_anchor_count = {0x1p3, 0x1p2};
static const ir_numbers log_anchor_highs = {
    IR_LIST(0, 0x1.e27p-4, 0x1.c9p-3, 0x1.4618p-2, 0x1.9f34p-2, 0x1.f128p-2, 0x1.1e86p-1, 0x1.41d8p-1),
    IR_LIST(0, 0x1.c8ff7c79aap-3, 0x1.9f323ecbfap-2, 0x1.1e85f5e704p-1),
};
static const ir_numbers log_anchor_lows = {
    IR_LIST(0, 0x1.db8abcp-22, -0x1.070cacp-20, 0x1.78438cp-19, -0x1.c13406p-18, 0x1.ebf5ep-19,
            -0x1.431f7ep-22, 0x1.fd08cep-18),
    IR_LIST(0, -0x1.7794f689f8434p-45, -0x1.ed03525ca2643p-44, 0x1.a07bd8b34be7cp-46),
};

/* Near an anchor, 2 atanh(u / 2) = u + u^3 (lead + series(u^2)). */
/* Relative error in exact arithmetic: 2^-37.6 in f32, 2^-73.4 in f64. */
static const ir_number log_anchor_lead = {0, 0x1.5555555555555p-4};
static const ir_numbers log_anchor_series = {
    IR_LIST(0x1.555552p-4, 0x1.99f7f8p-7),
    IR_LIST(0x1.5555555555555p-58, 0x1.99999999999e6p-7, 0x1.249249245b8a7p-9, 0x1.c71c738d334d6p-12,
            0x1.7459adca2268ap-14, 0x1.3e2ba8dd932e5p-16),
};

#endif
