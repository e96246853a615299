/* A whole aarch64 Linux program, with no libc: runs the kernel that it is linked with on the packed call in
 * the file that is its standard input, in place. */
#include "jit/llvm.h"
#include "tests/jit/same_bits/call.h"

enum { SYSTEM_LSEEK = 62, SYSTEM_EXIT = 93, SYSTEM_MMAP = 222 };
enum { STANDARD_INPUT = 0, FROM_END = 2, READ_AND_WRITE = 3, SHARED = 1 };

jit_kernel linked_kernel __asm__(JIT_KERNEL_SYMBOL);
void start(void);

/* Linux takes the arguments where C passes them, and the call's number in x8. */
long system_call(long a, long b, long c, long d, long e, long f, long number);
__asm__("system_call: mov x8, x6; svc 0; ret");

void start(void) {
    long size = system_call(STANDARD_INPUT, 0, FROM_END, 0, 0, 0, SYSTEM_LSEEK);
    long address = system_call(0, size, READ_AND_WRITE, SHARED, STANDARD_INPUT, 0, SYSTEM_MMAP);
    if (address > 0) {
        packed_run((packed_call *)address, linked_kernel); /* NOLINT(performance-no-int-to-ptr) */
    }
    system_call(address <= 0, 0, 0, 0, 0, 0, SYSTEM_EXIT);
}
