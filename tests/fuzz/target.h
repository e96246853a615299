/* What each fuzz target provides, to libFuzzer or to the test that replays its seeds. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <check.h>
#include <stddef.h>
#include <stdint.h>

/* libFuzzer keeps no input that is of no interest, and every seed must be of interest. */
enum { FUZZ_OF_INTEREST = 0, FUZZ_OF_NO_INTEREST = -1 };

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
