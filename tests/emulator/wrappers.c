/* Makes the targets for aarch64 Linux run on this machine. The linker's --wrap sends fusel's own calls of
 * three functions here, so a test goes through the same runtime as on such a CPU. */
#include <elf.h>
#include <string.h>

#include "tests/emulator/emulator.h"

#define WRAP(function)                                                                                       \
    __typeof__(function) real_##function __asm__("__real_" #function);                                       \
    __typeof__(function) wrapped_##function __asm__("__wrap_" #function)

WRAP(jit_find_target);
WRAP(jit_load);
WRAP(jit_unload);

fusel_status wrapped_jit_find_target(const char *cpu, jit_target *target, fusel_error *error) {
    IR_TRY(real_jit_find_target(cpu, target, error));
    target->runs_here |= target->isa == JIT_ISA_NEON && strstr(target->triple, "linux");
    return FUSEL_OK;
}

fusel_status wrapped_jit_load(jit_loader *loader, const void *object, size_t size, jit_code *code,
                              fusel_error *error) {
    if (((const Elf64_Ehdr *)object)->e_machine != EM_AARCH64) {
        return real_jit_load(loader, object, size, code, error);
    }
    *code = emulator_load(object, size);
    return FUSEL_OK;
}

void wrapped_jit_unload(jit_loader *loader, jit_code *code) {
    if (emulator_has_loaded(code)) {
        emulator_unload(code);
    } else {
        real_jit_unload(loader, code);
    }
}
