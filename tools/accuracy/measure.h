/* Measures one function's largest error in one dtype. */
#ifndef ACCURACY_MEASURE_H
#define ACCURACY_MEASURE_H

#include "tools/accuracy/judge.h"

/* Judges a seeded sample. Fails with FUSEL_ERROR_TYPE if the library has no recipe for the dtype. */
fusel_status measure_sample(const machine *host, const function *subject, fusel_dtype dtype, uint64_t samples,
                            verdict *record, fusel_error *error);

/* Judges every input of a unary function in f16, bf16 or f32, and otherwise a sample of a million.
 * In f32, the machine must keep subnormals. */
fusel_status measure_all(const machine *host, const function *subject, fusel_dtype dtype, verdict *record,
                         fusel_error *error);

#endif
