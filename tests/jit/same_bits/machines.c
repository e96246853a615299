/* Runs objects, and asks llvm-nm what they import. The build defines that tool's path. */
#include "tests/jit/same_bits/machines.h"

#include <string.h>
#include <unistd.h>

#include "tests/support/kernels.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

jit_target machine_target(int index) {
    static const char *const cpus[MACHINE_COUNT] = {"x86-64-v4", "x86-64-v3", "x86-64", "neoverse-n1",
                                                    "apple-m1"};
    jit_target named = kernel_named_target(cpus[index]);
    jit_target host = kernel_named_target(NULL);
    return named.runs_here && named.isa == host.isa && named.lacks == host.lacks ? host : named;
}

void machine_run(const ir_text *object, packed_call *call) {
    jit_loader *loader = jit_loader_create(object->allocator);
    jit_code code;
    fusel_error error;
    ck_assert_msg(jit_load(loader, object->bytes, object->length, &code, &error) == FUSEL_OK, "%s",
                  error.message);
    packed_run(call, code.kernel);
    jit_unload(loader, &code);
    jit_loader_destroy(loader);
}

static bool may_import(const jit_target *target, const char *symbol) {
    bool has_fma = target->isa == JIT_ISA_NEON || strstr(target->features, "+fma");
    symbol += strstr(target->triple, "apple") && symbol[0] == '_';
    return !has_fma && (strcmp(symbol, "fma") == 0 || strcmp(symbol, "fmaf") == 0);
}

void machine_check_imports(const jit_target targets[MACHINE_COUNT], const ir_text objects[MACHINE_COUNT],
                           const char *subject) {
    enum { FIRST_PATH = 3 };
    const char *list[FIRST_PATH + MACHINE_COUNT + 1] = {SYMBOL_LISTER, "--undefined-only",
                                                        "--print-file-name"};
    scratch_file files[MACHINE_COUNT];
    for (int i = 0; i < MACHINE_COUNT; i++) {
        files[i] = programs_write_scratch(objects[i].bytes, objects[i].length);
        list[FIRST_PATH + i] = files[i].path;
    }
    FILE *imports = programs_run(list);
    for (int i = 0; i < MACHINE_COUNT; i++) {
        unlink(files[i].path);
    }
    /* Each line starts with the object's path and ends with a symbol. */
    char line[sizeof files + BUFSIZ];
    while (fgets(line, sizeof line, imports)) {
        line[strcspn(line, "\n")] = '\0';
        const char *symbol = strrchr(line, ' ') + 1;
        for (int i = 0; i < MACHINE_COUNT; i++) {
            ck_assert_msg(!strstr(line, files[i].path) || may_import(&targets[i], symbol),
                          "%s: %s imports %s", targets[i].cpu, subject, symbol);
        }
    }
    fclose(imports);
}
