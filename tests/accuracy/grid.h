/* Runs a kernel on every combination of special values: zeros, infinities, NaN, subnormals and edges. */
#ifndef TESTS_ACCURACY_GRID_H
#define TESTS_ACCURACY_GRID_H

#include "tools/accuracy/kernel.h"

typedef struct grid {
    machine host;
    kernel opened;
    trial *trials;
    int count;
} grid;

/* Fails the test unless the vector body and the tail give the same results. The caller frees the grid. */
void grid_run(grid *cells, const char *text, fusel_dtype dtype);
void grid_free(grid *cells);

/* Equal with signs of zero, or both NaN. */
bool grid_is_same(double a, double b);

#endif
