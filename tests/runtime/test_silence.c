/* The library prints nothing, whether it works or refuses, and neither does LLVM on its behalf. */
#include <stdio.h>
#include <unistd.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

static const int streams[] = {STDOUT_FILENO, STDERR_FILENO};
static int originals[COUNT(streams)];
static FILE *captured;

static void capture(void) {
    captured = tmpfile();
    ck_assert_ptr_nonnull(captured);
    fflush(NULL);
    for (int index = 0; index < COUNT(streams); index++) {
        originals[index] = dup(streams[index]);
        ck_assert_int_ge(dup2(fileno(captured), streams[index]), 0);
    }
}

static void expect_silence(void) {
    fflush(NULL);
    for (int index = 0; index < COUNT(streams); index++) {
        dup2(originals[index], streams[index]);
        close(originals[index]);
    }
    char printed[256] = "";
    ssize_t length = pread(fileno(captured), printed, sizeof printed - 1, 0);
    fclose(captured);
    ck_assert_msg(length == 0, "it printed: %s", printed);
}

START_TEST(no_entry_point_prints) {
    for (int stop = 0; stop < tour_stop_count; stop++) {
        tour_expected(stop);
    }
}
END_TEST

/* LLVM would list its CPUs, warn of one that it lacks, or abort on one with no 64-bit mode. */
static const char *const unknown_targets[] = {"help", "+help", "nonesuch", "haswell,+nonesuch",
                                              "i386", "",      "%s\n"};

START_TEST(an_unknown_target_is_refused_before_llvm_hears_of_it) {
    fusel_context *context = NULL;
    fusel_error error;
    fusel_config config = {.target = unknown_targets[_i]};
    ck_assert_int_eq(fusel_context_create(&config, &context, &error), FUSEL_ERROR_UNSUPPORTED);
}
END_TEST

START_TEST(a_target_that_cannot_run_here_is_refused_only_for_a_run) {
#ifdef __x86_64__
    fusel_context *context = calls_context((fusel_config){.target = "neoverse-n1"});
#else
    fusel_context *context = calls_context((fusel_config){.target = "haswell"});
#endif
    float value = 0;
    fusel_operand x = fusel_array("x", &value, FUSEL_F32, 0, NULL);
    fusel_call call = {INPUTS(x), OUTPUTS(x)};
    calls_refuse(context, "exp(x)", call, FUSEL_ERROR_UNSUPPORTED, "cannot run code for the target");
    fusel_free(context, calls_dump(context, "exp(x)", call, FUSEL_STAGE_ASM));
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, capture, expect_silence);
    tcase_add_test(tests, no_entry_point_prints);
    tcase_add_loop_test(tests, an_unknown_target_is_refused_before_llvm_hears_of_it, 0,
                        COUNT(unknown_targets));
    tcase_add_test(tests, a_target_that_cannot_run_here_is_refused_only_for_a_run);
}
