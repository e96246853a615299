/* Written by tools/coefficients/generate from complex.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_COMPLEX_H
#define IR_RECIPES_GENERATED_COMPLEX_H

#include "ir/recipes/polynomial.h"

/* log(2), 1 / log(2) and 1 / log(10). */
static const ir_numbers complex_log_of_2 = {
    IR_LIST(0x1.62e42ep-1, 0x1.efa39ep-25),
    IR_LIST(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56),
};
static const ir_numbers complex_log2_of_e = {
    IR_LIST(0x1.715476p0, 0x1.4ae0cp-26),
    IR_LIST(0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56),
};
static const ir_numbers complex_log10_of_e = {
    IR_LIST(0x1.bcb7bp-2, 0x1.526e5p-26),
    IR_LIST(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57),
};

/* 2 pi, and its reciprocal. */
static const ir_numbers complex_radians_per_turn = {
    IR_LIST(0x1.921fb4p2, 0x1.4442d2p-22),
    IR_LIST(0x1.921fb54442d18p2, 0x1.1a62633145c07p-52),
};
static const ir_numbers complex_turns_per_radian = {
    IR_LIST(0x1.45f306p-3, 0x1.b9391p-28),
    IR_LIST(0x1.45f306dc9c882p-3, 0x1.4a7f09d5f47d5p-56),
};

/* The right angles by which 2^(y i) turns for each unit of y: 2 log(2) / pi. */
static const uint32_t complex_exp2_rate[] = {
    1895245373, 4200230636, 3054000174, 1442771933, 2383658701, 491346998,  494010682,  3936325578,
    1994942204, 2605235784, 368429935,  3636388369, 60087088,   550955858,  822061486,  2429273909,
    1362463981, 1740692284, 1225594301, 3642370549, 1747190447, 1586469923, 3220266172, 1911578605,
    4262178914, 713854823,  1930019930, 1963075626, 3939549763, 1549084603, 1973367902, 755378408,
    2980406178, 1407592728, 3932159403, 3938505849, 3488461238, 4235768889,
};

#endif
