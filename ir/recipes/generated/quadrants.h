/* Written by tools/coefficients/generate from quadrants.sollya. Do not edit. */
#ifndef IR_RECIPES_GENERATED_QUADRANTS_H
#define IR_RECIPES_GENERATED_QUADRANTS_H

#include "ir/recipes/polynomial.h"

/* pi/2 in three parts, and its reciprocal. */
static const ir_numbers right_angle = {
    IR_LIST(0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50),
    IR_LIST(0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110),
};
static const ir_number right_angles_per_radian = {0x1.45f306p-1, 0x1.45f306dc9c883p-1};

/* Up to this magnitude, three parts are enough. */
static const ir_number moderate_angle_limit = {0x1p16, 0x1p40};

/* The fraction of 2/pi, 32 bits at a time. */
static const uint32_t two_over_pi_bits[] = {
    2734261102, 1313084713, 4230436817, 4113882560, 3680671129, 1011060801, 4266746795, 3736847713,
    3072618042, 1112396512, 105459434,  164729372,  4263373596, 2972297022, 3900847605, 784024708,
    3919343654, 3026157121, 965858873,  2203269620, 2625920907, 3187222587, 536385535,  3724908559,
    4012839307, 1510632735, 1832287951, 667617719,  1330003814, 2657085997, 1965537991, 3957715323,
    1023883767, 2320667370, 1811636145, 529358088,  1443049542, 4235946923,
};

#endif
