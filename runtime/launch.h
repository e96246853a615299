/* Runs a plan over a layout. Both return FUSEL_ZERO_DIVISION, with no message, if an element did. */
#ifndef RUNTIME_LAUNCH_H
#define RUNTIME_LAUNCH_H

#include "runtime/plan.h"

/* Splits the elements among as many threads as their cost is worth. */
fusel_status launch_kernel(const plan_lease *lease, const layout *loops, const tiling *tiles);
fusel_status launch_interpreter(const plan_lease *lease, const layout *loops, fusel_error *error);

#endif
