/* Memory, threads or room for code run out. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "tests/support/calls.h"
#include "tests/support/metered.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"
#include "tests/support/traffic.h"

static void assert_stop_works(fusel_context *context, int stop, uint64_t expected) {
    uint64_t digest = 0;
    fusel_error error;
    ck_assert_msg(tour_visit(context, stop, &digest, &error) == FUSEL_OK, "%s", error.message);
    ck_assert_uint_eq(digest, expected);
}

/* Returns whether the stop came as far as that allocation. */
static bool refuse_allocation(int stop, int number, uint64_t expected) {
    meter counts = {.refused_request = number};
    fusel_config config = {.threads = 1, .allocator = metered_allocator(&counts)};
    fusel_context *context = NULL;
    fusel_error error = {0};
    uint64_t digest = 0;
    fusel_status status = fusel_context_create(&config, &context, &error);
    status = status == FUSEL_OK ? tour_visit(context, stop, &digest, &error) : status;
    bool was_refused = counts.requests >= number;
    ck_assert_msg(status == (was_refused ? FUSEL_ERROR_MEMORY : FUSEL_OK), "allocation %d: status %d: %s",
                  number, status, error.message);
    ck_assert(!was_refused || error.message[0]);
    counts.refused_request = 0;
    if (context) {
        assert_stop_works(context, stop, expected);
    }
    fusel_context_destroy(context);
    ck_assert_msg(counts.live == 0, "allocation %d: %d blocks leak", number, counts.live);
    return was_refused;
}

START_TEST(any_allocation_may_fail_and_the_context_goes_on) {
    uint64_t expected = tour_expected(_i);
    int number = 1;
    while (refuse_allocation(_i, number, expected)) {
        number++;
    }
    ck_assert_int_gt(number, 1);
}
END_TEST

#if defined(__GLIBC__)

START_TEST(a_call_needs_no_thread_to_start) {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, (size_t)1 << 60);
    ck_assert_int_eq(pthread_setattr_default_np(&impossible), 0);
    fusel_context *context = calls_context((fusel_config){.threads = 4});
    ck_assert(traffic_call(context, 3, 16 * TRAFFIC_LONG));
    fusel_context_destroy(context);
}
END_TEST

/* LLVM calls these two in place of the C library's, whose malloc does not. */
static enum { REFUSES_NOTHING, REFUSES_PAGES, REFUSES_EXECUTION } system_state;

__attribute__((visibility("default"))) void *mmap(void *addr, size_t len, int prot, int flags, int fd,
                                                  off_t offset) {
    if (system_state == REFUSES_PAGES) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a system call gives an integer
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

__attribute__((visibility("default"))) int mprotect(void *addr, size_t len, int prot) {
    if (system_state == REFUSES_EXECUTION && (prot & PROT_EXEC)) {
        errno = EACCES;
        return -1;
    }
    return (int)syscall(SYS_mprotect, addr, len, prot);
}

START_TEST(failure_to_map_code_is_an_error_and_the_context_goes_on) {
    fusel_context *context = calls_context((fusel_config){0});
    int32_t value = 0;
    fusel_call call = {INPUTS(fusel_int("s", 2)), OUTPUTS(fusel_array(NULL, &value, FUSEL_I32, 0, NULL))};
    /* First before the linker has started, and then after. */
    for (int kernel = 2; kernel < 4; kernel++) {
        system_state = _i;
        calls_refuse(context, "s", call, FUSEL_ERROR_BACKEND,
                     _i == REFUSES_PAGES ? "allocate memory" : "denied");
        system_state = REFUSES_NOTHING;
        ck_assert(traffic_call(context, kernel, TRAFFIC_SHORT));
    }
    calls_run(context, "s", call);
    ck_assert_int_eq(value, 2);
    fusel_context_destroy(context);
}
END_TEST

#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_allocation_may_fail_and_the_context_goes_on, 0, tour_stop_count);
#if defined(__GLIBC__)
    tcase_add_test(tests, a_call_needs_no_thread_to_start);
    tcase_add_loop_test(tests, failure_to_map_code_is_an_error_and_the_context_goes_on, REFUSES_PAGES,
                        REFUSES_EXECUTION + 1);
#else
    puts("skipped: refusing threads and mappings needs glibc");
#endif
}
