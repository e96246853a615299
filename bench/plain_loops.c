/* Built with -O3 -march=native. */
#include "plain_loops.h"

#include <math.h>

void plain_lerp(void *arrays) {
    const loop_arrays all = *(loop_arrays *)arrays;
    const float *restrict a = all.inputs[0];
    const float *restrict b = all.inputs[1];
    const float *restrict w = all.inputs[2];
    float *restrict out = all.output;
    for (int64_t i = 0; i < all.count; i++) {
        float from_a = fmaf(w[i], b[i] - a[i], a[i]);
        float from_b = fmaf(w[i] - 1, b[i] - a[i], b[i]);
        out[i] = fabsf(w[i]) < 0.5F ? from_a : from_b;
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
