/* The call that the aarch64 driver makes, and that the test repeats in the library. */
#ifndef TESTS_EXPORT_ARM_CALL_H
#define TESTS_EXPORT_ARM_CALL_H

#include <stdint.h>

#define ARM_EXPRESSION "tanh(x) * lr / (1 - exp(beta * t))"
#define ARM_LR 0.25F
#define ARM_BETA (-0.1)

enum { ARM_LENGTH = 11, ARM_T = 3 };

static const float arm_x[ARM_LENGTH] = {0, 1, -2, 0.3F, 1e-40F, 40, -0.7F, 5, 0.01F, -9, 2.5F};

#endif
