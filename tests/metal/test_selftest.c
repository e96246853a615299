/* `fusel selftest --device metal`, through the real host code and a double that flushes subnormals. */
#include <stdlib.h>
#include <string.h>

#include "cli/selftest.h"
#include "tests/metal/double.h"
#include "tests/support/suite.h"

enum { MOST_SOURCES = 512 };

static char *sources[MOST_SOURCES];
static size_t source_count;

/* Only notes each kernel's source, so that one run of clang can compile them all. */
static fusel_status rehearse(fusel_context *context, const fusel_expr *expr, const fusel_call *call,
                             fusel_error *error) {
    ck_assert_uint_lt(source_count, MOST_SOURCES);
    ck_assert_int_eq(fusel_dump(context, expr, call, FUSEL_STAGE_MSL, &sources[source_count], error),
                     FUSEL_OK);
    size_t first = 0;
    while (strcmp(sources[first], sources[source_count]) != 0) {
        first++;
    }
    if (first == source_count) {
        source_count++;
    } else {
        fusel_free(context, sources[source_count]);
    }
    fusel_call interpreted = *call;
    interpreted.device = FUSEL_DEVICE_INTERP;
    return fusel_run(context, expr, &interpreted, error);
}

/* The caller frees the report. */
static char *pass(fusel_context *context, trial_runner *run) {
    char *report = NULL;
    size_t size = 0;
    trial_session session = {.context = context,
                             .device = FUSEL_DEVICE_METAL,
                             .run = run,
                             .report = open_memstream(&report, &size)};
    cli_failure failure;
    bool passed = selftest_run(&session, &failure);
    fclose(session.report);
    ck_assert_msg(passed, "%.500s\n%.3000s", failure.message, report);
    ck_assert_uint_gt(session.checks, 2000);
    ck_assert((session.flushed_values > 0) == (run == fusel_run));
    return report;
}

START_TEST(a_gpu_that_only_flushes_subnormals_passes) {
    double_set.subnormals = SHADER_FLUSHES_SUBNORMALS;
    fusel_context *context = double_context((fusel_config){0});
    free(pass(context, rehearse));
    double_precompile((const char *const *)sources, source_count);
    char *report = pass(context, fusel_run);
    ck_assert_ptr_nonnull(strstr(report, "\ndevice   metal, " DOUBLE_GPU_NAME "\n"));
    ck_assert_ptr_nonnull(strstr(report, "\nleft out f64 and c128"));
    free(report);
    for (size_t index = 0; index < source_count; index++) {
        fusel_free(context, sources[index]);
    }
    double_finish(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_gpu_that_only_flushes_subnormals_passes);
}
