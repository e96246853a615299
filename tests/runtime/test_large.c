/* Counts and offsets that do not fit 32 bits. Repeated and sparse mappings keep the real memory small. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"

enum { THREADS = 4, PIECE = 4 << 20, PIECES = 513, COLUMNS = 4096, PERIOD = 1024 };

static const size_t repeated_size = (size_t)PIECES * PIECE;

static char *reserve(size_t size) {
    char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(start != MAP_FAILED);
    return start;
}

/* The first 2^31 bytes are one piece of memory over and over. The piece after them is its own. */
static uint8_t *map_repeated(void) {
    char name[32];
    snprintf(name, sizeof name, "/fusel-test-%ld", (long)getpid());
    int file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    ck_assert(file >= 0 && shm_unlink(name) == 0 && ftruncate(file, (off_t)2 * PIECE) == 0);
    char *start = reserve(repeated_size);
    for (size_t piece = 0; piece < PIECES; piece++) {
        ck_assert(mmap(start + piece * PIECE, PIECE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                       piece == PIECES - 1 ? PIECE : 0) != MAP_FAILED);
    }
    close(file);
    return (uint8_t *)start;
}

START_TEST(more_than_two_to_the_31_elements_are_all_computed) {
    const bool is_transposed = _i;
    const int64_t last_piece = (int64_t)repeated_size - PIECE;
    uint8_t *x = map_repeated();
    uint8_t *y = map_repeated();
    for (int at = 0; at < PIECE; at++) {
        x[at] = (uint8_t)(at % PERIOD % 101);
        x[last_piece + at] = (uint8_t)(101 + at % 103);
    }
    /* A piece of y has a whole number of x's periods in its rows, so all that share it write the same. */
    const int64_t shape[] = {(int64_t)repeated_size / COLUMNS, COLUMNS};
    const int64_t strides[] = {is_transposed ? 1 : COLUMNS, is_transposed ? COLUMNS + 65 : 1};
    fusel_call call = {INPUTS(calls_strided(fusel_array("x", x, FUSEL_U8, 2, shape), strides)),
                       OUTPUTS(fusel_array(NULL, y, FUSEL_U8, 2, shape))};
    fusel_context *context = calls_context((fusel_config){.threads = THREADS});
    ck_assert(calls_is_tiled(context, "x + 1", &call) == is_transposed);
    calls_run(context, "x + 1", call);
    int wrong = 0;
    for (int64_t at = last_piece - PIECE; at < last_piece + PIECE; at++) {
        wrong += y[at] != x[at / COLUMNS * strides[0] + at % COLUMNS * strides[1]] + 1;
    }
    ck_assert_int_eq(wrong, 0);
    fusel_context_destroy(context);
    munmap(x, repeated_size);
    munmap(y, repeated_size);
}
END_TEST

enum { SIDE = 512, NEAR = sizeof(float), FAR = 9 << 20 };

/* In bytes: between rows, and between columns. */
static const struct {
    int64_t input[2];
    int64_t output[2];
    bool is_tiled;
} spans[] = {
    {{FAR, NEAR}, {-FAR, NEAR}, false},
    {{NEAR, FAR}, {FAR, NEAR}, true},
    {{NEAR, -FAR}, {FAR, NEAR}, true},
    {{0, FAR}, {FAR, NEAR}, false},
};

/* Only the elements' own pages may be touched. Returns the element at index 0. */
static char *map_sparse(const int64_t *strides) {
    char *start = reserve((size_t)SIDE * FAR);
    for (size_t line = 0; line < SIDE; line++) {
        ck_assert_int_eq(mprotect(start + line * FAR, (size_t)SIDE * NEAR, PROT_READ | PROT_WRITE), 0);
    }
    return strides[0] < 0 || strides[1] < 0 ? start + (size_t)(SIDE - 1) * FAR : start;
}

static float *element(char *origin, const int64_t *strides, int index) {
    return (float *)(origin + index / SIDE * strides[0] + index % SIDE * strides[1]);
}

START_TEST(a_small_view_may_span_more_than_four_gibibytes) {
    const int64_t *from = spans[_i].input;
    const int64_t *to = spans[_i].output;
    char *x = map_sparse(from);
    char *y = map_sparse(to);
    for (int index = 0; index < SIDE * SIDE; index++) {
        *element(x, from, index) = (float)index;
    }
    const int64_t shape[] = {SIDE, SIDE};
    fusel_call call = {INPUTS(calls_strided(fusel_array("x", x, FUSEL_F32, 2, shape), from)),
                       OUTPUTS(calls_strided(fusel_array(NULL, y, FUSEL_F32, 2, shape), to))};
    /* The sine is there to make the call worth sharing among threads. */
    const char *text = "x + 1 + (sin(x) > 2)";
    fusel_context *context = calls_context((fusel_config){.threads = THREADS});
    ck_assert(calls_is_tiled(context, text, &call) == spans[_i].is_tiled);
    calls_run(context, text, call);
    int wrong = 0;
    for (int index = 0; index < SIDE * SIDE; index++) {
        wrong += *element(y, to, index) != *element(x, from, index) + 1;
    }
    ck_assert_int_eq(wrong, 0);
    fusel_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, more_than_two_to_the_31_elements_are_all_computed, 0, 2);
    tcase_add_loop_test(tests, a_small_view_may_span_more_than_four_gibibytes, 0, COUNT(spans));
}
