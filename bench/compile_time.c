/* Times the first call of chains of 200 and of 2,000 written ops, on the processor's clock for this process.
 * The longer should take at most 15 times as long. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "timing.h"

enum { SHORT_OPS = 200, LONG_OPS = 2000, ROUNDS = 2, ELEMENTS = 64, LINK_SIZE = 64 };

/* `%d` is the number of the link, so that each has a constant of its own. */
static const struct chain {
    const char *link;
    int ops;
    fusel_dtype dtype;
    int input_rank; /* at 0, the whole chain is computed before the loops */
} chains[] = {
    {"x = x * y + y", 2, FUSEL_F32, 1},
    {"x = x * y + %d.5", 2, FUSEL_F64, 1},
    {"x = where(x < y, x + %d, x * y)", 4, FUSEL_F32, 1},
    {"x = (x ^ y) * %d", 2, FUSEL_I32, 1},
    {"x = x * y + y", 2, FUSEL_C64, 1},
    {"x = tanh(x * y + %d) + exp(-x)", 6, FUSEL_F32, 1},
    {"x = sin(x) * y + log(x)", 4, FUSEL_F64, 1},
    {"x = sin(x) * y + log(x)", 4, FUSEL_F64, 0},
};

static double time_first_call(const struct chain *chain, int ops) {
    static char text[LONG_OPS * LINK_SIZE];
    static double inputs[ELEMENTS];
    static double output[ELEMENTS];
    char *end = text;
    for (int link = 0; link < ops / chain->ops; link++) {
        end += snprintf(end, LINK_SIZE, chain->link, link + 2);
        end = stpcpy(end, "\n");
    }
    const int64_t shape[] = {ELEMENTS};
    fusel_operand operands[] = {fusel_array("x", inputs, chain->dtype, chain->input_rank, shape),
                                fusel_array("y", inputs, chain->dtype, chain->input_rank, shape),
                                fusel_array(NULL, output, chain->dtype, 1, shape)};
    bench_call call = bench_start(
        text, (fusel_call){.inputs = operands, .input_count = 2, .outputs = &operands[2], .output_count = 1});
    clock_t start = clock();
    bench_run(&call);
    double milliseconds = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
    bench_stop(&call);
    return milliseconds;
}

int main(void) {
    unsetenv("FUSEL_CACHE_DIR");
    printf("%-34s %5s %4s %10s %10s %6s\n", "link", "dtype", "rank", "200, ms", "2,000, ms", "ratio");
    for (const struct chain *chain = chains; chain < chains + sizeof chains / sizeof *chains; chain++) {
        double shorter = INFINITY;
        double longer = INFINITY;
        for (int round = 0; round < ROUNDS; round++) {
            shorter = fmin(shorter, time_first_call(chain, SHORT_OPS));
            longer = fmin(longer, time_first_call(chain, LONG_OPS));
        }
        printf("%-34s %5s %4d %10.1f %10.1f %6.1f\n", chain->link, fusel_dtype_name(chain->dtype),
               chain->input_rank, shorter, longer, longer / shorter);
        fflush(stdout);
    }
    return 0;
}
