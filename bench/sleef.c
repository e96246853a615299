/* fusel on one thread against SLEEF's widest vector functions with a bound of 1 ULP, on data in the cache. */
#include <float.h>
#include <math.h>
#include <sleef.h>
#include <stdio.h>
#include <stdlib.h>

#include "timing.h"

#if defined(__AVX512F__)
#define IN_F32(name) Sleef_##name##f16_u10avx512f
#define IN_F64(name) Sleef_##name##d8_u10avx512f
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
#define IN_F32(name) Sleef_##name##f8_u10avx2
#define IN_F64(name) Sleef_##name##d4_u10avx2
enum { VECTOR_BYTES = 32 };
#else
#define IN_F32(name) Sleef_##name##f4_u10
#define IN_F64(name) Sleef_##name##d2_u10
enum { VECTOR_BYTES = 16 };
#endif

typedef float f32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64_vector __attribute__((vector_size(VECTOR_BYTES)));

/* The two may be a bound each from the truth, and fusel's largest here is 2. */
enum { COUNT = 1 << 14, AGREEMENT_ULP = 3 };

typedef struct arrays {
    void *x;
    void *y;
    void *output;
} arrays;

#define LOOP(name, part, function, ...)                                                                      \
    static void name##_##part(void *argument) {                                                              \
        const arrays *data = argument;                                                                       \
        const part##_vector *x = data->x;                                                                    \
        const part##_vector *y = data->y;                                                                    \
        part##_vector *output = data->output;                                                                \
        (void)y;                                                                                             \
        for (size_t index = 0; index < COUNT * sizeof x[0][0] / VECTOR_BYTES; index++) {                     \
            output[index] = function(__VA_ARGS__);                                                           \
        }                                                                                                    \
    }
#define LOOPS(name, ...) LOOP(name, f32, IN_F32(name), __VA_ARGS__) LOOP(name, f64, IN_F64(name), __VA_ARGS__)

LOOPS(exp, x[index])
LOOPS(log, x[index])
LOOPS(sin, x[index])
LOOPS(tanh, x[index])
LOOPS(erf, x[index])
LOOPS(pow, x[index], y[index])

typedef struct workload {
    const char *text;
    double low; /* of x; y is from -3 to 3 */
    double high;
    void (*in_f32)(void *);
    void (*in_f64)(void *);
} workload;

static const workload workloads[] = {
    {"exp(x)", -10, 10, exp_f32, exp_f64}, {"log(x)", 0.01, 100, log_f32, log_f64},
    {"sin(x)", -10, 10, sin_f32, sin_f64}, {"tanh(x)", -3, 3, tanh_f32, tanh_f64},
    {"erf(x)", -3, 3, erf_f32, erf_f64},   {"pow(x, y)", 0.01, 10, pow_f32, pow_f64},
};

static void check_agreement(const char *text, fusel_dtype dtype, const void *ours, const void *theirs) {
    bool is_f32 = dtype == FUSEL_F32;
    for (int index = 0; index < COUNT; index++) {
        double a = is_f32 ? ((const float *)ours)[index] : ((const double *)ours)[index];
        double b = is_f32 ? ((const float *)theirs)[index] : ((const double *)theirs)[index];
        if (!(fabs(a - b) <= AGREEMENT_ULP * (is_f32 ? FLT_EPSILON : DBL_EPSILON) * fabs(b))) {
            fprintf(stderr, "%s: fusel gives %.17g and SLEEF %.17g\n", text, a, b);
            exit(EXIT_FAILURE);
        }
    }
}

static void compare(const workload *work, fusel_dtype dtype) {
    int64_t count = COUNT;
    arrays data = {bench_values(dtype, count, work->low, work->high), bench_values(dtype, count, -3, 3),
                   bench_values(dtype, count, 0, 0)};
    void *ours = bench_values(dtype, count, 0, 0);
    fusel_operand inputs[] = {fusel_array("x", data.x, dtype, 1, &count),
                              fusel_array("y", data.y, dtype, 1, &count)};
    fusel_operand output = fusel_array(NULL, ours, dtype, 1, &count);
    bench_call call =
        bench_start(work->text, (fusel_call){.inputs = inputs, .outputs = &output, .output_count = 1});
    call.call.input_count = fusel_input_count(call.expr);
    contender both[] = {{bench_run, &call, 0}, {dtype == FUSEL_F32 ? work->in_f32 : work->in_f64, &data, 0}};
    bench_race(both, 2);
    check_agreement(work->text, dtype, ours, data.output);
    printf("%-10s %5s %9.3f %9.3f %9.2f\n", work->text, fusel_dtype_name(dtype), both[0].nanoseconds / COUNT,
           both[1].nanoseconds / COUNT, both[1].nanoseconds / both[0].nanoseconds);
    bench_stop(&call);
    free(data.x);
    free(data.y);
    free(data.output);
    free(ours);
}

int main(void) {
    printf("%d elements; SLEEF %d.%d.%d with %d-bit vectors\n", COUNT, SLEEF_VERSION_MAJOR,
           SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL, 8 * VECTOR_BYTES);
    printf("%-10s %5s %9s %9s %9s\n", "ns/element", "dtype", "fusel", "SLEEF", "speed-up");
    for (size_t index = 0; index < sizeof workloads / sizeof *workloads; index++) {
        compare(&workloads[index], FUSEL_F32);
        compare(&workloads[index], FUSEL_F64);
    }
    return 0;
}
