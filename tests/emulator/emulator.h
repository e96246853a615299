/* Runs aarch64 kernels inside this process, in Unicorn, which is QEMU's CPU as a library. */
#ifndef TESTS_EMULATOR_EMULATOR_H
#define TESTS_EMULATOR_EMULATOR_H

#include "jit/jit.h"

/* The code's kernel is a function of this machine, which any thread may call. */
jit_code emulator_load(const void *object, size_t size);
/* Emulated code has no instructions of this machine, so its size is 0. */
static inline bool emulator_has_loaded(const jit_code *code) {
    return code->size == 0;
}
void emulator_unload(jit_code *code);

#endif
