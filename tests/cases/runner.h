/* Checks the lines of the .txt files in this folder, whose format is in README.md, on any device. */
#ifndef TESTS_CASES_RUNNER_H
#define TESTS_CASES_RUNNER_H

#include "fusel.h"

/* Reads every file, and returns the number of cases. Call it once, from add_tests. */
int cases_load(void);

/* Fails the running test unless the device gives the case's answer at every dtype, length and stride. */
void cases_check(int index, fusel_device device);

/* For a device that lacks something, or is slow to compile for. */
typedef struct cases_scope {
    fusel_context *context;
    fusel_device device;
    bool without_f64;        /* anywhere in the kernel */
    bool without_subnormals; /* of f32 and bf16, in an array or the answer */
    bool at_one_dtype;       /* of those that the line lists */
} cases_scope;

/* The same, for the part of the case that is in the scope. Returns the number of dtypes that it checked. */
int cases_check_within(int index, cases_scope scope);

#endif
