/* Builds an expression by calls, and repeats it as a prepared call on each row of a table. */
#include <fusel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 2, COLUMNS = 4 };

static fusel_error error;

static void check(fusel_status status) {
    if (status != FUSEL_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* i32(clamp(div(x, width, rounding_mode="floor"), max=3)) */
static fusel_expr *build_binning(fusel_context *context) {
    fusel_builder *builder = NULL;
    check(fusel_builder_create(context, &builder, &error));
    fusel_value x = fusel_build_input(builder, "x");
    fusel_value width = fusel_build_input(builder, "width");
    fusel_argument division[] = {
        {.value = x}, {.value = width}, {.keyword = "rounding_mode", .text = "floor"}};
    fusel_value bin = fusel_build_call(builder, "div", division, 3);
    fusel_argument bound[] = {{.value = bin}, {.keyword = "max", .value = fusel_build_int(builder, 3)}};
    fusel_value clamped = fusel_build_call(builder, "clamp", bound, 2);
    fusel_build_output(builder, "bin", fusel_build_cast(builder, FUSEL_I32, clamped));

    /* Any step's error comes out here. */
    fusel_expr *expr = NULL;
    check(fusel_builder_finish(builder, &expr, &error));
    fusel_builder_destroy(builder);
    return expr;
}

int main(void) {
    fusel_context *context = NULL;
    check(fusel_context_create(NULL, &context, &error));
    fusel_expr *expr = build_binning(context);

    /* Operands without names bind in the order of fusel_build_input. Preparing needs no data. */
    int64_t shape[] = {COLUMNS};
    fusel_operand inputs[] = {fusel_array(NULL, NULL, FUSEL_F64, 1, shape), fusel_float(NULL, 1)};
    fusel_operand output = fusel_array(NULL, NULL, FUSEL_I32, 1, shape);
    fusel_call call = {.inputs = inputs, .input_count = 2, .outputs = &output, .output_count = 1};
    fusel_prepared *prepared = NULL;
    check(fusel_prepare(context, expr, &call, &prepared, &error));

    double values[ROWS][COLUMNS] = {{-0.5, 0.5, 2.5, 9}, {5, 15, 25, 95}};
    double widths[ROWS] = {1, 10};
    int32_t bins[ROWS][COLUMNS] = {{0}};
    for (int row = 0; row < ROWS; row++) {
        inputs[0].data = values[row];
        inputs[1].real = widths[row];
        output.data = bins[row];
        check(fusel_run_prepared(prepared, &call, &error));
        printf("%d %d %d %d\n", bins[row][0], bins[row][1], bins[row][2], bins[row][3]);
    }

    fusel_prepared_destroy(prepared);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
    static const int32_t expected[ROWS][COLUMNS] = {{-1, 0, 2, 3}, {0, 1, 2, 3}};
    return memcmp(bins, expected, sizeof bins) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
