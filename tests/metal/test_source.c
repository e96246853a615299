/* What reaches a Metal kernel's source and its key, and what Metal refuses. */
#include <stdio.h>
#include <string.h>

#include "tests/support/calls.h"
#include "tests/support/metered.h"
#include "tests/support/suite.h"

#define ARRAY(name, dtype, ...)                                                                              \
    fusel_array(name, NULL, dtype, COUNT(EXTENTS(__VA_ARGS__)), EXTENTS(__VA_ARGS__))

/* The complaint may be NULL. */
static void assert_status(const char *text, fusel_call call, fusel_status status, const char *complaint) {
    fusel_context *context = calls_context((fusel_config){0});
    fusel_expr *expr = calls_parse(context, text);
    fusel_error error = {0};
    char *source = NULL;
    ck_assert_int_eq(fusel_dump(context, expr, &call, FUSEL_STAGE_MSL, &source, &error), status);
    ck_assert_msg(!complaint || strstr(error.message, complaint), "%s", error.message);
    fusel_free(context, source);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
}

START_TEST(f64_is_refused_wherever_it_stands) {
    const fusel_status refused = FUSEL_ERROR_UNSUPPORTED;
    assert_status("f32(x)", (fusel_call){INPUTS(ARRAY("x", FUSEL_F64, 9))}, refused, "operand `x` is f64");
    assert_status("x", (fusel_call){INPUTS(ARRAY("x", FUSEL_C128, 9))}, refused, "convert it to c64");
    assert_status("x", (fusel_call){INPUTS(ARRAY("x", FUSEL_F32, 9)), OUTPUTS(ARRAY(NULL, FUSEL_F64, 9))},
                  refused, "an output is f64");
    fusel_call integers = {INPUTS(ARRAY("x", FUSEL_I32, 9))};
    assert_status("f32(x / 3)", integers, refused, "torch promotion or a cast");
    assert_status("f32(x) / 3", integers, FUSEL_OK, NULL);
    integers.promotion = FUSEL_PROMOTION_TORCH;
    assert_status("x / 3", integers, FUSEL_OK, NULL);
}
END_TEST

/* Scalars take no slot. */
static void assert_sum_status(const char *start, int arrays, fusel_status status, const char *complaint) {
    static const int64_t shape[] = {9};
    char names[FUSEL_MAX_INPUTS][8];
    char text[16 * FUSEL_MAX_INPUTS];
    fusel_operand inputs[FUSEL_MAX_INPUTS];
    int length = sprintf(text, "%s", start);
    for (int index = 0; index < FUSEL_MAX_INPUTS; index++) {
        sprintf(names[index], "x%d", index);
        length += sprintf(text + length, " + x%d", index);
        inputs[index] = index < arrays ? fusel_array(names[index], NULL, FUSEL_I32, 1, shape)
                                       : fusel_int(names[index], 1);
    }
    assert_status(text, (fusel_call){.inputs = inputs, .input_count = FUSEL_MAX_INPUTS}, status, complaint);
}

START_TEST(more_arrays_than_slots_are_refused) {
    assert_sum_status("x0", 29, FUSEL_OK, NULL);
    assert_sum_status("x0", 30, FUSEL_ERROR_LIMIT,
                      "31 input and output arrays, but Metal has buffer slots for 30;");
    assert_sum_status("x0 // x1", 28, FUSEL_OK, NULL);
    assert_sum_status("x0 // x1", 29, FUSEL_ERROR_LIMIT, "for 29 in a kernel that divides integers");
}
END_TEST

START_TEST(names_sizes_strides_and_scalars_do_not_reach_the_source) {
    fusel_context *context = calls_context((fusel_config){0});
    char *first = calls_dump(
        context, "y = a * s + b\ny",
        (fusel_call){INPUTS(ARRAY("a", FUSEL_F32, 4, 5), fusel_float("s", 2), ARRAY("b", FUSEL_F32, 5))},
        FUSEL_STAGE_MSL);
    char *second =
        calls_dump(context, "vertex = kernel * device + half\nvertex",
                   (fusel_call){INPUTS(ARRAY("kernel", FUSEL_F32, 70, 1, 3), fusel_float("device", -9),
                                       ARRAY("half", FUSEL_F32, 11, 1))},
                   FUSEL_STAGE_MSL);
    ck_assert_str_eq(first, second);
    ck_assert_msg(!strstr(first, "atomic"), "a kernel with no fault has a flag");
    fusel_free(context, first);
    fusel_free(context, second);
    fusel_context_destroy(context);
}
END_TEST

static void assert_key_has(fusel_operand x, const char *shape, const char *input) {
    fusel_context *context = calls_context((fusel_config){0});
    char *key =
        calls_dump(context, "x + 1", (fusel_call){INPUTS(x), .device = FUSEL_DEVICE_METAL}, FUSEL_STAGE_KEY);
    ck_assert_msg(strstr(key, shape) && strstr(key, input), "%s", key);
    fusel_free(context, key);
    fusel_context_destroy(context);
}

START_TEST(the_key_shows_the_shape_and_each_access) {
    assert_key_has(ARRAY("x", FUSEL_U8, INT32_MAX), "shape dense 32-bit\n", "input 0: u8 dense\n");
    assert_key_has(ARRAY("x", FUSEL_U8, INT64_C(1) << 31), "shape dense 64-bit\n", "input 0: u8 dense\n");
    assert_key_has(ARRAY("x", FUSEL_C64, INT64_C(1) << 30), "shape dense 64-bit\n", "input 0: c64 dense\n");
    assert_key_has(ARRAY("x", FUSEL_F32, 0), "shape dense 32-bit\n", "input 0: f32 dense\n");
    assert_key_has(calls_strided(ARRAY("x", FUSEL_F32, 9), EXTENTS(6)), "shape strided 32-bit\n",
                   "f32 bytewise\n");
    assert_key_has(calls_strided(ARRAY("x", FUSEL_I8, 2, 2, 2, 2), EXTENTS(27, 9, 3, -1)),
                   "shape any-rank 64-bit\n", "input 0: i8 strided\n");
}
END_TEST

START_TEST(each_failed_allocation_is_reported_and_leaks_nothing) {
    meter counts = {0};
    fusel_context *context = calls_context((fusel_config){.allocator = metered_allocator(&counts)});
    fusel_expr *expr = calls_parse(context, "exp(x)");
    fusel_call call = {INPUTS(ARRAY("x", FUSEL_F32, 9))};
    char *whole = calls_dump(context, "exp(x)", call, FUSEL_STAGE_MSL);
    char *source = NULL;
    int live = counts.live;
    for (int refused = 1; !source; refused++) {
        ck_assert_int_eq(counts.live, live);
        counts.refused_request = counts.requests + refused;
        fusel_status status = fusel_dump(context, expr, &call, FUSEL_STAGE_MSL, &source, NULL);
        ck_assert_int_eq(status, source ? FUSEL_OK : FUSEL_ERROR_MEMORY);
    }
    ck_assert_str_eq(source, whole);
    fusel_free(context, source);
    fusel_free(context, whole);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, f64_is_refused_wherever_it_stands);
    tcase_add_test(tests, more_arrays_than_slots_are_refused);
    tcase_add_test(tests, names_sizes_strides_and_scalars_do_not_reach_the_source);
    tcase_add_test(tests, the_key_shows_the_shape_and_each_access);
    tcase_add_test(tests, each_failed_allocation_is_reported_and_leaks_nothing);
}
