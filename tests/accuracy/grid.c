/* Runs a kernel on every combination of special values. */
#include "tests/accuracy/grid.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"

/* With more than two parts to combine, only the first magnitudes are used. */
enum { MAGNITUDES = 22, FEW_MAGNITUDES = 7 };

/* The first half of a full batch is within the vector body; a batch this short is all tail. */
enum { BODY_TRIALS = KERNEL_MAX_TRIALS / 2, TAIL_TRIALS = 3 };

/* Odd indices are the negatives, so NaN comes with both signs too. */
static double special_value(const format *type, int index) {
    double normal = format_smallest_normal(type);
    double whole = ldexp(1, type->precision - 1); /* from here up, every float is an integer */
    double magnitudes[MAGNITUDES] = {0,
                                     1,
                                     INFINITY,
                                     NAN,
                                     format_largest(type),
                                     format_step(type, 0, 1),
                                     2.5,
                                     normal,
                                     format_step(type, normal, -1),
                                     format_step(type, 1, -1),
                                     format_step(type, 1, 1),
                                     0.5,
                                     format_step(type, 0.5, -1),
                                     1.5,
                                     2,
                                     3,
                                     6,
                                     20,
                                     1000,
                                     whole - 0.5,
                                     whole + 1,
                                     2 * whole};
    return index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2];
}

static void fill(grid *cells) {
    const format *type = &cells->opened.operand;
    int parts_each = 1 + type->is_complex;
    int parts = (int)fusel_input_count(cells->opened.expr) * parts_each;
    int values = 2 * (parts <= 2 ? MAGNITUDES : FEW_MAGNITUDES);
    /* Six parts have too many combinations, so those are visited with a stride that is prime to them. */
    int stride = parts > 4 ? 211 : 1;
    cells->count = (int)pow(values, parts) / stride;
    cells->trials = calloc((size_t)cells->count, sizeof(trial));
    ck_assert_ptr_nonnull(cells->trials);
    for (int index = 0; index < cells->count; index++) {
        int digits = index * stride;
        for (int part = 0; part < parts; part++, digits /= values) {
            number *operand = &cells->trials[index].operands[part / parts_each];
            *(part % parts_each ? &operand->imag : &operand->real) = special_value(type, digits % values);
        }
    }
}

static void run(const grid *cells, trial *batch, int first, int count) {
    for (int index = 0; index < count; index++) {
        batch[index] = cells->trials[(first + index) % cells->count];
    }
    fusel_error error;
    if (kernel_run(&cells->opened, batch, count, &error) != FUSEL_OK) {
        ck_abort_msg("%s", error.message);
    }
}

void grid_run(grid *cells, const char *text, fusel_dtype dtype) {
    cells->host = (machine){.context = calls_context((fusel_config){.threads = 1})};
    fusel_error error;
    ck_assert_msg(kernel_open(&cells->opened, &cells->host, text, dtype, &error) == FUSEL_OK, "%s",
                  error.message);
    fill(cells);
    trial body[KERNEL_MAX_TRIALS];
    trial tail[TAIL_TRIALS];
    for (int index = 0; index < cells->count; index++) {
        if (index % BODY_TRIALS == 0) {
            run(cells, body, index, KERNEL_MAX_TRIALS);
        }
        if (index % TAIL_TRIALS == 0) {
            run(cells, tail, index, TAIL_TRIALS);
        }
        number in_body = body[index % BODY_TRIALS].result;
        number in_tail = tail[index % TAIL_TRIALS].result;
        if (!grid_is_same(in_body.real, in_tail.real) || !grid_is_same(in_body.imag, in_tail.imag)) {
            ck_abort_msg("%s %s: body and tail differ in trial %d", text, fusel_dtype_name(dtype), index);
        }
        cells->trials[index].result = in_body;
    }
}

void grid_free(grid *cells) {
    free(cells->trials);
    kernel_close(&cells->opened);
    fusel_context_destroy(cells->host.context);
}

bool grid_is_same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}
