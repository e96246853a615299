/* The regions where a function has another measure or bound than its plain one. */
#ifndef ACCURACY_REGIONS_H
#define ACCURACY_REGIONS_H

#include "tools/accuracy/functions.h"

/* The size of one unit of error: `factor` times the ULP of `magnitude`. A factor of 0 means "outside". */
typedef struct error_unit {
    double factor;
    double magnitude; /* 0: the exact result's */
} error_unit;

typedef struct region {
    const char *op;
    unsigned dtypes; /* of the operands, one bit each */
    const char *where;
    const char *measure;
    error_unit (*unit)(const number *operands, double modulus);
    double bound;
    double bound_outside; /* 0: the op's */
} region;

extern const region regions[];
extern const int region_count;

/* NULL if there is none. */
const region *region_find(const function *subject, fusel_dtype dtype);

#endif
