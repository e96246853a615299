/* The emulated CPU sees this process's memory at the same addresses. So pointers need no translation, and a
 * stray access hits the same guard pages as a native one. The build defines the linker's path. */
#include "tests/emulator/emulator.h"

#include <check.h>
#include <elf.h>
#include <ffi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unicorn/unicorn.h>
#include <unistd.h>

#include "jit/llvm.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

enum { PAGE_BYTES = 4096, MAPPED_BYTES = 1 << 30, STACK_BYTES = 1 << 20 };

typedef struct loaded_kernel {
    char *image;
    size_t size;
    ffi_cif prototype;
    ffi_closure *closure;
} loaded_kernel;

/* There is one emulated CPU, and threads take turns on it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uc_engine *cpu;
static _Alignas(16) char stack[STACK_BYTES];

static void check(uc_err status) {
    if (status != UC_ERR_OK) {
        ck_abort_msg("the emulator stopped: %s", uc_strerror(status));
    }
}

static bool map_on_first_use(uc_engine *engine, uc_mem_type access, uint64_t address, int size, int64_t value,
                             void *user) {
    (void)access, (void)size, (void)value, (void)user;
    uint64_t start = address - address % MAPPED_BYTES;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is this process's own */
    return uc_mem_map_ptr(engine, start, MAPPED_BYTES, UC_PROT_ALL, (void *)start) == UC_ERR_OK;
}

static void start_cpu(void) {
    uc_hook hook;
    check(uc_open(UC_ARCH_ARM64, UC_MODE_ARM, &cpu));
    check(uc_ctl_set_cpu_model(cpu, UC_CPU_ARM64_MAX));
    /* A range that ends before it begins stands for all addresses. */
    check(uc_hook_add(cpu, &hook, UC_HOOK_MEM_UNMAPPED, (void *)map_on_first_use, NULL, 1, 0));
}

static void run_kernel(ffi_cif *prototype, void *result, void **arguments, void *opaque) {
    const loaded_kernel *kernel = opaque;
    uintptr_t entry = (uintptr_t)kernel->image + ((const Elf64_Ehdr *)kernel->image)->e_entry;
    /* The kernel returns to its file's header, which holds no code, and the emulator stops there. */
    uintptr_t exit = (uintptr_t)kernel->image;
    uintptr_t stack_top = (uintptr_t)stack + sizeof stack;
    uint64_t faults = 0;
    pthread_mutex_lock(&lock);
    for (unsigned index = 0; index < prototype->nargs; index++) {
        check(uc_reg_write(cpu, UC_ARM64_REG_X0 + (int)index, arguments[index]));
    }
    check(uc_reg_write(cpu, UC_ARM64_REG_SP, &stack_top));
    check(uc_reg_write(cpu, UC_ARM64_REG_LR, &exit));
    check(uc_emu_start(cpu, entry, exit, 0, 0));
    check(uc_reg_read(cpu, UC_ARM64_REG_X0, &faults));
    pthread_mutex_unlock(&lock);
    *(ffi_arg *)result = (ir_fault_set)faults;
}

/* With each segment on pages of its own, the linked file is laid out just as it must be in memory. */
static void link_image(loaded_kernel *kernel, const void *object, size_t size) {
    scratch_file file = programs_write_scratch(object, size);
    const char *entry = JIT_KERNEL_SYMBOL;
    FILE *linked =
        programs_run((const char *[]){LINKER, "--threads=1", "--pie", "-zseparate-loadable-segments",
                                      "-zmax-page-size=4096", "--entry", entry, file.path, "-o", "-", NULL});
    unlink(file.path);
    ck_assert_int_eq(fseek(linked, 0, SEEK_END), 0);
    kernel->size = (size_t)ftell(linked);
    ck_assert_int_eq(posix_memalign((void **)&kernel->image, PAGE_BYTES, kernel->size), 0);
    ck_assert_int_eq(pread(fileno(linked), kernel->image, kernel->size, 0), (ssize_t)kernel->size);
    fclose(linked);
}

jit_code emulator_load(const void *object, size_t size) {
    static ffi_type *parameters[] = {&ffi_type_pointer, &ffi_type_pointer, &ffi_type_sint64, &ffi_type_sint64,
                                     &ffi_type_sint64};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_cpu);
    loaded_kernel *kernel = malloc(sizeof *kernel);
    link_image(kernel, object, size);
    void *function = NULL;
    kernel->closure = ffi_closure_alloc(sizeof(ffi_closure), &function);
    ck_assert(ffi_prep_cif(&kernel->prototype, FFI_DEFAULT_ABI, COUNT(parameters), &ffi_type_uint32,
                           parameters) == FFI_OK);
    ck_assert(ffi_prep_closure_loc(kernel->closure, &kernel->prototype, run_kernel, kernel, function) ==
              FFI_OK);
    return (jit_code){.kernel = (jit_kernel *)function, .tracker = kernel};
}

void emulator_unload(jit_code *code) {
    loaded_kernel *kernel = code->tracker;
    /* Another kernel may get the same memory, and must not run as this one's translation. */
    pthread_mutex_lock(&lock);
    check(uc_ctl_remove_cache(cpu, (uint64_t)kernel->image, (uint64_t)kernel->image + kernel->size));
    pthread_mutex_unlock(&lock);
    ffi_closure_free(kernel->closure);
    free(kernel->image);
    free(kernel);
    *code = (jit_code){0};
}
