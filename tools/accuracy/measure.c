/* Measures one function's largest error in one dtype. */
#include "tools/accuracy/measure.h"

#include "tools/accuracy/inputs.h"
#include "tools/accuracy/sweep.h"

enum { FULL_SAMPLE = 1000000, HALF_INPUTS = 1 << 16 };

typedef enum input_order { DRAWN, COUNTED, SWEPT } input_order;

static fusel_status judge_batches(const kernel *opened, input_order order, uint64_t count, verdict *record,
                                  fusel_error *error) {
    trial trials[KERNEL_MAX_TRIALS] = {0};
    uint64_t state = opened->operand.dtype;
    for (uint64_t done = 0; done < count; done += KERNEL_MAX_TRIALS) {
        int size = count - done < KERNEL_MAX_TRIALS ? (int)(count - done) : KERNEL_MAX_TRIALS;
        for (int index = 0; index < size; index++) {
            if (order == DRAWN) {
                inputs_draw(record->subject, &opened->operand, &state, trials[index].operands);
            } else {
                trials[index].operands[0].real = format_from_bits(&opened->operand, done + (uint64_t)index);
            }
        }
        fusel_status status = kernel_run(opened, trials, size, error);
        if (status != FUSEL_OK) {
            return status;
        }
        for (int index = 0; index < size; index++) {
            judge_trial(record, &trials[index]);
        }
    }
    return FUSEL_OK;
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
