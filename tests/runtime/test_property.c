/* Compiled kernels equal the interpreter, bit for bit, over random expressions, dtypes, layouts and threads.
 * FUSEL_TEST_SEED picks other calls than the usual ones. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/context.h"
#include "tests/support/calls.h"
#include "tests/support/random_call.h"
#include "tests/support/suite.h"

static const char *const targets[] = {NULL, "x86-64-v3", "x86-64"};

static void check_calls(const char *target, uint64_t seed, int count, random_limits limits) {
    jit_target found;
    ck_assert(jit_find_target(target, &found, NULL) == FUSEL_OK);
    if (!found.runs_here) {
        printf("skipped: this CPU cannot run %s\n", found.cpu);
        return;
    }
    const char *offset = getenv("FUSEL_TEST_SEED");
    seed += offset ? 1000 * strtoull(offset, NULL, 10) : 0;
    fusel_context *context = calls_context((fusel_config){.target = target});
    for (int index = 0; index < count; index += sampled_step(7)) {
        random_call made;
        random_call_create(&made, context, &seed, limits);
        fusel_set_threads(context, 1 + index % 5);
        /* With no cache to speak of, even small calls stream their stores. */
        context->cache_bytes = index % 2 ? 0 : INT32_MAX;
        random_call_check(&made, context, FUSEL_DEVICE_CPU);
        random_call_destroy(&made);
    }
    fusel_context_destroy(context);
}

START_TEST(kernels_equal_the_interpreter) {
    check_calls(targets[_i], 1 + _i, _i == 0 ? 400 : 150, (random_limits){.elements = 600, .ops = 6});
}
END_TEST

/* Large enough for tiles, and for rows that are flattened. */
START_TEST(tiles_equal_the_interpreter) {
    check_calls(NULL, 50, 150, (random_limits){.elements = 8000, .ops = 2});
}
END_TEST

START_TEST(threads_equal_the_interpreter) {
    check_calls(NULL, 100, 25, (random_limits){.elements = 400000, .ops = 2});
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, kernels_equal_the_interpreter, 0, COUNT(targets));
    tcase_add_test(tests, tiles_equal_the_interpreter);
    tcase_add_test(tests, threads_equal_the_interpreter);
}
