/* Runs one expression on arrays of one dtype, through the public API. */
#ifndef ACCURACY_KERNEL_H
#define ACCURACY_KERNEL_H

#include "tools/accuracy/functions.h"

/* Where kernels run. */
typedef struct machine {
    fusel_context *context;
    fusel_device device;
    /* If not NULL, this is called in place of fusel_run, with dense arrays of rank 1. */
    fusel_status (*run)(const struct machine *self, const fusel_expr *expr, const fusel_call *call,
                        fusel_error *error);
    void *user;
    bool flushes_subnormals; /* then a call with a subnormal operand or result is not judged */
} machine;

typedef struct kernel {
    const machine *host;
    fusel_expr *expr;
    format operand;
    fusel_dtype result;
} kernel;

/* The text's inputs are x, then y, then z. Fails with FUSEL_ERROR_TYPE if it does not take the dtype.
 * After a success, the caller closes the kernel. */
fusel_status kernel_open(kernel *opened, const machine *host, const char *text, fusel_dtype dtype,
                         fusel_error *error);
void kernel_close(kernel *opened);

fusel_status kernel_run_arrays(const kernel *opened, void *const *inputs, void *output, int64_t count,
                               fusel_error *error);

typedef struct trial {
    number operands[MAX_OPERANDS];
    number result;
} trial;

enum { KERNEL_MAX_TRIALS = 1021 }; /* a prime, so that a full batch has a vector body and a tail */

/* Fills in each trial's result. A bool is 0 or 1. */
fusel_status kernel_run(const kernel *opened, trial *trials, int count, fusel_error *error);

#endif
