/* The host forks or exits while other threads are in the library. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"
#include "tests/support/traffic.h"

enum {
    FORKS = 15,
    EXITS = 12,
    EXIT_THREADS = 2,
    UNUSED_KERNEL = 1000,
    HANG_SECONDS = 300,
    SHARED_LENGTH = 16 * TRAFFIC_LONG
};

static fusel_context *context;

/* The child ends with _exit, unless its body exits first. */
static void assert_child_succeeds(bool (*body)(void)) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(HANG_SECONDS);
        _exit(body() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

/* ---- Fork ---- */

/* The parent's threads may have been using or building the first kernels. */
static bool compile_run_and_destroy(void) {
    bool is_right = traffic_call(context, UNUSED_KERNEL, TRAFFIC_LONG);
    for (int kernel = 0; kernel < 3; kernel++) {
        is_right &= traffic_call(context, kernel, TRAFFIC_SHORT);
    }
    fusel_context_destroy(context);
    return is_right;
}

static void fork_amid_traffic(fusel_config config, int kernels) {
    context = calls_context(config);
    traffic flow = {.context = context, .kernels = kernels, .thread_count = 3};
    traffic_start(&flow);
    for (int round = 0; round < FORKS; round++) {
        assert_child_succeeds(compile_run_and_destroy);
        traffic_await(&flow, 1);
    }
    traffic_stop(&flow);
    fusel_context_destroy(context);
}

START_TEST(a_child_works_though_other_threads_were_compiling) {
    fork_amid_traffic((fusel_config){.threads = 3, .cache_capacity = 1}, 3);
}
END_TEST

START_TEST(a_child_works_though_other_threads_were_running) {
    fork_amid_traffic((fusel_config){.threads = 3}, 1);
}
END_TEST

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_heap(void) {
    pthread_mutex_lock(&heap_lock);
}

static void unlock_heap(void) {
    pthread_mutex_unlock(&heap_lock);
}

static void *allocate_under_lock(void *user, size_t size) {
    (void)user;
    lock_heap();
    void *memory = malloc(size);
    unlock_heap();
    return memory;
}

static void release_under_lock(void *user, void *memory) {
    (void)user;
    lock_heap();
    free(memory);
    unlock_heap();
}

START_TEST(the_hosts_allocator_may_have_fork_handlers_of_its_own) {
    pthread_atfork(lock_heap, unlock_heap, unlock_heap);
    fork_amid_traffic(
        (fusel_config){.cache_capacity = 1, .allocator = {allocate_under_lock, release_under_lock, NULL}}, 3);
}
END_TEST

static void fork_on_hearing_of_a_miss(void *forks) {
    ++*(int *)forks;
    assert_child_succeeds(compile_run_and_destroy);
}

/* So a thread may wait there for a lock that the forking thread holds, as for Python's. */
START_TEST(a_fork_does_not_wait_for_before_compiling) {
    context = calls_context((fusel_config){0});
    int forks = 0;
    float value = 1;
    calls_run(context, "s",
              (fusel_call){INPUTS(fusel_float("s", 2)),
                           OUTPUTS(fusel_array(NULL, &value, FUSEL_F32, 0, NULL)),
                           .before_compiling = fork_on_hearing_of_a_miss, .user = &forks});
    ck_assert_int_eq(forks, 1);
    fusel_context_destroy(context);
}
END_TEST

static int host_jobs;

static bool use_the_parallel_for(void) {
    return traffic_call(context, 1, SHARED_LENGTH) && host_jobs == 2;
}

static void fork_then_work(void *user, int threads, size_t count, void (*task)(void *, size_t), void *job) {
    (void)user;
    (void)threads;
    if (++host_jobs == 1) {
        assert_child_succeeds(use_the_parallel_for);
    }
    for (size_t index = 0; index < count; index++) {
        task(job, index);
    }
}

START_TEST(a_child_gets_the_parallel_for_that_was_in_use) {
    context = calls_context((fusel_config){.threads = 2, .parallel_for = {.run = fork_then_work}});
    ck_assert(traffic_call(context, 1, SHARED_LENGTH));
    ck_assert_int_eq(host_jobs, 1);
    fusel_context_destroy(context);
}
END_TEST

/* ---- Exit ---- */

static bool exit_with_workers_spinning(void) {
    context = calls_context((fusel_config){.threads = 4});
    exit(traffic_call(context, 2, SHARED_LENGTH) ? EXIT_SUCCESS : EXIT_FAILURE);
}

START_TEST(exit_is_clean_with_kernels_alive) {
    assert_child_succeeds(exit_with_workers_spinning);
}
END_TEST

static traffic background;

/* As the destructor of a host's static thread pool would, after those of LLVM's objects. */
static void join_and_destroy(void) {
    traffic_await(&background, 10);
    background.is_stopping = true;
    for (int index = 0; index < background.thread_count; index++) {
        pthread_join(background.threads[index], NULL);
    }
    fusel_error error;
    float value = 1;
    fusel_call call = {INPUTS(fusel_float("s", 2)), OUTPUTS(fusel_array(NULL, &value, FUSEL_F32, 0, NULL))};
    if (calls_try(context, "s", call, &error) != FUSEL_ERROR_UNSUPPORTED ||
        !strstr(error.message, "exiting")) {
        _exit(EXIT_FAILURE);
    }
    fusel_context_destroy(context);
}

static int calls_before_exit;

static bool exit_amid_compiles(void) {
    atexit(join_and_destroy);
    context = calls_context((fusel_config){.cache_capacity = 1});
    background = (traffic){.context = context, .kernels = UNUSED_KERNEL, .thread_count = EXIT_THREADS};
    traffic_start(&background);
    traffic_await(&background, calls_before_exit);
    exit(EXIT_SUCCESS);
}

START_TEST(exit_is_clean_while_other_threads_compile) {
    /* This many calls have begun only once the first compile has ended. */
    calls_before_exit = EXIT_THREADS + 1 + _i;
    assert_child_succeeds(exit_amid_compiles);
}
END_TEST

#ifdef __GLIBC__
static int microseconds_before_exit;

static bool exit_amid_the_first_compile(void) {
    context = calls_context((fusel_config){.cache_capacity = 1});
    background = (traffic){.context = context, .kernels = UNUSED_KERNEL, .thread_count = 1};
    traffic_start(&background);
    traffic_await(&background, 1);
    usleep((useconds_t)microseconds_before_exit);
    exit(EXIT_SUCCESS);
}

START_TEST(exit_is_clean_during_the_very_first_compile) {
    for (microseconds_before_exit = 0; microseconds_before_exit < 12000; microseconds_before_exit += 300) {
        assert_child_succeeds(exit_amid_the_first_compile);
    }
}
END_TEST
#endif

static void compile_or_fail(void) {
    if (!traffic_call(context, UNUSED_KERNEL, TRAFFIC_SHORT)) {
        _exit(EXIT_FAILURE);
    }
}

static bool exit_with_a_handler_that_compiles(void) {
    context = calls_context((fusel_config){0});
    bool is_right = traffic_call(context, 1, TRAFFIC_SHORT);
    atexit(compile_or_fail);
    exit(is_right ? EXIT_SUCCESS : EXIT_FAILURE);
}

START_TEST(the_hosts_newest_exit_handler_can_compile) {
    assert_child_succeeds(exit_with_a_handler_that_compiles);
}
END_TEST

static void *compile_and_end(void *unused) {
    (void)unused;
    compile_or_fail();
    _exit(EXIT_SUCCESS);
}

/* A key's destructor is the last code that an ending thread runs. */
static void start_a_survivor(void *unused) {
    pthread_t survivor;
    if (pthread_create(&survivor, NULL, compile_and_end, unused) != 0) {
        _exit(EXIT_FAILURE);
    }
    pthread_join(survivor, NULL);
}

static bool end_only_the_main_thread(void) {
    context = calls_context((fusel_config){0});
    pthread_key_t key;
    if (pthread_key_create(&key, start_a_survivor) != 0 || pthread_setspecific(key, context) != 0) {
        return false;
    }
    pthread_exit(NULL);
}

START_TEST(the_end_of_the_main_thread_is_no_exit) {
    assert_child_succeeds(end_only_the_main_thread);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_child_works_though_other_threads_were_compiling);
    tcase_add_test(tests, a_child_works_though_other_threads_were_running);
    tcase_add_test(tests, the_hosts_allocator_may_have_fork_handlers_of_its_own);
    tcase_add_test(tests, a_fork_does_not_wait_for_before_compiling);
    tcase_add_test(tests, a_child_gets_the_parallel_for_that_was_in_use);
    tcase_add_test(tests, exit_is_clean_with_kernels_alive);
    tcase_add_loop_test(tests, exit_is_clean_while_other_threads_compile, 0, EXITS);
#ifdef __GLIBC__
    tcase_add_test(tests, exit_is_clean_during_the_very_first_compile);
#endif
    tcase_add_test(tests, the_hosts_newest_exit_handler_can_compile);
    tcase_add_test(tests, the_end_of_the_main_thread_is_no_exit);
}
