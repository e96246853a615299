/* Threads that keep a context busy with hits, compiles and evictions, and check every result. */
#ifndef TESTS_TRAFFIC_H
#define TESTS_TRAFFIC_H

#include <pthread.h>
#include <stdatomic.h>

#include "fusel.h"

enum {
    TRAFFIC_MOST_THREADS = 16,
    TRAFFIC_SHORT = 40,
    TRAFFIC_LONG = 1 << 17 /* enough for several threads */
};

typedef struct traffic {
    fusel_context *context;
    int kernels; /* how many distinct ones to use */
    int thread_count;
    atomic_int calls;
    atomic_int failures;
    atomic_bool is_stopping;
    pthread_t threads[TRAFFIC_MOST_THREADS];
} traffic;

/* Whether a call of the kernel with this number gives the right results. It asserts nothing, so that any
 * thread or child may use it. */
bool traffic_call(fusel_context *context, int kernel, int64_t length);

/* Set the first three fields, and zero the rest. */
void traffic_start(traffic *flow);
/* Returns once the threads have made this many more calls. */
void traffic_await(traffic *flow, int calls);
/* Fails the test if any call failed. */
void traffic_stop(traffic *flow);

#endif
