/* The loops that a C programmer would write. Each is a contender's function, for a loop_arrays. */
#ifndef BENCH_PLAIN_LOOPS_H
#define BENCH_PLAIN_LOOPS_H

#include <stdint.h>

typedef struct loop_arrays {
    int64_t count;
    void *inputs[3];
    void *output;
} loop_arrays;

void plain_lerp(void *arrays);
void plain_axpby(void *arrays);
void plain_exp(void *arrays);

#endif
