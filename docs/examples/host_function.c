/* Lends libm's j0 to an expression, and calls the kernel through a plain function pointer. */
#include <stdio.h>
#include <stdlib.h>

#include <fusel.h>

/* POSIX has it, but <math.h> hides it in strict ISO C. */
double j0(double x);

typedef int pattern_function(int64_t n, const double *r, double k, double *out);

static fusel_error error;

static void check(fusel_status status) {
    if (status != FUSEL_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    fusel_context *context;
    check(fusel_context_create(NULL, &context, &error));

    fusel_host_function bessel = {"j0", (fusel_function)j0, FUSEL_F64, {FUSEL_F64}};
    check(fusel_register_function(context, &bessel, &error));
    fusel_expr *expr;
    check(fusel_parse(context, "j0(k * r) ** 2", NULL, &expr, &error));

    fusel_parameter inputs[] = {{.name = "r", .dtype = FUSEL_F64},
                                {.name = "k", .dtype = FUSEL_F64, .is_scalar = true}};
    fusel_dtype output = FUSEL_F64;
    fusel_entry_spec spec = {.inputs = inputs, .input_count = 2, .outputs = &output, .output_count = 1};
    fusel_entry *entry;
    check(fusel_entry_create(context, expr, &spec, &entry, &error));
    pattern_function *pattern = (pattern_function *)fusel_entry_function(entry);

    enum { COUNT = 5 };
    const double r[COUNT] = {0, 0.5, 1, 1.5, 2};
    double out[COUNT];
    /* Keeps the C compiler from working out the check's j0 itself, perhaps to other bits than libm's. */
    volatile double k = 2.5;
    bool is_right = pattern(COUNT, r, k, out) == FUSEL_OK;
    for (int i = 0; i < COUNT && is_right; i++) {
        printf("j0(%g * %g) ** 2 = %g\n", k, r[i], out[i]);
        is_right = out[i] == j0(k * r[i]) * j0(k * r[i]);
    }

    fusel_entry_destroy(entry);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
