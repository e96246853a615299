/* Runs 20,000 distinct expressions on one context. Its peak memory should stop growing once the cache is
 * full. */
#include <stdio.h>
#include <sys/resource.h>

#include "timing.h"

enum { EXPRESSIONS = 20000, REPORT_EVERY = 2000 };

static long peak_kibibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return usage.ru_maxrss / 1024;
#else
    return usage.ru_maxrss;
#endif
}

int main(void) {
    double value = 1;
    fusel_operand input = fusel_array("x", &value, FUSEL_F64, 0, NULL);
    fusel_operand output = fusel_array(NULL, &value, FUSEL_F64, 0, NULL);
    bench_call call = bench_start(
        "x", (fusel_call){.inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1});
    printf("%8s %8s %10s\n", "compiles", "kernels", "peak, KiB");
    for (int number = 1; number <= EXPRESSIONS; number++) {
        char text[32];
        snprintf(text, sizeof text, "x + %d", number);
        fusel_expr_destroy(call.expr);
        fusel_error error;
        bench_check(fusel_parse(call.context, text, NULL, &call.expr, &error), &error);
        bench_run(&call);
        if (number % REPORT_EVERY == 0) {
            fusel_cache_stats stats = fusel_cache_info(call.context);
            printf("%8llu %8zu %10ld\n", (unsigned long long)stats.compiles, stats.size, peak_kibibytes());
            fflush(stdout);
        }
    }
    bench_stop(&call);
    return 0;
}
