/* Memory beside unmapped pages, so that an access outside it crashes the test. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory whose last byte is followed by an unmapped page, or else whose first byte follows one. */
void *guarded_allocate(size_t size, bool against_end);
void guarded_release(void *memory, size_t size);

#endif
