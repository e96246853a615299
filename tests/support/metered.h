/* An allocator that counts what it is asked for, on any thread, and can be told to refuse. */
#ifndef TESTS_METERED_H
#define TESTS_METERED_H

#include <stdatomic.h>

#include "fusel_types.h"

typedef struct meter {
    atomic_int requests;
    atomic_int live; /* blocks that have not been released */
    atomic_size_t last_size;
    atomic_int refused_request; /* counted from 1; 0 refuses none */
} meter;

fusel_allocator metered_allocator(meter *counts);

#endif
