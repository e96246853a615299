/* A sum has the bits of the order that docs/reductions.md states, whatever the axis, the strides, the number
 * of rows, the threads and the device. The reference here shares no code or constant with the library. */
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "tests/support/calls.h"
#include "tests/support/kernels.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

enum { LANES = 32, BLOCK = 512, MOST_LEVELS = 32 };

static void add_lanes(float *to, const float *from) {
    for (int lane = 0; lane < LANES; lane++) {
        to[lane] += from[lane];
    }
}

/* The blocks are merged by a binary counter, where the library's interpreter splits them recursively. */
static float ordered_sum(const float *values, int64_t length) {
    float stack[MOST_LEVELS][LANES] = {{0}};
    int depth = 0;
    for (int64_t block = 0; block * BLOCK < length; block++) {
        for (int lane = 0; lane < LANES; lane++) {
            stack[depth][lane] = -0.0F;
        }
        for (int64_t at = block * BLOCK; at < length && at < (block + 1) * BLOCK; at++) {
            stack[depth][at % LANES] += values[at];
        }
        for (int64_t carry = block; carry & 1; carry >>= 1, depth--) {
            add_lanes(stack[depth - 1], stack[depth]);
        }
        depth++;
    }
    for (; depth > 1; depth--) {
        add_lanes(stack[depth - 2], stack[depth - 1]);
    }
    for (int half = LANES / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; lane++) {
            stack[0][lane] += stack[0][lane + half];
        }
    }
    return stack[0][0] + 0.0F;
}

/* Rows of values that differ in sign and size, so that nearly any other order gives other bits. */
typedef struct batch {
    int64_t rows;
    int64_t length;
    float *values;
    float *sums;
} batch;

static batch make_batch(int64_t rows, int64_t length) {
    batch made = {rows, length, malloc((size_t)(rows * length + 1) * sizeof(float)),
                  malloc((size_t)rows * sizeof(float))};
    uint64_t seed = (uint64_t)length;
    for (int64_t at = 0; at < rows * length; at++) {
        uint64_t bits = random_bits(&seed);
        made.values[at] = (float)(int32_t)bits / (float)(1 << (bits >> 61));
    }
    for (int64_t row = 0; row < rows; row++) {
        made.sums[row] = ordered_sum(made.values + row * length, length);
    }
    return made;
}

typedef enum arrangement {
    ROWS,
    COLUMNS,
    REVERSED_ROWS,
    SPACED_ROWS,
    TWO_AXES,
    ARRANGEMENT_COUNT
} arrangement;

static int64_t lowest_factor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number; factor++) {
        if (number % factor == 0) {
            return factor;
        }
    }
    return 1;
}

/* The array has the shape [parts, rows, length / parts], and is reduced over its first and last axes. Unless
 * it has TWO_AXES, there is one part. For COLUMNS it has the shape [length, rows, 1] instead. */
static void check_arrangement(fusel_context *context, fusel_device device, const batch *given,
                              arrangement kind) {
    enum { SPACING = 5, SIZE = sizeof(float) };
    int64_t parts = kind == TWO_AXES ? lowest_factor(given->length) : kind == COLUMNS ? given->length : 1;
    int64_t width = kind == COLUMNS ? 1 : given->length / parts;
    int64_t step = kind == REVERSED_ROWS ? -1 : kind == SPACED_ROWS ? SPACING : 1;
    int64_t span = given->rows * given->length * llabs(step);
    float *memory = malloc((size_t)(span + 1) * SIZE);
    float *first = step < 0 ? memory + span : memory;
    for (int64_t part = 0, at = 0; part < parts; part++) {
        for (int64_t row = 0; row < given->rows; row++) {
            for (int64_t column = 0; column < width; column++, at += step) {
                first[at] = given->values[row * given->length + part * width + column];
            }
        }
    }
    float *sums = memset(malloc((size_t)given->rows * SIZE), UINT8_MAX, (size_t)given->rows * SIZE);
    const int64_t strides[] = {given->rows * width * step * SIZE, width * step * SIZE, step * SIZE};
    calls_run(
        context, "sum(x, axis=(0, 2))",
        (fusel_call){INPUTS(calls_strided(
                         fusel_array("x", first, FUSEL_F32, 3, EXTENTS(parts, given->rows, width)), strides)),
                     OUTPUTS(fusel_array(NULL, sums, FUSEL_F32, 1, &given->rows)), .device = device});
    ck_assert_msg(memcmp(sums, given->sums, (size_t)given->rows * SIZE) == 0,
                  "%d rows of %d in arrangement %d", (int)given->rows, (int)given->length, kind);
    free(sums);
    free(memory);
}

