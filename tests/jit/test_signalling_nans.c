/* A signalling NaN, such as R's missing value, affects other elements no more than a quiet one does. */
#include <stdio.h>
#include <string.h>

#include "ir/types.h"
#include "tests/support/calls.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

enum { LENGTH = 64 };

static const char *const targets[] = {NULL, "x86-64", "neoverse-n1"};

/* Each is 1 where `a` is a NaN and `b` is -2. */
static const char *const texts[] = {"i8((a < 0) | (b < 0))",   "i8((b <= -1) | (a <= -1))",
                                    "i8((a > -3) | (b > -3))", "1 - i8(~(a < 0) & ~(b < 0))",
                                    "i8(lgamma(b) > 1000)",    "i8(where(a < 0, 1, where(b < 0, 1, 0)))"};

/* Every element of `a` is a NaN, and so are the later ones of `b`, which share a step with the first. */
static void check_text(fusel_context *context, const char *text, ir_type type) {
    uint64_t signalling = ir_bits_from_double(type, __builtin_inf()) + 1;
    uint64_t minus_two = ir_bits_from_double(type, -2);
    char a[LENGTH * sizeof(double)];
    char b[LENGTH * sizeof(double)];
    int8_t results[LENGTH];
    for (size_t index = 0; index < LENGTH; index++) {
        memcpy(a + index * ir_size(type), &signalling, ir_size(type));
        memcpy(b + index * ir_size(type), index ? &signalling : &minus_two, ir_size(type));
    }
    char used[100];
    snprintf(used, sizeof used, "unused = a; %s", text);
    calls_run(context, used,
              (fusel_call){INPUTS(fusel_array("a", a, type, 1, EXTENTS(LENGTH)),
                                  fusel_array("b", b, type, 1, EXTENTS(LENGTH))),
                           OUTPUTS(fusel_array(NULL, results, FUSEL_I8, 1, EXTENTS(LENGTH)))});
    for (int index = 0; index < LENGTH; index++) {
        ck_assert_msg(results[index] == (index == 0), "%s of %s, at %d", text, ir_type_name(type), index);
    }
}

START_TEST(one_comparison_does_not_spoil_another) {
    if (!kernel_runs_or_skips(targets[_i])) {
        return;
    }
    fusel_context *context = calls_context((fusel_config){.target = targets[_i], .always_tune = true});
    for (int index = 0; index < COUNT(texts); index++) {
        check_text(context, texts[index], FUSEL_F32);
        check_text(context, texts[index], FUSEL_F64);
    }
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_comparison_does_not_spoil_another, 0, COUNT(targets));
}
