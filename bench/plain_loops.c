/* Built with -O3 -march=native, and with -fno-trapping-math, without which GCC does not vectorise lerp. */
#include "plain_loops.h"

#include <math.h>
#include <stdbool.h>

void plain_lerp(void *arrays) {
    const loop_arrays all = *(loop_arrays *)arrays;
    const float *restrict a = all.inputs[0];
    const float *restrict b = all.inputs[1];
    const float *restrict w = all.inputs[2];
    float *restrict out = all.output;
    for (int64_t i = 0; i < all.count; i++) {
        bool is_near_a = fabsf(w[i]) < 0.5F;
        out[i] = fmaf(is_near_a ? w[i] : w[i] - 1, b[i] - a[i], is_near_a ? a[i] : b[i]);
    }
}

void plain_axpby(void *arrays) {
    const loop_arrays all = *(loop_arrays *)arrays;
    const double *restrict a = all.inputs[0];
    const double *restrict b = all.inputs[1];
    double *restrict out = all.output;
    for (int64_t i = 0; i < all.count; i++) {
        out[i] = 2 * a[i] + 3 * b[i];
    }
}

void plain_exp(void *arrays) {
    const loop_arrays all = *(loop_arrays *)arrays;
    const float *restrict x = all.inputs[0];
    float *restrict out = all.output;
    for (int64_t i = 0; i < all.count; i++) {
        out[i] = expf(x[i]);
    }
}
