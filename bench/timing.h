/* What the C benchmarks share. Any failure ends the program with a message. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "fusel.h"

typedef struct contender {
    void (*run)(void *argument);
    void *argument;
    double nanoseconds; /* for one run, at best */
} contender;

/* Takes turns among the contenders, so that a noisy machine slows them alike. */
void bench_race(contender *contenders, int count);
double bench_nanoseconds(void);

/* Uniform values of f32 or f64, on a cache line. The caller frees them. */
void *bench_values(fusel_dtype dtype, int64_t count, double low, double high);

typedef struct bench_call {
    fusel_context *context;
    fusel_expr *expr;
    fusel_call call;
} bench_call;

void bench_check(fusel_status status, const fusel_error *error);
/* On one thread. */
bench_call bench_start(const char *text, fusel_call call);
/* A contender's function, for a bench_call. */
void bench_run(void *call);
void bench_stop(bench_call *call);

#endif
