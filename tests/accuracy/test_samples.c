/* Every function is within its bound in every dtype, on a seeded sample. */
#include "tests/support/calls.h"
#include "tests/support/suite.h"
#include "tools/accuracy/measure.h"

/* Half types run the f32 recipes, and MPC is slow. */
static uint64_t samples_for(fusel_dtype dtype) {
    format type = format_of(dtype);
    return (type.is_half ? 1000 : 5000) / (type.is_complex ? 2 : 1);
}

START_TEST(a_sample_is_within_the_bound) {
    machine host = {.context = calls_context((fusel_config){.threads = 1})};
    for (int index = 0; index < FORMAT_DTYPE_COUNT; index++) {
        fusel_dtype dtype = format_dtypes[index];
        if (function_takes(&functions[_i], dtype)) {
            verdict record;
            fusel_error error;
            fusel_status status =
                measure_sample(&host, &functions[_i], dtype, samples_for(dtype), &record, &error);
            ck_assert_msg(status == FUSEL_OK, "%s", error.message);
            ck_assert_msg(judge_passes(&record), "%s", judge_describe(&record).text);
            ck_assert_uint_gt(record.plain.count, 0);
        }
    }
    fusel_context_destroy(host.context);
}
END_TEST

void add_tests(TCase *tests) {
    add_sampled_test(tests, a_sample_is_within_the_bound, 0, function_count, 8);
}
