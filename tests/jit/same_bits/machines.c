/* Runs objects here or under qemu, and asks llvm-nm what they import. The build defines the tools' paths. */
#include "tests/jit/same_bits/machines.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/kernels.h"
#include "tests/support/suite.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): no header of macOS has it */

typedef struct scratch_file {
    char path[sizeof BINARY_DIR "/same_bits_XXXXXX"];
} scratch_file;

jit_target machine_target(int index) {
    static const char *const cpus[MACHINE_COUNT] = {"x86-64-v4", "x86-64-v3", "x86-64", "neoverse-n1",
                                                    "apple-m1"};
    jit_target named = kernel_named_target(cpus[index]);
    jit_target host = kernel_named_target(NULL);
    return named.runs_here && named.isa == host.isa && named.lacks == host.lacks ? host : named;
}

bool machine_can_run(const jit_target *target) {
    bool is_arm_linux = target->isa == JIT_ISA_NEON && strstr(target->triple, "linux");
    return target->runs_here || (is_arm_linux && ARM_DRIVER[0] != '\0');
}

static scratch_file write_scratch(const void *bytes, size_t size) {
    scratch_file file = {BINARY_DIR "/same_bits_XXXXXX"};
    int descriptor = mkstemp(file.path);
    ck_assert_int_ge(descriptor, 0);
    ck_assert_int_eq(write(descriptor, bytes, size), (ssize_t)size);
    close(descriptor);
    return file;
}

/* Returns a temporary file that began with `bytes` and has served the tool as one of its standard streams. */
static FILE *run_tool(const char *const *arguments, int stream, const void *bytes, size_t size) {
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    ck_assert_int_eq(write(fileno(file), bytes, size), (ssize_t)size);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(file), stream);
    pid_t child = 0;
    int status = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    ck_assert_msg(status == 0, "%s: %s", arguments[0], strerror(status));
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "%s ended with status %#x", arguments[0], (unsigned)status);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    return file;
}

static void run_emulated(const ir_text *object, packed_call *call) {
    scratch_file kernel = write_scratch(object->bytes, object->length);
    scratch_file program = write_scratch("", 0);
    const char *link[] = {LINKER,      "--threads=1", "--entry=start", ARM_DRIVER,
                          kernel.path, "-o",          program.path,    NULL};
    fclose(run_tool(link, STDIN_FILENO, "", 0));
    const char *emulate[] = {EMULATOR, "-cpu", "neoverse-n1", program.path, NULL};
    size_t size = call->size;
    FILE *finished = run_tool(emulate, STDIN_FILENO, call, size);
    ck_assert_uint_eq(fread(call, 1, size, finished), size);
    fclose(finished);
    unlink(kernel.path);
    unlink(program.path);
}

static void run_natively(const ir_text *object, packed_call *call) {
    jit_loader *loader = jit_loader_create(object->allocator);
    jit_code code;
    fusel_error error;
    ck_assert_msg(jit_load(loader, object->bytes, object->length, &code, &error) == FUSEL_OK, "%s",
                  error.message);
    packed_run(call, code.kernel);
    jit_unload(loader, &code);
    jit_loader_destroy(loader);
}

void machine_run(const jit_target *target, const ir_text *object, packed_call *call) {
    (target->runs_here ? run_natively : run_emulated)(object, call);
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
        files[i] = write_scratch(objects[i].bytes, objects[i].length);
        list[FIRST_PATH + i] = files[i].path;
    }
    FILE *imports = run_tool(list, STDOUT_FILENO, "", 0);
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
