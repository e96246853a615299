/* Seeded inputs that mix ordinary numbers, any bits, and the places where functions go wrong. */
#ifndef ACCURACY_INPUTS_H
#define ACCURACY_INPUTS_H

#include "tools/accuracy/functions.h"

/* Draws the operands of one call. Those of a complex format are finite. The state is any seed. */
void inputs_draw(const function *subject, const format *type, uint64_t *state, number *operands);

#endif
