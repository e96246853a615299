#include <fusel.h>
#include <stdio.h>

int main(void) {
    float a[] = {0, 10}, b[] = {4, 30}, y[2] = {0};
    int64_t shape[] = {2};
    fusel_operand inputs[] = {fusel_array("a", a, FUSEL_F32, 1, shape),
                              fusel_array("b", b, FUSEL_F32, 1, shape), fusel_float("w", 0.25)};
    fusel_operand output = fusel_array(NULL, y, FUSEL_F32, 1, shape);
    fusel_call call = {.inputs = inputs, .input_count = 3, .outputs = &output, .output_count = 1};

    fusel_context *context = NULL;
    fusel_expr *expr = NULL;
    fusel_error error;
    if (fusel_context_create(NULL, &context, &error) ||
        fusel_parse(context, "lerp(a, b, w)", NULL, &expr, &error) ||
        fusel_run(context, expr, &call, &error)) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        printf("%g %g\n", y[0], y[1]);
    }
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
    return y[0] == 1 && y[1] == 15 ? 0 : 1;
}
