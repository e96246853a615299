/* fusel on one thread against the C compiler's own loops, and the memory that it needs beside the arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "plain_loops.h"
#include "timing.h"

typedef struct workload {
    const char *name;
    const char *text;
    fusel_dtype dtype;
    size_t input_count;
    double low;
    double high;
    void (*plain)(void *);
} workload;

static const workload workloads[] = {
    {"lerp_f32", "lerp(a, b, c)", FUSEL_F32, 3, 0, 1, plain_lerp},
    {"axpby_f64", "2*a + 3*b", FUSEL_F64, 2, -3, 3, plain_axpby},
    {"exp_f32", "exp(a)", FUSEL_F32, 1, -3, 3, plain_exp},
};

/* Returns the bytes of the arrays. */
static double compare(const workload *work, int64_t count) {
    static const char *const names[] = {"a", "b", "c"};
    loop_arrays arrays = {.count = count, .output = bench_values(work->dtype, count, 0, 0)};
    fusel_operand inputs[3];
    for (size_t index = 0; index < work->input_count && index < 3; index++) {
        arrays.inputs[index] = bench_values(work->dtype, count, work->low, work->high);
        inputs[index] = fusel_array(names[index], arrays.inputs[index], work->dtype, 1, &count);
    }
    fusel_operand output = fusel_array(NULL, arrays.output, work->dtype, 1, &count);
    bench_call call = bench_start(work->text, (fusel_call){.inputs = inputs,
                                                           .input_count = work->input_count,
                                                           .outputs = &output,
                                                           .output_count = 1});
    contender both[] = {{bench_run, &call, 0}, {work->plain, &arrays, 0}};
    bench_race(both, 2);
    printf("%-10s %9lld %9.3f %9.3f %9.2f\n", work->name, (long long)count,
           both[0].nanoseconds / (double)count, both[1].nanoseconds / (double)count,
           both[1].nanoseconds / both[0].nanoseconds);
    bench_stop(&call);
    for (size_t index = 0; index < work->input_count; index++) {
        free(arrays.inputs[index]);
    }
    free(arrays.output);
    return (double)((size_t)count * fusel_dtype_size(work->dtype) * (work->input_count + 1));
}

int main(void) {
    printf("%-10s %9s %9s %9s %9s\n", "ns/element", "elements", "fusel", "C loop", "speed-up");
    double most_bytes = 0;
    for (size_t index = 0; index < sizeof workloads / sizeof *workloads; index++) {
        for (int64_t count = 1 << 14; count <= 1 << 24; count = count == 1 << 14 ? 1 << 20 : 16 * count) {
            double bytes = compare(&workloads[index], count);
            most_bytes = bytes > most_bytes ? bytes : most_bytes;
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    double peak = (double)usage.ru_maxrss;
#else
    double peak = 1024 * (double)usage.ru_maxrss;
#endif
    printf("peak memory: the largest arrays and %.0f MB\n", (peak - most_bytes) / 1e6);
    return 0;
}
