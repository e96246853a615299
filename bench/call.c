/* The fixed cost of a call: three inputs of 8 elements, through the cache and as a prepared call. */
#include <stdio.h>
#include <stdlib.h>

#include "timing.h"

enum { LENGTH = 8, COUNTED_CALLS = 1000 };

static void *allocate(void *count, size_t size) {
    ++*(size_t *)count;
    return malloc(size);
}

static void release(void *count, void *memory) {
    (void)count;
    free(memory);
}

typedef struct repeated {
    fusel_prepared *prepared;
    const fusel_call *call;
} repeated;

static void run_prepared(void *argument) {
    const repeated *again = argument;
    fusel_error error;
    bench_check(fusel_run_prepared(again->prepared, again->call, &error), &error);
}

int main(void) {
    static const char *const names[] = {"a", "b", "c", NULL};
    static const int64_t shape[] = {LENGTH};
    float data[4][LENGTH] = {0};
    fusel_operand operands[4];
    for (int index = 0; index < 4; index++) {
        operands[index] = fusel_array(NULL, data[index], FUSEL_F32, 1, shape);
    }
    bench_call cached = {
        .call = {.inputs = operands, .input_count = 3, .outputs = &operands[3], .output_count = 1}};
    repeated again = {.call = &cached.call};

    size_t allocations = 0;
    fusel_config config = {.allocator = {allocate, release, &allocations}};
    fusel_error error;
    bench_check(fusel_context_create(&config, &cached.context, &error), &error);
    bench_check(fusel_parse(cached.context, "lerp(a, b, c)", names, &cached.expr, &error), &error);
    bench_check(fusel_prepare(cached.context, cached.expr, &cached.call, &again.prepared, &error), &error);

    contender both[] = {{bench_run, &cached, 0}, {run_prepared, &again, 0}};
    bench_race(both, 2);
    printf("%-9s %8s %10s   allocations in %d calls\n", "call", "ns", "to cached", COUNTED_CALLS);
    for (int index = 0; index < 2; index++) {
        allocations = 0;
        for (int call = 0; call < COUNTED_CALLS; call++) {
            both[index].run(both[index].argument);
        }
        printf("%-9s %8.1f %10.2f   %zu\n", index ? "prepared" : "cached", both[index].nanoseconds,
               both[index].nanoseconds / both[0].nanoseconds, allocations);
    }
    fusel_prepared_destroy(again.prepared);
    bench_stop(&cached);
    return 0;
}
