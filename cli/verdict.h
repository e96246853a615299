/* How the self-test tells whether two elements agree. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "fusel.h"

/* Bit for bit, but any NaN equals any other. */
bool verdict_is_same(const char *element, const char *other, fusel_dtype dtype);

/* The same, or no further apart than flushing subnormals of f32 on the way can bring them. */
bool verdict_is_same_but_for_underflow(const char *element, const char *other, fusel_dtype dtype);

/* Sets to zero what Apple's GPUs read as zero: the subnormals of f32, bf16 and c64, but not those of f16. */
void verdict_flush(char *element, fusel_dtype dtype);

#endif
