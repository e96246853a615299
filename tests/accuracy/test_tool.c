/* The accuracy tool itself: it finds planted faults, and its screens agree with MPFR. */
#include <math.h>
#include <string.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"
#include "tools/accuracy/inputs.h"
#include "tools/accuracy/measure.h"
#include "tools/accuracy/sweep.h"

static const function *find(const char *name) {
    const function *found = functions;
    while (!function_calls(found, name)) {
        found++;
    }
    return found;
}

typedef struct fault {
    const char *op;
    float input;
    uint32_t flipped_bits;
} fault;

static const fault faults[] = {
    {"exp", 1.2345F, 2},         /* under a parabola */
    {"exp", -95.5F, 4},          /* in a region */
    {"exp", 200.25F, 1},         /* NaN for infinity */
    {"exp", -200.25F, 1U << 31}, /* the wrong zero */
    {"sqrt", -3.3F, 1U << 30},   /* a number for NaN */
    {"sin", -1.2345e20F, 2},     /* mirrored, and not smooth */
    {"tanh", 1e-42F, 4},         /* subnormal */
};

static fusel_status run_with_fault(const machine *self, const fusel_expr *expr, const fusel_call *call,
                                   fusel_error *error) {
    const fault *planted = self->user;
    fusel_status status = fusel_run(self->context, expr, call, error);
    for (int64_t index = 0; index < call->inputs->shape[0]; index++) {
        if (((const float *)call->inputs->data)[index] == planted->input) {
            uint32_t bits;
            memcpy(&bits, (float *)call->outputs->data + index, sizeof bits);
            bits ^= planted->flipped_bits;
            memcpy((float *)call->outputs->data + index, &bits, sizeof bits);
        }
    }
    return status;
}

static verdict sweep_around(const machine *host, const fault *planted) {
    enum { CHUNKS = 3 };
    kernel opened;
    ck_assert_int_eq(kernel_open(&opened, host, find(planted->op)->text, FUSEL_F32, NULL), FUSEL_OK);
    verdict record = judge_start(find(planted->op), &opened);
    uint32_t bits;
    memcpy(&bits, &planted->input, sizeof bits);
    uint32_t first = bits % SWEEP_MAGNITUDES / SWEEP_CHUNK * SWEEP_CHUNK;
    ck_assert_int_eq(sweep_range(&opened, first, first + CHUNKS * SWEEP_CHUNK, &record, NULL), FUSEL_OK);
    ck_assert_uint_eq(record.plain.count + record.in_region.count, 2 * CHUNKS * SWEEP_CHUNK);
    kernel_close(&opened);
    return record;
}

START_TEST(a_sweep_finds_one_wrong_result) {
    fault planted = faults[_i];
    machine host = {.context = calls_context((fusel_config){0}), .user = &planted};
    verdict sound = sweep_around(&host, &planted);
    ck_assert_msg(judge_passes(&sound), "%s", judge_describe(&sound).text);
    host.run = run_with_fault;
    verdict faulty = sweep_around(&host, &planted);
    ck_assert(!judge_passes(&faulty));
    const worst *found = faulty.in_region.error > faulty.plain.error ? &faulty.in_region : &faulty.plain;
    ck_assert_double_eq(found->at.operands[0].real, planted.input);
    fusel_context_destroy(host.context);
}
END_TEST

static fusel_status run_and_flush(const machine *self, const fusel_expr *expr, const fusel_call *call,
                                  fusel_error *error) {
    fusel_status status = fusel_run(self->context, expr, call, error);
    float *results = call->outputs->data;
    for (int64_t index = 0; index < call->outputs->shape[0]; index++) {
        results[index] *= fpclassify(results[index]) == FP_SUBNORMAL ? 0.0F : 1.0F;
    }
    return status;
}

START_TEST(flushed_results_pass_only_on_a_machine_that_declares_them) {
    machine host = {.context = calls_context((fusel_config){0}),
                    .device = FUSEL_DEVICE_INTERP,
                    .run = run_and_flush,
                    .flushes_subnormals = _i};
    verdict record;
    ck_assert_int_eq(measure_sample(&host, find("exp"), FUSEL_F32, 2000, &record, NULL), FUSEL_OK);
    ck_assert_int_eq(judge_passes(&record), host.flushes_subnormals);
    ck_assert_uint_gt(record.plain.count, 1000);
    fusel_context_destroy(host.context);
}
END_TEST

/* The two are written apart, so each checks the other. */
START_TEST(a_screen_agrees_with_its_reference) {
    format type = format_of(FUSEL_F32);
    uint64_t state = 1;
    mpc_t exact;
    mpc_init2(exact, EXACT_RESULT_BITS);
    for (const function *subject = functions; subject < functions + function_count; subject++) {
        for (int sample = 0; subject->screen && sample < 500; sample++) {
            number x[MAX_OPERANDS];
            inputs_draw(subject, &type, &state, x);
            function_exact(subject, FUSEL_F32, x, exact);
            double expected = mpfr_get_d(mpc_realref(exact), MPFR_RNDN);
            double value = subject->screen(x->real);
            bool agrees = isnan(expected) ? isnan(value)
                                          : (float)value == (float)expected ||
                                                fabs(value - expected) < 0x1p-30 * fabs(expected);
            ck_assert_msg(agrees, "%s at %.9g: %.17g for %.17g", subject->text, x->real, value, expected);
        }
    }
    mpc_clear(exact);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_sweep_finds_one_wrong_result, 0, COUNT(faults));
    tcase_add_loop_test(tests, flushed_results_pass_only_on_a_machine_that_declares_them, 0, 2);
    tcase_add_test(tests, a_screen_agrees_with_its_reference);
}
