/* Counts calls on their way to malloc and free. */
#include "tests/support/metered.h"

#include <stdlib.h>

static void *allocate(void *user, size_t size) {
    meter *counts = user;
    counts->last_size = size;
    void *memory = ++counts->requests == counts->refused_request ? NULL : malloc(size);
    counts->live += memory != NULL;
    return memory;
}

static void release(void *user, void *memory) {
    meter *counts = user;
    counts->live--;
    free(memory);
}

fusel_allocator metered_allocator(meter *counts) {
    return (fusel_allocator){allocate, release, counts};
}
