/* What makes a call a hit or a miss in the kernel cache. */
#include "tests/support/calls.h"
#include "tests/support/suite.h"

static double memory[3][4096];

typedef struct variation {
    const char *text;
    const char *names[2];
    fusel_dtype dtype;
    int rank;
    int64_t shape[2];
    const int64_t *strides; /* of the first input */
    double scalar;
    size_t output_count;
    bool hits;
} variation;

static const int64_t far_apart[] = {40};
static const int64_t still[] = {0};

static const variation base = {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {100}, NULL, 2, 1, true};
static const variation variations[] = {
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {1001}, NULL, 2, 1, true},
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {1}, NULL, 2, 1, true},
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 2, {7, 9}, NULL, 2, 1, true},
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {100}, NULL, -0.125, 1, true},
    {"t = (data*gain)  # scaled\nadd(t, 1)", {"data", "gain"}, FUSEL_F32, 1, {100}, NULL, 2, 1, true},
    {"x * s + 1", {"x", "s"}, FUSEL_F64, 1, {100}, NULL, 2, 1, false},
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {100}, far_apart, 2, 1, false},
    {"x * s + 1", {"x", "s"}, FUSEL_F32, 1, {100}, still, 2, 1, false},
    {"t = x * s; t + 1, t", {"x", "s"}, FUSEL_F32, 1, {100}, NULL, 2, 2, false},
    {"x * s + 2", {"x", "s"}, FUSEL_F32, 1, {100}, NULL, 2, 1, false},
};

static void run(fusel_context *context, const variation *v) {
    fusel_operand x = fusel_array(v->names[0], memory[0], v->dtype, v->rank, v->shape);
    fusel_call call = {INPUTS(calls_strided(x, v->strides), fusel_float(v->names[1], v->scalar)),
                       OUTPUTS(fusel_array(NULL, memory[1], v->dtype, v->rank, v->shape),
                               fusel_array(NULL, memory[2], v->dtype, v->rank, v->shape))};
    call.output_count = v->output_count;
    calls_run(context, v->text, call);
}

START_TEST(sizes_scalars_and_names_hit_while_dtypes_strides_and_outputs_miss) {
    fusel_context *context = calls_context((fusel_config){0});
    run(context, &base);
    run(context, &variations[_i]);
    fusel_cache_stats stats = fusel_cache_info(context);
    ck_assert_uint_eq(stats.hits, variations[_i].hits);
    ck_assert_uint_eq(stats.misses, 2 - stats.hits);
    ck_assert(stats.compiles == stats.misses && stats.size == stats.misses);
    fusel_context_destroy(context);
}
END_TEST

START_TEST(the_cache_stays_within_its_capacity) {
    fusel_context *context = calls_context((fusel_config){.cache_capacity = 2});
    for (int index = 0; index < COUNT(variations); index++) {
        run(context, &variations[index]);
    }
    fusel_cache_stats stats = fusel_cache_info(context);
    ck_assert_uint_eq(stats.size, 2);
    ck_assert_uint_eq(stats.evictions, stats.compiles - 2);
    ck_assert_uint_gt(stats.evictions, 0);
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sizes_scalars_and_names_hit_while_dtypes_strides_and_outputs_miss, 0,
                        COUNT(variations));
    tcase_add_test(tests, the_cache_stays_within_its_capacity);
}
