/* Measures one function's largest error in one dtype.
 *
 * MPFR or MPC judges every sample in f64 and c128. In a narrower dtype it judges the first samples; after
 * those, the f64 or c128 kernel screens each result, and MPFR or MPC judges any that could set a record. */
#include "tools/accuracy/measure.h"

#include <string.h>

#include "tools/accuracy/inputs.h"
#include "tools/accuracy/sweep.h"

enum { FULL_SAMPLE = 1000000, UNSCREENED_SAMPLES = 20000, HALF_INPUTS = 1 << 16 };

typedef enum input_order { DRAWN, COUNTED, SWEPT } input_order;

static fusel_status judge_screened(const kernel *opened, const trial *trials, int count, verdict *record,
                                   fusel_error *error) {
    machine cpu = {.context = opened->host->context};
    fusel_dtype widest = opened->operand.is_complex ? FUSEL_C128 : FUSEL_F64;
    kernel screen;
    fusel_status status = kernel_open(&screen, &cpu, record->subject->text, widest, error);
    if (status != FUSEL_OK) {
        return status;
    }
    trial estimates[KERNEL_MAX_TRIALS];
    memcpy(estimates, trials, (size_t)count * sizeof *trials);
    status = kernel_run(&screen, estimates, count, error);
    for (int index = 0; status == FUSEL_OK && index < count; index++) {
        judge_screened_trial(record, &trials[index], estimates[index].result);
    }
    kernel_close(&screen);
    return status;
}

static fusel_status judge_batch(const kernel *opened, trial *trials, int count, bool is_screened,
                                verdict *record, fusel_error *error) {
    fusel_status status = kernel_run(opened, trials, count, error);
    if (status != FUSEL_OK) {
        return status;
    }
    if (is_screened) {
        return judge_screened(opened, trials, count, record, error);
    }
    for (int index = 0; index < count; index++) {
        judge_trial(record, &trials[index]);
    }
    return FUSEL_OK;
}

static fusel_status judge_batches(const kernel *opened, input_order order, uint64_t count, verdict *record,
                                  fusel_error *error) {
    trial trials[KERNEL_MAX_TRIALS] = {0};
    uint64_t state = opened->operand.dtype;
    bool has_screen = order == DRAWN && record->result.part != FUSEL_F64;
    fusel_status status = FUSEL_OK;
    for (uint64_t done = 0; status == FUSEL_OK && done < count; done += KERNEL_MAX_TRIALS) {
        int size = count - done < KERNEL_MAX_TRIALS ? (int)(count - done) : KERNEL_MAX_TRIALS;
        for (int index = 0; index < size; index++) {
            if (order == DRAWN) {
                inputs_draw(record->subject, &opened->operand, &state, trials[index].operands);
            } else {
                trials[index].operands[0].real = format_from_bits(&opened->operand, done + (uint64_t)index);
            }
        }
        status = judge_batch(opened, trials, size, has_screen && done >= UNSCREENED_SAMPLES, record, error);
    }
    return status;
}

static fusel_status measure(const machine *host, const function *subject, fusel_dtype dtype,
                            input_order order, uint64_t count, verdict *record, fusel_error *error) {
    kernel opened;
    fusel_status status = kernel_open(&opened, host, subject->text, dtype, error);
    if (status != FUSEL_OK) {
        return status;
    }
    *record = judge_start(subject, &opened);
    status = order == SWEPT ? sweep_range(&opened, 0, SWEEP_MAGNITUDES, record, error)
                            : judge_batches(&opened, order, count, record, error);
    kernel_close(&opened);
    return status;
}

fusel_status measure_sample(const machine *host, const function *subject, fusel_dtype dtype, uint64_t samples,
                            verdict *record, fusel_error *error) {
    return measure(host, subject, dtype, DRAWN, samples, record, error);
}

fusel_status measure_all(const machine *host, const function *subject, fusel_dtype dtype, verdict *record,
                         fusel_error *error) {
    if (dtype == FUSEL_F32 && subject->screen) {
        return measure(host, subject, dtype, SWEPT, 0, record, error);
    }
    if ((dtype == FUSEL_F16 || dtype == FUSEL_BF16) && function_arity(subject) == 1) {
        return measure(host, subject, dtype, COUNTED, HALF_INPUTS, record, error);
    }
    return measure_sample(host, subject, dtype, FULL_SAMPLE, record, error);
}
