/* Once the cache is full, more expressions take no more memory: neither fusel's own nor LLVM's. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "tests/support/calls.h"
#include "tests/support/metered.h"
#include "tests/support/suite.h"

enum { CAPACITY = 8, BATCH = 150 };

/* 0 where that is unknown, as under a sanitizer. */
static size_t heap_bytes(void) {
#ifdef __GLIBC__
    return mallinfo2().uordblks;
#else
    return 0;
#endif
}

/* Each fills the caches of kernels, of types and of Metal source. */
static void *use_expressions(void *context) {
    int first = (int)fusel_cache_info(context).compiles;
    for (int number = first; number < first + BATCH; number++) {
        char text[32];
        snprintf(text, sizeof text, "x + %d", number);
        float value = 1;
        fusel_call call = {INPUTS(fusel_array("x", &value, FUSEL_F32, 0, NULL)),
                           OUTPUTS(fusel_array(NULL, &value, FUSEL_F32, 0, NULL))};
        fusel_expr *expr = calls_parse(context, text);
        fusel_results results;
        fusel_metal_launch *launch = NULL;
        ck_assert_int_eq(fusel_infer(context, expr, &call, &results, NULL), FUSEL_OK);
        ck_assert_int_eq(fusel_metal_describe(context, expr, &call, &launch, NULL), FUSEL_OK);
        ck_assert_int_eq(fusel_run(context, expr, &call, NULL), FUSEL_OK);
        ck_assert_float_eq(value, (float)number + 1);
        fusel_free(context, launch);
        fusel_expr_destroy(expr);
    }
    return NULL;
}

/* malloc counts the free blocks that it keeps for a thread as in use, until that thread ends. */
static void use_a_batch(fusel_context *context) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, use_expressions, context), 0);
    pthread_join(thread, NULL);
}

START_TEST(memory_stays_flat_once_the_cache_is_full) {
    meter counts = {0};
    fusel_context *context =
        calls_context((fusel_config){.cache_capacity = CAPACITY, .allocator = metered_allocator(&counts)});
    use_a_batch(context);
    int blocks = counts.live;
    size_t bytes = heap_bytes();
    use_a_batch(context);
    ck_assert_int_eq(counts.live, blocks);
    ck_assert_uint_eq(fusel_cache_info(context).evictions, 2 * BATCH - CAPACITY);
    if (bytes) {
        enum { SMALLEST_BLOCK = 32 };
        ck_assert_uint_lt(heap_bytes(), bytes + (size_t)BATCH * SMALLEST_BLOCK);
    } else {
        puts("skipped: LLVM's memory cannot be measured here");
    }
    fusel_context_destroy(context);
    ck_assert_int_eq(counts.live, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, memory_stays_flat_once_the_cache_is_full);
}
