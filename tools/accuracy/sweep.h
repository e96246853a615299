/* Judges a unary f32 kernel on consecutive inputs, fast enough for all 2^32. */
#ifndef ACCURACY_SWEEP_H
#define ACCURACY_SWEEP_H

#include "tools/accuracy/judge.h"

#define SWEEP_MAGNITUDES (UINT32_C(1) << 31)
enum { SWEEP_CHUNK = 1 << 14 };

/* Judges both signs of each magnitude whose bits are from `first` up to `end`, two multiples of the chunk.
 * The count of chunks is a power of two, or else under 50,000. */
fusel_status sweep_range(const kernel *opened, uint32_t first, uint32_t end, verdict *record,
                         fusel_error *error);

#endif
