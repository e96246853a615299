/* Runs tools such as the linker on bytes that a test holds. */
#include "tests/support/programs.h"

#include <check.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): no header of macOS has it */

scratch_file programs_write_scratch(const void *bytes, size_t size) {
    scratch_file file = {BINARY_DIR "/scratch_XXXXXX"};
    int descriptor = mkstemp(file.path);
    ck_assert_int_ge(descriptor, 0);
    ck_assert_int_eq(write(descriptor, bytes, size), (ssize_t)size);
    close(descriptor);
    return file;
}

FILE *programs_run(const char *const *arguments) {
    FILE *printed = tmpfile();
    ck_assert_ptr_nonnull(printed);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(printed), STDOUT_FILENO);
    pid_t child = 0;
    int status = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    ck_assert_msg(status == 0, "%s: %s", arguments[0], strerror(status));
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "%s ended with status %#x", arguments[0], (unsigned)status);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(fseek(printed, 0, SEEK_SET), 0);
    return printed;
}
