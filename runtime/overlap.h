/* The overlap rules: which outputs are refused, and which inputs must be read before any output is written.
 */
#ifndef RUNTIME_OVERLAP_H
#define RUNTIME_OVERLAP_H

#include "runtime/layout.h"

/* Refuses an output that shares a byte with itself or another output, or may do so for all that a bounded
 * search can tell. Sets bit i of `endangered` if input i may share a byte with an output, unless the two are
 * the same view. */
fusel_status overlap_check(const layout *loops, uint64_t *endangered, fusel_error *error);

/* The part of that check which needs no addresses: refuses an output that overlaps itself. No back end has a
 * kernel for one, so this or the whole check comes before any compile. */
fusel_status overlap_check_strides(const layout *loops, fusel_error *error);

/* Copies the endangered inputs into one allocation, which the caller releases after the run, and points the
 * layout at the copies. A copy is dense in the loops' order, and still broadcast where the input was. */
fusel_status overlap_copy_inputs(layout *loops, uint64_t endangered, const fusel_allocator *allocator,
                                 void **copies, fusel_error *error);

#endif
