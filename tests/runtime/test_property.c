/* Compiled kernels equal the interpreter, bit for bit, over random expressions, dtypes, layouts and threads.
 * For CPUs that may not be at hand, such calls at least compile. FUSEL_TEST_SEED picks other calls. */
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "tests/support/calls.h"
#include "tests/support/kernels.h"
#include "tests/support/random_call.h"
#include "tests/support/suite.h"

static const char *const targets[] = {NULL, "x86-64-v3", "x86-64", "neoverse-n1"};
/* Slow tests run only on this CPU and on aarch64. */
static const char *const architectures[] = {NULL, "neoverse-n1"};

static uint64_t offset_seed(uint64_t seed) {
    const char *offset = getenv("FUSEL_TEST_SEED");
    return seed + (offset ? 1000 * strtoull(offset, NULL, 10) : 0);
}

static void check_calls(const char *target, uint64_t seed, int count, random_limits limits) {
    if (!kernel_runs_or_skips(target)) {
        return;
    }
    seed = offset_seed(seed);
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

START_TEST(reductions_equal_the_interpreter) {
    check_calls(targets[_i], 300 + _i, _i == 0 ? 150 : 50,
                (random_limits){.elements = 1500, .ops = 4, .with_reductions = true});
}
END_TEST

/* Large enough for rows of many pieces, and for threads to share a row. */
START_TEST(long_reductions_equal_the_interpreter) {
    check_calls(architectures[_i], 400 + _i, _i == 0 ? 30 : 10,
                (random_limits){.elements = 100000, .ops = 2, .with_reductions = true});
}
END_TEST

START_TEST(gradients_equal_the_interpreter) {
    check_calls(architectures[_i], 500 + _i, _i == 0 ? 60 : 20,
                (random_limits){.elements = 600, .ops = 5, .with_reductions = true, .with_gradients = true});
}
END_TEST

static const char *const other_targets[] = {"x86-64-v4", "apple-m1"};

START_TEST(calls_compile_for_other_cpus) {
    enum { CALL_COUNT = 60 };
    uint64_t seed = offset_seed(200 + _i);
    fusel_context *context = calls_context((fusel_config){.target = other_targets[_i]});
    for (int index = 0; index < CALL_COUNT; index++) {
        random_call made;
        random_call_create(&made, context, &seed,
                           (random_limits){.elements = 600, .ops = 6, .with_reductions = index % 6 == 5});
        char *assembly = calls_dump(context, made.text, made.call, FUSEL_STAGE_ASM);
        ck_assert_msg(!strstr(assembly, "\tcall") && !strstr(assembly, "\tbl\t"),
                      "%s needs a library function for\n%s", other_targets[_i], made.text);
        fusel_free(context, assembly);
        random_call_destroy(&made);
    }
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, calls_compile_for_other_cpus, 0, COUNT(other_targets));
    tcase_add_loop_test(tests, kernels_equal_the_interpreter, 0, COUNT(targets));
    tcase_add_test(tests, tiles_equal_the_interpreter);
    tcase_add_test(tests, threads_equal_the_interpreter);
    tcase_add_loop_test(tests, reductions_equal_the_interpreter, 0, COUNT(targets));
    tcase_add_loop_test(tests, long_reductions_equal_the_interpreter, 0, COUNT(architectures));
    tcase_add_loop_test(tests, gradients_equal_the_interpreter, 0, COUNT(architectures));
}
