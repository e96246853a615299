/* Runs one expression on arrays of one dtype, through the public API. */
#include "tools/accuracy/kernel.h"

static fusel_call bind_inputs(const kernel *opened, void *const *inputs, const int64_t *count,
                              fusel_operand *operands) {
    static const char *const names[MAX_OPERANDS] = {"x", "y", "z"};
    for (int index = 0; index < MAX_OPERANDS; index++) {
        operands[index] = fusel_array(names[index], inputs[index], opened->operand.dtype, 1, count);
    }
    return (fusel_call){
        .inputs = operands, .input_count = fusel_input_count(opened->expr), .device = opened->host->device};
}

fusel_status kernel_open(kernel *opened, const machine *host, const char *text, fusel_dtype dtype,
                         fusel_error *error) {
    *opened = (kernel){.host = host, .operand = format_of(dtype)};
    fusel_status status = fusel_parse(host->context, text, NULL, &opened->expr, error);
    if (status != FUSEL_OK) {
        return status;
    }
    fusel_operand operands[MAX_OPERANDS];
    int64_t count = 1;
    fusel_call call = bind_inputs(opened, (void *[MAX_OPERANDS]){0}, &count, operands);
    fusel_results results;
    status = fusel_infer(host->context, opened->expr, &call, &results, error);
    if (status != FUSEL_OK) {
        kernel_close(opened);
        return status;
    }
    opened->result = results.dtypes[0];
    return FUSEL_OK;
}

void kernel_close(kernel *opened) {
    fusel_expr_destroy(opened->expr);
}

fusel_status kernel_run_arrays(const kernel *opened, void *const *inputs, void *output, int64_t count,
                               fusel_error *error) {
    const machine *host = opened->host;
    fusel_operand operands[MAX_OPERANDS];
    fusel_operand result = fusel_array(NULL, output, opened->result, 1, &count);
    fusel_call call = bind_inputs(opened, inputs, &count, operands);
    call.outputs = &result;
    call.output_count = 1;
    return host->run ? host->run(host, opened->expr, &call, error)
                     : fusel_run(host->context, opened->expr, &call, error);
}

static number load_result(const kernel *opened, const void *output, size_t index) {
    if (opened->result == FUSEL_BOOL) {
        return (number){((const unsigned char *)output)[index], 0};
    }
    format type = format_of(opened->result);
    return format_load(&type, output, index);
}

fusel_status kernel_run(const kernel *opened, trial *trials, int count, fusel_error *error) {
    /* No dtype is wider than a number. */
    number arrays[MAX_OPERANDS][KERNEL_MAX_TRIALS];
    number output[KERNEL_MAX_TRIALS];
    for (size_t operand = 0; operand < fusel_input_count(opened->expr); operand++) {
        for (size_t index = 0; index < (size_t)count; index++) {
            format_store(&opened->operand, arrays[operand], index, trials[index].operands[operand]);
        }
    }
    void *inputs[MAX_OPERANDS] = {arrays[0], arrays[1], arrays[2]};
    fusel_status status = kernel_run_arrays(opened, inputs, output, count, error);
    for (size_t index = 0; status == FUSEL_OK && index < (size_t)count; index++) {
        trials[index].result = load_result(opened, output, index);
    }
    return status;
}