static void check_batch(fusel_context *context, fusel_device device, int64_t rows, int64_t length) {
    batch made = make_batch(rows, length);
    for (arrangement kind = ROWS; kind < ARRANGEMENT_COUNT; kind++) {
        check_arrangement(context, device, &made, kind);
    }
    free(made.values);
    free(made.sums);
}

/* On both sides of each lane, block and power of two of blocks. */
static const int64_t lengths[] = {0,   1,   2,   3,    15,   17,   31,   32,   33,  100,
                                  511, 512, 513, 1024, 1537, 3585, 4096, 4097, 5643};

START_TEST(the_interpreter_follows_the_order) {
    fusel_context *context = calls_context((fusel_config){0});
    for (int index = 0; index < COUNT(lengths); index++) {
        check_batch(context, FUSEL_DEVICE_INTERP, 3, lengths[index]);
    }
    fusel_context_destroy(context);
}
END_TEST

START_TEST(each_cpu_follows_the_order_in_any_batch) {
    static const int64_t batch_sizes[] = {1, 3, 19, 150};
    jit_target target;
    if (!kernel_find_target(_i, &target)) {
        return;
    }
    fusel_context *context = calls_context((fusel_config){.target = _i ? target.cpu : NULL, .threads = 1});
    for (int index = 0; index < COUNT(lengths); index++) {
        for (int size = 0; size < COUNT(batch_sizes); size++) {
            check_batch(context, FUSEL_DEVICE_CPU, batch_sizes[size], lengths[index]);
        }
    }
    check_batch(context, FUSEL_DEVICE_CPU, 2, 300001);
    fusel_context_destroy(context);
}
END_TEST

/* If they exceed the cache, columns this many are summed two elements of each lane at a time. Two threads
 * share the first batch. */
START_TEST(a_lane_that_is_resumed_follows_the_order) {
    jit_target target;
    if (!kernel_find_target(_i, &target)) {
        return;
    }
    fusel_context *context = calls_context((fusel_config){.target = _i ? target.cpu : NULL, .threads = 2});
    context->cache_bytes = 0;
    check_batch(context, FUSEL_DEVICE_CPU, 531, 1024);
    fusel_set_threads(context, 1);
    check_batch(context, FUSEL_DEVICE_CPU, 515, 621);
    fusel_context_destroy(context);
}
END_TEST

/* Too few rows for the threads, so that they share each one; then enough for a band each. */
static const int64_t large_batches[][2] = {{1, 2000006}, {3, 700002}, {20, 100001}, {3001, 700}};

START_TEST(any_number_of_threads_follows_the_order) {
    static const int thread_counts[] = {2, 3, 13};
    fusel_context *context = calls_context((fusel_config){0});
    for (int index = 0; index < COUNT(thread_counts); index += sampled_step(2)) {
        fusel_set_threads(context, thread_counts[index]);
        check_batch(context, FUSEL_DEVICE_CPU, large_batches[_i][0], large_batches[_i][1]);
    }
    fusel_context_destroy(context);
}
END_TEST

static void run_backward(void *user, int threads, size_t count, void (*task)(void *job, size_t index),
                         void *job) {
    *(int *)user += threads > 1 && count > 1;
    while (count-- > 0) {
        task(job, count);
    }
}

START_TEST(a_hosts_parallel_for_may_run_the_tasks_in_any_order) {
    int shared_jobs = 0;
    fusel_context *context =
        calls_context((fusel_config){.threads = 7, .parallel_for = {run_backward, &shared_jobs}});
    check_batch(context, FUSEL_DEVICE_CPU, large_batches[_i][0], large_batches[_i][1]);
    ck_assert_int_ge(shared_jobs, ARRANGEMENT_COUNT);
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_interpreter_follows_the_order);
    tcase_add_loop_test(tests, each_cpu_follows_the_order_in_any_batch, 0, KERNEL_TARGET_COUNT);
    tcase_add_loop_test(tests, a_lane_that_is_resumed_follows_the_order, 0, KERNEL_TARGET_COUNT);
    tcase_add_loop_test(tests, any_number_of_threads_follows_the_order, 0, COUNT(large_batches));
    tcase_add_loop_test(tests, a_hosts_parallel_for_may_run_the_tasks_in_any_order, 0, COUNT(large_batches));
}
