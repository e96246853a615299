/* With subnormals flushed, as on Apple GPUs, each function meets its bound where operands and result are
 * normal. */
#include <stdio.h>

#include "tests/metal/simulator.h"
#include "tests/support/suite.h"
#include "tools/accuracy/measure.h"

static const struct {
    fusel_dtype dtype;
    uint64_t samples;
} sizes[] = {{FUSEL_F32, 5000}, {FUSEL_BF16, 500}, {FUSEL_F16, 500}, {FUSEL_C64, 1500}};

static fusel_status queue_shader(const machine *self, const fusel_expr *expr, const fusel_call *call,
                                 fusel_error *error) {
    simulator_expect(self->user, expr, call);
    return fusel_run(self->context, expr, call, error);
}

static fusel_status run_shader(const machine *self, const fusel_expr *expr, const fusel_call *call,
                               fusel_error *error) {
    (void)error;
    return simulator_run(self->user, expr, call);
}

/* False if the function does not take the dtype, or is the one that always computes in f64. */
static bool sample(const machine *host, const function *subject, fusel_dtype dtype, uint64_t samples,
                   verdict *record) {
    if (!function_takes(subject, dtype) || function_calls(subject, "float_power")) {
        return false;
    }
    fusel_error error;
    fusel_status status = measure_sample(host, subject, dtype, samples, record, &error);
    ck_assert_msg(status == FUSEL_OK, "%s: %s", subject->text, error.message);
    return true;
}

START_TEST(every_function_meets_its_bound_with_subnormals_flushed) {
    simulator *gpu = simulator_create();
    gpu->subnormals = SHADER_FLUSHES_SUBNORMALS;
    machine host = {.context = gpu->context,
                    .device = FUSEL_DEVICE_INTERP,
                    .run = queue_shader,
                    .user = gpu,
                    .flushes_subnormals = true};
    verdict record;
    for (int index = 0; index < function_count; index++) {
        sample(&host, &functions[index], sizes[_i].dtype, 2, &record);
    }
    ck_assert_uint_gt(gpu->count, 0);
    host.run = run_shader;
    int failures = 0;
    for (int index = 0; index < function_count; index++) {
        if (sample(&host, &functions[index], sizes[_i].dtype, sizes[_i].samples, &record) &&
            (!judge_passes(&record) || record.plain.count == 0)) {
            fprintf(stderr, "%s\n", judge_describe(&record).text);
            failures++;
        }
    }
    ck_assert_int_eq(failures, 0);
    simulator_destroy(gpu);
}
END_TEST

void add_tests(TCase *tests) {
    add_sampled_test(tests, every_function_meets_its_bound_with_subnormals_flushed, 0, COUNT(sizes), 4);
}
