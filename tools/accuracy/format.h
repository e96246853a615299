/* The float formats, and arrays of them. Doubles hold every value of each. */
#ifndef ACCURACY_FORMAT_H
#define ACCURACY_FORMAT_H

#include "fusel.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { FORMAT_DTYPE_COUNT = 7, FORMAT_REAL_DTYPE_COUNT = 4 };

/* The real dtypes come first. */
extern const fusel_dtype format_dtypes[FORMAT_DTYPE_COUNT];

typedef struct number {
    double real;
    double imag;
} number;

typedef struct format {
    fusel_dtype dtype;
    fusel_dtype part;
    bool is_complex;
    bool is_half;
    int width;        /* of a part, in bits */
    int precision;    /* of the significand, in bits */
    int max_exponent; /* of the highest binade; the lowest normal one has 1 - max_exponent */
} format;

format format_of(fusel_dtype dtype);
double format_smallest_normal(const format *type);
double format_largest(const format *type);
bool format_is_subnormal(const format *type, double value);

double format_from_bits(const format *type, uint64_t bits);
double format_round(const format *type, double value);
/* Rounds, then moves away from zero by a count of floats. Steps past an end of the format give a NaN. */
double format_step(const format *type, double value, int64_t steps);

number format_load(const format *type, const void *array, size_t index);
void format_store(const format *type, void *array, size_t index, number value);

#endif
