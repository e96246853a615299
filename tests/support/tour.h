/* A use of each entry point, for the tests that vary the conditions and expect the same results. */
#ifndef TESTS_TOUR_H
#define TESTS_TOUR_H

#include "fusel.h"

extern const int tour_stop_count;

/* Frees all that it made, even after a failure, and does no floating-point arithmetic of its own.
 * `digest` covers every byte that the library gave. */
fusel_status tour_visit(fusel_context *context, int stop, uint64_t *digest, fusel_error *error);
/* What the stop gives in a default context. */
uint64_t tour_expected(int stop);

#endif
