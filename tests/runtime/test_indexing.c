/* Tables and ranges through the C API. tests/python/ compares their values with NumPy's. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/calls.h"
#include "tests/support/guarded.h"
#include "tests/support/ir_text.h"
#include "tests/support/metered.h"
#include "tests/support/suite.h"

static const char *const targets[] = {NULL, "x86-64", "x86-64-v3", "x86-64-v4", "neoverse-n1", "apple-m1"};

/* The table lies against an unmapped page, so a read outside it would end the test. */
static void check_guarded_table(fusel_context *context, const char *text, int64_t length, bool is_at_end) {
    enum { TAKEN = 301 };
    size_t size = (size_t)length * sizeof(int32_t);
    int32_t *table = guarded_allocate(size, is_at_end);
    for (int32_t entry = 0; entry < length; entry++) {
        table[entry] = 1000 + entry;
    }
    int64_t indexes[TAKEN];
    int32_t taken[TAKEN];
    for (int64_t place = 0; place < TAKEN; place++) {
        indexes[place] = place % 256 - (strstr(text, "u8") ? 0 : 128);
    }
    fusel_call call = {INPUTS(fusel_array("t", table, FUSEL_I32, 1, &length),
                              fusel_array("i", indexes, FUSEL_I64, 1, EXTENTS(TAKEN))),
                       OUTPUTS(fusel_array(NULL, taken, FUSEL_I32, 1, EXTENTS(TAKEN)))};
    fusel_status status = calls_try(context, text, call, NULL);
    if (status == FUSEL_ERROR_UNSUPPORTED) {
        /* This CPU cannot run the target's code, which must still compile. */
        fusel_free(context, calls_dump(context, text, call, FUSEL_STAGE_ASM));
    } else {
        bool is_any_outside = false;
        for (int place = 0; place < TAKEN; place++) {
            int64_t position = indexes[place] < 0 ? indexes[place] + length : indexes[place];
            bool is_inside = position >= 0 && position < length;
            ck_assert_int_eq(taken[place], is_inside ? 1000 + position : 0);
            is_any_outside |= !is_inside;
        }
        ck_assert_int_eq(status, is_any_outside ? FUSEL_INDEX_OUT_OF_RANGE : FUSEL_OK);
    }
    guarded_release(table, size);
}

START_TEST(nothing_outside_a_table_is_read) {
    static const int64_t lengths[] = {1, 17, 255, 256, 300};
    fusel_context *context = calls_context((fusel_config){.target = targets[_i]});
    for (int index = 0; index < 2 * COUNT(lengths); index++) {
        check_guarded_table(context, "t[i]", lengths[index / 2], index % 2);
        check_guarded_table(context, "t[u8(i)]", lengths[index / 2], index % 2);
    }
    fusel_context_destroy(context);
}
END_TEST

START_TEST(the_builder_makes_ranges_and_takes) {
    fusel_context *context = calls_context((fusel_config){0});
    fusel_builder *builder = NULL;
    ck_assert_int_eq(fusel_builder_create(context, &builder, NULL), FUSEL_OK);
    fusel_value table = fusel_build_input(builder, "t");
    fusel_value stop = fusel_build_input(builder, "n");
    fusel_build_output(
        builder, NULL,
        fusel_build_binary(builder, "take", table, fusel_build_unary(builder, "arange", stop)));
    fusel_expr *expr = NULL;
    ck_assert_int_eq(fusel_builder_finish(builder, &expr, NULL), FUSEL_OK);
    fusel_builder_destroy(builder);
    for (int64_t length = 2; length <= 3; length++) {
        int16_t taken[] = {0, 0, 0};
        fusel_call call = {INPUTS(fusel_array("t", (const int16_t[]){7, 8, 9, 10}, FUSEL_I16, 1, EXTENTS(4)),
                                  fusel_int("n", length)),
                           OUTPUTS(fusel_array(NULL, taken, FUSEL_I16, 1, &length))};
        ck_assert_int_eq(fusel_run(context, expr, &call, NULL), FUSEL_OK);
        ck_assert(taken[0] == 7 && taken[1] == 8 && taken[2] == (length == 3 ? 9 : 0));
    }
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
}
END_TEST

START_TEST(stored_text_runs) {
    fusel_context *context = calls_context((fusel_config){0});
    char *text = stored_ir("v2_indexing.ir");
    float taken[3];
    fusel_call call = {
        INPUTS(fusel_array("t", (const float[]){1, 2, 3}, FUSEL_F32, 1, EXTENTS(3)), fusel_int("n", 3)),
        OUTPUTS(fusel_array(NULL, taken, FUSEL_F32, 1, EXTENTS(3)))};
    calls_run(context, text, call);
    ck_assert_mem_eq(taken, ((const float[]){1, 3, 2}), sizeof taken);
    free(text);
    fusel_context_destroy(context);
}
END_TEST

START_TEST(exports_and_entry_points_refuse) {
    fusel_context *context = calls_context((fusel_config){0});
    fusel_expr *expr = calls_parse(context, _i ? "t[0]" : "t + arange(4)");
    fusel_call call = {INPUTS(fusel_array("t", NULL, FUSEL_F64, 1, EXTENTS(4))),
                       OUTPUTS(fusel_array(NULL, NULL, FUSEL_F64, 1, EXTENTS(4)))};
    fusel_file files[FUSEL_EXPORT_FILES];
    fusel_entry *entry = NULL;
    ck_assert_int_eq(fusel_export(context, expr, &call, "f", files, NULL), FUSEL_ERROR_UNSUPPORTED);
    ck_assert_int_eq(fusel_entry_create(context, expr, &(fusel_entry_spec){0}, &entry, NULL),
                     FUSEL_ERROR_UNSUPPORTED);
    fusel_expr_destroy(expr);
    fusel_context_destroy(context);
}
END_TEST

/* The table is too long for the call's own buffer, and is copied because the output overlaps it. */
START_TEST(any_failed_allocation_is_reported_without_a_leak) {
    enum { LENGTH = 12000 };
    static int32_t table[LENGTH];
    fusel_status status = FUSEL_ERROR_MEMORY;
    for (int failing = 1; status == FUSEL_ERROR_MEMORY; failing++) {
        meter memory = {0};
        fusel_context *context = calls_context((fusel_config){.allocator = metered_allocator(&memory)});
        memory.refused_request = memory.requests + failing;
        fusel_call call = {
            INPUTS(fusel_array("t", table, FUSEL_I32, 1, EXTENTS(LENGTH)), fusel_int("n", LENGTH)),
            OUTPUTS(fusel_array(NULL, table, FUSEL_I32, 1, EXTENTS(LENGTH))), .device = FUSEL_DEVICE_INTERP};
        status = calls_try(context, "t[-arange(n)]", call, NULL);
        ck_assert_int_eq(status, memory.requests >= memory.refused_request ? FUSEL_ERROR_MEMORY : FUSEL_OK);
        fusel_context_destroy(context);
        ck_assert_int_eq(memory.live, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, nothing_outside_a_table_is_read, 0, COUNT(targets));
    tcase_add_test(tests, the_builder_makes_ranges_and_takes);
    tcase_add_test(tests, stored_text_runs);
    tcase_add_loop_test(tests, exports_and_entry_points_refuse, 0, 2);
    tcase_add_test(tests, any_failed_allocation_is_reported_without_a_leak);
}
