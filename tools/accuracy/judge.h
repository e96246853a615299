/* The error of a result against MPFR or MPC, and the record of the worst. */
#ifndef ACCURACY_JUDGE_H
#define ACCURACY_JUDGE_H

#include "tools/accuracy/kernel.h"
#include "tools/accuracy/regions.h"

/* In ULP: how far a screen may be from the truth. */
#define SCREEN_TOLERANCE 0x1p-8

typedef struct worst {
    uint64_t count; /* of the inputs that were judged */
    double bound;
    double error; /* infinite for a wrong NaN, infinity or sign of zero */
    trial at;
    number expected; /* rounded to f64 */
} worst;

typedef struct verdict {
    const function *subject;
    const region *region; /* may be NULL */
    format operand;
    format result;
    bool skips_subnormals;
    worst plain;
    worst in_region;
} verdict;

/* A verdict on no input yet. */
verdict judge_start(const function *subject, const kernel *opened);
/* Records one trial, and returns its error. */
double judge_trial(verdict *record, const trial *judged);
/* The same, but MPFR is asked only if the error against an estimate comes near the record. */
void judge_screened_trial(verdict *record, const trial *judged, number estimate);
bool judge_passes(const verdict *record);

typedef struct description {
    char text[1024];
} description;

/* "x = ..., y = ... gives ... for ...". */
description judge_describe_trial(const verdict *record, const trial *judged, number expected);
/* A line on the worst plain result, and one on the region's. */
description judge_describe(const verdict *record);

#endif
