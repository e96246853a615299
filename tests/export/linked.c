/* Builds one shared library from many exports, each behind a caller that has the same type. */
#include "tests/export/linked.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/suite.h"

enum { NAME_CAPACITY = 64 };

void linked_shell(const char *command) {
    /* NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own */
    ck_assert_msg(system(command) == 0, "%s", command);
}

void linked_open(linked *exports) {
    *exports = (linked){.folder = BINARY_DIR "/export-XXXXXX"};
    ck_assert(mkdtemp(exports->folder) && chdir(exports->folder) == 0);
    exports->callers = fopen("callers.c", "w");
    ck_assert_ptr_nonnull(exports->callers);
    fputs("#include \"" SOURCE_DIR "/include/fusel.h\"\n", exports->callers);
}

void linked_save(fusel_context *context, const fusel_expr *expr, const fusel_call *call, const char *name) {
    fusel_file files[FUSEL_EXPORT_FILES];
    fusel_error error;
    ck_assert_msg(fusel_export(context, expr, call, name, files, &error) == FUSEL_OK, "%s", error.message);
    for (int index = 0; index < FUSEL_EXPORT_FILES; index++) {
        char path[NAME_CAPACITY];
        snprintf(path, sizeof path, "%s%s", name, files[index].extension);
        FILE *file = fopen(path, "wb");
        ck_assert_ptr_nonnull(file);
        ck_assert_uint_eq(fwrite(files[index].bytes, 1, files[index].size, file), files[index].size);
        fclose(file);
        fusel_free(context, files[index].bytes);
    }
}

static const char *member_for(fusel_dtype dtype) {
    if (dtype < FUSEL_SCALAR_BOOL) {
        return "data";
    }
    return dtype <= FUSEL_SCALAR_INT ? "integer" : "real";
}

int linked_add(linked *exports, fusel_context *context, const fusel_expr *expr, const fusel_call *call) {
    char name[NAME_CAPACITY];
    snprintf(name, sizeof name, "export%d", exports->count);
    linked_save(context, expr, call, name);
    fprintf(exports->callers,
            "#include \"%s.h\"\nint call%d(int64_t n, const fusel_operand *in, void *out) { return %s(n",
            name, exports->count, name);
    for (size_t index = 0; index < call->input_count; index++) {
        fprintf(exports->callers, ", in[%zu].%s", index, member_for(call->inputs[index].dtype));
        if (call->inputs[index].dtype == FUSEL_SCALAR_COMPLEX) {
            fprintf(exports->callers, ", in[%zu].imag", index);
        }
    }
    fputs(", out); }\n", exports->callers);
    return exports->count++;
}

linked_function *linked_find(linked *exports, int number) {
    if (!exports->library) {
        fflush(exports->callers);
        linked_shell("cc -std=c11 -pedantic -Wall -Werror -shared -fPIC callers.c *.o -lm -o all.so");
        exports->library = dlopen("./all.so", RTLD_NOW);
        ck_assert_msg(exports->library, "%s", dlerror());
    }
    char name[NAME_CAPACITY];
    snprintf(name, sizeof name, "call%d", number);
    return (linked_function *)dlsym(exports->library, name);
}

void linked_close(linked *exports) {
    fclose(exports->callers);
    if (exports->library) {
        dlclose(exports->library);
    }
    linked_shell("rm -f ./*");
    ck_assert(chdir(BINARY_DIR) == 0 && rmdir(exports->folder) == 0);
}
