/* Seeded random numbers for property tests. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

/* The state is any seed. */
uint64_t random_bits(uint64_t *state);
/* From 0 to limit - 1. */
int random_below(uint64_t *state, int limit);
double random_between(uint64_t *state, double low, double high);

#endif
